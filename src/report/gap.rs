//! The hit rate within reach against the real one, and what is likely to lie between them.

use serde::Serialize;

use super::{Deployment, Redis, Weekly};
use crate::keyspace::patterns::Selector;
use crate::lint::Finding;
use crate::traffic::Buster;

/// A cause must cost this share of requests to be named.
const NOTABLE: f64 = 0.02;
const MOST_POLLUTED: usize = 3;

#[derive(Clone, Debug, Serialize)]
pub struct Gap {
    /// With the advised key and TTLs.
    pub achievable_hit_rate: f64,
    pub actual_hit_rate: Option<f64>,
    /// The actual rate is the server's, over all of its keys, since the log records no hits.
    pub actual_is_server_wide: bool,
    pub causes: Vec<Cause>,
}

/// Something that keeps the hit rate down. Rates are of all requests.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "cause", rename_all = "snake_case")]
pub enum Cause {
    KeyBuster {
        buster: Buster,
        hidden_repeat_rate: f64,
    },
    PollutedKeys {
        pattern: String,
        keys: u64,
    },
    ShortTtl {
        category: String,
        lost_hit_rate: f64,
    },
    /// Named only if the actual rate is about what an exact key would get.
    ExactKey {
        hit_rate: f64,
    },
    Evictions {
        keys: u64,
    },
    RefusedWrites {
        commands: u64,
    },
}

impl Gap {
    pub(super) fn of(weekly: &Weekly) -> Option<Self> {
        let (advice, repeats) = (weekly.recommend.as_ref()?, weekly.repeats.as_ref()?);
        let (achievable, actual) = (advice.total.hit_rate, weekly.metrics.hit_rate());
        let mut causes = Vec::new();
        for found in &repeats.key_busters {
            let hidden_repeat_rate =
                found.repeat_rate_without_all - repeats.chosen().repeat_rate.unwrap_or(0.0);
            causes.push(Cause::KeyBuster { buster: found.buster, hidden_repeat_rate });
        }
        for category in &advice.categories {
            let Some(today) = &category.reasons.alternatives.current else {
                continue;
            };
            let lost_hit_rate = category.outcome.figures.hits.saturating_sub(today.hits) as f64
                / advice.total.requests as f64;
            causes.extend((lost_hit_rate >= NOTABLE).then(|| Cause::ShortTtl {
                category: category.outcome.name.clone(),
                lost_hit_rate,
            }));
        }
        let exact = advice.alternatives.exact_key.as_ref().map(|figures| figures.hit_rate);
        let explains = |exact: &f64| {
            achievable - exact >= NOTABLE
                && weekly.metrics.logged_hit_rate.is_some_and(|actual| actual <= exact + NOTABLE)
        };
        causes.extend(exact.filter(explains).map(|hit_rate| Cause::ExactKey { hit_rate }));
        causes.extend(weekly.redis.iter().flat_map(|redis| causes_in_redis(redis, weekly)));
        (actual.is_some() || !weekly.deployed.is_empty()).then_some(Self {
            achievable_hit_rate: achievable,
            actual_hit_rate: actual,
            actual_is_server_wide: actual.is_some() && weekly.metrics.logged_hit_rate.is_none(),
            causes,
        })
    }
}

fn causes_in_redis(redis: &Redis, weekly: &Weekly) -> Vec<Cause> {
    // The server's hit rate covers all of its keys, and that of the logs only their own.
    let counts = |finding: &&Finding| {
        let is_linked =
            |it: &Deployment| Selector::new(&it.pattern).matches(finding.pattern_text());
        weekly.metrics.logged_hit_rate.is_none() || weekly.deployed.iter().any(is_linked)
    };
    let polluted = redis.lint.findings.iter().filter(|it| it.distinct_entries.is_some());
    let mut causes: Vec<_> = (polluted.filter(counts).take(MOST_POLLUTED))
        .map(|it| Cause::PollutedKeys { pattern: it.pattern_text().to_owned(), keys: it.keys })
        .collect();
    let keys = redis.total(|server| server.evicted_keys);
    causes.extend((keys > 0).then_some(Cause::Evictions { keys }));
    let commands = redis.total(|server| server.refused_writes);
    causes.extend((commands > 0).then_some(Cause::RefusedWrites { commands }));
    causes
}
