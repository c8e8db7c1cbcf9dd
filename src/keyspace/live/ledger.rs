//! Counts each key once, however often SCAN, a restart or a moving slot brings it up.

use std::collections::{BTreeSet, HashSet};

use foldhash::fast::FixedState;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// One table would hold its old and new halves at once when it grows, and stall the scan.
const TABLES: usize = 256;
/// How far a server is taken at its word about the number of its keys.
const MOST_EXPECTED: u64 = 14_000_000;

/// What became of the question about one key's TTL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// Milliseconds left, or `None` for a key that never expires.
    Ttl(Option<u64>),
    Vanished,
    Denied,
    /// A redirect that could not be followed.
    Elsewhere,
}

/// Names are kept as 64-bit hashes. Two of ten million collide once in 370,000 scans.
pub struct Ledger {
    seen: Vec<HashSet<u64, FixedState>>,
    budget: u64,
    expected: u64,
    keys: u64,
    pub denied: u64,
    pub elsewhere: u64,
    databases: BTreeSet<u32>,
    /// Whether there was a key beyond the budget.
    pub overdrawn: bool,
}

impl Ledger {
    pub fn new(budget: Option<u64>) -> Self {
        Self {
            seen: vec![HashSet::default(); TABLES],
            budget: budget.unwrap_or(u64::MAX),
            expected: 0,
            keys: 0,
            denied: 0,
            elsewhere: 0,
            databases: BTreeSet::new(),
            overdrawn: false,
        }
    }

    /// Makes room for a node's keys at once, which leaves no outgrown tables behind.
    pub fn expect(&mut self, keys: u64) {
        self.expected = self.expected.saturating_add(keys).min(self.budget).min(MOST_EXPECTED);
        let each = self.expected as usize / TABLES;
        for table in &mut self.seen {
            table.reserve(each.saturating_sub(table.len()));
        }
    }

    /// The keys of a page that are new and within the budget, with their TTLs.
    pub fn admit<'k>(
        &mut self,
        database: u32,
        page: impl Iterator<Item = (&'k [u8], Reading)>,
    ) -> Vec<(&'k [u8], Option<u64>)> {
        // With the hashes ready, the processor overlaps the cache misses of the insertions.
        let hashed: Vec<_> = page
            .filter(|(_, reading)| *reading != Reading::Vanished)
            .map(|(key, reading)| (xxh3_64_with_seed(key, database.into()), key, reading))
            .collect();
        let mut admitted = Vec::with_capacity(hashed.len());
        for (hash, key, reading) in hashed {
            if !self.seen[hash as usize % TABLES].insert(hash) {
                continue;
            }
            match reading {
                Reading::Ttl(_) if self.keys == self.budget => self.overdrawn = true,
                Reading::Ttl(ttl) => {
                    self.keys += 1;
                    admitted.push((key, ttl));
                }
                Reading::Denied => self.denied += 1,
                Reading::Elsewhere | Reading::Vanished => self.elsewhere += 1,
            }
        }
        if !admitted.is_empty() {
            self.databases.insert(database);
        }
        admitted
    }

    /// Frees the hashes once the walk is over, and tells which databases held keys.
    pub fn close(&mut self) -> Vec<u32> {
        self.seen.fill_with(HashSet::default);
        self.databases.iter().copied().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admit(ledger: &mut Ledger, database: u32, page: &[(&str, Reading)]) -> usize {
        let page = page.iter().map(|(key, reading)| (key.as_bytes(), *reading));
        ledger.admit(database, page).len()
    }

    const KEPT: Reading = Reading::Ttl(None);

    #[test]
    fn a_key_counts_once_in_each_database() {
        let mut ledger = Ledger::new(None);
        let page = [("a", KEPT), ("a", KEPT), ("", KEPT), ("x", Reading::Denied)];
        assert_eq!(admit(&mut ledger, 0, &page), 2);
        assert_eq!(admit(&mut ledger, 0, &page), 0);
        assert_eq!(ledger.denied, 1);
        assert_eq!(admit(&mut ledger, 1, &page), 2);
    }

    #[test]
    fn a_key_that_left_one_node_counts_on_the_next() {
        let mut ledger = Ledger::new(None);
        assert_eq!(admit(&mut ledger, 0, &[("a", Reading::Vanished)]), 0);
        assert_eq!(admit(&mut ledger, 0, &[("a", KEPT)]), 1);
    }

    #[test]
    fn a_budget_is_overdrawn_only_by_a_further_key() {
        let mut ledger = Ledger::new(Some(1));
        admit(&mut ledger, 0, &[("a", KEPT), ("a", KEPT)]);
        assert!(!ledger.overdrawn);
        admit(&mut ledger, 0, &[("b", KEPT)]);
        assert!(ledger.overdrawn && ledger.keys == 1);
    }
}
