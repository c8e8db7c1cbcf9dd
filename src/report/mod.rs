//! The weekly report: what the logs advise beside what Redis holds, and what to do about it.

mod actions;
mod deployed;
mod gap;
mod trend;

use serde::Serialize;

pub use actions::{Action, Task};
pub use deployed::Deployment;
pub use gap::{Cause, Gap};
pub use trend::{Alert, Metrics, Trend};

use crate::config::Settings;
use crate::cost::{Gain, Recommendation};
use crate::keyspace::histogram::{self, Histogram};
use crate::keyspace::inventory::Inventory;
use crate::keyspace::{Access, Keyspace, Latency, Node, Summary};
use crate::lint::{self, Outcome};
use crate::logs::Input;
use crate::prompts::{Level, key_prefix};
use crate::repeats::Repeats;
use crate::traffic::{Keying, Traffic};

const LISTED: usize = 10;

/// The result of `report`. Each side is `None` if its source was not given.
#[derive(Debug, Serialize)]
pub struct Weekly {
    pub input: Option<Input>,
    pub scan: Option<Summary>,
    /// The most valuable first.
    pub actions: Vec<Action>,
    /// What next week's `--previous` reads.
    pub metrics: Metrics,
    pub trend: Option<Trend>,
    /// The categories whose keys were found in Redis.
    pub deployed: Vec<Deployment>,
    pub gap: Option<Gap>,
    pub repeats: Option<Repeats>,
    /// `None` too if the logs cannot be replayed.
    pub recommend: Option<Recommendation>,
    pub redis: Option<Redis>,
}

/// The side of the report that comes from Redis.
#[derive(Debug, Serialize)]
pub struct Redis {
    pub lint: Outcome,
    pub inventory: Inventory,
    pub histogram: Histogram,
    pub servers: Vec<ServerUse>,
}

/// A server's own statistics, since it started or they were reset.
#[derive(Clone, Debug, Serialize)]
pub struct ServerUse {
    pub address: String,
    pub read: Option<Latency>,
    pub write: Option<Latency>,
    /// Calls of KEYS, which holds up every other client.
    pub keys_calls: Option<u64>,
    pub keys_mean_microseconds: Option<f64>,
    pub evicted_keys: Option<u64>,
    pub refused_writes: Option<u64>,
}

impl Weekly {
    /// `logs` are the traffic and the key that its TTLs are advised for.
    pub fn new(
        logs: Option<(&Traffic, Keying)>,
        keyspace: Option<&Keyspace>,
        previous: Option<Metrics>,
        settings: &Settings,
    ) -> anyhow::Result<Self> {
        let repeats = logs.map(|(traffic, _)| Repeats::new(traffic, LISTED));
        let mut deployed = match (logs, &repeats, keyspace) {
            (Some((traffic, _)), Some(repeats), Some(keyspace)) => {
                Deployment::find(traffic, repeats, keyspace, key_prefix(settings))
            }
            _ => Vec::new(),
        };
        let today = deployed.iter().filter_map(Deployment::known_ttl).collect();
        let replayable = logs.filter(|(traffic, _)| traffic.has_times());
        let recommend = replayable
            .map(|(traffic, keying)| Recommendation::new(traffic, keying, &settings.cost, &today))
            .transpose()?;
        for deployment in &mut deployed {
            deployment.advised_ttl_seconds = recommend.as_ref().and_then(|advice| {
                Some(advice.category(&deployment.category)?.outcome.ttl_seconds)
            });
        }

        let metrics =
            Metrics::new(repeats.as_ref(), recommend.as_ref(), keyspace, previous.as_ref());
        let mut weekly = Self {
            input: logs.map(|(traffic, _)| traffic.input.clone()),
            scan: keyspace.map(|keyspace| keyspace.scan.clone()),
            actions: Vec::new(),
            trend: previous.map(|previous| Trend::new(previous, &metrics)),
            redis: keyspace.map(|keyspace| Redis::new(keyspace, settings)),
            gap: None,
            metrics,
            deployed,
            repeats,
            recommend,
        };
        weekly.gap = Gap::of(&weekly);
        let without_busters =
            logs.and_then(|(traffic, _)| weekly.without_busters(traffic, settings));
        weekly.actions = actions::of(&weekly, without_busters);
        Ok(weekly)
    }

    /// What would be gained by removing the key busters.
    fn without_busters(&self, traffic: &Traffic, settings: &Settings) -> Option<Gain> {
        let (advice, found) = (self.recommend.as_ref()?, &self.repeats.as_ref()?.key_busters);
        if found.is_empty() {
            return None;
        }
        let keying = Keying { level: advice.matching.level.min(Level::Similar), ..advice.matching };
        let busters = found.iter().map(|found| found.buster).collect();
        Some(advice.gain(traffic, &traffic.clusters_without(busters, keying), &settings.cost))
    }
}

impl Redis {
    fn new(keyspace: &Keyspace, settings: &Settings) -> Self {
        Self {
            lint: lint::check(keyspace, settings),
            inventory: Inventory::new(keyspace, &settings.patterns, LISTED),
            histogram: Histogram::new(
                keyspace,
                histogram::Options { by_pattern: true, ..Default::default() },
            ),
            servers: keyspace.nodes.iter().map(ServerUse::of).collect(),
        }
    }

    /// The sum of a figure over the servers that report it.
    pub fn total(&self, figure: fn(&ServerUse) -> Option<u64>) -> u64 {
        self.servers.iter().filter_map(figure).fold(0, u64::saturating_add)
    }
}

impl ServerUse {
    fn of(node: &Node) -> Self {
        let keys = node.command("keys");
        Self {
            address: node.address.clone(),
            read: node.latency(Access::Read),
            write: node.latency(Access::Write),
            keys_calls: keys.map(|stats| stats.calls),
            keys_mean_microseconds: keys.and_then(|stats| {
                crate::units::ratio(stats.microseconds as f64, stats.calls as f64)
            }),
            evicted_keys: node.evicted_keys(),
            refused_writes: node.refused_writes(),
        }
    }
}
