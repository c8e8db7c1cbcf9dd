//! The TTL that each category's keys really have.

use serde::Serialize;

use crate::keyspace::Keyspace;
use crate::keyspace::patterns::{Selector, Tally};
use crate::repeats::Repeats;
use crate::traffic::Traffic;
use crate::units::{HOUR, MINUTE, Seconds};

/// With fewer keys, the longest time left says little about the TTL that was set.
const FEWEST_KEYS: u64 = 20;
/// The longest few may be strays.
const TOP: f64 = 0.99;

/// The keys of one category.
#[derive(Clone, Debug, Serialize)]
pub struct Deployment {
    pub category: String,
    pub pattern: String,
    pub keys: u64,
    pub no_ttl: u64,
    /// Redis tells the time left, not the time set, so this is a floor.
    pub longest_left_seconds: Option<u64>,
    /// The TTL that was set, jitter included, as the times left suggest.
    pub deployed_ttl_seconds: Option<u64>,
    pub advised_ttl_seconds: Option<u64>,
}

impl Deployment {
    /// One for each category that the settings link to a pattern, or whose keys `key` would name.
    pub fn find(
        traffic: &Traffic,
        repeats: &Repeats,
        keyspace: &Keyspace,
        key_prefix: &str,
    ) -> Vec<Self> {
        let of = |category: &str| {
            let configured = traffic.categories().profile(category, false).key_pattern;
            let pattern =
                configured.clone().unwrap_or_else(|| format!("{key_prefix}:{category}:*"));
            let selector = Selector::new(&pattern);
            let linked: Vec<_> =
                keyspace.patterns.iter().filter(|pattern| selector.covers(pattern)).collect();
            let left = Tally::sum(linked.iter().map(|pattern| &pattern.ttls));
            let no_ttl = linked.iter().map(|pattern| pattern.no_ttl).sum();
            (configured.is_some() || !linked.is_empty()).then(|| Self {
                category: category.to_owned(),
                pattern: traffic.shown(&pattern),
                keys: left.total() + no_ttl,
                no_ttl,
                longest_left_seconds: left.max().map(i64::unsigned_abs),
                deployed_ttl_seconds: set_ttl(&left)
                    .filter(|_| left.total() >= FEWEST_KEYS.max(no_ttl)),
                advised_ttl_seconds: None,
            })
        };
        repeats.categories.iter().filter_map(|group| of(&group.name)).collect()
    }

    pub fn known_ttl(&self) -> Option<(String, Seconds)> {
        Some((self.category.clone(), Seconds(self.deployed_ttl_seconds?)))
    }
}

/// The roundest duration that the times left agree with: the newest of n keys is seldom older
/// than 4/n of the TTL.
fn set_ttl(left: &Tally) -> Option<u64> {
    let top = left.quantile(TOP)?.unsigned_abs();
    let slack = 2.0 * (1.0 - TOP) + 4.0 / left.total() as f64;
    let rounded =
        [HOUR, 15 * MINUTE, 5 * MINUTE, MINUTE, 10].map(|unit| top.next_multiple_of(unit));
    Some(rounded.into_iter().find(|&ttl| ttl as f64 <= top as f64 * (1.0 + slack)).unwrap_or(top))
}
