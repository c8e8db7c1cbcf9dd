//! What a replay asks of the origin and of memory over time.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::Timestamp;
use rayon::prelude::*;
use serde::Serialize;

use super::replay::Event;
use crate::traffic::Arrival;
use crate::units::{HOUR, MINUTE, ratio};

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

/// The memory that entries take.
#[derive(Debug, Default)]
pub struct Memory {
    /// When it grows or shrinks, and by how many bytes.
    steps: Vec<(i64, f32)>,
}

impl Memory {
    pub fn record(&mut self, weight: f64, arrival: &Arrival, event: Event) {
        if let Event::Stored { from, until } = event {
            let bytes = arrival.bytes as f32 * weight as f32;
            self.steps.extend([(from, bytes), (until, -bytes)]);
        }
    }

    pub fn absorb(&mut self, mut other: Self) {
        self.steps.append(&mut other.steps);
    }

    pub fn peak_bytes(&mut self) -> u64 {
        self.steps.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let held = self.steps.iter().scan(0.0, |held, &(_, bytes)| {
            *held += f64::from(bytes);
            Some(*held)
        });
        held.fold(0.0, f64::max).round() as u64
    }
}

/// Requests, hits and calls to the origin over time.
#[derive(Debug, Default)]
pub struct Load {
    hours: HashMap<i64, [f64; 3]>,
    /// The second of each call to the origin, and its weight.
    calls: Vec<(i64, f32)>,
}

impl Load {
    pub fn record(&mut self, weight: f64, arrival: &Arrival, event: Event) {
        let counts @ [_, _, calls] = match event {
            Event::Hit { .. } => [weight, weight, 0.0],
            Event::Miss | Event::Stampede => [weight, 0.0, weight],
            Event::Joined => [weight, 0.0, 0.0],
            Event::Refresh => [0.0, 0.0, weight],
            Event::Stored { .. } => return,
        };
        let second = arrival.time_ms.div_euclid(1000);
        let hour = self.hours.entry(second.div_euclid(HOUR as i64)).or_default();
        *hour = std::array::from_fn(|n| hour[n] + counts[n]);
        if calls > 0.0 {
            self.calls.push((second, calls as f32));
        }
    }

    pub fn hours(&self) -> Vec<Hour> {
        let mut hours: BTreeMap<_, _> =
            self.hours.iter().map(|(hour, counts)| (*hour, *counts)).collect();
        let busy: Vec<_> = hours.keys().copied().collect();
        for pair in busy.windows(2).filter(|pair| pair[1] - pair[0] <= LONGEST_LISTED_SILENCE) {
            hours.extend((pair[0] + 1..pair[1]).map(|quiet| (quiet, [0.0; 3])));
        }
        let hour = |(hour, counts): (i64, [f64; 3])| {
            let [requests, hits, origin_calls] = counts.map(|count| count.round() as u64);
            Hour {
                start: time(hour * HOUR as i64),
                requests,
                hits,
                hit_rate: ratio(counts[1], counts[0]),
                origin_calls,
            }
        };
        hours.into_iter().map(hour).collect()
    }

    /// The busiest second and the busiest minute; of equals, the first.
    pub fn peaks(mut self) -> [Option<Peak>; 2] {
        self.calls.par_sort_by_key(|(second, _)| *second);
        [1, MINUTE as i64].map(|width| {
            let windows =
                self.calls.chunk_by(|a, b| a.0.div_euclid(width) == b.0.div_euclid(width));
            let totals = windows.map(|calls| {
                (
                    calls[0].0.div_euclid(width) * width,
                    calls.iter().map(|call| f64::from(call.1)).sum::<f64>().round() as u64,
                )
            });
            totals
                .rev()
                .max_by_key(|(_, calls)| *calls)
                .map(|(start, origin_calls)| Peak { start: time(start), origin_calls })
        })
    }
}

fn time(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap_or(Timestamp::MIN)
}
