//! `--sample`: keeps a share of the clusters, whole, and every one of the hottest.
//!
//! A first pass counts requests by hash. In the second, a cluster is kept for certain if its
//! counter is among the fullest, and otherwise by the luck of its hash; a lucky one then stands
//! for 1/rate of its kind (the Horvitz–Thompson estimator).

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

use serde::Serialize;

use super::{Keying, mix};
use crate::prompts::Level;

const COUNTERS: usize = 1 << 22;
const HOTTEST: usize = 1_000;
/// The 97.5th percentile of the normal distribution.
const Z: f64 = 1.96;

/// What a report made from a sample says about it.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Sampling {
    pub rate: f64,
    /// Half of the 95% interval around the report's main rate.
    pub margin: f64,
}

/// Which requests a pass over the logs keeps.
#[derive(Clone, Copy)]
pub enum Gate<'a> {
    All,
    Count(&'a [AtomicU32]),
    Keep(&'a Sieve),
}

impl Gate<'_> {
    /// `None` drops the request; otherwise, whether it was kept by luck.
    #[inline]
    pub fn admit(self, cluster: impl Fn() -> Option<u64>) -> Option<bool> {
        match self {
            Self::All => Some(false),
            Self::Count(counters) => {
                counters[cluster()? as usize % COUNTERS].fetch_add(1, Ordering::Relaxed);
                None
            }
            Self::Keep(sieve) if sieve.is_hot[cluster()? as usize % COUNTERS] => Some(false),
            Self::Keep(sieve) => (mix(cluster()?, 1) < sieve.bar).then_some(true),
        }
    }
}

pub struct Sieve {
    is_hot: Vec<bool>,
    bar: u64,
}

impl Sieve {
    /// `count` reads the logs through the gate that it is given.
    pub fn new(
        rate: f64,
        paths: &[PathBuf],
        keying: Keying,
        count: impl FnOnce(Gate<'_>) -> anyhow::Result<()>,
    ) -> anyhow::Result<Self> {
        let is_stream = |path: &PathBuf| {
            path.as_os_str() == "-"
                || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
        };
        anyhow::ensure!(rate > 0.0, "--sample must be above 0");
        anyhow::ensure!(
            !paths.iter().any(is_stream),
            "--sample reads the logs twice, so it needs files and not a pipe"
        );
        anyhow::ensure!(
            keying.level < Level::Semantic,
            "--sample would part paraphrases from each other; use it with --match similar or below"
        );

        let counters: Vec<_> = std::iter::repeat_with(AtomicU32::default).take(COUNTERS).collect();
        count(Gate::Count(&counters))?;
        let counts: Vec<_> = counters.into_iter().map(AtomicU32::into_inner).collect();
        let warm = *counts.clone().select_nth_unstable(COUNTERS - 1 - HOTTEST).1;
        Ok(Self {
            is_hot: counts.into_iter().map(|count| count > warm).collect(),
            bar: (rate * u64::MAX as f64) as u64,
        })
    }
}

pub fn margin(clusters: impl Iterator<Item = [f64; 3]> + Clone, sample_rate: f64) -> f64 {
    let total = |n: usize| clusters.clone().map(|cluster| cluster[0] * cluster[n]).sum::<f64>();
    let all = total(2).max(1.0);
    let rate = total(1) / all;
    // A sample that drew few clusters, or none, would otherwise claim to be exact.
    let undrawn = [sample_rate.recip(), 0.0, 1.0];
    let variance: f64 = clusters
        .chain([undrawn])
        .map(|[weight, part, whole]| weight * (weight - 1.0) * (part - rate * whole).powi(2))
        .sum();
    Z * variance.sqrt() / all
}
