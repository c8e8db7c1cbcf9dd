//! The few things to do, the most valuable first: what can harm users, then what saves the most,
//! then what may turn into either.

use serde::Serialize;

use super::{Alert, Weekly};
use crate::cost::{Limit, Recommendation};
use crate::lint::Severity;
use crate::repeats::Repeats;
use crate::traffic::Buster;

const MOST: usize = 8;
/// Today's stale rate must pass its budget by this factor to be a risk and not an estimate's error.
const OVER_BUDGET: f64 = 1.5;
/// A change of TTLs must gain this share of requests to be worth making.
const WORTHWHILE_HITS: f64 = 0.01;

#[derive(Clone, Debug, Serialize)]
pub struct Action {
    #[serde(flatten)]
    pub task: Task,
    pub saving_per_month: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "task", rename_all = "snake_case")]
pub enum Task {
    CompleteScan,
    /// Redis holds entries of a category whose answers belong to one user.
    CheckPrivateKeys {
        category: String,
        keys: u64,
    },
    /// The advised key merges prompts that get different answers.
    ReviewMerges {
        clusters: usize,
        example: [String; 2],
    },
    ShortenTtl {
        category: String,
        from_seconds: u64,
        to_seconds: u64,
        stale_rate: f64,
    },
    /// The worst finding of a rule, with how many more patterns have one as bad.
    Fix {
        rule: &'static str,
        severity: Severity,
        pattern: Option<String>,
        message: String,
        fix: String,
        more_patterns: usize,
    },
    /// The gain is over today's TTLs or logged hits where they are known, and else over no cache.
    SetTtls {
        ttl_seconds: Vec<(String, u64)>,
        hit_rate: f64,
        hit_rate_today: Option<f64>,
    },
    RemoveBusters {
        busters: Vec<Buster>,
        repeat_rate: f64,
        repeat_rate_without: f64,
    },
    SplitCategory {
        category: String,
        ttl_seconds: u64,
    },
    RaiseCeiling {
        category: String,
        ttl_seconds: u64,
    },
    Investigate(Alert),
    ReplaceKeysCommand {
        calls: u64,
    },
}

impl Task {
    fn urgency(&self) -> u8 {
        match self {
            Self::CompleteScan | Self::CheckPrivateKeys { .. } | Self::ReviewMerges { .. } => 0,
            Self::ShortenTtl { .. } | Self::Fix { severity: Severity::Error, .. } => 1,
            Self::SetTtls { .. }
            | Self::RemoveBusters { .. }
            | Self::SplitCategory { .. }
            | Self::RaiseCeiling { .. } => 2,
            Self::Investigate(_) => 3,
            Self::Fix { .. } | Self::ReplaceKeysCommand { .. } => 4,
        }
    }
}

/// `without_busters` is what a month would gain from removing the key busters.
pub(super) fn of(weekly: &Weekly, without_busters: Option<f64>) -> Vec<Action> {
    let mut actions: Vec<_> =
        risks(weekly).into_iter().map(|task| Action { task, saving_per_month: None }).collect();
    actions.extend(weekly.recommend.iter().flat_map(savings));
    actions.extend(weekly.repeats.as_ref().and_then(|repeats| busters(repeats, without_busters)));
    let saving = |action: &Action| action.saving_per_month.unwrap_or(0.0);
    actions.sort_by(|a, b| {
        a.task.urgency().cmp(&b.task.urgency()).then(saving(b).total_cmp(&saving(a)))
    });
    actions.truncate(MOST);
    actions
}

fn risks(weekly: &Weekly) -> Vec<Task> {
    let mut tasks = Vec::new();
    tasks.extend(
        weekly.trend.iter().flat_map(|trend| &trend.alerts).map(|alert| Task::Investigate(*alert)),
    );
    if let Some(redis) = &weekly.redis {
        tasks.extend((!redis.lint.scan.complete).then_some(Task::CompleteScan));
        let runs =
            redis.lint.findings.chunk_by(|a, b| (a.rule, a.severity) == (b.rule, b.severity));
        tasks.extend(runs.filter(|run| run[0].severity > Severity::Note).map(|run| {
            let worst = run[0].clone();
            Task::Fix {
                rule: worst.rule,
                severity: worst.severity,
                pattern: worst.pattern,
                message: worst.message,
                fix: worst.fix,
                more_patterns: run.len() - 1,
            }
        }));
        let calls = redis.total(|server| server.keys_calls);
        tasks.extend((calls > 0).then_some(Task::ReplaceKeysCommand { calls }));
    }
    let merges = weekly.recommend.as_ref().map_or(&[][..], |advice| &advice.merges_to_review);
    tasks.extend(merges.first().map(|worst| Task::ReviewMerges {
        clusters: merges.len(),
        example: worst.examples.clone().map(|example| example.prompt),
    }));
    for advice in weekly.recommend.iter().flat_map(|advice| &advice.categories) {
        let (category, reasons) = (advice.outcome.name.clone(), &advice.reasons);
        let keys = weekly
            .deployed
            .iter()
            .find(|linked| linked.category == category)
            .map_or(0, |linked| linked.keys);
        let today = reasons
            .current_ttl_seconds
            .zip(reasons.alternatives.current.as_ref().and_then(|today| today.stale_rate));
        if reasons.limited_by == Limit::Privacy {
            tasks.extend((keys > 0).then_some(Task::CheckPrivateKeys { category, keys }));
        } else if let Some((from_seconds, stale_rate)) = today.filter(|&(ttl, stale)| {
            ttl > advice.outcome.ttl_seconds && stale > OVER_BUDGET * advice.outcome.stale_budget
        }) {
            tasks.push(Task::ShortenTtl {
                category,
                from_seconds,
                to_seconds: advice.outcome.ttl_seconds,
                stale_rate,
            });
        }
    }
    tasks
}

fn savings(advice: &Recommendation) -> Vec<Action> {
    let mut actions = Vec::new();
    let (mut ttl_seconds, mut extra_hits, mut saving) = (Vec::new(), 0, None);
    for category in &advice.categories {
        let (name, figures, reasons) =
            (&category.outcome.name, &category.outcome.figures, &category.reasons);
        // Without today's TTL, the hits that the log records show what the cache already saves.
        let logged_hits =
            (reasons.observed_hit_rate.unwrap_or(0.0) * figures.requests as f64).round() as u64;
        let hits_today =
            reasons.alternatives.current.as_ref().map_or(logged_hits, |today| today.hits);
        if figures.hits > hits_today {
            ttl_seconds.push((name.clone(), category.outcome.ttl_seconds));
            extra_hits += figures.hits - hits_today;
            let gain = figures.saving_per_month.map(|advised| {
                let today =
                    reasons.alternatives.current.as_ref().and_then(|today| today.saving_per_month);
                advised - today.unwrap_or(advised * hits_today as f64 / figures.hits as f64)
            });
            saving = saving.into_iter().chain(gain).reduce(|sum: f64, gain| sum + gain);
        }
        let split = reasons.after_split.as_ref().map(|point| {
            (point, Task::SplitCategory { category: name.clone(), ttl_seconds: point.ttl_seconds })
        });
        let raise = reasons.above_ceiling.as_ref().map(|point| {
            (point, Task::RaiseCeiling { category: name.clone(), ttl_seconds: point.ttl_seconds })
        });
        let gains_enough = |hit_rate: f64| {
            (hit_rate - figures.hit_rate) * figures.requests as f64
                >= WORTHWHILE_HITS * advice.total.requests as f64
        };
        for (point, task) in
            split.into_iter().chain(raise).filter(|(point, _)| gains_enough(point.hit_rate))
        {
            actions.push(Action {
                task,
                saving_per_month: point
                    .saving_per_month
                    .zip(figures.saving_per_month)
                    .map(|(then, now)| then - now),
            });
        }
    }
    if extra_hits > 0 && extra_hits as f64 >= WORTHWHILE_HITS * advice.total.requests as f64 {
        let hit_rate_today = advice
            .alternatives
            .current
            .as_ref()
            .map(|today| today.hit_rate)
            .or(advice.observed_hit_rate);
        actions.insert(
            0,
            Action {
                task: Task::SetTtls {
                    ttl_seconds,
                    hit_rate: advice.total.hit_rate,
                    hit_rate_today,
                },
                saving_per_month: saving,
            },
        );
    }
    actions
}

/// No task if they only hide repeats that could not be cached anyway, such as private ones.
fn busters(repeats: &Repeats, saving_per_month: Option<f64>) -> Option<Action> {
    let task = Task::RemoveBusters {
        busters: repeats.key_busters.iter().map(|found| found.buster).collect(),
        repeat_rate: repeats.chosen().repeat_rate?,
        repeat_rate_without: repeats.key_busters.first()?.repeat_rate_without_all,
    };
    saving_per_month.is_none_or(|saving| saving > 0.0).then_some(Action { task, saving_per_month })
}
