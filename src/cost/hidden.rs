//! Notices a log that holds only the misses of an existing cache.

use crate::traffic::{Lane, Traffic};
use crate::units::MINUTE;

const KEYS: usize = 200;
const FEWEST_MISSING: f64 = 20.0;

/// About the TTL of that cache in seconds, whether it is keyed as the lane is or on the exact text.
pub fn hidden_ttl(traffic: &Traffic, lane: &Lane) -> Option<u64> {
    if traffic.input.observed_cache_hits.unwrap_or(0) > 0 {
        return None;
    }
    shortest_gap(lane).or_else(|| shortest_gap(&lane.by_wording(traffic, 0..KEYS)))
}

/// Requests for one key come at random, so short gaps between them are the commonest. Behind a
/// cache there are none below its TTL, apart from those that raced the first call.
fn shortest_gap(lane: &Lane) -> Option<u64> {
    let mut gaps = Vec::new();
    for key in lane.repeated().take(KEYS) {
        let (first, last) = (key.arrivals.first()?, key.arrivals.last()?);
        let mean = (last.time_ms - first.time_ms) as f64 / (key.arrivals.len() - 1) as f64;
        let after_answer = key
            .arrivals
            .windows(2)
            .map(|pair| pair[1].time_ms - pair[0].time_ms - i64::from(pair[0].latency_ms));
        gaps.extend(after_answer.filter(|&gap| gap > 1000).map(|gap| (gap, mean)));
    }
    let stragglers = gaps.len() / 100;
    let shortest = (!gaps.is_empty())
        .then(|| gaps.select_nth_unstable_by_key(stragglers, |(gap, _)| *gap).1.0)?;
    let expected: f64 = gaps.iter().map(|(_, mean)| -(-shortest as f64 / mean).exp_m1()).sum();
    let is_hole = shortest >= (MINUTE / 2 * 1000) as i64
        && expected >= FEWEST_MISSING.max(10.0 * stragglers as f64);
    is_hole.then_some(shortest as u64 / 1000)
}
