//! The arrival times of each cache key, laid out for replay.

use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::prelude::*;

use super::volatile::Busters;
use super::{Arrival, Clusters, Keying, Lane, RowId, Traffic};

/// Requests by category and key. Those without a time are left out, unless none has one.
#[derive(Debug)]
pub struct Trace {
    pub keying: Keying,
    /// The busiest first.
    pub lanes: Vec<Lane>,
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
        let untimed = rows
            .partition_point(|&row| traffic.has_times() && traffic.call(row).time_ms().is_none());
        let rows = &rows[untimed..];
        let (key_of, mut drafts) =
            split_by_category(traffic, rows, &clusters.of[untimed..], clusters.sizes.len());

        let mut by_category = HashMap::<u32, Vec<u32>>::default();
        for (draft, key) in drafts.iter().zip(0..).filter(|(draft, _)| draft.size > 0) {
            by_category.entry(draft.category).or_default().push(key);
        }
        // Row numbers are small enough to be dealt out within the processor's cache; arrivals are not.
        let (mut plans, mut placed) = (Vec::new(), 0);
        for (category, keys) in by_category {
            let (mut keys, lone): (Vec<_>, Vec<_>) =
                keys.into_iter().partition(|&key| drafts[key as usize].size > 1);
            keys.sort_by_cached_key(|&key| Reverse(drafts[key as usize].size));
            let (start, mut ends) = (placed, Vec::with_capacity(keys.len() + lone.len()));
            for key in keys.into_iter().chain(lone) {
                let draft = &mut drafts[key as usize];
                (draft.next, placed) = (placed, placed + draft.size);
                ends.push(placed - start);
            }
            plans.push((traffic.category_name(category), start as usize..placed as usize, ends));
        }
        let mut dealt = vec![0; rows.len()];
        for (&row, key) in rows.iter().zip(key_of) {
            let next = &mut drafts[key as usize].next;
            dealt[*next as usize] = row;
            *next += 1;
        }
        drop(drafts);

        plans.sort_by_key(|(name, rows, _)| (Reverse(rows.len()), name.clone()));
        let lanes = plans.into_par_iter().map(|(name, rows, ends)| {
            let profile = traffic.categories().profile(&name, keying.key_by.user);
            let arrivals = traffic.arrivals(&dealt[rows]);
            Lane::new(traffic, name.into_owned(), profile, arrivals, ends)
        });
        Self { keying, lanes: lanes.collect() }
    }
}

/// A key whose place is being worked out.
#[derive(Clone, Copy, Default)]
struct Draft {
    category: u32,
    size: u32,
    /// The place of its next request.
    next: u32,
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
        let key = if (main.size == 0) | (main.category == category) {
            cluster
        } else {
            *strays.entry((cluster, category)).or_insert_with(|| {
                drafts.push(Draft::default());
                drafts.len() as u32 - 1
            })
        };
        let draft = &mut drafts[key as usize];
        (draft.category, draft.size) = (category, draft.size + 1);
        key
    };
    (rows.iter().zip(cluster_of).map(place).collect(), drafts)
}
