//! This report against an earlier one.

use std::path::Path;

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};

use crate::config::read_text;
use crate::cost::Recommendation;
use crate::keyspace::Keyspace;
use crate::repeats::Repeats;
use crate::units::{DAY, HOUR, ratio};

/// The latest `schema_version` whose metrics mean what these do.
const NEWEST_READABLE: u32 = 1;
const LOWEST_HIT_RATE: f64 = 0.4;
/// A fall of this many points is a slide.
const SLIDE: f64 = 0.05;
const ORIGIN_GROWTH: f64 = 1.5;
const NO_TTL_GROWTH: f64 = 1.05;
/// Fewer look-ups give no rate worth an alert.
const FEWEST_LOOKUPS: u64 = 100;

/// The figures that reports are compared by. Later releases read them, so fields are only added.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Metrics {
    pub span_seconds: Option<f64>,
    pub requests: Option<u64>,
    /// Requests that the log does not record as cache hits.
    pub origin_calls: Option<u64>,
    pub repeat_rate: Option<f64>,
    pub achievable_hit_rate: Option<f64>,
    pub logged_hit_rate: Option<f64>,
    pub server: Option<String>,
    /// The server's running totals, without the look-ups of scans.
    pub redis_hits: Option<u64>,
    pub redis_misses: Option<u64>,
    /// Since the previous report if the totals have run on from it, else since they began.
    pub redis_hit_rate: Option<f64>,
    /// `None` after an incomplete scan.
    pub keys: Option<u64>,
    pub no_ttl: Option<u64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Trend {
    pub previous: Metrics,
    pub alerts: Vec<Alert>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(tag = "alert", rename_all = "snake_case")]
pub enum Alert {
    LowHitRate {
        now: f64,
    },
    HitRateSliding {
        before: f64,
        now: f64,
    },
    /// `growth` is by the day, so that logs of different lengths compare.
    OriginCallsUp {
        growth: f64,
    },
    KeysWithoutTtlGrowing {
        before: u64,
        now: u64,
    },
}

impl Metrics {
    pub(super) fn new(
        repeats: Option<&Repeats>,
        advice: Option<&Recommendation>,
        keyspace: Option<&Keyspace>,
        previous: Option<&Self>,
    ) -> Self {
        let lookups = keyspace.and_then(Keyspace::lookups);
        let server = keyspace.map(|keyspace| keyspace.scan.server.clone());
        let since_previous = |(hits, misses): (u64, u64)| {
            let previous = previous.filter(|previous| previous.server == server)?;
            Some((
                hits.checked_sub(previous.redis_hits?)?,
                misses.checked_sub(previous.redis_misses?)?,
            ))
        };
        let rate = |(hits, misses): (u64, u64)| {
            ratio(hits as f64, hits as f64 + misses as f64)
                .filter(|_| hits.saturating_add(misses) >= FEWEST_LOOKUPS)
        };
        let scan = keyspace.map(|keyspace| &keyspace.scan).filter(|scan| scan.complete);
        Self {
            span_seconds: repeats.map(|repeats| repeats.span_seconds),
            requests: repeats.map(|repeats| repeats.input.requests),
            origin_calls: repeats.map(|repeats| {
                repeats
                    .input
                    .requests
                    .saturating_sub(repeats.input.observed_cache_hits.unwrap_or(0))
            }),
            repeat_rate: repeats.and_then(|repeats| repeats.chosen().repeat_rate),
            achievable_hit_rate: advice.map(|advice| advice.total.hit_rate),
            logged_hit_rate: repeats.and_then(|repeats| repeats.observed_hit_rate),
            redis_hits: lookups.map(|(hits, _)| hits),
            redis_misses: lookups.map(|(_, misses)| misses),
            redis_hit_rate: lookups
                .and_then(|totals| since_previous(totals).and_then(rate).or(rate(totals))),
            keys: scan.map(|scan| scan.keys),
            no_ttl: scan.map(|scan| scan.no_ttl),
            server,
        }
    }

    /// Reads them from the JSON that `report` wrote.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        #[derive(Deserialize)]
        struct Stored {
            schema_version: u32,
            metrics: Metrics,
        }
        let name = path.display();
        let stored: Stored = serde_json::from_str(&read_text(path)?).with_context(|| {
            format!("{name} is not what `ttlscope report --format json` writes")
        })?;
        ensure!(
            stored.schema_version <= NEWEST_READABLE,
            "{name} was written by a newer ttlscope; upgrade this one"
        );
        Ok(stored.metrics)
    }

    /// What the log records or, failing that, what the server counts.
    pub fn hit_rate(&self) -> Option<f64> {
        self.logged_hit_rate.or(self.redis_hit_rate)
    }

    pub fn origin_calls_per_day(&self) -> Option<f64> {
        let span = self.span_seconds.filter(|&span| span >= HOUR as f64)?;
        Some(self.origin_calls? as f64 * DAY as f64 / span)
    }
}

impl Trend {
    pub(super) fn new(previous: Metrics, now: &Metrics) -> Self {
        let both = |figure: fn(&Metrics) -> Option<f64>| figure(&previous).zip(figure(now));
        let hit_rates =
            both(|metrics| metrics.logged_hit_rate).or(both(|metrics| metrics.redis_hit_rate));
        let calls = both(Metrics::origin_calls_per_day)
            .or(both(|metrics| Some(metrics.origin_calls? as f64)));
        let alerts = [
            now.hit_rate()
                .filter(|&now| now < LOWEST_HIT_RATE)
                .map(|now| Alert::LowHitRate { now }),
            hit_rates
                .filter(|(before, now)| before - now >= SLIDE)
                .map(|(before, now)| Alert::HitRateSliding { before, now }),
            calls
                .and_then(|(before, now)| ratio(now, before))
                .filter(|&factor| factor > ORIGIN_GROWTH)
                .map(|factor| Alert::OriginCallsUp { growth: factor - 1.0 }),
            previous
                .no_ttl
                .zip(now.no_ttl)
                .filter(|&(before, now)| now as f64 > before as f64 * NO_TTL_GROWTH)
                .map(|(before, now)| Alert::KeysWithoutTtlGrowing { before, now }),
        ];
        Self { alerts: alerts.into_iter().flatten().collect(), previous }
    }
}
