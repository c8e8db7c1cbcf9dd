//! Which requests could share an answer.

use foldhash::{HashMap, HashMapExt};
use serde::Serialize;

use super::volatile::Busters;
use super::{RowId, Traffic, mix};
use crate::prompts::{KeyBy, Level};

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
        Self {
            level: self.level.max(other.level),
            key_by: KeyBy::new(&shared),
        }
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
    pub fn from_keys(keys: impl ExactSizeIterator<Item = u64>) -> Self {
        let mut ids = HashMap::with_capacity(keys.len() / 2);
        let mut sizes = Vec::new();
        let assign = |key| {
            let id = *ids.entry(key).or_insert_with(|| {
                sizes.push(0);
                sizes.len() as u32 - 1
            });
            sizes[id as usize] += 1;
            id
        };
        Self {
            of: keys.map(assign).collect(),
            sizes,
        }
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

impl Traffic {
    /// The clusters of [`Self::answered`].
    pub fn clusters(&self, keying: Keying) -> Clusters {
        self.clusters_without(Busters::default(), keying)
    }

    /// The clusters of [`Self::answered`], had the busters been left out of the requests.
    pub fn clusters_without(&self, busters: Busters, keying: Keying) -> Clusters {
        Clusters::from_keys(
            self.answered
                .iter()
                .map(|&row| self.key(row, keying, busters)),
        )
    }

    pub(super) fn key(&self, id: RowId, keying: Keying, without: Busters) -> u64 {
        let meaning = self
            .meanings
            .get(id as usize)
            .filter(|_| keying.level == Level::Semantic);
        let text = meaning.copied().or(self.kept.marks.text(id, without));
        self.scoped(
            text.unwrap_or(self.row(id).text_at(keying.level)),
            id,
            keying,
            without,
        )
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
                marks
                    .params(params_from, without)
                    .unwrap_or(self.row(params_from).params),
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
        mix(
            key,
            u64::from(if by.model { row.model } else { 0 }) << 32 | u64::from(user),
        )
    }
}
