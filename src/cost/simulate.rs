//! What given policies would have done.

use jiff::Timestamp;
use rayon::prelude::*;
use serde::Serialize;

use super::figures::{Figures, Tally};
use super::load::{self, Hour, Load, Peak};
use super::model::{Evidence, Model};
use super::policy::{Policy, Tier};
use super::replay::{Event, Rule};
use crate::config::cost::CostSettings;
use crate::logs::Input;
use crate::traffic::{Keying, Lane, Sampling, Traffic};
use crate::units::{MINUTE, ratio};

/// What happens to every policy alike.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Scenario {
    /// When the cache is flushed, or restarts empty.
    pub flushes: Vec<Timestamp>,
    /// Decides the jitter.
    pub seed: u64,
}

/// The result of `simulate`.
#[derive(Debug, Serialize)]
pub struct Simulation {
    pub input: Input,
    pub span_seconds: f64,
    pub sampling: Option<Sampling>,
    #[serde(flatten)]
    pub scenario: Scenario,
    /// The hit rate of the cache that wrote the log, where the log records it.
    pub observed_hit_rate: Option<f64>,
    #[serde(flatten)]
    pub first: Trial,
    /// The other policies, in the order given.
    pub compared: Vec<Trial>,
}

/// What one policy did.
#[derive(Clone, Debug, Serialize)]
pub struct Trial {
    pub policy: Policy,
    pub matching: Keying,
    pub total: Figures,
    pub categories: Vec<CategoryTrial>,
    pub peak_memory_bytes: u64,
    pub peak_second: Option<Peak>,
    pub peak_minute: Option<Peak>,
    /// Hits that could hand one user another's answer.
    pub leaking_hits: u64,
    /// Calls that failed for good, which no other figure counts, and those that the cache absorbed.
    pub refused_requests: u64,
    pub refused_hits: u64,
    pub refused_saving_per_month: Option<f64>,
    pub hours: Vec<Hour>,
    /// Half of the 95% interval around a sample's hit rate.
    #[serde(skip)]
    pub(super) margin: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct CategoryTrial {
    pub name: String,
    pub ttl_seconds: u64,
    pub jitter_seconds: u64,
    #[serde(flatten)]
    pub figures: Figures,
    pub peak_memory_bytes: u64,
    pub leaking_hits: u64,
    pub stale_budget: f64,
}

impl Simulation {
    /// Replays the traffic under each policy, with the key that stands beside it.
    pub fn new(
        traffic: &Traffic,
        policies: &[(Policy, Keying)],
        scenario: Scenario,
        settings: &CostSettings,
    ) -> anyhow::Result<Self> {
        let mut trials = Vec::new();
        for alike in policies.chunk_by(|a, b| a.1 == b.1) {
            let model = Model::new(traffic, alike[0].1, settings)?;
            trials.par_extend(
                alike.par_iter().map(|(policy, _)| Trial::new(&model, policy, &scenario)),
            );
        }
        anyhow::ensure!(!trials.is_empty(), "there is no policy to simulate");
        let first = trials.remove(0);
        Ok(Self {
            input: traffic.input.clone(),
            span_seconds: traffic.span_seconds,
            sampling: traffic.sampling(|| first.margin),
            observed_hit_rate: observed_hit_rate(traffic, traffic.answered.iter().copied()),
            scenario,
            first,
            compared: trials,
        })
    }

    pub fn trials(&self) -> impl Iterator<Item = &Trial> + Clone {
        std::iter::once(&self.first).chain(&self.compared)
    }
}

impl Trial {
    pub(super) fn new(model: &Model<'_>, policy: &Policy, scenario: &Scenario) -> Self {
        let mut flushes: Vec<_> =
            scenario.flushes.iter().map(|flush| flush.as_millisecond()).collect();
        flushes.sort_unstable();
        let rule =
            |lane: &Lane| Rule { flushes: &flushes, seed: scenario.seed, ..policy.rule(lane) };

        let play = |(lane, evidence): (&Lane, _)| {
            play(model, lane, evidence, policy.tier(&lane.name), &rule(lane))
        };
        let (played, loads): (Vec<_>, Vec<_>) = model.lanes().map(play).unzip();
        let total: Tally = played.iter().map(|lane| lane.tally).sum();
        let refused: Tally = model
            .refusals
            .lanes
            .iter()
            .map(|lane| model.run(lane, None, &rule(lane), |_, _, _| {}))
            .sum();
        // In a sample, the busiest moment is where a few calls that stand for many chance to meet.
        let peak = |seconds| load::peak(&loads, seconds).filter(|_| !model.traffic.is_sample());
        let (peak_memory_bytes, [peak_second, peak_minute]) =
            rayon::join(|| load::peak_bytes(&loads), || [1, MINUTE as i64].map(peak));
        Self {
            policy: policy.clone(),
            matching: model.trace.keying,
            total: model.scale().figures(&total),
            leaking_hits: played.iter().map(|lane| lane.outcome.leaking_hits).sum(),
            peak_memory_bytes,
            peak_second,
            peak_minute,
            refused_requests: refused.requests.round() as u64,
            refused_hits: refused.hits.round() as u64,
            refused_saving_per_month: model.scale().figures(&refused).saving_per_month,
            hours: load::hours(&loads),
            margin: model
                .traffic
                .margin(played.iter().flat_map(|lane| lane.sampled.iter().copied())),
            categories: played.into_iter().map(|lane| lane.outcome).collect(),
        }
    }
}

/// One lane under one policy.
struct Played {
    outcome: CategoryTrial,
    tally: Tally,
    /// In a sample, each key's weight, hits and requests.
    sampled: Vec<[f64; 3]>,
}

fn play(
    model: &Model<'_>,
    lane: &Lane,
    evidence: &Evidence,
    tier: Tier,
    rule: &Rule<'_>,
) -> (Played, Load) {
    let (mut load, mut hits) = (Load::default(), vec![0_u32; lane.keys().len()]);
    let tally = model.run(lane, evidence.freshness.as_ref().ok(), rule, |key, arrival, event| {
        load.record(key.weight, arrival, event);
        hits[key.rank] += u32::from(matches!(event, Event::Hit { .. }));
    });
    let load = load.sorted();
    let leaking_hits = match &evidence.per_user_questions[..] {
        _ if model.trace.keying.key_by.user => 0.0,
        known @ [_, ..] if !lane.profile.private => {
            known.iter().map(|&rank| f64::from(hits[rank])).sum()
        }
        _ if lane.profile.private || evidence.per_user => tally.hits,
        _ => 0.0,
    };
    let outcome = CategoryTrial {
        name: lane.name.clone(),
        ttl_seconds: tier.ttl.0,
        jitter_seconds: if tier.ttl.0 > 0 { tier.jitter.0 } else { 0 },
        figures: model.scale().figures(&tally),
        peak_memory_bytes: load::peak_bytes(std::slice::from_ref(&load)),
        leaking_hits: leaking_hits.round() as u64,
        stale_budget: lane.profile.stale_budget.unwrap_or(model.settings.stale_budget).0,
    };
    let sampled = lane.keys().take_while(|_| model.traffic.is_sample());
    let sampled = sampled.map(|key| [key.weight, hits[key.rank].into(), key.arrivals.len() as f64]);
    (Played { outcome, tally, sampled: sampled.collect() }, load)
}

/// The share of these requests that the log records as hits, if it records hits at all.
pub fn observed_hit_rate(traffic: &Traffic, rows: impl Iterator<Item = u32>) -> Option<f64> {
    traffic.input.observed_cache_hits?;
    let (mut hits, mut requests) = (0.0, 0.0);
    for row in rows {
        requests += traffic.weight(row);
        hits += traffic.weight(row) * f64::from(traffic.call(row).cache_hit == Some(true));
    }
    ratio(hits, requests)
}
