//! Which requests could share an answer.

use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;

use super::volatile::Busters;
use super::{RowId, Traffic, mix};
use crate::prompts::{KeyBy, Level};

const PILE_KEYS: usize = 32_768;

/// What goes into a cache key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Keying {
    pub level: Level,
    pub key_by: KeyBy,
}

impl Keying {
    /// A key that merges all that either of the two does.
    pub fn loosened(self, other: Self) -> Self {
        let shared: Vec<_> = self
            .key_by
            .parts()
            .into_iter()
            .filter(|part| other.key_by.parts().contains(part))
            .collect();
        Self { level: self.level.max(other.level), key_by: KeyBy::new(&shared) }
    }
}

/// A list of requests, sorted into clusters. These are numbered from 0 as they first appear.
#[derive(Debug, Default)]
pub struct Clusters {
    /// The cluster of each request of the list.
    pub of: Vec<u32>,
    /// The number of requests in each cluster.
    pub sizes: Vec<u32>,
}

impl Clusters {
    pub fn from_keys(keys: &[u64]) -> Self {
        let (mut of, mut sizes) = (first_occurrences(keys), Vec::new());
        for n in 0..of.len() {
            let first = of[n] as usize;
            if first == n {
                of[n] = sizes.len() as u32;
                sizes.push(0);
            }
            of[n] = of[first];
            sizes[of[n] as usize] += 1;
        }
        Self { of, sizes }
    }

    /// For each request, whether its cluster had appeared before.
    pub fn repeats(&self) -> impl Iterator<Item = bool> + Clone {
        self.of.iter().scan(0, |next, &cluster| {
            let is_new = cluster == *next;
            *next += u32::from(is_new);
            Some(!is_new)
        })
    }
}

/// For each key, the place where it first stands. One table of all keys would miss the processor's
/// cache on every look-up, so keys are dealt into piles first, and each pile gets a small table.
fn first_occurrences(keys: &[u64]) -> Vec<u32> {
    let piles = (keys.len() / PILE_KEYS + 1).next_power_of_two();
    let pile_of = |key: u64| key as usize & (piles - 1);
    let mut sizes = vec![0; piles];
    keys.iter().for_each(|&key| sizes[pile_of(key)] += 1);
    let mut dealt: Vec<_> = sizes.into_iter().map(Vec::with_capacity).collect();
    keys.iter().zip(0_u32..).for_each(|(&key, place)| dealt[pile_of(key)].push((key, place)));

    dealt.par_iter_mut().for_each_init(HashMap::default, |firsts, pile| {
        firsts.clear();
        pile.iter_mut().for_each(|(key, place)| *place = *firsts.entry(*key).or_insert(*place));
    });
    let mut piles: Vec<_> = dealt.iter().map(|pile| pile.iter()).collect();
    keys.iter().filter_map(|&key| Some(piles[pile_of(key)].next()?.1)).collect()
}

impl Traffic {
    /// The clusters of [`Self::answered`].
    pub fn clusters(&self, keying: Keying) -> Clusters {
        self.clusters_without(Busters::default(), keying)
    }

    /// The clusters of [`Self::answered`], had the busters been left out of the requests.
    pub fn clusters_without(&self, busters: Busters, keying: Keying) -> Clusters {
        self.cluster(&self.answered, keying, busters)
    }

    pub(super) fn cluster(&self, rows: &[RowId], keying: Keying, without: Busters) -> Clusters {
        Clusters::from_keys(
            &rows.par_iter().map(|&row| self.key(row, keying, without)).collect::<Vec<_>>(),
        )
    }

    fn key(&self, id: RowId, keying: Keying, without: Busters) -> u64 {
        let meaning = self.meanings.get(id as usize).filter(|_| keying.level == Level::Semantic);
        let text = meaning.copied().or(self.kept.marks.text(id, keying.level, without));
        self.scoped(text.unwrap_or(self.row(id).text_at(keying.level)), id, keying, without)
    }

    /// The hash of a prompt, mixed with the other parts of the request's key.
    pub(super) fn scoped(&self, mut key: u64, id: RowId, keying: Keying, without: Busters) -> u64 {
        let (row, by, params_from) = (self.row(id), keying.key_by, self.call(id).params_from);
        let marks = &self.kept.marks;
        if by.context {
            key = mix(key, marks.context(id, without).unwrap_or(row.context));
        }
        if by.params {
            key = mix(
                key,
                marks.params(params_from, without).unwrap_or(self.row(params_from).params),
            );
        }
        let user = match self.user(id) {
            _ if !by.user => 0,
            Some(user) => user,
            // Nobody in particular must not be handed the answer of another such nobody.
            None if row.is_private || self.profile(id, keying).private => {
                return mix(id.into(), u64::MAX);
            }
            None => 0,
        };
        mix(key, u64::from(if by.model { row.model } else { 0 }) << 32 | u64::from(user))
    }
}
