//! From the merges within a sample to those among all prompts.
//!
//! A sample misses most partners of its members, so its own share of merges is too low. How many
//! of its clusters were seen once and twice says how fast new ones are still turning up.

use foldhash::HashMap;

use super::Link;

/// How many prompts would merge into an earlier one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub merged: f64,
    pub low: f64,
    pub high: f64,
}

/// Standard errors in the range: 95% of a normal distribution.
const Z: f64 = 1.96;

impl Estimate {
    pub(super) fn new(leaders: &[Option<Link>], sampled: usize, all: usize) -> Self {
        let mut followers = HashMap::<u32, usize>::default();
        for link in leaders.iter().flatten() {
            *followers.entry(link.leader).or_default() += 1;
        }
        let merged = followers.values().sum::<usize>() as f64;
        let twice = followers.values().filter(|&&count| count == 1).count() as f64;
        let (sampled, all) = (sampled as f64, all as f64);
        let seen = sampled - merged;
        let once = seen - followers.len() as f64;

        // At most, new clusters keep coming as fast as at the end of the sample (Good, 1953).
        let rate = once / sampled;
        let rate_error = Z * ((sampled - once + 2.0 * twice).max(1.0)).sqrt() / sampled;
        let most = seen + (all - sampled) * (rate + rate_error).min(1.0);
        // At least, the unseen ones are as large as the rarest seen (Chao and Lin, 2012).
        let pairs = twice + Z * twice.sqrt() + Z * Z / 2.0;
        let fewest = seen + once * once / (2.0 * pairs + once * sampled / (all - sampled));
        // In between, that rate goes on falling as a power of the number of prompts (Heaps' law).
        let likely = seen * (all / sampled).powf(once / seen);
        Self {
            merged: all - likely.max(fewest).min(most),
            low: all - most,
            high: all - fewest.min(most),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The true number of merges among prompts of these clusters, and its estimate from a fifth.
    fn estimate(mut clusters: Vec<u32>) -> (f64, Estimate) {
        fastrand::Rng::with_seed(1).shuffle(&mut clusters);
        let link = |clusters: &[u32]| -> Vec<_> {
            let mut first = HashMap::default();
            let to_first = |(&cluster, at)| {
                let leader = *first.entry(cluster).or_insert(at);
                (leader != at).then_some(Link { leader, similarity: 1.0 })
            };
            clusters.iter().zip(0..).map(to_first).collect()
        };
        let (all, sampled) = (clusters.len(), clusters.len() / 5);
        let truth = link(&clusters).iter().flatten().count();
        let found = Estimate::new(&link(&clusters[..sampled]), sampled, all);
        (truth as f64, found)
    }

    #[test]
    fn the_range_holds_the_truth_whatever_the_sizes_of_clusters() {
        let none = (0..20_000).collect();
        let pairs = (0..20_000).map(|n| n / 2).collect();
        let few_large = (0..20_000).map(|n| n % 50).collect();
        let half_alone = (0..20_000).map(|n| if n < 10_000 { n % 50 } else { n });
        for clusters in [none, pairs, few_large, half_alone.collect()] {
            let (truth, found) = estimate(clusters);
            assert!(found.low <= truth && truth <= found.high, "{truth} {found:?}");
            assert!(found.low <= found.merged && found.merged <= found.high);
        }
    }

    #[test]
    fn traffic_with_a_long_tail_is_estimated_closely() {
        let mut random = fastrand::Rng::with_seed(2);
        let zipf = (0..20_000).map(|_| 1e6f64.powf(random.f64()) as u32);
        let (truth, found) = estimate(zipf.collect());
        assert!((found.merged / truth - 1.0).abs() < 0.1, "{truth} {found:?}");
    }
}
