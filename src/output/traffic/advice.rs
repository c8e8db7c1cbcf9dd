//! One category's advice in words and curves.

use super::ttl;
use crate::cost::{Advice, Change, Limit, NoEvidence, Point, USUAL_FLAT_TTL};
use crate::output::Column::{Literal, Number};
use crate::output::{Axis, Bar, Bars, Block, Document, Plot, Series, Unit};
use crate::units::{DAY, HOUR, MINUTE, count, counted, money, or_dash, percent};

/// The text curve shows every so many TTLs on either side of the advised one.
const CURVE_STEP: usize = 5;
const CURVE_REACH: usize = 3;
/// No log is long enough to tell longer lives apart.
const LONGEST_STATED_LIFE: f64 = 120.0 * DAY as f64;

/// A word or two for a table.
pub fn limit(advice: &Advice) -> &'static str {
    match advice.reasons.limited_by {
        Limit::Freshness => "freshness",
        Limit::Ceiling => "ceiling",
        Limit::LogSpan => "short log",
        Limit::Evidence if advice.reasons.no_evidence == Some(NoEvidence::TooNoisy) => {
            "answers vary"
        }
        Limit::Evidence if advice.reasons.no_evidence.is_some() => "no evidence",
        Limit::Evidence => "thin evidence",
        Limit::Saving => "no more to save",
        Limit::Repeats => "too few repeats",
        Limit::Privacy => "one user's data",
        Limit::Settings => "settings",
    }
}

pub fn section(document: &mut Document, advice: &Advice) {
    let (outcome, reasons) = (&advice.outcome, &advice.reasons);
    document.heading(format!(
        "{}: {}",
        outcome.name,
        if outcome.ttl_seconds == 0 { "do not cache".to_owned() } else { ttl(outcome.ttl_seconds) }
    ));
    let change = reasons.change.as_ref().filter(|_| {
        !matches!(reasons.limited_by, Limit::Privacy | Limit::Repeats | Limit::Settings)
    });
    let sentences =
        [Some(why(advice)), change.map(evidence), hidden_cache(advice), comparison(advice)];
    document.text(sentences.into_iter().flatten().collect::<Vec<_>>().join(" "));
    if outcome.ttl_seconds > 0 {
        document.push(curve(advice));
    }
    if reasons.limited_by == Limit::Privacy
        && reasons.starting_ttl_seconds > 0
        && !reasons.per_user_questions.is_empty()
    {
        document.text("These questions show it. If they are the only such, add keywords for them to `[categories.personal]` and run again: the rest can then be cached.");
        document.table(
            [Literal("Prompt")],
            reasons.per_user_questions.iter().map(|prompt| vec![prompt.clone()]),
        );
    }
    if !reasons.fast_changing.is_empty() {
        let gain = reasons.after_split.as_ref().map(|split| {
            format!(" With a category of their own, the rest could have {}.", gain(advice, split))
        });
        document.text(format!(
            "These questions change far more often than the rest.{}",
            gain.unwrap_or_default()
        ));
        let rows = reasons
            .fast_changing
            .iter()
            .map(|fast| vec![fast.prompt.clone(), count(fast.requests), rough(fast.life_seconds)]);
        document.table([Literal("Prompt"), Number("Requests"), Number("Changes every")], rows);
    }
}

/// "2 d, for 61% hits and $120 a month more".
pub fn gain(advice: &Advice, point: &Point) -> String {
    let more = point
        .saving_per_month
        .zip(advice.outcome.figures.saving_per_month)
        .map(|(then, now)| format!(" and {} a month more", money(then - now)));
    format!(
        "{}, for {} hits{}",
        ttl(point.ttl_seconds),
        percent(point.hit_rate),
        more.unwrap_or_default()
    )
}

fn why(advice: &Advice) -> String {
    let reasons = &advice.reasons;
    let budget = percent(advice.outcome.stale_budget);
    match (reasons.limited_by, reasons.no_evidence) {
        (Limit::Freshness, _) if advice.outcome.ttl_seconds == 0 => format!("Answers change so fast that no TTL gets hits within the {budget} stale budget."),
        (Limit::Freshness, _) => {
            let interval = reasons.stale_rate_interval.map(|[low, high]| format!(" (this one gives {} to {})", percent(low), percent(high)));
            format!("A longer TTL risks more than {budget} stale hits{}.", interval.unwrap_or_default())
        }
        (Limit::Ceiling, _) => {
            let raised = reasons.above_ceiling.as_ref().map(|point| format!(" Raising it would allow {}.", gain(advice, point)));
            format!("The ceiling of {}, jitter included, holds it.{}", ttl(reasons.ceiling_seconds), raised.unwrap_or_default())
        }
        (Limit::LogSpan, _) => "The log is too short to speak for a longer TTL: it must span three times as long.".to_owned(),
        (Limit::Evidence, Some(NoEvidence::NoAnswers)) => "This is the starting value: the log holds no answers, so it cannot show how long they last.".to_owned(),
        (Limit::Evidence, Some(NoEvidence::TooFewPairs)) => "This is the starting value: too few questions were answered twice to show how long answers last.".to_owned(),
        (Limit::Evidence, Some(NoEvidence::TooNoisy)) => "This is the starting value: most answers differ however short the gap, so real change cannot be seen.".to_owned(),
        (Limit::Evidence, None) if advice.outcome.figures.stale_rate.is_some_and(|stale| stale > advice.outcome.stale_budget) => {
            format!("This is the starting value. It may already pass the {budget} stale budget, but the evidence is too thin to be sure.")
        }
        (Limit::Evidence, None) => format!("The evidence is too thin to show that a longer TTL stays within the {budget} stale budget."),
        (Limit::Saving, _) => "A longer TTL would save under 1% more.".to_owned(),
        (Limit::Repeats, _) => "Too few requests repeat soon enough for a cache to pay.".to_owned(),
        (Limit::Privacy, _) if reasons.starting_ttl_seconds > 0 => "Different users get different answers to one question, so a shared entry would hand one user another's. `--key-by model,context,params,user` prices a cache for each user.".to_owned(),
        (Limit::Privacy, _) => "These ask about the user's own data, so a shared entry would hand one user another's. `--key-by model,context,params,user` prices a cache for each user.".to_owned(),
        (Limit::Settings, _) => "The settings give it no TTL.".to_owned(),
    }
}

/// An estimate, to two digits of its largest unit.
fn rough(seconds: f64) -> String {
    let units = [(DAY, "d"), (HOUR, "h"), (MINUTE, "min")];
    let (unit, name) =
        units.into_iter().find(|&(unit, _)| seconds >= unit as f64).unwrap_or((1, "s"));
    let amount = seconds / unit as f64;
    format!(
        "{} {name}",
        if amount < 10.0 { (amount * 10.0).round() / 10.0 } else { amount.round() }
    )
}

fn evidence(change: &Change) -> String {
    let life = match change.median_life_interval {
        (low, Some(high)) if change.median_life_seconds <= LONGEST_STATED_LIFE => format!(
            "A typical answer changes every {} ({} to {})",
            rough(change.median_life_seconds),
            rough(low),
            rough(high)
        ),
        (low, _) => format!(
            "Few changes were seen: a typical answer lasts at least {}",
            rough(low.min(LONGEST_STATED_LIFE))
        ),
    };
    let mut text = format!(
        "{life}, by {} of answers with {} rewording noise.",
        counted(change.pairs as u64, "pair"),
        percent(change.noise)
    );
    let quick = change
        .mixture
        .iter()
        .filter(|band| band.to_seconds.is_some_and(|to| to <= DAY))
        .map(|band| band.share)
        .sum::<f64>();
    if quick >= 0.02 && change.median_life_seconds > 4.0 * DAY as f64 {
        text += &format!(" For {} of repeats it changes within a day.", percent(quick));
    }
    if change.unreadable >= 0.05 {
        text +=
            &format!(" For {} of repeats, answers differ at any gap.", percent(change.unreadable));
    }
    text
}

fn hidden_cache(advice: &Advice) -> Option<String> {
    let hidden = advice.reasons.hidden_ttl_seconds?;
    Some(format!(
        "No question recurs within {}, so the log seems to hold only the misses of a cache: real hit rates will be higher than these.",
        rough(hidden as f64)
    ))
}

fn comparison(advice: &Advice) -> Option<String> {
    let alternatives = &advice.reasons.alternatives;
    let named = [
        (
            "with no cache",
            Some(&alternatives.no_cache).filter(|figures| figures.cost_per_month.is_some()),
        ),
        ("at a flat 30 min", Some(&alternatives.flat_30_minutes)),
        ("at today's TTL", alternatives.current.as_ref()),
        ("as advised", Some(&advice.outcome.figures)),
        ("with an exact key", alternatives.exact_key.as_ref()),
    ];
    let is_priced = advice.outcome.figures.cost_per_month.is_some();
    let figure = |figures: &crate::cost::Figures| {
        figures.cost_per_month.map_or_else(|| percent(figures.hit_rate), money)
    };
    let parts: Vec<_> = named
        .into_iter()
        .filter_map(|(name, figures)| Some(format!("{} {name}", figure(figures?))))
        .collect();
    (advice.outcome.ttl_seconds > 0).then(|| {
        format!("{}: {}.", if is_priced { "Cost a month" } else { "Hit rate" }, parts.join(", "))
    })
}

fn curve(advice: &Advice) -> Block {
    let (outcome, reasons) = (&advice.outcome, &advice.reasons);
    let per_thousand = |point: &Point| point.cost_per_request.map(|cost| cost * 1000.0);
    let is_priced = outcome.figures.cost_per_request.is_some();
    let mark = |point: &Point| match point.ttl_seconds {
        ttl if ttl == outcome.ttl_seconds => Some("advised"),
        ttl if Some(ttl) == reasons.current_ttl_seconds => Some("today"),
        _ => None,
    };

    let chosen = reasons.curve.partition_point(|point| point.ttl_seconds < outcome.ttl_seconds);
    let near = |n: usize| {
        n.abs_diff(chosen).is_multiple_of(CURVE_STEP)
            && n.abs_diff(chosen) <= CURVE_STEP * CURVE_REACH
    };
    let shown = reasons.curve.iter().enumerate().filter(|&(n, point)| {
        near(n)
            || n + 1 == reasons.curve.len() && n < chosen + CURVE_STEP * CURVE_REACH
            || mark(point).is_some()
            || point.ttl_seconds == USUAL_FLAT_TTL
    });
    let bar = |(_, point): (usize, &Point)| Bar {
        label: ttl(point.ttl_seconds),
        value: per_thousand(point).unwrap_or(point.hit_rate),
        figure: format!(
            "{:>6} {:>6} {:>12}",
            percent(point.hit_rate),
            or_dash(point.stale_rate, percent),
            or_dash(per_thousand(point), money)
        ),
        mark: mark(point).map(str::to_owned),
    };
    let bars = Bars {
        label_title: "TTL".to_owned(),
        value_title: format!("{:>6} {:>6} {:>12}", "Hits", "Stale", "Cost per 1k"),
        bars: shown.map(bar).collect(),
    };

    let plot = |title: &str, y: Axis, value: &dyn Fn(&Point) -> Option<f64>| {
        let points = reasons
            .curve
            .iter()
            .filter(|point| point.hit_rate > 0.0)
            .filter_map(|point| Some((point.ttl_seconds as f64, value(point)?)))
            .collect();
        let marks = [
            Some((outcome.ttl_seconds, "advised")),
            reasons
                .current_ttl_seconds
                .filter(|&ttl| ttl > 0 && ttl != outcome.ttl_seconds)
                .map(|ttl| (ttl, "today")),
        ];
        Plot {
            marks: marks
                .into_iter()
                .flatten()
                .map(|(ttl, name)| (ttl as f64, name.to_owned()))
                .collect(),
            ..Plot::new(
                title,
                Axis("TTL", Unit::Duration),
                y,
                vec![Series { name: outcome.name.clone(), points }],
            )
        }
    };
    let gain = if is_priced {
        plot("Cost against TTL", Axis("USD per 1,000 requests", Unit::Money), &per_thousand)
    } else {
        plot("Hit rate against TTL", Axis("Share of requests", Unit::Share), &|point| {
            Some(point.hit_rate)
        })
    };
    let stale = Plot {
        limit: Some((advice.outcome.stale_budget, "budget".to_owned())),
        ..plot("Staleness against TTL", Axis("Share of hits", Unit::Share), &|point| {
            point.stale_rate
        })
    };
    Block::Plots { plots: vec![gain, stale], as_text: Box::new(Block::Bars(bars)) }
}
