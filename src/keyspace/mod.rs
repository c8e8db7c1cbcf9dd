//! From a Redis or a snapshot to patterns with roles and TTL summaries.

mod amount;
pub mod histogram;
pub mod inventory;
pub mod live;
mod node;
pub mod patterns;
pub mod select;
pub mod snapshot;
mod target;
pub mod timeline;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

pub use amount::Amount;
pub use node::{Access, CommandStats, Latency, Node};
pub use target::{Address, Credentials, Server, Target, redact_urls};

use crate::{text, units};
use patterns::Pattern;

/// What one scan found. It holds no key's value and, unless asked to, no secret from a key's name.
#[derive(Clone, Debug, Default)]
pub struct Keyspace {
    pub scan: Summary,
    /// One for each primary that allowed INFO.
    pub nodes: Vec<Node>,
    /// Most keys first.
    pub patterns: Vec<Pattern>,
    /// The length of each configured queue that was read; 0 for one that does not exist.
    pub queue_lengths: BTreeMap<String, u64>,
}

impl Keyspace {
    /// The applications' hits and misses, over the nodes that tell them.
    pub fn lookups(&self) -> Option<(u64, u64)> {
        let each = self.nodes.iter().filter_map(Node::lookups);
        each.reduce(|sum, one| (sum.0.saturating_add(one.0), sum.1.saturating_add(one.1)))
    }
}

/// What was scanned and how much of it was seen: the `scan` field of every Redis report.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    /// The server's URL, without credentials.
    pub server: String,
    pub databases: Vec<u32>,
    /// What `--pattern` limited the scan to.
    pub pattern: Option<String>,
    /// Whether the user picked one node of a cluster.
    pub single_node: bool,
    /// When the scan began, by the server's clock if it tells the time.
    pub captured_at: Timestamp,
    /// Keys that expired before this time may have gone before the scan reached them.
    pub finished_at: Timestamp,
    pub keys: u64,
    pub no_ttl: u64,
    /// Whether every key in the chosen scope was seen. If not, counts are lower bounds.
    pub complete: bool,
    /// Why the scan is incomplete, each reason a sentence with its remedy.
    pub incomplete_because: Vec<String>,
    /// Details that the server withheld, each a sentence. They leave the scan complete.
    pub not_checked: Vec<String>,
}

impl Summary {
    /// `redis://cache:6379 (databases 0, 2) at 2026-12-07 09:30:00 UTC`, for verdicts.
    pub fn subject(&self) -> String {
        let numbers: Vec<_> = self.databases.iter().map(u32::to_string).collect();
        let mut scope = vec![match numbers.as_slice() {
            [] => "no database".to_owned(),
            [number] => format!("database {number}"),
            _ => format!("databases {}", numbers.join(", ")),
        }];
        scope.extend(self.single_node.then(|| "this node only".to_owned()));
        scope.extend(self.pattern.iter().map(|glob| format!("only {}", code(glob))));
        let time = units::time(self.captured_at);
        format!("{} ({}) at {time}", self.server, scope.join("; "))
    }

    /// Whether it saw every key of its databases, and so can show that something is absent.
    pub fn is_whole(&self) -> bool {
        self.complete && self.pattern.is_none()
    }

    /// Records that only the keys of `pattern` were counted.
    fn narrow_to(&mut self, pattern: &str) {
        let shown = text::mask(pattern);
        self.pattern = Some(match self.pattern.take() {
            Some(earlier) => format!("{shown} within {earlier}"),
            None => shown.into_owned(),
        });
    }

    fn count(&mut self, patterns: &[Pattern]) {
        self.keys = patterns.iter().map(|pattern| pattern.keys).sum();
        self.no_ttl = patterns.iter().map(|pattern| pattern.no_ttl).sum();
    }

    /// A figure counted by this scan, marked as a lower bound if the scan is incomplete.
    pub fn figure(&self, figure: String) -> String {
        if self.complete { figure } else { format!("≥{figure}") }
    }
}

/// A pattern as code in a sentence, where a backtick of its own would end the code early.
pub fn code(pattern: &str) -> String {
    format!("`{}`", pattern.replace('`', "\\x60"))
}

/// Redis could not be reached or scanned at all.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ScanError(pub String);
