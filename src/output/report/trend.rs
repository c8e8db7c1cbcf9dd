//! This report beside the previous one.

use super::actions;
use crate::output::Column::{Number, Text};
use crate::output::{Block, Document};
use crate::report::{Metrics, Trend};
use crate::units::{count, or_dash, percent};

pub fn section(document: &mut Document, trend: &Trend, now: &Metrics) {
    type Figure = fn(&Metrics) -> Option<String>;
    let figures: [(&str, Figure); 8] = [
        ("Hit rate in the logs", |metrics| metrics.logged_hit_rate.map(percent)),
        ("Hit rate in Redis", |metrics| metrics.redis_hit_rate.map(percent)),
        ("Achievable hit rate", |metrics| metrics.achievable_hit_rate.map(percent)),
        ("Repeat rate", |metrics| metrics.repeat_rate.map(percent)),
        ("Requests", |metrics| metrics.requests.map(count)),
        ("Origin calls a day", |metrics| {
            metrics.origin_calls_per_day().map(|calls| count(calls.round() as u64))
        }),
        ("Keys", |metrics| metrics.keys.map(count)),
        ("Keys without a TTL", |metrics| metrics.no_ttl.map(count)),
    ];
    let row = |(name, figure): (&str, Figure)| {
        Some(vec![name.to_owned(), or_dash(figure(&trend.previous), |text| text), figure(now)?])
    };
    document.heading("Since the previous report");
    document.table(
        [Text("Figure"), Number("Before"), Number("Now")],
        figures.into_iter().filter_map(row),
    );
    document.push(Block::List(
        trend.alerts.iter().map(|alert| format!("Alert: {}", actions::alert(*alert))).collect(),
    ));
    if let (Some(before), Some(server)) = (&trend.previous.server, &now.server)
        && before != server
    {
        document.note(format!("The previous report was of another address, {before}."));
    }
}
