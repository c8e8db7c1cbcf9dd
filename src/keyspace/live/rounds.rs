//! Walks the shards in parallel, again and again, until every slot has been seen in full.
//!
//! A slot is settled when a round has walked all of its holders and it has gained no other. One
//! rule thus covers lost connections, restarts, failovers and resharding.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::deployment::Deployment;
use super::fault::Fault;
use super::layout::{Layout, SLOTS};
use super::walk::Walk;
use super::{Remarks, Scan, in_parallel};
use crate::keyspace::{Address, Node};

/// For how many timeouts a lost node is retried: by default, long enough for a cluster to fail over.
const TIMEOUTS_OF_PATIENCE: u32 = 4;
const RETRY_PAUSE: Duration = Duration::from_millis(250);

pub struct Outcome {
    /// The deployment as it was last seen.
    pub layout: Layout,
    pub nodes: Vec<Node>,
    /// The nodes that were given up on.
    pub faults: BTreeMap<Address, Fault>,
    /// Whether any page was read at all.
    pub advanced: bool,
}

struct Round {
    layout: Layout,
    /// The nodes that were walked to the end.
    walked: BTreeSet<Address>,
}

impl Round {
    fn covers(&self, slot: usize) -> bool {
        let mut holders = self.layout.holders(slot).peekable();
        holders.peek().is_some() && holders.all(|node| self.walked.contains(node))
    }

    /// Whether every key that stayed in the slot all along has now been seen.
    fn settles(&self, slot: usize, previous: Option<&Self>, after: &Layout) -> bool {
        let holders = self.layout.holders(slot);
        // A key can slip from the unwalked part of one node to the walked part of another. It then
        // stays there, so a further round finds it unless the slot has moved on again.
        let follows_up = |previous: &Self| {
            let is_new = |node: &&Address| !previous.layout.includes(slot, node);
            previous.covers(slot)
                && (previous.layout.holders(slot)).all(|node| self.layout.includes(slot, node))
                && holders.clone().filter(is_new).count() <= 1
        };
        self.covers(slot)
            && after.holders(slot).all(|node| self.layout.includes(slot, node))
            && (holders.clone().count() == 1 || previous.is_some_and(follows_up))
    }
}

pub fn run(
    scan: &Scan<'_>,
    deployment: &mut Deployment,
    mut layout: Layout,
    remarks: &mut Remarks,
) -> Outcome {
    let patience = &scan.dialer.patience;
    let began = Instant::now();
    let mut pending: Vec<_> = (0..SLOTS).collect();
    pending.retain(|&slot| layout.holders(slot).next().is_some());
    if pending.len() < SLOTS {
        remarks.gap(format!(
            "No node serves {} of the cluster's {SLOTS} slots; run `redis-cli --cluster check`.",
            SLOTS - pending.len()
        ));
    }
    let mut walks: BTreeMap<Address, Walk> = BTreeMap::new();
    let mut faults = BTreeMap::new();
    let mut previous = None;
    while !pending.is_empty() {
        let started = Instant::now();
        let walked = walk_holders(scan, &layout, &pending, &mut walks, &mut faults);
        if patience.halt.cause().is_some() {
            break;
        }
        let after = deployment.layout(Some(&layout), remarks);
        let after = after.unwrap_or_else(|fault| {
            if !walked.is_empty() && fault != Fault::Halted {
                remarks.gap(format!(
                    "Keys may have moved during the scan, since the topology could not be read \
                     again: {fault}."
                ));
            }
            layout.clone()
        });
        // Keys that arrived behind a cursor would be missed by resuming from it.
        for shard in layout.shards.iter().filter(|it| !after.shards.contains(it)) {
            walks.entry(shard.source.clone()).and_modify(Walk::forget_place);
        }
        let round = Round { layout, walked };
        pending.retain(|&slot| !round.settles(slot, previous.as_ref(), &after));
        (layout, previous) = (after, Some(round));

        let is_refused = |node| matches!(faults.get(node), Some(Fault::Refused(_)));
        let is_hopeless = |&slot: &usize| layout.holders(slot).any(is_refused);
        let advanced = walks.values().filter_map(|walk| walk.advanced).max();
        let stalled = advanced.unwrap_or(began).elapsed();
        // Another round would take about as long to fail as this one did.
        let next_failure = stalled + stalled.min(started.elapsed());
        if pending.iter().all(is_hopeless)
            || next_failure > patience.timeout * TIMEOUTS_OF_PATIENCE
            || patience.halt.sleep_until(Instant::now() + RETRY_PAUSE).is_err()
        {
            break;
        }
    }

    faults.retain(|node, fault| {
        *fault != Fault::Halted && pending.iter().any(|&slot| layout.includes(slot, node))
    });
    if !pending.is_empty() && faults.is_empty() && patience.halt.cause().is_none() {
        remarks.gap("Slots lost their node during the scan; run `redis-cli --cluster check`.");
    }
    let advanced = walks.values().any(|walk| walk.advanced.is_some());
    let mut nodes = Vec::new();
    for walk in (layout.shards.iter()).filter_map(|shard| walks.remove(&shard.source)) {
        nodes.extend(walk.facts);
        remarks.extend(walk.remarks);
    }
    nodes.sort_by(|a, b| a.address.cmp(&b.address));
    Outcome { layout, nodes, faults, advanced }
}

/// Walks each node that holds a pending slot and has not refused. Returns those that finished.
fn walk_holders(
    scan: &Scan<'_>,
    layout: &Layout,
    pending: &[usize],
    walks: &mut BTreeMap<Address, Walk>,
    faults: &mut BTreeMap<Address, Fault>,
) -> BTreeSet<Address> {
    let due = (layout.shards.iter())
        .filter(|shard| pending.iter().any(|&slot| shard.holds[slot]))
        .filter(|shard| !matches!(faults.get(&shard.source), Some(Fault::Refused(_))))
        .map(|shard| (shard, walks.remove(&shard.source).unwrap_or_default()));
    let results = in_parallel(due, |(shard, mut walk)| {
        let result = walk.run(scan, shard);
        (shard.source.clone(), walk, result)
    });
    let mut walked = BTreeSet::new();
    for (node, walk, result) in results {
        walks.insert(node.clone(), walk);
        if let Err(fault) = result {
            faults.insert(node, fault);
        } else {
            faults.remove(&node);
            walked.insert(node);
        }
    }
    walked
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Slot 0 at the nodes named by these letters.
    fn layout(holders: &str) -> Layout {
        let single = |name: char| Layout::single(Address::tcp(&name.to_string(), 1), None).shards;
        Layout { shards: holders.chars().flat_map(single).collect() }
    }

    fn round(holders: &str, walked: &str) -> Round {
        Round { layout: layout(holders), walked: layout(walked).holders(0).cloned().collect() }
    }

    #[test]
    fn a_slot_settles_only_when_no_key_can_have_slipped_by() {
        for (case, previous, (holders, walked), after, settled) in [
            ("at rest", None, ("a", "a"), "a", true),
            ("node lost", None, ("a", ""), "a", false),
            ("no node", None, ("", ""), "", false),
            ("failover", None, ("a", "a"), "b", false),
            ("after a failover", Some(("a", "")), ("b", "b"), "b", true),
            ("starts to move", None, ("a", "a"), "ab", false),
            ("moving", None, ("ab", "ab"), "b", false),
            ("moving, again", Some(("ab", "ab")), ("ab", "ab"), "ab", true),
            ("source seen", Some(("a", "a")), ("ab", "ab"), "b", true),
            ("source lost", Some(("ab", "b")), ("ab", "ab"), "ab", false),
            ("moved on", Some(("ab", "ab")), ("bc", "bc"), "bc", false),
        ] {
            let previous = previous.map(|(holders, walked)| round(holders, walked));
            let verdict = round(holders, walked).settles(0, previous.as_ref(), &layout(after));
            assert_eq!(verdict, settled, "{case}");
        }
    }
}
