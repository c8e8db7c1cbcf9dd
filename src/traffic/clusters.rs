//! Which requests could share an answer.

use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;

use super::row::Row;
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
    /// One table of all keys would miss the processor's cache on every look-up, so keys are dealt
    /// into piles first, and each pile is numbered with a small table.
    pub fn from_keys(keys: impl ExactSizeIterator<Item = u64>) -> Self {
        let count = (keys.len() / PILE_KEYS + 1).next_power_of_two();
        let mut piles: Vec<_> =
            (0..count).map(|_| Vec::with_capacity(keys.len() / count * 9 / 8)).collect();
        let deal = |key: u64| {
            let pile = key as usize & (count - 1);
            piles[pile].push(key);
            pile as u32
        };
        let mut of: Vec<_> = keys.map(deal).collect();
        let piles: Vec<_> = piles.into_par_iter().map_init(HashMap::default, number).collect();

        // For each pile, its keys' own numbers in turn, and the cluster that each stands for.
        let mut sizes = vec![0; piles.iter().map(|(_, distinct)| distinct).sum()];
        let mut piles: Vec<_> = piles
            .iter()
            .map(|(numbers, distinct)| (numbers.iter(), vec![u32::MAX; *distinct]))
            .collect();
        let mut next = 0;
        for cluster in &mut of {
            let (numbers, clusters) = &mut piles[*cluster as usize];
            let known = &mut clusters[*numbers.next().expect("the key was dealt here") as usize];
            // Whether a key is new cannot be foreseen, so nothing branches on it.
            *known = next.min(*known);
            next += u32::from(*known == next);
            *cluster = *known;
            sizes[*cluster as usize] += 1;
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

/// Numbers the keys from 0 as they first appear, and says how many are distinct.
fn number(numbers: &mut HashMap<u64, u32>, keys: Vec<u64>) -> (Vec<u32>, usize) {
    numbers.clear();
    let number = |&key: &u64| {
        let next = numbers.len() as u32;
        *numbers.entry(key).or_insert(next)
    };
    (keys.iter().map(number).collect(), numbers.len())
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
        let weights = Weights::of(keying.key_by);
        let key = |row: &Row| row.text_at(keying.level).wrapping_add(weights.scope(row));
        if without == Busters::default() && keying.level < Level::Semantic && !keying.key_by.user {
            Clusters::from_keys(rows.iter().map(|&id| key(self.row(id))))
        } else {
            Clusters::from_keys(rows.iter().map(|&id| key(&self.row_as_keyed(id, keying, without))))
        }
    }

    /// A hash of all of the request's key but its prompt.
    pub(super) fn scope(&self, id: RowId, keying: Keying) -> u64 {
        Weights::of(keying.key_by).scope(&self.row_as_keyed(id, keying, Busters::default()))
    }

    fn row_as_keyed(&self, id: RowId, keying: Keying, without: Busters) -> Row {
        let mut row = *self.row(id);
        self.kept.marks.leave_out(without, &mut row, id, *self.params_from.get(&id).unwrap_or(&id));
        if let Some(&meaning) =
            self.meanings.get(id as usize).filter(|_| keying.level == Level::Semantic)
        {
            row.text = [meaning; 3];
        }
        // Nobody in particular must not be handed the answer of another such nobody.
        if keying.key_by.user
            && self.user(id).is_none()
            && (row.is_private || self.profile(id, keying).private)
        {
            row.user = !id;
        }
        row
    }
}

/// What the parts of a key are multiplied by: an odd number, or 0 for one that is left out. The
/// parts are hashes and ids already, so their sum is as good as a hash of them all.
struct Weights([u64; 4]);

impl Weights {
    fn of(by: KeyBy) -> Self {
        let weight = |is_keyed: bool, part: u64| u64::from(is_keyed) * (mix(part, 0) | 1);
        Self([weight(by.context, 0), weight(by.params, 1), weight(by.model, 2), weight(by.user, 3)])
    }

    #[inline(always)]
    fn scope(&self, row: &Row) -> u64 {
        let parts = [row.context, row.params.into(), row.model.into(), row.user.into()];
        parts
            .into_iter()
            .zip(self.0)
            .fold(0, |sum, (part, weight)| sum.wrapping_add(part.wrapping_mul(weight)))
    }
}
