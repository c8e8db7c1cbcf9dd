//! Clusters of three shards.

use std::ops::Range;

use super::{Paused, calls, items, saw_all, saw_some, scan};
use crate::support::redis::{Redis, wait_until};

const CONFIG: &str = "cluster-enabled yes\ncluster-node-timeout 60000\nrepl-diskless-sync-delay 0";
const SLOTS: [Range<u16>; 3] = [0..5000, 5000..10_000, 10_000..16_384];
/// A hash tag in each shard's slots, and those slots.
const TAGS: [(&str, u16); 3] = [("b", 3300), ("c", 7365), ("a", 15_495)];

struct Cluster {
    /// Three primaries, then any replica.
    nodes: Vec<Redis>,
}

impl Cluster {
    /// Each shard's keys are in one slot.
    fn with(keys_per_shard: [u64; 3]) -> Self {
        let nodes: Vec<_> = (0..3).map(|_| Redis::with(CONFIG)).collect();
        for (n, node) in nodes.iter().enumerate() {
            add_slots(node, SLOTS[n].clone());
            node.run(&format!("CLUSTER SET-CONFIG-EPOCH {}", n + 1));
        }
        let cluster = Self { nodes };
        cluster.join();
        for (n, (tag, _)) in TAGS.iter().enumerate() {
            let tagged = |(key, ttl)| (format!("{{{tag}}}{key}"), ttl);
            cluster.nodes[n].load(items(keys_per_shard[n]).map(tagged));
        }
        cluster
    }

    fn join(&self) {
        for (n, node) in self.nodes.iter().enumerate() {
            for other in &self.nodes[..n] {
                node.run(&format!("CLUSTER MEET 127.0.0.1 {}", other.port));
            }
        }
        let is_ready = |node: &Redis| {
            let view: String = node.query("CLUSTER NODES");
            node.query::<String>("CLUSTER INFO").contains("cluster_state:ok")
                && view.lines().count() == self.nodes.len()
                && !view.contains("handshake")
        };
        wait_until("the cluster forms", || self.nodes.iter().all(is_ready));
    }

    fn id(&self, node: usize) -> String {
        self.nodes[node].query("CLUSTER MYID")
    }

    /// Adds a replica of the first shard, as the fourth node.
    fn add_replica(&mut self) {
        self.nodes.push(Redis::with(CONFIG));
        self.join();
        let replica = &self.nodes[3];
        replica.run(&format!("CLUSTER REPLICATE {}", self.id(0)));
        wait_until("the replica has the keys", || {
            replica.info("master_link_status").as_deref() == Some("up")
        });
        let knows = |node: &Redis| node.query::<String>("CLUSTER NODES").contains("slave");
        wait_until("every node knows", || self.nodes.iter().all(knows));
    }

    /// Moves this many keys of the first shard's slot to the second shard.
    fn migrate(&self, keys: u64) {
        let (source, target, slot) = (&self.nodes[0], &self.nodes[1], TAGS[0].1);
        target.run(&format!("CLUSTER SETSLOT {slot} IMPORTING {}", self.id(0)));
        source.run(&format!("CLUSTER SETSLOT {slot} MIGRATING {}", self.id(1)));
        let keys: Vec<String> = source.query(&format!("CLUSTER GETKEYSINSLOT {slot} {keys}"));
        let (port, keys) = (target.port, keys.join(" "));
        source.run(&format!("MIGRATE 127.0.0.1 {port}  0 60000 KEYS {keys}"));
    }

    fn hand_over(&self) {
        for node in [1, 0, 2] {
            self.nodes[node].run(&format!("CLUSTER SETSLOT {} NODE {}", TAGS[0].1, self.id(1)));
        }
    }
}

/// A cluster of one node, with 30 keys.
pub fn lone_node(config: &str) -> Redis {
    let node = Redis::with(&format!("{CONFIG}\n{config}"));
    add_slots(&node, 0..16_384);
    let mut cluster = Cluster { nodes: vec![node] };
    cluster.join();
    cluster.nodes[0].load(items(30));
    cluster.nodes.remove(0)
}

fn add_slots(node: &Redis, slots: Range<u16>) {
    let slots: Vec<_> = slots.map(|slot| slot.to_string()).collect();
    node.run(&format!("CLUSTER ADDSLOTS {}", slots.join(" ")));
}

#[test]
fn every_shard_is_scanned_from_any_address() {
    let mut cluster = Cluster::with([100, 200, 300]);
    cluster.add_replica();
    let on_replicas = saw_all(scan(&[&cluster.nodes[2].url(), "--replica"]), 600);
    for command in ["scan", "pttl", "type"] {
        assert_eq!(calls(&cluster.nodes[0], command), 0, "{command}");
    }
    assert!(calls(&cluster.nodes[3], "pttl") >= 100);
    assert!(on_replicas["scan"]["not_checked"].to_string().contains("the primary was scanned"));

    for node in &cluster.nodes {
        let report = saw_all(scan(&[&node.url()]), 600);
        assert_eq!(report["nodes"].as_array().unwrap().len(), 3);
        assert!(report["patterns"][0]["estimated_bytes"].as_u64().unwrap() > 0);
    }
    for (node, keys) in [(1, 200), (3, 100)] {
        let report = saw_all(scan(&[&cluster.nodes[node].url(), "--single-node"]), keys);
        assert_eq!(report["scan"]["single_node"], true);
    }
}

#[test]
fn a_cluster_that_hides_its_nodes_is_not_taken_for_one_server() {
    let cluster = Cluster::with([100, 200, 300]);
    let with = |rules: &str| {
        for node in &cluster.nodes {
            node.run(&format!("ACL SETUSER audit reset on >pw ~* +scan +pttl {rules}"));
        }
        scan(&[&cluster.nodes[0].url(), "--user", "audit", "-a", "pw", "-n", "0"])
    };
    assert_eq!(saw_some(with("-info"), "will not name the other nodes"), 100);
    saw_all(with("+cluster|slots"), 600);
    saw_all(with("+cluster|nodes"), 600);
}

#[test]
fn a_dead_shard_leaves_the_scan_incomplete() {
    let mut cluster = Cluster::with([100, 200, 300]);
    cluster.nodes[2].kill();
    let run = scan(&[&cluster.nodes[0].url(), "--timeout", "1"]);
    assert_eq!(saw_some(run, &format!(":{} failed", cluster.nodes[2].port)), 300);
}

#[test]
fn a_slot_in_mid_migration_is_counted_once() {
    let cluster = Cluster::with([300, 100, 100]);
    cluster.migrate(120);
    saw_all(scan(&[&cluster.nodes[2].url()]), 500);
    assert!(calls(&cluster.nodes[1], "asking") >= 120);
    let alone = scan(&[&cluster.nodes[1].url(), "--single-node"]);
    assert_eq!(saw_some(alone, "120 keys were redirected"), 100);
}

#[test]
fn keys_that_move_to_a_finished_shard_are_found() {
    let cluster = Cluster::with([3000, 10, 10]);
    let paused = Paused::scan(&[&cluster.nodes[2].url()], &cluster.nodes[0]);
    cluster.migrate(3000);
    cluster.hand_over();
    saw_all(paused.finish(), 3020);
}

#[test]
fn a_failover_moves_the_scan_to_the_new_primary() {
    for old_primary_dies in [false, true] {
        let mut cluster = Cluster::with([3000, 10, 10]);
        cluster.add_replica();
        let paused = Paused::scan(&[&cluster.nodes[0].url()], &cluster.nodes[0]);
        if old_primary_dies {
            cluster.nodes[0].kill();
        }
        cluster.nodes[3].run("CLUSTER FAILOVER TAKEOVER");
        saw_all(paused.finish(), 3020);
        assert!(calls(&cluster.nodes[3], "scan") > 0);
    }
}

#[test]
fn a_lone_node_announces_no_host() {
    saw_all(scan(&[&lone_node("").url()]), 30);
    scan(&[&Redis::with(CONFIG).url()]).exits(3).says("No node serves");
}
