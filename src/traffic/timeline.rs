//! Puts calls in time order, and measures how much time they cover.

use rayon::prelude::*;

use super::RowId;
use crate::logs::{Call, Outcome};
use crate::units::{DAY, HOUR};

/// A silence longer than this lies between two exports, or after a stray time, not within a log.
const LONGEST_SILENCE_MS: i64 = 4 * DAY as i64 * 1000;

/// Times are mere dates if many requests share a few round ones that lie a day or more apart.
const FEWEST_TO_TELL_DATES: usize = 20;
const SHORTEST_DAY_MS: i64 = 23 * HOUR as i64 * 1000;
const QUARTER_HOUR_MS: i64 = HOUR as i64 * 250;

/// The calls that were answered and those that were refused, if they show their prompt. Those
/// without a time come first.
pub fn in_order(calls: &[Call]) -> [Vec<RowId>; 2] {
    let (mut answered, mut refused) = (Vec::with_capacity(calls.len()), Vec::new());
    let (mut latest, mut is_sorted) = (None, true);
    for (call, row) in calls.iter().zip(0..).filter(|(call, _)| call.has_prompt && !call.duplicate)
    {
        is_sorted &= latest <= call.time_ms();
        latest = call.time_ms();
        match call.outcome {
            Outcome::Answered => answered.push(row),
            Outcome::Refused => refused.push(row),
            Outcome::Failed => {}
        }
    }
    [answered, refused].map(|mut rows| {
        if !is_sorted {
            rows.par_sort_by_key(|&row| calls[row as usize].time_ms());
        }
        rows
    })
}

pub struct Coverage {
    pub seconds: f64,
    /// There are times, and finer ones than days.
    pub has_times: bool,
}

impl Coverage {
    /// `times` are in order.
    pub fn of(times: impl Iterator<Item = i64> + Clone) -> Self {
        let covered_ms: i64 = gaps(times.clone()).filter(|&gap| gap <= LONGEST_SILENCE_MS).sum();
        Self {
            seconds: covered_ms as f64 / 1000.0,
            has_times: times.clone().next().is_some() && !are_dates(times),
        }
    }
}

fn gaps(mut times: impl Iterator<Item = i64> + Clone) -> impl Iterator<Item = i64> + Clone {
    let first = times.next().unwrap_or(0);
    times.scan(first, |before, time| Some(time - std::mem::replace(before, time)))
}

fn are_dates(times: impl Iterator<Item = i64> + Clone) -> bool {
    let gaps = gaps(times.clone());
    if !times.clone().all(|time| time % QUARTER_HOUR_MS == 0)
        || gaps.clone().any(|gap| (1..SHORTEST_DAY_MS).contains(&gap))
    {
        return false;
    }
    let (requests, days) = (times.count(), 1 + gaps.filter(|&gap| gap > 0).count());
    requests > FEWEST_TO_TELL_DATES && days > 1 && requests > 2 * days
}
