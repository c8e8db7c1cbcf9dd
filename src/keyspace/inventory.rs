//! The result of `scan`: what is in a Redis, by pattern.

use serde::Serialize;

use super::histogram::Distribution;
use super::patterns::{self, Pattern, Profile, Role};
use super::{Amount, Keyspace, Node, Summary};
use crate::config::patterns::PatternSettings;

#[derive(Clone, Debug, Serialize)]
pub struct Inventory {
    pub scan: Summary,
    pub nodes: Vec<NodeRow>,
    /// Most keys first.
    pub patterns: Vec<PatternRow>,
    #[serde(skip)]
    pub whole: Distribution,
    /// How many patterns are named where room is short.
    #[serde(skip)]
    pub top: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct PatternRow {
    pub pattern: String,
    #[serde(flatten)]
    pub amount: Amount,
    pub no_ttl: u64,
    pub role: Role,
    pub library: Option<String>,
    /// The most common one in the sample.
    #[serde(rename = "type")]
    pub key_type: Option<String>,
    pub min_ttl_seconds: Option<i64>,
    pub median_ttl_seconds: Option<i64>,
    pub max_ttl_seconds: Option<i64>,
    pub databases: Vec<u32>,
    pub examples: Vec<String>,
}

/// A server's own figures, from before the scan.
#[derive(Clone, Debug, Serialize)]
pub struct NodeRow {
    pub address: String,
    pub version: Option<String>,
    pub uptime_seconds: Option<u64>,
    pub used_memory: Option<u64>,
    /// 0 when there is no limit, as in Redis.
    pub maxmemory: Option<u64>,
    pub maxmemory_policy: Option<String>,
    pub evicted_keys: Option<u64>,
}

impl Inventory {
    pub fn new(keyspace: &Keyspace, settings: &[PatternSettings], top: usize) -> Self {
        let profiles = patterns::profiles(&keyspace.patterns, settings);
        let described = keyspace.patterns.iter().zip(&profiles);
        Self {
            scan: keyspace.scan.clone(),
            nodes: keyspace.nodes.iter().map(NodeRow::new).collect(),
            patterns: described.map(|(it, profile)| PatternRow::new(it, profile)).collect(),
            whole: Distribution::of(&keyspace.patterns),
            top,
        }
    }
}

impl PatternRow {
    fn new(pattern: &Pattern, profile: &Profile) -> Self {
        Self {
            pattern: pattern.text.clone(),
            amount: Amount::of(pattern),
            no_ttl: pattern.no_ttl,
            role: profile.role,
            library: profile.library.map(str::to_owned),
            key_type: pattern.main_type().map(str::to_owned),
            min_ttl_seconds: pattern.ttls.min(),
            median_ttl_seconds: pattern.ttls.quantile(0.5),
            max_ttl_seconds: pattern.ttls.max(),
            databases: pattern.databases.clone(),
            examples: pattern.examples().to_vec(),
        }
    }
}

impl NodeRow {
    fn new(node: &Node) -> Self {
        Self {
            address: node.address.clone(),
            version: node.version(),
            uptime_seconds: node.uptime_seconds(),
            used_memory: node.used_memory(),
            maxmemory: node.maxmemory(),
            maxmemory_policy: node.maxmemory_policy().map(str::to_owned),
            evicted_keys: node.evicted_keys(),
        }
    }
}
