//! Advice beside the TTLs: negative caching, hot keys and tiers.

use std::slice;

use rayon::prelude::*;
use serde::Serialize;

use super::ALWAYS;
use super::figures::{Figures, Tally};
use super::model::{Model, sweep, sweep_key};
use super::policy::{Policy, Tier, millis};
use super::replay::Rule;
use crate::traffic::{Lane, Trace};
use crate::units::{DAY, Seconds, ratio};

const NEGATIVE_TTL: Seconds = Seconds(90);
/// A remedy that helps fewer requests than this is not worth its code.
const FEWEST_HELPED: f64 = 10.0;
const HOT_KEYS: usize = 5;
const REFRESH_AHEAD: f64 = 0.1;
/// Tiers are worth their upkeep if they save this much more a month or, without prices, get this
/// many more hits a day.
const TIERS_WORTH: (f64, f64) = (50.0, 500.0);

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
        let refusals = Trace::of_refusals(model.traffic, model.trace.keying);
        let mut sums = [Tally::default(); 2];
        for lane in model.trace.lanes.iter().chain(&refusals.lanes) {
            // Where good answers are not worth caching, empty ones still are, unless they are private.
            let ttl = policy.rule(lane).ttl.max(i64::from(lane.profile.ceiling > 0));
            let rules = [0, millis(NEGATIVE_TTL)].map(|negative_ttl| Rule {
                negative_ttl,
                ttl,
                ..policy.rule(lane)
            });
            for key in
                lane.repeated().filter(|key| key.arrivals.iter().any(|arrival| arrival.is_negative))
            {
                // Where good answers come between the empty ones, storing those would hide these.
                if key.arrivals.iter().filter(|arrival| arrival.is_negative).count() * 2
                    > key.arrivals.len()
                {
                    sweep_key(&key, &ALWAYS, None, &rules, &mut sums);
                }
            }
        }
        let [without, with] = sums;
        (with.hits > without.hits).then(|| Self {
            ttl_seconds: NEGATIVE_TTL.0,
            calls_saved: (with.hits - without.hits).round() as u64,
            saving_per_month: model
                .scale()
                .per_month(with.saved - without.saved)
                .filter(|_| with.priced > 0.0),
        })
    }
}

impl HotKey {
    pub(super) fn find(model: &Model<'_>, policy: &Policy) -> Vec<Self> {
        let mut hot = Vec::new();
        for lane in &model.trace.lanes {
            let rules = [0.0, REFRESH_AHEAD]
                .map(|refresh_ahead| Rule { refresh_ahead, ..policy.rule(lane) });
            for key in lane.repeated().take(10 * HOT_KEYS) {
                let mut sums = [Tally::default(); 2];
                sweep_key(&key, &ALWAYS, None, &rules, &mut sums);
                let [plain, refreshed] = sums;
                let waits_saved = (refreshed.hits - plain.hits).max(0.0);
                let single_flight = plain.stampedes >= FEWEST_HELPED;
                let refresh_ahead =
                    waits_saved >= FEWEST_HELPED.max(0.8 * (plain.requests - plain.hits));
                if single_flight || refresh_ahead {
                    hot.push(Self {
                        prompt: model.traffic.prompt_of(key.arrivals),
                        category: lane.name.clone(),
                        requests: plain.requests.round() as u64,
                        stampede_misses: plain.stampedes.round() as u64,
                        waits_saved_by_refresh: waits_saved.round() as u64,
                        calls_added_by_refresh: (refreshed.refreshes - waits_saved).round() as i64,
                        single_flight,
                        refresh_ahead,
                    });
                }
            }
        }
        hot.sort_by_key(|key| {
            std::cmp::Reverse(key.stampede_misses.max(key.waits_saved_by_refresh))
        });
        hot.truncate(HOT_KEYS);
        hot
    }
}

impl Tiers {
    /// `None` if the cached categories all have one TTL anyway.
    pub(super) fn new(model: &Model<'_>, policy: &Policy, tiered: &Figures) -> Option<Self> {
        let cached = model
            .trace
            .lanes
            .iter()
            .map(|lane| policy.tier(&lane.name))
            .filter(|tier| tier.ttl.0 > 0);
        let shortest = cached.clone().min_by_key(|tier| tier.ttl)?;
        cached.clone().find(|tier| tier.ttl > shortest.ttl)?;
        let tally = |(lane, evidence): (&Lane, &super::model::Evidence)| {
            let tier = if policy.tier(&lane.name).ttl.0 > 0 { shortest } else { Tier::default() };
            sweep(
                lane,
                &ALWAYS,
                evidence.freshness.as_ref().ok(),
                slice::from_ref(&tier.rule(policy.expiry)),
            )[0]
        };
        let scale = model.scale();
        let flat = scale.figures(&model.lanes().map(tally).collect::<Vec<_>>().into_iter().sum());
        let per_day = |count: u64| {
            scale
                .per_month(count as f64)
                .and_then(|month| ratio(month, (crate::units::MONTH / DAY) as f64))
        };
        let extra_saving_per_month =
            tiered.saving_per_month.zip(flat.saving_per_month).map(|(tiered, flat)| tiered - flat);
        let (money, hits) = TIERS_WORTH;
        let worthwhile = match extra_saving_per_month {
            Some(extra) => extra >= money,
            None => per_day(tiered.hits.saturating_sub(flat.hits))? >= hits,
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
