//! What a scan has to say about itself, in sentences.

use std::collections::{BTreeMap, BTreeSet};

use super::fault::{Cause, Fault};
use super::rounds::Outcome;
use super::{Scan, lock};
use crate::keyspace::{Address, Node};
use crate::units;

#[derive(Default)]
pub struct Remarks {
    /// Reasons why keys may have been missed.
    pub gaps: BTreeSet<String>,
    /// Details that the server withheld.
    pub unchecked: BTreeSet<String>,
}

impl Remarks {
    pub fn gap(&mut self, sentence: impl Into<String>) {
        self.gaps.insert(sentence.into());
    }

    pub fn unchecked(&mut self, sentence: impl Into<String>) {
        self.unchecked.insert(sentence.into());
    }

    pub fn extend(&mut self, other: Self) {
        self.gaps.extend(other.gaps);
        self.unchecked.extend(other.unchecked);
    }

    pub fn explain_gaps(&mut self, scan: &Scan<'_>, faults: &BTreeMap<Address, Fault>) {
        for (node, fault) in faults {
            let is_seed = scan.options.server.seeds.contains(node);
            let hint = match fault {
                Fault::Lost(_) if scan.clustered && !is_seed => {
                    " If the cluster's own addresses cannot be reached from here, scan each node \
                     with --single-node."
                }
                _ => "",
            };
            self.gap(format!("The scan of {node} failed: {fault}.{hint}"));
        }
        if let Some(cause) = scan.dialer.patience.halt.cause() {
            self.gap(match cause {
                Cause::Interrupt => "The scan was interrupted.",
                Cause::TimeBudget => "The scan stopped at its time budget, --max-time.",
                Cause::KeyBudget => "The scan stopped at its key budget, --max-keys.",
            });
        }
        let ledger = lock(&scan.ledger);
        if ledger.denied > 0 {
            self.gap(format!(
                "This user was denied the TTLs of {} (NOPERM); give it the key pattern ~*, or \
                 pick the keys that it may read with --pattern.",
                units::counted(ledger.denied, "key")
            ));
        }
        if ledger.elsewhere > 0 {
            self.gap(format!(
                "The TTLs of {} were redirected to another node and not read; try again when no \
                 slot is moving.",
                units::counted(ledger.elsewhere, "key")
            ));
        }
    }

    pub fn explain_blind_spots(&mut self, outcome: &Outcome, databases: &[u32]) {
        if outcome.nodes.len() + outcome.faults.len() < outcome.layout.shards.len() {
            self.unchecked(
            "Memory, evictions and hit rate: INFO was refused, so the scan also ran at the pace \
                 for a busy server; allow +info.",
        );
        }
        let of_node = |node: &Node| -> u64 {
            databases.iter().map(|&database| node.hashes_with_field_expiry(database)).sum()
        };
        let hashes: u64 = outcome.nodes.iter().map(of_node).sum();
        if hashes > 0 {
            self.unchecked(format!(
            "The fields that expire in {} of the hashes: reading them would reset idle times, so \
                 only each hash's own TTL counts.",
            units::count(hashes)
        ));
        }
    }
}
