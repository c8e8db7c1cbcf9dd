//! How much traffic repeats, which prompts, and what stops them from hitting.

mod busters;
mod groups;
mod keywords;
mod thresholds;
mod top;

use std::cmp::Ordering;
use std::collections::BTreeMap;

use foldhash::HashSet;
use rayon::prelude::*;
use serde::Serialize;
use strum::VariantArray;

pub use busters::KeyBuster;
use groups::Groups;
pub use groups::{Group, Repetition};
pub use keywords::Keyword;
pub use thresholds::{AtThreshold, Thresholds};
pub use top::{Cluster, Wording};

use crate::answers::{Answers, Merge};
use crate::cost::{observed_hit_rate, reachable_hit_rate};
use crate::logs::Input;
use crate::prompts::{KeyBy, Level};
use crate::traffic::{Clusters, Keying, RowId, Sampling, Trace, Traffic};
use crate::units::ratio;

/// Below the first repeat rate a cache is hardly worth having; above the second it is needed.
const VERDICT_RATES: (f64, f64) = (0.1, 0.3);

/// The result of `repeats`. Unless a figure names its level, it is at the chosen one.
#[derive(Debug, Serialize)]
pub struct Repeats {
    pub input: Input,
    pub matching: Keying,
    pub span_seconds: f64,
    pub sampling: Option<Sampling>,
    /// The calls that succeeded and show their prompt: the whole of every rate below.
    pub clustered: u64,
    pub verdict: Option<Verdict>,
    /// The hit rate with every category at its TTL ceiling. `None` for a log without times.
    pub reachable_hit_rate: Option<f64>,
    /// The hit rate of the cache that wrote the log, where the log records it.
    pub observed_hit_rate: Option<f64>,
    pub levels: BTreeMap<Level, Repetition>,
    /// The share of requests that repeat what the same user asked before.
    pub same_user_repeat_rate: Option<f64>,
    /// The share that repeat only what others asked.
    pub cross_user_repeat_rate: Option<f64>,
    pub categories: Vec<Group>,
    pub models: Vec<Group>,
    pub users: Vec<Group>,
    pub clusters: Vec<Cluster>,
    pub key_busters: Vec<KeyBuster>,
    pub merges_to_review: Vec<Merge>,
    pub keyword_candidates: Vec<Keyword>,
    /// With `--match semantic`.
    pub semantic: Option<Thresholds>,
    /// Prompts that failed for good more than once, the commonest first.
    pub failing: Vec<Wording>,
    /// The repeat rate with nothing but the prompt in the key. `None` if a cache is needed anyway,
    /// and in a sample that was drawn by context too, which parts equal prompts.
    pub prompt_only_repeat_rate: Option<f64>,
    /// The cluster of each of [`Traffic::answered`].
    #[serde(skip)]
    pub assignments: Vec<u32>,
}

/// Whether the traffic calls for a cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    HardlyWorthIt,
    Worthwhile,
    Needed,
}

impl Repeats {
    /// Measures `traffic`, keyed as it was read. Lists hold the `top` largest of their kind.
    pub fn new(traffic: &Traffic, top: usize) -> Self {
        let keying = traffic.keying;
        let levels: Vec<_> =
            Level::VARIANTS.iter().copied().filter(|&level| level <= keying.level).collect();
        let mut by_level: Vec<_> =
            levels.par_iter().map(|&level| traffic.clusters(Keying { level, ..keying })).collect();
        let chosen = &by_level[by_level.len() - 1];

        let ((groups, same_user, costliest), trace) = rayon::join(
            || {
                let groups = Groups::new(traffic, &levels, &by_level, top);
                (groups, same_user_repeats(traffic, chosen), top::costliest(traffic, chosen, top))
            },
            || Trace::of_clusters(traffic, keying, chosen),
        );
        let Groups { mut whole, categories, models, users } = groups;
        let (answers, reachable_hit_rate) =
            rayon::join(|| Answers::learn(traffic, &trace), || reachable_hit_rate(traffic, &trace));
        let (clusters, (merges_to_review, key_busters)) = rayon::join(
            || costliest.par_iter().map(|one| top::describe(traffic, &answers, one)).collect(),
            || (answers.doubtful_merges(&trace, top), busters::find(traffic, &by_level, &answers)),
        );
        let semantic = traffic
            .paraphrases
            .as_ref()
            .map(|found| Thresholds::new(traffic, found, &answers, top));
        // Where only a sample was embedded, the sweep holds the estimate for all.
        whole.levels.extend(
            semantic
                .as_ref()
                .and_then(Thresholds::chosen)
                .map(|step| (Level::Semantic, step.repetition.clone())),
        );

        let repeat_rate = whole.levels[&keying.level].repeat_rate;
        let same_user_repeat_rate =
            same_user.and_then(|repeats| ratio(repeats, whole.requests as f64));
        let refusals = Trace::of_refusals(traffic, keying);
        Self {
            input: traffic.input.clone(),
            matching: keying,
            span_seconds: traffic.span_seconds,
            sampling: traffic.sampling(|| repeat_margin(traffic, chosen)),
            clustered: whole.requests,
            verdict: repeat_rate.map(Verdict::of),
            reachable_hit_rate,
            observed_hit_rate: observed_hit_rate(traffic, traffic.answered.iter().copied()),
            levels: whole.levels,
            same_user_repeat_rate,
            cross_user_repeat_rate: repeat_rate
                .zip(same_user_repeat_rate)
                .map(|(all, same)| (all - same).max(0.0)),
            categories,
            models,
            users,
            clusters,
            key_busters,
            merges_to_review,
            keyword_candidates: keywords::find(traffic, &trace, top),
            semantic,
            failing: refusals
                .hottest(top)
                .into_iter()
                .map(|arrivals| Wording {
                    prompt: traffic.prompt_of(arrivals),
                    requests: arrivals.len() as u64,
                })
                .collect(),
            prompt_only_repeat_rate: repeat_rate
                .filter(|&rate| Verdict::of(rate) != Verdict::Needed)
                .filter(|_| !(traffic.is_sample() && keying.key_by.context))
                .and_then(|_| {
                    groups::repetition(
                        traffic,
                        &traffic.clusters(Keying { key_by: KeyBy::new(&[]), ..keying }),
                    )
                    .repeat_rate
                }),
            assignments: by_level.pop().unwrap_or_default().of,
        }
    }

    /// The figures at the chosen level.
    pub fn chosen(&self) -> &Repetition {
        &self.levels[&self.matching.level]
    }
}

impl Verdict {
    pub fn of(repeat_rate: f64) -> Self {
        match VERDICT_RATES {
            (low, _) if repeat_rate < low => Self::HardlyWorthIt,
            (_, high) if repeat_rate > high => Self::Needed,
            _ => Self::Worthwhile,
        }
    }
}

/// Leaves the first `most` items in this order, sorted.
fn keep_first<T>(items: &mut Vec<T>, most: usize, order: impl Fn(&T, &T) -> Ordering) {
    if items.len() > most {
        items.select_nth_unstable_by(most, &order);
        items.truncate(most);
    }
    items.sort_by(order);
}

/// `None` if the log names no users.
fn same_user_repeats(traffic: &Traffic, clusters: &Clusters) -> Option<f64> {
    let mut asked = HashSet::default();
    let asked_before = |&(&row, &cluster): &(&RowId, &u32)| {
        clusters.sizes[cluster as usize] > 1
            && traffic.user(row).is_some_and(|user| !asked.insert((cluster, user)))
    };
    traffic.has_users().then(|| {
        traffic
            .answered
            .iter()
            .zip(&clusters.of)
            .filter(asked_before)
            .fold(0.0, |sum, (&row, _)| sum + traffic.weight(row))
    })
}

fn repeat_margin(traffic: &Traffic, clusters: &Clusters) -> f64 {
    let firsts = traffic.answered.iter().zip(clusters.repeats()).filter(|(_, repeats)| !repeats);
    traffic.margin(
        firsts
            .zip(&clusters.sizes)
            .map(|((&row, _), &size)| [traffic.weight(row), (size - 1).into(), size.into()]),
    )
}
