//! The few things to do, the most valuable first: what can harm users, then what saves the most,
//! then what may turn into either.

use serde::Serialize;

use super::{Alert, Deployment, Redis, Weekly};
use crate::cost::{Gain, Limit, Recommendation};
use crate::lint::{Finding, Severity};
use crate::repeats::Repeats;
use crate::traffic::Buster;
use crate::units::significant;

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

/// `without_busters` is what would be gained by removing the key busters.
pub(super) fn of(weekly: &Weekly, without_busters: Option<Gain>) -> Vec<Action> {
    let alerts = weekly.trend.iter().flat_map(|trend| &trend.alerts);
    let mut risks: Vec<_> = alerts.copied().map(Task::Investigate).collect();
    risks.extend(weekly.redis.iter().flat_map(risks_in_redis));
    risks.extend(weekly.recommend.iter().flat_map(|it| risks_in_answers(it, &weekly.deployed)));

    let mut actions: Vec<_> =
        risks.into_iter().map(|task| Action { task, saving_per_month: None }).collect();
    actions.extend(weekly.recommend.as_ref().and_then(set_ttls));
    actions.extend(weekly.recommend.iter().flat_map(further_savings));
    actions.extend(weekly.repeats.as_ref().and_then(|repeats| busters(repeats, without_busters)));
    let saving = |action: &Action| action.saving_per_month.unwrap_or(0.0);
    actions.sort_by(|a, b| {
        a.task.urgency().cmp(&b.task.urgency()).then(saving(b).total_cmp(&saving(a)))
    });
    actions.truncate(MOST);
    actions
}

fn risks_in_redis(redis: &Redis) -> Vec<Task> {
    let mut tasks = Vec::from_iter((!redis.lint.scan.complete).then_some(Task::CompleteScan));
    for run in redis.lint.runs().filter(|run| run[0].severity > Severity::Note) {
        let Finding { rule, severity, pattern, message, fix, .. } = run[0].clone();
        tasks.push(Task::Fix {
            rule,
            severity,
            pattern,
            message,
            fix,
            more_patterns: run.len() - 1,
        });
    }
    let calls = redis.total(|server| server.keys_calls);
    tasks.extend((calls > 0).then_some(Task::ReplaceKeysCommand { calls }));
    tasks
}

/// Answers that may be wrong, another user's or outdated.
fn risks_in_answers(advice: &Recommendation, deployed: &[Deployment]) -> Vec<Task> {
    let merges = &advice.merges_to_review;
    let mut tasks = Vec::from_iter(merges.first().map(|worst| Task::ReviewMerges {
        clusters: merges.len(),
        example: worst.examples.clone().map(|example| example.prompt),
    }));
    for each in &advice.categories {
        let (outcome, reasons) = (&each.outcome, &each.reasons);
        let (category, to_seconds) = (outcome.name.clone(), outcome.ttl_seconds);
        if reasons.limited_by == Limit::Privacy {
            let linked = deployed.iter().find(|linked| linked.category == category);
            let keys = linked.map_or(0, |linked| linked.keys);
            tasks.extend((keys > 0).then_some(Task::CheckPrivateKeys { category, keys }));
        } else if let Some(from_seconds) = reasons.current_ttl_seconds
            && let Some(today) = &reasons.alternatives.current
            && let Some(stale_rate) = today.stale_rate
            && from_seconds > to_seconds
            && stale_rate > OVER_BUDGET * outcome.stale_budget
        {
            tasks.push(Task::ShortenTtl { category, from_seconds, to_seconds, stale_rate });
        }
    }
    tasks
}

/// The advised TTLs of the categories in which they get more hits than today's.
fn set_ttls(advice: &Recommendation) -> Option<Action> {
    let (mut ttl_seconds, mut extra_hits, mut gains) = (Vec::new(), 0, Vec::new());
    for each in &advice.categories {
        let (figures, today) = (&each.outcome.figures, each.reasons.alternatives.current.as_ref());
        // Without today's TTL, the hits that the log records show what the cache already saves.
        let logged_hits = each.reasons.observed_hit_rate.unwrap_or(0.0) * figures.requests as f64;
        let hits_today = today.map_or(logged_hits.round() as u64, |today| today.hits);
        if figures.hits <= hits_today {
            continue;
        }
        ttl_seconds.push((each.outcome.name.clone(), each.outcome.ttl_seconds));
        extra_hits += figures.hits - hits_today;
        if let Some(advised) = figures.saving_per_month {
            let by_share = advised * hits_today as f64 / figures.hits as f64;
            gains.push(advised - today.and_then(|it| it.saving_per_month).unwrap_or(by_share));
        }
    }
    let today = advice.alternatives.current.as_ref();
    let task = Task::SetTtls {
        ttl_seconds,
        hit_rate: advice.total.hit_rate,
        hit_rate_today: today.map(|today| today.hit_rate).or(advice.observed_hit_rate),
    };
    let saving_per_month = (!gains.is_empty()).then(|| significant(gains.iter().sum()));
    is_worthwhile(extra_hits as f64, advice).then_some(Action { task, saving_per_month })
}

/// What lies beyond the advised TTLs: splitting a category, or raising its ceiling.
fn further_savings(advice: &Recommendation) -> Vec<Action> {
    let mut actions = Vec::new();
    for each in &advice.categories {
        let (name, figures) = (&each.outcome.name, &each.outcome.figures);
        let split = each.reasons.after_split.as_ref().map(|point| {
            (point, Task::SplitCategory { category: name.clone(), ttl_seconds: point.ttl_seconds })
        });
        let raise = each.reasons.above_ceiling.as_ref().map(|point| {
            (point, Task::RaiseCeiling { category: name.clone(), ttl_seconds: point.ttl_seconds })
        });
        for (point, task) in split.into_iter().chain(raise) {
            if is_worthwhile((point.hit_rate - figures.hit_rate) * figures.requests as f64, advice)
            {
                let savings = point.saving_per_month.zip(figures.saving_per_month);
                actions.push(Action {
                    task,
                    saving_per_month: savings.map(|(then, now)| significant(then - now)),
                });
            }
        }
    }
    actions
}

fn is_worthwhile(extra_hits: f64, advice: &Recommendation) -> bool {
    extra_hits > 0.0 && extra_hits >= WORTHWHILE_HITS * advice.total.requests as f64
}

/// No task if they only hide repeats that could not be cached anyway, such as private ones.
fn busters(repeats: &Repeats, gain: Option<Gain>) -> Option<Action> {
    let task = Task::RemoveBusters {
        busters: repeats.key_busters.iter().map(|found| found.buster).collect(),
        repeat_rate: repeats.chosen().repeat_rate?,
        repeat_rate_without: repeats.key_busters.first()?.repeat_rate_without_all,
    };
    let saving_per_month = gain.and_then(|gain| gain.saving_per_month);
    let pays =
        gain.is_none_or(|gain| gain.hits > 0) && saving_per_month.is_none_or(|usd| usd > 0.0);
    pays.then_some(Action { task, saving_per_month })
}
