//! Runs one rule on made-up keys.

use jiff::Timestamp;

use super::{Finding, Severity};
use crate::keyspace::patterns::testing::typed_patterns;
pub use crate::keyspace::patterns::testing::{Maker, NOW_MS};
use crate::keyspace::{Keyspace, Node};

pub const HOUR_MS: u64 = 3_600_000;

pub type Keys = Vec<(String, Option<u64>)>;

/// `count` keys from `template`, with each one's number for `#`.
pub fn keys(template: &str, count: u64, ttl_ms: Option<u64>) -> Keys {
    let name = |n: u64| template.replace('#', &n.to_string());
    (0..count).map(|n| (name(n), ttl_ms)).collect()
}

/// A scan and its settings.
pub struct Case {
    pub keyspace: Keyspace,
    settings: String,
}

impl Case {
    pub fn of(keys: Keys) -> Self {
        Self::typed(keys, "string")
    }

    pub fn typed(keys: Keys, key_type: &'static str) -> Self {
        let mut keyspace = Keyspace::default();
        keyspace.scan.complete = true;
        keyspace.scan.keys = keys.len() as u64;
        keyspace.scan.finished_at = Timestamp::from_millisecond(NOW_MS).unwrap();
        keyspace.patterns = typed_patterns(keys, |_| key_type);
        keyspace.scan.no_ttl = keyspace.patterns.iter().map(|p| p.no_ttl).sum();
        let settings = String::new();
        Self { keyspace, settings }
    }

    /// Adds a server with these fields of INFO, separated by spaces.
    pub fn on(mut self, info: &str) -> Self {
        self.keyspace.nodes.push(Node::from_info("cache:6379", &info.replace(' ', "\n")));
        self
    }

    pub fn with(mut self, settings: &str) -> Self {
        self.settings = settings.to_owned();
        self
    }

    pub fn findings(&self, rule: &str) -> Vec<Finding> {
        let outcome = super::check(&self.keyspace, &toml::from_str(&self.settings).unwrap());
        outcome.findings.into_iter().filter(|f| f.rule == rule).collect()
    }

    /// The severity and keys of each finding.
    pub fn verdicts(&self, rule: &str) -> Vec<(Severity, u64)> {
        self.findings(rule).iter().map(|f| (f.severity, f.keys)).collect()
    }
}
