//! The arrival times of each cache key, laid out for replay.

use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::prelude::*;

use super::volatile::Busters;
use super::{Clusters, Keying, RowId, Traffic, mix};
use crate::prompts::Profile;

/// What an entry takes besides its answer: the key, the envelope and Redis's own records.
const ENTRY_OVERHEAD: u32 = 200;
/// Stands in for an answer that was not logged.
const USUAL_ANSWER_BYTES: u32 = 1_000;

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

/// Requests by category and key. Those without a time are left out, unless none has one.
#[derive(Debug)]
pub struct Trace {
    pub keying: Keying,
    /// The busiest first.
    pub lanes: Vec<Lane>,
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

impl Trace {
    /// The answered calls.
    pub fn new(traffic: &Traffic, keying: Keying) -> Self {
        Self::of_clusters(traffic, keying, &traffic.clusters(keying))
    }

    /// The answered calls, whose clusters are at hand.
    pub fn of_clusters(traffic: &Traffic, keying: Keying, clusters: &Clusters) -> Self {
        Self::build(traffic, keying, &traffic.answered, clusters)
    }

    /// The calls that failed for good.
    pub fn of_refusals(traffic: &Traffic, keying: Keying) -> Self {
        let clusters = traffic.cluster(&traffic.refused, keying, Busters::default());
        Self::build(traffic, keying, &traffic.refused, &clusters)
    }

    /// The requests of the `most` most asked keys of any category.
    pub fn hottest(&self, most: usize) -> Vec<&[Arrival]> {
        let mut keys: Vec<_> = self
            .lanes
            .iter()
            .flat_map(|lane| lane.repeated().take(most))
            .map(|key| key.arrivals)
            .collect();
        keys.sort_by_key(|arrivals| Reverse(arrivals.len()));
        keys.truncate(most);
        keys
    }

    fn build(traffic: &Traffic, keying: Keying, rows: &[RowId], clusters: &Clusters) -> Self {
        let untimed =
            rows.partition_point(|&row| traffic.has_times() && traffic.call(row).time_ms.is_none());
        let rows = &rows[untimed..];
        let (key_of, mut drafts) =
            split_by_category(traffic, rows, &clusters.of[untimed..], clusters.sizes.len());

        let used = drafts.iter().zip(0_u32..).filter(|(draft, _)| draft.size > 0);
        let mut order: Vec<_> =
            used.map(|(draft, key)| (draft.category, Reverse(draft.size), key)).collect();
        order.par_sort_by_key(|&(category, size, _)| (category, size));
        let mut lanes: Vec<Lane> = Vec::new();
        let mut category = None;
        for (_, _, key) in order {
            let draft = &mut drafts[key as usize];
            if category.replace(draft.category) != Some(draft.category) {
                let (name, profile) =
                    (traffic.name(draft.category).to_owned(), traffic.profile(draft.first, keying));
                lanes.push(Lane { name, profile, arrivals: Vec::new(), keys: Vec::new() });
            }
            draft.lane = lanes.len() as u32 - 1;
            let keys = &mut lanes[draft.lane as usize].keys;
            draft.next = keys.last().map_or(0, |key| key.end);
            let (weight, salt) = (
                traffic.weight(draft.first) as f32,
                mix(traffic.wording(draft.first), traffic.row(draft.first).context),
            );
            keys.push(KeySpan { end: draft.next + draft.size, weight, salt });
        }
        for lane in &mut lanes {
            lane.arrivals =
                vec![Arrival::default(); lane.keys.last().map_or(0, |key| key.end as usize)];
        }
        for (&row, key) in rows.iter().zip(key_of) {
            let draft = &mut drafts[key as usize];
            lanes[draft.lane as usize].arrivals[draft.next as usize] = traffic.arrival(row);
            draft.next += 1;
        }
        lanes.sort_by(|a, b| {
            b.arrivals.len().cmp(&a.arrivals.len()).then_with(|| a.name.cmp(&b.name))
        });
        Self { keying, lanes }
    }
}

/// A key whose place is being worked out.
#[derive(Clone, Copy, Default)]
struct Draft {
    category: u32,
    first: RowId,
    size: u32,
    next: u32,
    lane: u32,
}

/// A cache key holds its category, so a cluster that spans several is a key in each.
fn split_by_category(
    traffic: &Traffic,
    rows: &[RowId],
    cluster_of: &[u32],
    clusters: usize,
) -> (Vec<u32>, Vec<Draft>) {
    let mut drafts = vec![Draft::default(); clusters];
    let mut strays = HashMap::default();
    let place = |(&row, &cluster): (&RowId, &u32)| {
        let (category, main) = (traffic.category(row), drafts[cluster as usize]);
        let key = if main.size == 0 || main.category == category {
            cluster
        } else {
            *strays.entry((cluster, category)).or_insert_with(|| {
                drafts.push(Draft::default());
                drafts.len() as u32 - 1
            })
        };
        let draft = &mut drafts[key as usize];
        if draft.size == 0 {
            (draft.category, draft.first) = (category, row);
        }
        draft.size += 1;
        key
    };
    (rows.iter().zip(cluster_of).map(place).collect(), drafts)
}

impl Traffic {
    pub fn arrival(&self, row: RowId) -> Arrival {
        let call = self.call(row);
        // A log in which every answer is empty is one that leaves answers out.
        let answer_bytes = self.row(row).answer_bytes.filter(|_| self.has_answers());
        Arrival {
            time_ms: call.time_ms.unwrap_or(0),
            latency_ms: call.latency_ms.unwrap_or(0),
            price: call.price,
            bytes: ENTRY_OVERHEAD + answer_bytes.unwrap_or(USUAL_ANSWER_BYTES),
            row,
            has_answer: self.kept.answers.has(row) && call.cache_hit != Some(true),
            is_negative: answer_bytes == Some(0) && call.cache_hit != Some(true)
                || call.outcome != crate::logs::Outcome::Answered,
        }
    }
}
