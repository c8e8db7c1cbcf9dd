//! Hit rate and calls to the origin, hour by hour.

use crate::cost::Hour;
use crate::output::{Axis, Block, Column, Plot, Series, Table, Unit};
use crate::units::{count, or_dash, percent, ratio};

const DAYS_SHOWN: usize = 31;

/// Plots of each named run; as text, a line a day for the first.
pub fn chart(runs: &[(&str, &[Hour])]) -> Block {
    let plot = |title: &str, y: Axis, value: fn(&Hour) -> Option<f64>| {
        let points = |hours: &[Hour]| {
            hours
                .iter()
                .filter_map(|hour| Some((hour.start.as_second() as f64, value(hour)?)))
                .collect()
        };
        let series = runs
            .iter()
            .map(|(name, hours)| Series { name: (*name).to_owned(), points: points(hours) });
        Plot::new(title, Axis("Hour (UTC)", Unit::Time), y, series.collect())
    };
    Block::Plots {
        plots: vec![
            plot("Hit rate by hour", Axis("Share of requests", Unit::Share), |hour| hour.hit_rate),
            plot("Calls to the origin by hour", Axis("Calls an hour", Unit::Count), |hour| {
                Some(hour.origin_calls as f64)
            }),
        ],
        as_text: Box::new(Block::Table(days(runs.first().map_or(&[], |(_, hours)| hours)))),
    }
}

fn days(hours: &[Hour]) -> Table {
    const HEIGHTS: [char; 9] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let on_clock = |hour: &Hour| jiff::tz::Offset::UTC.to_datetime(hour.start);
    let busiest = hours.iter().map(|hour| hour.origin_calls).max().unwrap_or(0).max(1);
    let day = |hours: &[Hour]| {
        let mut line = [HEIGHTS[0]; 24];
        for hour in hours {
            line[on_clock(hour).hour() as usize] =
                HEIGHTS[(hour.origin_calls * 8).div_ceil(busiest) as usize];
        }
        let sum = |figure: fn(&Hour) -> u64| hours.iter().map(figure).sum::<u64>();
        vec![
            hours[0].start.strftime("%a %Y-%m-%d").to_string(),
            line.iter().collect(),
            count(sum(|hour| hour.origin_calls)),
            count(hours.iter().map(|hour| hour.origin_calls).max().unwrap_or(0)),
            or_dash(ratio(sum(|hour| hour.hits) as f64, sum(|hour| hour.requests) as f64), percent),
        ]
    };
    let rows: Vec<_> =
        hours.chunk_by(|a, b| on_clock(a).date() == on_clock(b).date()).map(day).collect();
    Table {
        columns: vec![
            Column::Text("Day (UTC)"),
            Column::Text("Origin calls, 00 to 23 h"),
            Column::Number("Calls"),
            Column::Number("Busiest hour"),
            Column::Number("Hit rate"),
        ],
        rows: rows[rows.len().saturating_sub(DAYS_SHOWN)..].to_vec(),
    }
}
