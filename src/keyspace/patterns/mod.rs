//! Groups keys into patterns as a person would write them, and gives each pattern a role.
//!
//! A [`Census`] reduces each name to its `shape`, in which ids are slots, and counts by shape;
//! `crowding` bounds the number of shapes. When the scan ends, `siblings` finds the words that
//! vary, `tangles` gives up where nothing repeats, `slots` names each slot for what it held,
//! `names` hides people's, and `strays` returns odd-looking ids to their families. No step depends
//! on chance or on the clock.

mod align;
mod census;
mod crowding;
mod draft;
mod evidence;
mod group;
mod libraries;
mod names;
mod roles;
mod selector;
mod shape;
mod siblings;
mod sketch;
mod slots;
mod strays;
mod tally;
mod tangles;
pub mod vocabulary;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use census::Census;
pub use draft::{Draft, Probe};
pub use evidence::{Clock, Variable};
pub use roles::{Profile, Role, profiles};
pub use selector::Selector;
pub use shape::Slot;
pub use tally::Tally;

/// A family of keys. Snapshots store it, so a field may be added with a default but never changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pattern {
    /// `user:{int}:profile`.
    pub text: String,
    pub keys: u64,
    pub no_ttl: u64,
    pub databases: Vec<u32>,
    /// Seconds left when each key was read, rounded up by [`Tally::round_ttl`].
    pub ttls: Tally,
    /// When keys expire, in seconds since 1970; in whole hours beyond [`Tally::EXACT_SECONDS`].
    pub expiries: Tally,
    /// Of the keys with a TTL.
    pub expiring: Sample,
    /// Of the keys without one.
    pub persistent: Sample,
    /// The placeholders that might keep a key from being asked for twice.
    pub variables: Vec<Variable>,
}

/// What a few keys, chosen by the hash of their names, were like.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sample {
    /// Names with `***` for whatever may be a secret.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<String>,
    /// Names as they are, if the scan was asked for them. Never stored.
    #[serde(skip)]
    pub unmasked: Vec<String>,
    /// How many of the sampled keys had each Redis type.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub types: BTreeMap<String, u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes_per_key: Option<f64>,
}

impl Sample {
    /// The names to show: masked, unless the scan was asked not to.
    pub fn shown(&self) -> &[String] {
        if self.unmasked.is_empty() { &self.examples } else { &self.unmasked }
    }

    /// Whether types are known and each is one of `types`.
    pub fn is_all_of(&self, types: &[impl AsRef<str>]) -> bool {
        let is_listed = |found: &String| types.iter().any(|name| name.as_ref() == found);
        !self.types.is_empty() && self.types.keys().all(is_listed)
    }
}

impl Pattern {
    /// How many keys have a TTL.
    pub fn with_ttl(&self) -> u64 {
        self.keys.saturating_sub(self.no_ttl)
    }

    /// The estimated memory of the keys without a TTL.
    pub fn no_ttl_bytes(&self) -> Option<u64> {
        let per_key = (self.persistent.bytes_per_key).or(self.expiring.bytes_per_key);
        Some((self.no_ttl as f64 * per_key?).round() as u64)
    }

    /// The estimated memory of one key with a TTL.
    pub fn expiring_bytes_per_key(&self) -> Option<f64> {
        (self.expiring.bytes_per_key).or(self.persistent.bytes_per_key)
    }

    /// Whether its keys may be lone ones, which are together only because possible names are hidden.
    pub fn is_few_names(&self) -> bool {
        self.keys < Slot::FEWEST_WORDS as u64
            && self.varies_only_in_words()
            && vocabulary::kinds().people.has_any(&vocabulary::words(&self.text))
    }

    fn varies_only_in_words(&self) -> bool {
        let placeholders = self.text.matches('{').count();
        placeholders > 0 && placeholders == self.text.matches(Slot::Word.placeholder()).count()
    }

    /// The Redis type of most keys.
    pub fn main_type(&self) -> Option<&str> {
        self.samples().into_iter().find_map(|sample| {
            let (name, _) = sample.types.iter().max_by_key(|(_, keys)| **keys)?;
            Some(name.as_str())
        })
    }

    /// A few names, masked unless the scan was asked not to.
    pub fn examples(&self) -> &[String] {
        let mut shown = self.samples().map(Sample::shown).into_iter();
        shown.find(|names| !names.is_empty()).unwrap_or_default()
    }

    /// The sample of the larger part of the keys, then the other.
    fn samples(&self) -> [&Sample; 2] {
        if self.no_ttl > self.with_ttl() {
            [&self.persistent, &self.expiring]
        } else {
            [&self.expiring, &self.persistent]
        }
    }
}

#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
