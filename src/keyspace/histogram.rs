//! How long keys have left, on buckets that people think in.

use serde::Serialize;

use super::patterns::Pattern;
use super::timeline::Timeline;
use super::{Amount, Keyspace, Summary};
use crate::units::{DAY, HOUR, MINUTE, Seconds};

/// Where each bucket but the last ends, in seconds. A bucket includes its end, so that keys set to
/// 30 minutes stand under "30 min".
const EDGES: [u64; 15] = [
    10,
    30,
    MINUTE,
    5 * MINUTE,
    10 * MINUTE,
    30 * MINUTE,
    HOUR,
    3 * HOUR,
    6 * HOUR,
    12 * HOUR,
    DAY,
    3 * DAY,
    7 * DAY,
    30 * DAY,
    365 * DAY,
];

/// What a bar measures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Measure {
    #[default]
    Keys,
    Memory,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub measure: Measure,
    pub by_pattern: bool,
    /// How many patterns are drawn.
    pub top: usize,
    pub only_timeline: bool,
    /// How far the timeline looks ahead; `None` fits it to the keys.
    pub horizon: Option<Seconds>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            measure: Measure::Keys,
            by_pattern: false,
            top: 10,
            only_timeline: false,
            horizon: None,
        }
    }
}

/// The result of `histogram`.
#[derive(Clone, Debug, Serialize)]
pub struct Histogram {
    pub scan: Summary,
    #[serde(flatten)]
    pub whole: Distribution,
    /// Largest first, if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patterns: Option<Vec<PatternDistribution>>,
    pub timeline: Timeline,
    /// As given, except that keys are counted where no size is known.
    #[serde(skip)]
    pub options: Options,
}

#[derive(Clone, Debug, Serialize)]
pub struct PatternDistribution {
    pub pattern: String,
    #[serde(flatten)]
    pub distribution: Distribution,
}

/// The time that keys had left when the scan read them.
#[derive(Clone, Debug, Serialize)]
pub struct Distribution {
    #[serde(flatten)]
    pub total: Amount,
    pub median_ttl_seconds: Option<u64>,
    /// Every bucket, empty or not.
    pub buckets: Vec<Bucket>,
    pub without_ttl: Amount,
}

/// Keys with more than `from_seconds` left, and at most `to_seconds`.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Bucket {
    pub from_seconds: u64,
    pub to_seconds: Option<u64>,
    #[serde(flatten)]
    pub amount: Amount,
}

impl Histogram {
    pub fn new(keyspace: &Keyspace, mut options: Options) -> Self {
        let whole = Distribution::of(&keyspace.patterns);
        if whole.total.bytes().is_none() {
            options.measure = Measure::Keys;
        }
        let each = || {
            let of = |pattern: &Pattern| PatternDistribution {
                pattern: pattern.text.clone(),
                distribution: Distribution::of(std::slice::from_ref(pattern)),
            };
            let mut patterns: Vec<_> = keyspace.patterns.iter().map(of).collect();
            patterns
                .sort_by_key(|it| std::cmp::Reverse(it.distribution.total.get(options.measure)));
            patterns
        };
        Self {
            scan: keyspace.scan.clone(),
            whole,
            patterns: options.by_pattern.then(each),
            timeline: Timeline::new(&keyspace.patterns, keyspace.scan.captured_at, options.horizon),
            options,
        }
    }
}

impl Distribution {
    pub fn of(patterns: &[Pattern]) -> Self {
        let mut buckets: Vec<_> = (0..=EDGES.len())
            .map(|n| Bucket {
                from_seconds: n.checked_sub(1).map_or(0, |before| EDGES[before]),
                to_seconds: EDGES.get(n).copied(),
                amount: Amount::default(),
            })
            .collect();
        let mut without_ttl = Amount::default();
        for pattern in patterns {
            let size = pattern.expiring_bytes_per_key();
            for (seconds, keys) in pattern.ttls.iter() {
                let bucket = EDGES.partition_point(|&edge| (edge as i64) < seconds);
                buckets[bucket].amount += Amount::new(keys, size);
            }
            without_ttl += Amount::without_ttl(pattern);
        }
        let ttls = super::patterns::Tally::sum(patterns.iter().map(|pattern| &pattern.ttls));
        Self {
            total: patterns.iter().map(Amount::of).sum(),
            median_ttl_seconds: ttls.quantile(0.5).map(i64::unsigned_abs),
            buckets,
            without_ttl,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::keyspace::patterns::testing::patterns;

    fn keyspace(ttls_ms: &[Option<u64>]) -> Keyspace {
        let keys = ttls_ms.iter().enumerate();
        Keyspace {
            patterns: patterns(keys.map(|(n, &ttl)| (format!("page:{n}"), ttl))),
            ..Keyspace::default()
        }
    }

    #[test]
    fn a_bucket_includes_its_end() {
        for (n, edge) in EDGES.into_iter().enumerate() {
            let ttls = [edge * 1000, edge * 1000, edge * 1000 + 1].map(Some);
            let buckets = Distribution::of(&keyspace(&ttls).patterns).buckets;
            assert_eq!((buckets[n].amount.keys, buckets[n + 1].amount.keys), (2, 1), "{edge}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn both_charts_hold_every_key_once(
            ttls in prop::collection::vec(prop::option::of((1..64_u32, any::<u64>())), 0..50),
            now in 0..4_000_000_000_i64,
            horizon in prop::option::of(0..1_000_000_000_u64),
        ) {
            let ttls: Vec<_> = ttls.iter().map(|ttl| ttl.map(|(shift, ms)| ms >> shift)).collect();
            let mut keyspace = keyspace(&ttls);
            keyspace.scan.captured_at = jiff::Timestamp::from_second(now).unwrap();
            let options = Options { horizon: horizon.map(Seconds), ..Options::default() };
            let Histogram { whole, timeline, .. } = Histogram::new(&keyspace, options);
            let expiring = ttls.iter().flatten().count() as u64;
            let bucketed: u64 = whole.buckets.iter().map(|it| it.amount.keys).sum();
            let stepped: u64 = timeline.steps.iter().map(|it| it.amount.keys).sum();
            prop_assert_eq!((bucketed, stepped + timeline.later.keys), (expiring, expiring));
            prop_assert_eq!(whole.without_ttl.keys + expiring, ttls.len() as u64);
            prop_assert!(timeline.steps.len() <= 25);
        }
    }
}
