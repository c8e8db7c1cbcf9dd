//! The TTL of one category, with what limits it and what else might be done.

use serde::Serialize;

use super::ALWAYS;
use super::check::Check;
use super::choice::{Grounds, Limit};
use super::figures::{Figures, Scale, Tally};
use super::freshness::{Change, NoEvidence};
use super::hidden::hidden_ttl;
use super::ladder::{candidates, starting_tier};
use super::model::{Evidence, Model, sweep, sweep_by_wording, sweep_key};
use super::policy::Tier;
use super::replay::Rule;
use super::simulate::{CategoryTrial, observed_hit_rate};
use crate::prompts::{Level, Profile};
use crate::traffic::Lane;
use crate::units::{MINUTE, Seconds};

/// The TTL that caches get when nobody has measured.
pub const USUAL_FLAT_TTL: u64 = 30 * MINUTE;
pub(super) const QUESTIONS_NAMED: usize = 5;
/// Another set-up is only worth a mention if it is worth this much more.
const NOTABLY_BETTER: f64 = 1.02;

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
    /// Many answers differ however short the gap.
    pub answers_vary: bool,
    /// The most asked of the questions whose answers do, where others' do not.
    pub varying_questions: Vec<String>,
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

impl Alternatives<Tally> {
    pub(super) fn figures(&self, scale: Scale) -> Alternatives<Figures> {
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

/// One category's part of a recommendation.
pub(super) struct Advised {
    pub tier: Tier,
    pub reasons: Reasons,
    /// Kept as sums, which add up over categories.
    pub alternatives: Alternatives<Tally>,
}

impl Advised {
    /// `current` is the TTL in production, and `halfway` the time at which the check splits the log.
    pub fn new(
        model: &Model<'_>,
        lane: &Lane,
        evidence: &Evidence,
        current: Option<Seconds>,
        halfway: i64,
    ) -> Self {
        let (traffic, profile) = (model.traffic, &lane.profile);
        let hidden_ttl_seconds = hidden_ttl(traffic, lane);
        let replays = Replays::new(model, lane, evidence, hidden_ttl_seconds.is_some());
        let alternatives = replays.alternatives(current);
        let (fast_changing, after_split) = replays.split_off_fast_questions();
        let named = |ranks: &[usize]| {
            let ranks = ranks.iter().take(QUESTIONS_NAMED);
            ranks.map(|&rank| traffic.prompt_of(lane.key(rank).arrivals)).collect()
        };
        let rows = lane.keys().flat_map(|key| key.arrivals).map(|arrival| arrival.row);
        let reasons = Reasons {
            limited_by: replays.limited_by,
            starting_ttl_seconds: profile.starting_ttl,
            ceiling_seconds: profile.ceiling,
            stale_rate_interval: replays.stale_rate_interval(),
            change: replays.grounds.freshness.map(|freshness| freshness.change.clone()),
            no_evidence: evidence.freshness.as_ref().err().copied(),
            per_user: evidence.per_user,
            per_user_questions: named(&evidence.per_user_questions),
            answers_vary: evidence.varies(),
            varying_questions: named(replays.grounds.freshness.map_or(&[], |it| &it.unreadable)),
            current_ttl_seconds: current.map(|ttl| ttl.0),
            observed_hit_rate: observed_hit_rate(traffic, rows),
            hidden_ttl_seconds,
            alternatives: alternatives.figures(model.scale()),
            above_ceiling: replays.above_ceiling(),
            fast_changing,
            after_split,
            check: replays.check(evidence, halfway),
            curve: replays.curve(),
        };
        Self { tier: replays.tier(), reasons, alternatives }
    }
}

/// What the advised TTL would do, without the reasons. `None`: do not cache.
pub(super) fn advised_tally(model: &Model<'_>, lane: &Lane, evidence: &Evidence) -> Option<Tally> {
    let replays = Replays::new(model, lane, evidence, false);
    Some(replays.tallies[replays.chosen?])
}

/// A category under every TTL worth trying, and the choice among them.
struct Replays<'a, 'traffic> {
    model: &'a Model<'traffic>,
    lane: &'a Lane,
    grounds: Grounds<'a>,
    /// Shortest first, each with its rule and its tally. Empty if caching is ruled out.
    tiers: Vec<Tier>,
    rules: Vec<Rule<'static>>,
    tallies: Vec<Tally>,
    /// An index into those. `None`: do not cache.
    chosen: Option<usize>,
    limited_by: Limit,
}

impl<'a, 'traffic> Replays<'a, 'traffic> {
    fn new(
        model: &'a Model<'traffic>,
        lane: &'a Lane,
        evidence: &'a Evidence,
        misses_only: bool,
    ) -> Self {
        let profile = &lane.profile;
        let grounds = Grounds {
            profile,
            freshness: evidence.freshness.as_ref().ok(),
            stale_budget: profile.stale_budget.unwrap_or(model.settings.stale_budget).0,
            scale: model.scale(),
            misses_only,
        };
        let would_leak = (profile.private || evidence.per_user) && !model.trace.keying.key_by.user;
        let ruled_out = if would_leak {
            Some(Limit::Privacy)
        } else {
            (starting_tier(profile).ttl.0 == 0).then_some(Limit::Settings)
        };
        let tiers = if ruled_out.is_some() { Vec::new() } else { candidates(profile) };
        let rules: Vec<_> = tiers.iter().map(|tier| tier.rule(model.settings.expiry)).collect();
        let tallies = sweep(lane, &ALWAYS, grounds.freshness, &rules);
        let (chosen, limited_by) = match ruled_out {
            Some(limit) => (None, limit),
            None => grounds.choose(&tiers, &tallies),
        };
        Self { model, lane, grounds, tiers, rules, tallies, chosen, limited_by }
    }

    fn tier(&self) -> Tier {
        self.chosen.map_or(Tier::default(), |n| self.tiers[n])
    }

    fn stale_rate_interval(&self) -> Option<[f64; 2]> {
        Some(self.grounds.freshness?.interval(self.tallies[self.chosen?].stale_rate()?))
    }

    fn curve(&self) -> Vec<Point> {
        let replayed = self.tiers.iter().zip(&self.tallies);
        replayed.map(|(tier, tally)| Point::new(*tier, tally, self.grounds.scale)).collect()
    }

    fn check(&self, evidence: &Evidence, halfway: i64) -> Option<Check> {
        self.chosen?;
        Check::new(self.lane, evidence, self.grounds, &self.tiers, &self.rules, halfway)
    }

    fn alternatives(&self, current: Option<Seconds>) -> Alternatives<Tally> {
        let Model { traffic, settings, trace, .. } = self.model;
        let ttls = [0, USUAL_FLAT_TTL, current.map_or(0, |ttl| ttl.0)];
        let rules = ttls.map(|ttl| Tier::new(ttl, 0).rule(settings.expiry));
        let tallies = sweep(self.lane, &ALWAYS, self.grounds.freshness, &rules);
        let by_wording =
            || sweep_by_wording(traffic, self.lane, &self.tier().rule(settings.expiry));
        Alternatives {
            no_cache: tallies[0],
            flat_30_minutes: tallies[1],
            current: current.map(|_| tallies[2]),
            exact_key: (trace.keying.level > Level::Exact).then(by_wording),
        }
    }

    fn above_ceiling(&self) -> Option<Point> {
        if self.limited_by != Limit::Ceiling || self.lane.profile.private {
            return None;
        }
        let unbounded = Profile { ceiling: u64::MAX, ..self.lane.profile.clone() };
        let grounds = Grounds { profile: &unbounded, ..self.grounds };
        let n = grounds.choose(&self.tiers, &self.tallies).0?;
        self.if_notably_better(self.tiers[n], &self.tallies[n])
    }

    /// The most asked of the questions that hold the TTL down, and what the rest could have.
    fn split_off_fast_questions(&self) -> (Vec<FastQuestion>, Option<Point>) {
        let freshness = self.grounds.freshness.filter(|_| self.limited_by == Limit::Freshness);
        let (mut named, mut fast) = (Vec::new(), vec![Tally::default(); self.rules.len()]);
        let Some(freshness) = freshness else { return (named, None) };
        for key in self.lane.repeated() {
            let Some(life) = freshness.fast_life(key.rank) else { continue };
            sweep_key(&key, &ALWAYS, Some(freshness), &self.rules, &mut fast);
            if named.len() < QUESTIONS_NAMED {
                named.push(FastQuestion {
                    prompt: self.model.traffic.prompt_of(key.arrivals),
                    requests: key.arrivals.len() as u64,
                    life_seconds: life.round(),
                });
            }
        }
        let after_split = if named.is_empty() { None } else { self.after_split(&fast) };
        (named, after_split)
    }

    /// `fast` holds the part of each tally that belongs to the fast questions, which keep their TTL.
    fn after_split(&self, fast: &[Tally]) -> Option<Point> {
        let today = self.chosen?;
        let mut slow = self.tallies.clone();
        slow.iter_mut().zip(fast).for_each(|(all, fast)| all.add(fast, -1.0));
        let n = self.grounds.choose(&self.tiers, &slow).0?;
        self.if_notably_better(self.tiers[n], &[slow[n], fast[today]].into_iter().sum())
    }

    fn if_notably_better(&self, tier: Tier, tally: &Tally) -> Option<Point> {
        let scale = self.grounds.scale;
        let advised = scale.worth(&self.tallies[self.chosen?]);
        (scale.worth(tally) > NOTABLY_BETTER * advised).then(|| Point::new(tier, tally, scale))
    }
}
