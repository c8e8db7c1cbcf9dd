//! One category's requests, key by key.

use std::cmp::Reverse;
use std::ops::Range;

use rayon::prelude::*;

use super::texts::ANSWER_BYTES;
use super::{RowId, Traffic, mix};
use crate::logs::{Call, Outcome};
use crate::prompts::Profile;

/// What an entry takes besides its answer: the key, the envelope and Redis's own records.
const ENTRY_OVERHEAD: u32 = 200;
/// Stands in for an answer that was not logged.
const USUAL_ANSWER_BYTES: u32 = 1_000;

const BATCH: usize = 256;

/// One request, as a cache sees it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Arrival {
    pub time_ms: i64,
    pub latency_ms: u32,
    pub price: Option<f32>,
    /// The size of the entry that it would store.
    pub bytes: u32,
    pub row: RowId,
    /// Its answer was empty, or an error that would come again.
    pub is_negative: bool,
    /// Whether [`Traffic::answer`] has its answer.
    pub has_answer: bool,
}

/// One category's keys, the most asked first.
#[derive(Debug)]
pub struct Lane {
    pub name: String,
    pub profile: Profile,
    arrivals: Vec<Arrival>,
    keys: Vec<KeySpan>,
}

#[derive(Debug)]
struct KeySpan {
    end: u32,
    weight: f32,
    salt: u64,
}

/// The requests of one key, in time order.
#[derive(Clone, Copy, Debug)]
pub struct Key<'a> {
    /// Its place in its lane.
    pub rank: usize,
    pub arrivals: &'a [Arrival],
    /// How many keys it stands for: more than one only in a sample.
    pub weight: f64,
    /// A hash of its prompt.
    pub salt: u64,
}

impl Lane {
    /// Each key's arrivals stand together, up to its place in `ends`.
    pub(super) fn new(
        traffic: &Traffic,
        name: String,
        profile: Profile,
        arrivals: Vec<Arrival>,
        ends: Vec<u32>,
    ) -> Self {
        let starts = std::iter::once(0).chain(ends.iter().copied());
        let span = |(&end, start): (&u32, u32)| {
            let first = arrivals[start as usize].row;
            let salt = mix(traffic.wording(first), traffic.row(first).context);
            KeySpan { end, weight: traffic.weight(first) as f32, salt }
        };
        Self { name, profile, keys: ends.iter().zip(starts).map(span).collect(), arrivals }
    }

    /// The keys of these ranks, as a cache that is keyed on the exact text would see them.
    pub fn by_wording(&self, traffic: &Traffic, ranks: Range<usize>) -> Self {
        let mut tagged = Vec::new();
        for key in (ranks.start..ranks.end.min(self.keys.len())).map(|rank| self.key(rank)) {
            let start = tagged.len();
            tagged.extend(
                key.arrivals
                    .iter()
                    .map(|arrival| ((key.rank, traffic.wording(arrival.row)), arrival)),
            );
            tagged[start..].sort_by_key(|((_, wording), _)| *wording);
        }
        let mut keys: Vec<_> = tagged.chunk_by(|a, b| a.0 == b.0).collect();
        keys.sort_by_key(|key| Reverse(key.len()));
        let (mut arrivals, mut ends) = (Vec::with_capacity(tagged.len()), Vec::new());
        for key in keys {
            arrivals.extend(key.iter().map(|(_, arrival)| **arrival));
            ends.push(arrivals.len() as u32);
        }
        Self::new(traffic, self.name.clone(), self.profile.clone(), arrivals, ends)
    }

    pub fn key(&self, rank: usize) -> Key<'_> {
        let (start, span) =
            (rank.checked_sub(1).map_or(0, |before| self.keys[before].end), &self.keys[rank]);
        Key {
            rank,
            arrivals: &self.arrivals[start as usize..span.end as usize],
            weight: span.weight.into(),
            salt: span.salt,
        }
    }

    pub fn keys(&self) -> impl ExactSizeIterator<Item = Key<'_>> + Clone {
        (0..self.keys.len()).map(|rank| self.key(rank))
    }

    /// The keys that were asked for more than once.
    pub fn repeated(&self) -> impl Iterator<Item = Key<'_>> + Clone {
        self.keys().take_while(|key| key.arrivals.len() > 1)
    }
}

impl Traffic {
    pub fn arrival(&self, row: RowId) -> Arrival {
        self.arrival_of(row, self.call(row))
    }

    /// The calls lie all over memory. Copied a batch at a time, their cache misses overlap.
    pub fn arrivals(&self, rows: &[RowId]) -> Vec<Arrival> {
        let mut arrivals: Vec<_> = rayon::iter::repeat_n(Arrival::default(), rows.len()).collect();
        let batches = arrivals.par_chunks_mut(BATCH).zip(rows.par_chunks(BATCH));
        batches.for_each_init(Vec::new, |calls, (arrivals, rows)| {
            calls.clear();
            calls.extend(rows.iter().map(|&row| *self.call(row)));
            for ((arrival, &row), call) in arrivals.iter_mut().zip(rows).zip(calls) {
                *arrival = self.arrival_of(row, call);
            }
        });
        arrivals
    }

    #[inline(always)]
    fn arrival_of(&self, row: RowId, call: &Call) -> Arrival {
        // A log in which every answer is empty is one that leaves answers out.
        let answer_bytes = call.answer_bytes().filter(|_| self.has_answers());
        let was_offered = (1..=ANSWER_BYTES).contains(&(answer_bytes.unwrap_or(0) as usize));
        let is_fresh = call.cache_hit != Some(true);
        Arrival {
            time_ms: call.time_ms().unwrap_or(0),
            latency_ms: call.latency_ms,
            price: call.price(),
            bytes: ENTRY_OVERHEAD + answer_bytes.unwrap_or(USUAL_ANSWER_BYTES),
            row,
            has_answer: was_offered & is_fresh & self.kept.answers.keeps(row),
            is_negative: is_fresh && answer_bytes == Some(0) || call.outcome != Outcome::Answered,
        }
    }
}
