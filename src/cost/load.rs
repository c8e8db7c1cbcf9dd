//! What a replay asks of the origin and of memory over time.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;

use super::replay::Event;
use crate::traffic::Arrival;
use crate::units::{HOUR, ratio};

/// Quiet hours are listed too, unless there are more of them in a row than this.
const LONGEST_LISTED_SILENCE: i64 = 96;

/// One hour on the clock.
#[derive(Clone, Debug, Serialize)]
pub struct Hour {
    pub start: Timestamp,
    pub requests: u64,
    pub hits: u64,
    pub hit_rate: Option<f64>,
    pub origin_calls: u64,
}

/// The second or minute with the most calls to the origin.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Peak {
    pub start: Timestamp,
    pub origin_calls: u64,
}

/// What one lane asks of the origin and of memory.
#[derive(Debug, Default)]
pub struct Load {
    /// Requests, hits and calls to the origin.
    hours: HashMap<i64, [f64; 3]>,
    /// The second of each call to the origin, and its weight.
    calls: Vec<(i64, f32)>,
    /// By how many bytes memory grows or shrinks, and when: in half milliseconds, so that what
    /// expires at a moment leaves before what is stored at it.
    steps: Vec<(i64, f32)>,
}

impl Load {
    #[inline]
    pub fn record(&mut self, weight: f64, arrival: &Arrival, event: Event) {
        let counts @ [_, _, calls] = match event {
            Event::Hit { .. } => [weight, weight, 0.0],
            Event::Miss | Event::Stampede => [weight, 0.0, weight],
            Event::Joined => [weight, 0.0, 0.0],
            Event::Refresh => [0.0, 0.0, weight],
            Event::Stored { from, until } => {
                let bytes = arrival.bytes as f32 * weight as f32;
                return self.steps.extend([(2 * from + 1, bytes), (2 * until, -bytes)]);
            }
        };
        let second = arrival.time_ms.div_euclid(1000);
        add(self.hours.entry(second.div_euclid(HOUR as i64)).or_default(), counts);
        if calls > 0.0 {
            self.calls.push((second, calls as f32));
        }
    }

    /// Ends the recording.
    pub fn sorted(mut self) -> Self {
        self.calls.sort_unstable_by_key(|(second, _)| *second);
        self.steps.sort_unstable_by_key(|(time, _)| *time);
        self
    }
}

fn add(sums: &mut [f64; 3], counts: [f64; 3]) {
    *sums = std::array::from_fn(|n| sums[n] + counts[n]);
}

/// Several sorted lists as one.
fn merged<'a>(
    lists: impl Iterator<Item = &'a Vec<(i64, f32)>>,
) -> impl Iterator<Item = (i64, f64)> {
    lists.kmerge_by(|a, b| a.0 < b.0).map(|&(time, amount)| (time, amount.into()))
}

pub fn peak_bytes(loads: &[Load]) -> u64 {
    let held = merged(loads.iter().map(|load| &load.steps)).scan(0.0, |held, (_, bytes)| {
        *held += bytes;
        Some(*held)
    });
    held.fold(0.0, f64::max).round() as u64
}

pub fn hours(loads: &[Load]) -> Vec<Hour> {
    let mut hours = BTreeMap::new();
    for (&hour, &counts) in loads.iter().flat_map(|load| &load.hours) {
        add(hours.entry(hour).or_default(), counts);
    }
    let busy: Vec<_> = hours.keys().copied().collect();
    for pair in busy.windows(2).filter(|pair| pair[1] - pair[0] <= LONGEST_LISTED_SILENCE) {
        hours.extend((pair[0] + 1..pair[1]).map(|quiet| (quiet, [0.0; 3])));
    }
    let hour = |(hour, counts): (i64, [f64; 3])| {
        let [requests, hits, origin_calls] = counts.map(|count| count.round() as u64);
        let hit_rate = ratio(counts[1], counts[0]);
        Hour { start: time(hour * HOUR as i64), requests, hits, hit_rate, origin_calls }
    };
    hours.into_iter().map(hour).collect()
}

/// The stretch of so many seconds on the clock with the most calls; of equals, the first.
pub fn peak(loads: &[Load], seconds: i64) -> Option<Peak> {
    let calls = merged(loads.iter().map(|load| &load.calls));
    let stretches = calls
        .map(|(second, calls)| (second - second.rem_euclid(seconds), calls))
        .coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 + b.1)) } else { Err((a, b)) });
    let (start, calls) = stretches.min_by_key(|(_, calls)| Reverse(calls.round() as u64))?;
    Some(Peak { start: time(start), origin_calls: calls.round() as u64 })
}

fn time(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap_or(Timestamp::MIN)
}
