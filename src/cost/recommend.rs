//! The TTL for each category, with what it saves and what limits it.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

use super::ALWAYS;
use super::check::{Check, halfway};
use super::choice::{Grounds, Limit, candidates, starting_tier};
use super::extras::{HotKey, NegativeCaching, Tiers};
use super::figures::{Figures, Scale, Tally};
use super::freshness::{Change, Freshness, NoEvidence};
use super::hidden::hidden_ttl;
use super::load::Hour;
use super::model::{Evidence, Model, sweep, sweep_by_wording, sweep_key};
use super::policy::{Policy, Tier};
use super::replay::Rule;
use super::simulate::{CategoryTrial, Scenario, Trial, observed_hit_rate};
use crate::answers::Merge;
use crate::config::cost::CostSettings;
use crate::logs::Input;
use crate::prompts::{Level, Profile};
use crate::traffic::{Clusters, Keying, Lane, Sampling, Trace, Traffic};
use crate::units::{MINUTE, Seconds};

/// The TTL that caches get when nobody has measured.
pub const USUAL_FLAT_TTL: u64 = 30 * MINUTE;
const QUESTIONS_NAMED: usize = 5;
/// Another set-up is only worth a mention if it is worth this much more.
const NOTABLY_BETTER: f64 = 1.02;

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

/// What the advice is compared with.
#[derive(Clone, Debug, Serialize)]
pub struct Alternatives<T> {
    pub no_cache: T,
    pub flat_30_minutes: T,
    /// The TTLs in production, where they were given.
    pub current: Option<T>,
    /// The advised TTLs with a key on the exact text.
    pub exact_key: Option<T>,
}

/// The advice for one category.
#[derive(Debug, Serialize)]
pub struct Advice {
    #[serde(flatten)]
    pub outcome: CategoryTrial,
    #[serde(flatten)]
    pub reasons: Reasons,
}

#[derive(Debug, Serialize)]
pub struct Reasons {
    pub limited_by: Limit,
    pub starting_ttl_seconds: u64,
    pub ceiling_seconds: u64,
    /// The 90% interval around the stale rate.
    pub stale_rate_interval: Option<[f64; 2]>,
    pub change: Option<Change>,
    pub no_evidence: Option<NoEvidence>,
    /// The log shows that different users get different answers.
    pub per_user: bool,
    /// The most asked of the questions that show it.
    pub per_user_questions: Vec<String>,
    pub current_ttl_seconds: Option<u64>,
    pub observed_hit_rate: Option<f64>,
    /// The log seems to hold only the misses of a cache with about this TTL.
    pub hidden_ttl_seconds: Option<u64>,
    pub alternatives: Alternatives<Figures>,
    /// What the evidence would allow without the ceiling, if that saves more.
    pub above_ceiling: Option<Point>,
    /// The most asked of the questions that change far more often than the rest.
    pub fast_changing: Vec<FastQuestion>,
    /// What the category would get if those had a category of their own, at today's TTL.
    pub after_split: Option<Point>,
    pub check: Option<Check>,
    pub curve: Vec<Point>,
}

/// One TTL, replayed with its jitter.
#[derive(Clone, Debug, Serialize)]
pub struct Point {
    pub ttl_seconds: u64,
    pub hit_rate: f64,
    pub stale_rate: Option<f64>,
    pub cost_per_request: Option<f64>,
    pub saving_per_month: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct FastQuestion {
    pub prompt: String,
    pub requests: u64,
    /// The mean time between changes of its answer.
    pub life_seconds: f64,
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
        let advise = |(lane, evidence): (&Lane, _)| {
            let current =
                current_ttl(&lane.profile, settings).or(deployed.get(&lane.name).copied());
            advise(&model, lane, evidence, current)
        };
        let advised: Vec<_> = model.lanes().map(advise).collect();

        let policy = policy(&model, advised.iter().map(|(tier, _, _)| *tier));
        let trial = Trial::new(&model, &policy, &Scenario::default());
        let tallies = advised.iter().map(|(_, _, tallies)| tallies);
        let totals = Alternatives {
            no_cache: tallies.clone().map(|tallies| tallies.no_cache).sum(),
            flat_30_minutes: tallies.clone().map(|tallies| tallies.flat_30_minutes).sum(),
            // A category without a current TTL is taken to be uncached.
            current: tallies.clone().any(|tallies| tallies.current.is_some()).then(|| {
                tallies.clone().map(|tallies| tallies.current.unwrap_or(tallies.no_cache)).sum()
            }),
            exact_key: tallies.map(|tallies| tallies.exact_key).sum(),
        };
        Ok(Self {
            input: traffic.input.clone(),
            matching: keying,
            span_seconds: traffic.span_seconds,
            sampling: traffic.sampling(|| trial.margin),
            memory_price: settings.memory_price.0,
            peak_memory_bytes: trial.peak_memory_bytes,
            alternatives: totals.figures(model.scale()),
            observed_hit_rate: observed_hit_rate(traffic, traffic.answered.iter().copied()),
            categories: trial
                .categories
                .into_iter()
                .zip(advised)
                .map(|(outcome, (_, reasons, _))| Advice { outcome, reasons })
                .collect(),
            merges_to_review: model.answers.doubtful_merges(&model.trace, QUESTIONS_NAMED),
            negative_caching: NegativeCaching::new(&model, &policy),
            hot_keys: HotKey::find(&model, &policy),
            tiers: Tiers::new(&model, &policy, &trial.total),
            total: trial.total,
            hours: trial.hours,
            policy,
        })
    }

    /// What a month's saving would grow by if the traffic had these clusters. A category that now
    /// has too few repeats gets its starting TTL.
    pub fn gain_per_month(
        &self,
        traffic: &Traffic,
        clusters: &Clusters,
        settings: &CostSettings,
    ) -> Option<f64> {
        let trace = Trace::of_clusters(traffic, self.matching, clusters);
        let tally = |lane: &Lane| {
            let lacks_repeats = self
                .category(&lane.name)
                .is_some_and(|advice| advice.reasons.limited_by == Limit::Repeats);
            let tier = if lacks_repeats {
                starting_tier(&lane.profile)
            } else {
                self.policy.tier(&lane.name)
            };
            sweep(lane, &ALWAYS, None, &[tier.rule(settings.expiry)])[0]
        };
        let scale = Scale { span_seconds: self.span_seconds, memory_price: settings.memory_price };
        Some(
            scale.figures(&trace.lanes.iter().map(tally).sum()).saving_per_month?
                - self.total.saving_per_month?,
        )
    }

    pub fn category(&self, name: &str) -> Option<&Advice> {
        self.categories.iter().find(|advice| advice.outcome.name == name)
    }
}

impl Alternatives<Tally> {
    fn figures(&self, scale: Scale) -> Alternatives<Figures> {
        Alternatives {
            no_cache: scale.figures(&self.no_cache),
            flat_30_minutes: scale.figures(&self.flat_30_minutes),
            current: self.current.map(|tally| scale.figures(&tally)),
            exact_key: self.exact_key.map(|tally| scale.figures(&tally)),
        }
    }
}

impl Point {
    fn new(tier: Tier, tally: &Tally, scale: Scale) -> Self {
        let Figures { hit_rate, stale_rate, cost_per_request, saving_per_month, .. } =
            scale.figures(tally);
        Self { ttl_seconds: tier.ttl.0, hit_rate, stale_rate, cost_per_request, saving_per_month }
    }
}

fn current_ttl(profile: &Profile, settings: &CostSettings) -> Option<Seconds> {
    profile.current_ttl.or(settings.current_ttl)
}

fn policy(model: &Model<'_>, advised: impl Iterator<Item = Tier>) -> Policy {
    let (categories, keying) = (model.traffic.categories(), model.trace.keying);
    let profile = |name: &str| categories.profile(name, keying.key_by.user);
    let absent = categories.names().map(|name| (name, starting_tier(&profile(name))));
    let seen = model.trace.lanes.iter().map(|lane| lane.name.as_str()).zip(advised);
    let tiers = absent.chain(seen).map(|(name, tier)| {
        (
            name.to_owned(),
            Tier { previous_ttl: current_ttl(&profile(name), model.settings), ..tier },
        )
    });
    Policy {
        level: Some(keying.level),
        key_by: Some(keying.key_by.parts()),
        expiry: model.settings.expiry,
        categories: tiers.collect(),
        ..Policy::default()
    }
}

fn advise(
    model: &Model<'_>,
    lane: &Lane,
    evidence: &Evidence,
    current: Option<Seconds>,
) -> (Tier, Reasons, Alternatives<Tally>) {
    let (traffic, scale, expiry) = (model.traffic, model.scale(), model.settings.expiry);
    let keyed_by_user = model.trace.keying.key_by.user;
    let profile = &lane.profile;
    let freshness = evidence.freshness.as_ref().ok();
    let hidden_ttl_seconds = hidden_ttl(traffic, lane);
    let grounds = Grounds {
        profile,
        freshness,
        stale_budget: profile.stale_budget.unwrap_or(model.settings.stale_budget).0,
        scale,
        misses_only: hidden_ttl_seconds.is_some(),
    };
    let barred = if (profile.private || evidence.per_user) && !keyed_by_user {
        Some(Limit::Privacy)
    } else {
        (starting_tier(profile).ttl.0 == 0).then_some(Limit::Settings)
    };

    let tiers = if barred.is_some() { Vec::new() } else { candidates(profile) };
    let rules: Vec<_> = tiers.iter().map(|tier| tier.rule(expiry)).collect();
    let tallies = sweep(lane, &ALWAYS, freshness, &rules);
    let (chosen, limited_by) =
        barred.map_or_else(|| grounds.choose(&tiers, &tallies), |limit| (None, limit));
    let tier = chosen.map_or(Tier::default(), |n| tiers[n]);
    let if_better = |n: usize, tally: &Tally| {
        (scale.worth(tally) > NOTABLY_BETTER * chosen.map_or(0.0, |n| scale.worth(&tallies[n])))
            .then(|| Point::new(tiers[n], tally, scale))
    };

    let above_ceiling =
        chosen.filter(|_| limited_by == Limit::Ceiling && !profile.private).and_then(|_| {
            let unbounded = Profile { ceiling: u64::MAX, ..profile.clone() };
            let n = Grounds { profile: &unbounded, ..grounds }.choose(&tiers, &tallies).0?;
            if_better(n, &tallies[n])
        });
    let (fast_changing, fast) = freshness
        .filter(|_| limited_by == Limit::Freshness)
        .map(|freshness| fast_questions(traffic, lane, freshness, &rules))
        .unwrap_or_default();
    let after_split = chosen.filter(|_| !fast_changing.is_empty()).and_then(|today| {
        let mut slow = tallies.clone();
        slow.iter_mut().zip(&fast).for_each(|(all, fast)| all.add(fast, -1.0));
        let n = grounds.choose(&tiers, &slow).0?;
        if_better(n, &[slow[n], fast[today]].into_iter().sum())
    });

    let fixed = [0, USUAL_FLAT_TTL, current.map_or(0, |ttl| ttl.0)]
        .map(|ttl| Tier::new(ttl, 0).rule(expiry));
    let fixed = sweep(lane, &ALWAYS, freshness, &fixed);
    let alternatives = Alternatives {
        no_cache: fixed[0],
        flat_30_minutes: fixed[1],
        current: current.map(|_| fixed[2]),
        exact_key: (model.trace.keying.level > Level::Exact)
            .then(|| sweep_by_wording(traffic, lane, &tier.rule(expiry))),
    };
    let reasons = Reasons {
        limited_by,
        starting_ttl_seconds: profile.starting_ttl,
        ceiling_seconds: profile.ceiling,
        stale_rate_interval: chosen
            .and_then(|n| Some(freshness?.interval(tallies[n].stale_rate()?))),
        change: freshness.map(|freshness| freshness.change.clone()),
        no_evidence: evidence.freshness.as_ref().err().copied(),
        per_user: evidence.per_user,
        per_user_questions: evidence
            .per_user_questions
            .iter()
            .take(QUESTIONS_NAMED)
            .map(|&rank| traffic.prompt_of(lane.key(rank).arrivals))
            .collect(),
        current_ttl_seconds: current.map(|ttl| ttl.0),
        observed_hit_rate: observed_hit_rate(
            traffic,
            lane.keys().flat_map(|key| key.arrivals).map(|arrival| arrival.row),
        ),
        hidden_ttl_seconds,
        alternatives: alternatives.figures(scale),
        above_ceiling,
        fast_changing,
        after_split,
        check: chosen
            .and_then(|_| Check::new(lane, evidence, grounds, &tiers, &rules, halfway(traffic))),
        curve: tiers
            .iter()
            .zip(&tallies)
            .map(|(tier, tally)| Point::new(*tier, tally, scale))
            .collect(),
    };
    (tier, reasons, alternatives)
}

/// The most asked fast questions, and the replays of all of them under each rule.
fn fast_questions(
    traffic: &Traffic,
    lane: &Lane,
    freshness: &Freshness,
    rules: &[Rule<'_>],
) -> (Vec<FastQuestion>, Vec<Tally>) {
    let (mut named, mut tallies) = (Vec::new(), vec![Tally::default(); rules.len()]);
    for (key, life) in lane.repeated().filter_map(|key| Some((key, freshness.fast_life(key.rank)?)))
    {
        sweep_key(&key, &ALWAYS, Some(freshness), rules, &mut tallies);
        if named.len() < QUESTIONS_NAMED {
            named.push(FastQuestion {
                prompt: traffic.prompt_of(key.arrivals),
                requests: key.arrivals.len() as u64,
                life_seconds: life.round(),
            });
        }
    }
    (named, tallies)
}
