//! What volatile text costs: the repeats that would appear if it were left out.

use std::cell::LazyCell;

use rayon::prelude::*;
use serde::Serialize;

use super::groups::{Repetition, repetition};
use crate::answers::{Answers, QUESTIONS_SPLIT, Split};
use crate::prompts::Level;
use crate::traffic::{Buster, Busters, Clusters, Keying, Trace, Traffic};
use crate::units::significant;

/// A buster is reported if it hides at least this share of all requests.
const SMALLEST_LOSS: f64 = 0.002;

/// Volatile text that keeps requests from sharing a key.
#[derive(Clone, Debug, Serialize)]
pub struct KeyBuster {
    #[serde(flatten)]
    pub buster: Buster,
    pub example: String,
    /// The requests that hold it.
    pub requests: u64,
    pub repeat_rate_without: f64,
    /// How much more spend would be avoidable over the log, in USD.
    pub extra_avoidable_spend: Option<f64>,
    /// The same with every reported buster gone, since one can hide what another costs.
    pub repeat_rate_without_all: f64,
    pub extra_avoidable_spend_without_all: Option<f64>,
}

/// The costliest first. `by_level` holds the clusters at each level up to the chosen one.
pub fn find(traffic: &Traffic, by_level: &[Clusters], answers: &Answers<'_>) -> Vec<KeyBuster> {
    let mut suspects = traffic.busters();
    if suspects.is_empty() {
        return Vec::new();
    }
    let level = traffic.keying.level.min(Level::Similar);
    let keying = Keying { level, ..traffic.keying };
    let without =
        |busters: Busters| repetition(traffic, &traffic.clusters_without(busters, keying));
    let rate = |repetition: &Repetition| repetition.repeat_rate.unwrap_or(0.0);
    let today = repetition(traffic, &by_level[level as usize]);

    let all: Vec<_> = suspects.iter().map(|(buster, _, _)| *buster).collect();
    let merged = traffic.clusters_without(all.iter().copied().collect(), keying);
    let best = repetition(traffic, &merged);
    let trace = LazyCell::new(|| Trace::of_clusters(traffic, keying, &merged));
    suspects.retain(|(suspect, _, _)| {
        let others = all.iter().copied().filter(|buster| buster != suspect).collect();
        let parted = if all.len() == 1 {
            &by_level[level as usize]
        } else {
            &traffic.clusters_without(others, keying)
        };
        rate(&best) - rate(&repetition(traffic, parted)) >= SMALLEST_LOSS
            && !decides_answers(traffic, answers, &trace, parted)
    });
    let best = if suspects.len() == all.len() {
        best
    } else {
        without(suspects.iter().map(|(buster, _, _)| *buster).collect())
    };

    let extra =
        |freed: &Repetition| Some(significant(freed.avoidable_spend? - today.avoidable_spend?));
    let is_alone = suspects.len() == 1;
    let report = |(buster, example, requests): (Buster, String, f64)| {
        let alone = if is_alone { best.clone() } else { without([buster].into_iter().collect()) };
        KeyBuster {
            buster,
            example,
            requests: requests.round() as u64,
            repeat_rate_without: rate(&alone),
            extra_avoidable_spend: extra(&alone),
            repeat_rate_without_all: rate(&best),
            extra_avoidable_spend_without_all: extra(&best),
        }
    };
    let mut busters: Vec<_> = suspects.into_iter().map(report).collect();
    busters.sort_by(|a, b| b.repeat_rate_without.total_cmp(&a.repeat_rate_without));
    busters
}

/// Whether the answers within the keys of `merged` depend on their cluster in `parted`. Then what
/// parts them is content, such as the id of a customer, and a key without it would leak.
fn decides_answers(
    traffic: &Traffic,
    answers: &Answers<'_>,
    merged: &Trace,
    parted: &Clusters,
) -> bool {
    let rows = traffic.answered.iter().max().map_or(0, |&last| last as usize + 1);
    let mut cluster_of = vec![0; rows];
    for (&row, &cluster) in traffic.answered.iter().zip(&parted.of) {
        cluster_of[row as usize] = cluster;
    }
    let split = |arrivals| Split::test(answers, arrivals, |row| Some(cluster_of[row as usize]));
    let splits: Vec<_> = merged.hottest(QUESTIONS_SPLIT).into_par_iter().map(split).collect();
    Split::verdict(&splits).is_some()
}
