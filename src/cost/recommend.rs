//! The advice for all categories as one policy, and what that policy saves.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

use super::advice::{Advice, Advised, Alternatives, QUESTIONS_NAMED, advised_tally};
use super::check::halfway;
use super::extras::{HotKey, NegativeCaching, Tiers};
use super::figures::{Figures, Tally};
use super::ladder::starting_tier;
use super::load::Hour;
use super::model::{Evidence, Model};
use super::policy::{Policy, Tier};
use super::simulate::{Scenario, Trial, observed_hit_rate};
use crate::answers::Merge;
use crate::config::cost::CostSettings;
use crate::logs::Input;
use crate::prompts::Profile;
use crate::traffic::{Clusters, Keying, Lane, Sampling, Trace, Traffic};
use crate::units::{Seconds, significant};

/// The result of `recommend`.
#[derive(Debug, Serialize)]
pub struct Recommendation {
    pub input: Input,
    pub matching: Keying,
    pub span_seconds: f64,
    pub sampling: Option<Sampling>,
    /// USD per GiB and month.
    pub memory_price: f64,
    pub total: Figures,
    pub peak_memory_bytes: u64,
    pub alternatives: Alternatives<Figures>,
    /// The hit rate of the cache that wrote the log, where the log records it.
    pub observed_hit_rate: Option<f64>,
    pub categories: Vec<Advice>,
    /// Wordings that this key merges although they get different answers.
    pub merges_to_review: Vec<Merge>,
    pub negative_caching: Option<NegativeCaching>,
    pub hot_keys: Vec<HotKey>,
    pub tiers: Option<Tiers>,
    /// The advice as `simulate` reads it, with the categories that this log happens to lack.
    pub policy: Policy,
    pub hours: Vec<Hour>,
}

/// What a change would add. Either figure may be negative.
#[derive(Clone, Copy, Debug)]
pub struct Gain {
    pub hits: i64,
    pub saving_per_month: Option<f64>,
}

impl Recommendation {
    /// Advises on `traffic` for a cache with this key, which is no looser than it was read for.
    /// `deployed` holds the TTLs that were found in production, for categories whose settings name none.
    pub fn new(
        traffic: &Traffic,
        keying: Keying,
        settings: &CostSettings,
        deployed: &BTreeMap<String, Seconds>,
    ) -> anyhow::Result<Self> {
        let model = Model::new(traffic, keying, settings)?;
        let halfway = halfway(traffic);
        let advise = |(lane, evidence): (&Lane, _)| {
            let current =
                current_ttl(&lane.profile, settings).or(deployed.get(&lane.name).copied());
            Advised::new(&model, lane, evidence, current, halfway)
        };
        let advised: Vec<_> = model.lanes().map(advise).collect();

        let policy = policy(&model, &advised);
        let trial = Trial::new(&model, &policy, &Scenario::default());
        let alternatives = total_alternatives(&advised).figures(model.scale());
        let categories = (trial.categories.into_iter().zip(advised))
            .map(|(outcome, advised)| Advice { outcome, reasons: advised.reasons });
        Ok(Self {
            input: traffic.input.clone(),
            matching: keying,
            span_seconds: traffic.span_seconds,
            sampling: traffic.sampling(|| trial.margin),
            memory_price: settings.memory_price.0,
            peak_memory_bytes: trial.peak_memory_bytes,
            alternatives,
            observed_hit_rate: observed_hit_rate(traffic, traffic.answered.iter().copied()),
            categories: categories.collect(),
            merges_to_review: model.answers.doubtful_merges(&model.trace, QUESTIONS_NAMED),
            negative_caching: NegativeCaching::new(&model, &policy),
            hot_keys: HotKey::find(&model, &policy),
            tiers: Tiers::new(&model, &policy, &trial.total),
            total: trial.total,
            hours: trial.hours,
            policy,
        })
    }

    /// What would be gained if the traffic had these clusters, with TTLs advised for them. A
    /// category whose answers would then vary gains nothing.
    pub fn gain(&self, traffic: &Traffic, clusters: &Clusters, settings: &CostSettings) -> Gain {
        let trace = Trace::of_clusters(traffic, self.matching, clusters);
        let model = Model::of_trace(traffic, trace, settings);
        let gain = |(lane, evidence): (&Lane, &Evidence)| {
            let now = &self.category(&lane.name).filter(|_| !evidence.varies())?.outcome.figures;
            let then =
                model.scale().figures(&advised_tally(&model, lane, evidence).unwrap_or_default());
            let more_saved =
                then.saving_per_month.unwrap_or(0.0) - now.saving_per_month.unwrap_or(0.0);
            Some((then.hits as i64 - now.hits as i64, more_saved))
        };
        let (hits, savings): (Vec<_>, Vec<_>) = model.lanes().filter_map(gain).unzip();
        Gain {
            hits: hits.into_iter().sum(),
            saving_per_month: self
                .total
                .saving_per_month
                .map(|_| significant(savings.into_iter().sum())),
        }
    }

    pub fn category(&self, name: &str) -> Option<&Advice> {
        self.categories.iter().find(|advice| advice.outcome.name == name)
    }
}

fn total_alternatives(advised: &[Advised]) -> Alternatives<Tally> {
    let each = || advised.iter().map(|category| &category.alternatives);
    // A category without a current TTL is taken to be uncached.
    let current = || each().map(|tallies| tallies.current.unwrap_or(tallies.no_cache)).sum();
    Alternatives {
        no_cache: each().map(|tallies| tallies.no_cache).sum(),
        flat_30_minutes: each().map(|tallies| tallies.flat_30_minutes).sum(),
        current: each().any(|tallies| tallies.current.is_some()).then(current),
        exact_key: each().map(|tallies| tallies.exact_key).sum(),
    }
}

fn current_ttl(profile: &Profile, settings: &CostSettings) -> Option<Seconds> {
    profile.current_ttl.or(settings.current_ttl)
}

/// `advised` holds the advice for each of the model's lanes. Other categories get their starting TTL.
fn policy(model: &Model<'_>, advised: &[Advised]) -> Policy {
    let (categories, keying) = (model.traffic.categories(), model.trace.keying);
    let profile = |name: &str| categories.profile(name, keying.key_by.user);
    let known = categories.names().map(|name| (name, starting_tier(&profile(name))));
    let seen = model.trace.lanes.iter().zip(advised).map(|(lane, it)| (&*lane.name, it.tier));
    let tiers = known.chain(seen).map(|(name, tier)| {
        let previous_ttl = current_ttl(&profile(name), model.settings);
        (name.to_owned(), Tier { previous_ttl, ..tier })
    });
    Policy {
        level: Some(keying.level),
        key_by: Some(keying.key_by.parts()),
        expiry: model.settings.expiry,
        categories: tiers.collect(),
        ..Policy::default()
    }
}
