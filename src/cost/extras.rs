//! Advice beside the TTLs: negative caching, hot keys and tiers.

use std::cmp::Reverse;

use rayon::prelude::*;
use serde::Serialize;

use super::ALWAYS;
use super::figures::{Figures, Tally};
use super::model::{Evidence, Model, sweep, sweep_key};
use super::policy::{Policy, Tier, millis};
use super::replay::Rule;
use crate::traffic::{Key, Lane};
use crate::units::{DAY, MONTH, Seconds, significant};

const NEGATIVE_TTL: Seconds = Seconds(90);
/// A remedy that helps fewer requests than this is not worth its code.
const FEWEST_HELPED: f64 = 10.0;
const HOT_KEYS: usize = 5;
/// In each category, the most asked keys are tried.
const KEYS_TRIED: usize = 50;
const REFRESH_AHEAD: f64 = 0.1;
/// Refreshing ahead is advised only where it spares this share of a key's misses.
const FEWEST_MISSES_SPARED: f64 = 0.8;
/// Tiers are worth their upkeep if they save this much more.
const TIERS_WORTH_USD_A_MONTH: f64 = 50.0;
/// The same, without prices.
const TIERS_WORTH_HITS_A_DAY: f64 = 500.0;

/// What storing empty answers and permanent errors for a moment would save.
#[derive(Clone, Debug, Serialize)]
pub struct NegativeCaching {
    pub ttl_seconds: u64,
    pub calls_saved: u64,
    pub saving_per_month: Option<f64>,
}

/// A key whose misses come in crowds, or keep users waiting although it is in constant demand.
#[derive(Clone, Debug, Serialize)]
pub struct HotKey {
    pub prompt: String,
    pub category: String,
    pub requests: u64,
    /// The calls that a single flight would save.
    pub stampede_misses: u64,
    /// The misses that refreshing ahead would turn into hits, and the calls that it would add.
    pub waits_saved_by_refresh: u64,
    pub calls_added_by_refresh: i64,
    pub single_flight: bool,
    pub refresh_ahead: bool,
}

/// Whether a TTL for each category beats one for all.
#[derive(Clone, Debug, Serialize)]
pub struct Tiers {
    /// The longest single TTL that suits every cached category.
    pub flat_ttl_seconds: u64,
    pub flat: Figures,
    pub requests_per_day: Option<f64>,
    pub extra_saving_per_month: Option<f64>,
    pub worthwhile: bool,
}

impl NegativeCaching {
    pub(super) fn new(model: &Model<'_>, policy: &Policy) -> Option<Self> {
        let mut sums = [Tally::default(); 2];
        for lane in model.trace.lanes.iter().chain(&model.refusals.lanes) {
            // Where good answers are not worth caching, empty ones still are, unless they are private.
            let ttl = policy.rule(lane).ttl.max(i64::from(lane.profile.ceiling > 0));
            let rules = [0, millis(NEGATIVE_TTL)].map(|negative_ttl| Rule {
                negative_ttl,
                ttl,
                ..policy.rule(lane)
            });
            for key in lane.repeated().filter(is_mostly_negative) {
                sweep_key(&key, &ALWAYS, None, &rules, &mut sums);
            }
        }
        let [without, with] = sums;
        (with.hits > without.hits).then(|| Self {
            ttl_seconds: NEGATIVE_TTL.0,
            calls_saved: (with.hits - without.hits).round() as u64,
            saving_per_month: model
                .scale()
                .per_month(with.saved - without.saved)
                .filter(|_| with.priced > 0.0)
                .map(significant),
        })
    }
}

/// Where good answers come between the empty ones, storing those would hide these.
fn is_mostly_negative(key: &Key<'_>) -> bool {
    2 * key.arrivals.iter().filter(|arrival| arrival.is_negative).count() > key.arrivals.len()
}

impl HotKey {
    /// Those that a remedy would help most.
    pub(super) fn find(model: &Model<'_>, policy: &Policy) -> Vec<Self> {
        let mut hot = Vec::new();
        for lane in &model.trace.lanes {
            let keys = lane.repeated().take(KEYS_TRIED);
            hot.extend(keys.filter_map(|key| Self::new(model, lane, &key, policy.rule(lane))));
        }
        hot.sort_by_key(|key| Reverse(key.stampede_misses.max(key.waits_saved_by_refresh)));
        hot.truncate(HOT_KEYS);
        hot
    }

    /// `None` if no remedy helps enough.
    fn new(model: &Model<'_>, lane: &Lane, key: &Key<'_>, rule: Rule<'_>) -> Option<Self> {
        let rules = [0.0, REFRESH_AHEAD].map(|refresh_ahead| Rule { refresh_ahead, ..rule });
        let mut sums = [Tally::default(); 2];
        sweep_key(key, &ALWAYS, None, &rules, &mut sums);
        let [plain, refreshed] = sums;
        let misses = plain.requests - plain.hits;
        let waits_saved = (refreshed.hits - plain.hits).max(0.0);
        let single_flight = plain.stampedes >= FEWEST_HELPED;
        let refresh_ahead = waits_saved >= FEWEST_HELPED.max(FEWEST_MISSES_SPARED * misses);
        (single_flight || refresh_ahead).then(|| Self {
            prompt: model.traffic.prompt_of(key.arrivals),
            category: lane.name.clone(),
            requests: plain.requests.round() as u64,
            stampede_misses: plain.stampedes.round() as u64,
            waits_saved_by_refresh: waits_saved.round() as u64,
            calls_added_by_refresh: (refreshed.refreshes - waits_saved).round() as i64,
            single_flight,
            refresh_ahead,
        })
    }
}

impl Tiers {
    /// `None` if the cached categories all have one TTL anyway.
    pub(super) fn new(model: &Model<'_>, policy: &Policy, tiered: &Figures) -> Option<Self> {
        let tiers = model.trace.lanes.iter().map(|lane| policy.tier(&lane.name));
        let mut cached = tiers.filter(|tier| tier.ttl.0 > 0);
        let shortest = cached.clone().min_by_key(|tier| tier.ttl)?;
        if cached.all(|tier| tier.ttl == shortest.ttl) {
            return None;
        }
        let flat = flattened(model, policy, shortest);
        let per_day =
            |count: u64| Some(model.scale().per_month(count as f64)? / (MONTH / DAY) as f64);
        let extra_saving_per_month = tiered
            .saving_per_month
            .zip(flat.saving_per_month)
            .map(|(tiered, flat)| significant(tiered - flat));
        let worthwhile = match extra_saving_per_month {
            Some(extra) => extra >= TIERS_WORTH_USD_A_MONTH,
            None => per_day(tiered.hits.saturating_sub(flat.hits))? >= TIERS_WORTH_HITS_A_DAY,
        };
        Some(Self {
            flat_ttl_seconds: shortest.ttl.0,
            requests_per_day: per_day(tiered.requests),
            flat,
            extra_saving_per_month,
            worthwhile,
        })
    }
}

/// What the policy would do with `flat` for every category that it caches.
fn flattened(model: &Model<'_>, policy: &Policy, flat: Tier) -> Figures {
    let tally = |(lane, evidence): (&Lane, &Evidence)| {
        let tier = if policy.tier(&lane.name).ttl.0 > 0 { flat } else { Tier::default() };
        sweep(lane, &ALWAYS, evidence.freshness.as_ref().ok(), &[tier.rule(policy.expiry)])[0]
    };
    // Summed in order, so that the result does not depend on threads.
    let tallies: Vec<_> = model.lanes().map(tally).collect();
    model.scale().figures(&tallies.into_iter().sum())
}
