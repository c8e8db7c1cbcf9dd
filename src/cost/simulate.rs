//! What given policies would have done.

use jiff::Timestamp;
use rayon::prelude::*;
use serde::Serialize;

use super::figures::{Figures, Tally};
use super::load::{Hour, Load, Memory, Peak};
use super::model::Model;
use super::policy::Policy;
use super::replay::{Event, Rule};
use crate::config::cost::CostSettings;
use crate::logs::Input;
use crate::traffic::{Keying, Sampling, Trace, Traffic, margin};
use crate::units::ratio;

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
        let rule = |lane| Rule { flushes: &flushes, seed: scenario.seed, ..policy.rule(lane) };
        let keying = model.trace.keying;

        let (mut load, mut all_memory, mut total) =
            (Load::default(), Memory::default(), Tally::default());
        let (mut categories, mut sampled) = (Vec::new(), Vec::new());
        for (lane, evidence) in model.trace.lanes.iter().zip(&model.evidence) {
            let (mut memory, mut hits) = (Memory::default(), vec![0_u32; lane.keys().len()]);
            let tally = model.run(
                lane,
                evidence.freshness.as_ref().ok(),
                &rule(lane),
                |key, arrival, event| {
                    load.record(key.weight, arrival, event);
                    memory.record(key.weight, arrival, event);
                    hits[key.rank] += u32::from(matches!(event, Event::Hit { .. }));
                },
            );
            let leaking_hits = match &evidence.per_user_questions[..] {
                _ if keying.key_by.user => 0.0,
                known @ [_, ..] if !lane.profile.private => {
                    known.iter().map(|&rank| f64::from(hits[rank])).sum()
                }
                _ if lane.profile.private || evidence.per_user => tally.hits,
                _ => 0.0,
            };
            let budget = lane.profile.stale_budget.unwrap_or(model.settings.stale_budget);
            let tier = policy.tier(&lane.name);
            categories.push(CategoryTrial {
                name: lane.name.clone(),
                ttl_seconds: tier.ttl.0,
                jitter_seconds: if tier.ttl.0 > 0 { tier.jitter.0 } else { 0 },
                figures: model.scale().figures(&tally),
                peak_memory_bytes: memory.peak_bytes(),
                leaking_hits: leaking_hits.round() as u64,
                stale_budget: budget.0,
            });
            if model.traffic.is_sample() {
                sampled.extend(
                    lane.keys()
                        .map(|key| [key.weight, hits[key.rank].into(), key.arrivals.len() as f64]),
                );
            }
            all_memory.absorb(memory);
            total.add(&tally, 1.0);
        }

        let refusals = Trace::of_refusals(model.traffic, keying);
        let refused: Tally = refusals
            .lanes
            .iter()
            .map(|lane| model.run(lane, None, &rule(lane), |_, _, _| {}))
            .sum();
        let hours = load.hours();
        let [peak_second, peak_minute] = load.peaks();
        Self {
            policy: policy.clone(),
            matching: keying,
            total: model.scale().figures(&total),
            leaking_hits: categories.iter().map(|category| category.leaking_hits).sum(),
            categories,
            peak_memory_bytes: all_memory.peak_bytes(),
            peak_second,
            peak_minute,
            refused_requests: refused.requests.round() as u64,
            refused_hits: refused.hits.round() as u64,
            refused_saving_per_month: model.scale().figures(&refused).saving_per_month,
            hours,
            margin: margin(sampled.iter().copied()),
        }
    }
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
