//! What each TTL would bring one category.

use super::ttl;
use crate::cost::{Advice, Point, USUAL_FLAT_TTL};
use crate::output::{Axis, Bar, Bars, Block, Plot, Series, Unit};
use crate::units::{money, or_dash, percent};

/// The bars show every so many TTLs on either side of the advised one.
const STEP: usize = 5;
const REACH: usize = 3 * STEP;

pub fn chart(advice: &Advice) -> Block {
    let gain = if advice.outcome.figures.cost_per_request.is_some() {
        plot(advice, "Cost against TTL", Axis("USD per 1,000 requests", Unit::Money), per_thousand)
    } else {
        let y = Axis("Share of requests", Unit::Share);
        plot(advice, "Hit rate against TTL", y, |point| Some(point.hit_rate))
    };
    let y = Axis("Share of hits", Unit::Share);
    let stale = Plot {
        limit: Some((advice.outcome.stale_budget, "budget".to_owned())),
        ..plot(advice, "Staleness against TTL", y, |point| point.stale_rate)
    };
    Block::Plots { plots: vec![gain, stale], as_text: Box::new(Block::Bars(bars(advice))) }
}

fn per_thousand(point: &Point) -> Option<f64> {
    point.cost_per_request.map(|cost| cost * 1000.0)
}

/// The TTLs that are singled out, each with its word.
fn marks(advice: &Advice) -> impl Iterator<Item = (u64, String)> {
    let advised = advice.outcome.ttl_seconds;
    let today = advice.reasons.current_ttl_seconds.filter(|&ttl| ttl > 0 && ttl != advised);
    [(advised, "advised".to_owned())].into_iter().chain(today.map(|ttl| (ttl, "today".to_owned())))
}

fn plot(advice: &Advice, title: &str, y: Axis, value: fn(&Point) -> Option<f64>) -> Plot {
    let with_hits = advice.reasons.curve.iter().filter(|point| point.hit_rate > 0.0);
    let points = with_hits.filter_map(|point| Some((point.ttl_seconds as f64, value(point)?)));
    let series = Series { name: advice.outcome.name.clone(), points: points.collect() };
    Plot {
        marks: marks(advice).map(|(ttl, word)| (ttl as f64, word)).collect(),
        ..Plot::new(title, Axis("TTL", Unit::Duration), y, vec![series])
    }
}

fn bars(advice: &Advice) -> Bars {
    let curve = &advice.reasons.curve;
    let chosen = curve.partition_point(|point| point.ttl_seconds < advice.outcome.ttl_seconds);
    let bar = |(n, point): (usize, &Point)| {
        let mark = marks(advice).find(|(ttl, _)| *ttl == point.ttl_seconds).map(|(_, word)| word);
        let distance = n.abs_diff(chosen);
        let is_shown = distance <= REACH && (distance.is_multiple_of(STEP) || n + 1 == curve.len())
            || mark.is_some()
            || point.ttl_seconds == USUAL_FLAT_TTL;
        is_shown.then(|| Bar {
            label: ttl(point.ttl_seconds),
            value: per_thousand(point).unwrap_or(point.hit_rate),
            figure: columns(
                &percent(point.hit_rate),
                &or_dash(point.stale_rate, percent),
                &or_dash(per_thousand(point), money),
            ),
            mark,
        })
    };
    Bars {
        label_title: "TTL".to_owned(),
        value_title: columns("Hits", "Stale", "Cost per 1k"),
        bars: curve.iter().enumerate().filter_map(bar).collect(),
    }
}

fn columns(hits: &str, stale: &str, cost: &str) -> String {
    format!("{hits:>6} {stale:>6} {cost:>12}")
}
