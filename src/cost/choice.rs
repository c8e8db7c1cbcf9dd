//! Picks a category's TTL from the replays of many.

use serde::Serialize;

use super::figures::{Scale, Tally};
use super::freshness::Freshness;
use super::ladder::starting_tier;
use super::policy::Tier;
use crate::prompts::Profile;
use crate::units::ratio;

/// A shorter TTL wins if it keeps this much of the best saving.
const ENOUGH_SAVING: f64 = 0.99;
/// A log speaks for TTLs up to this fraction of its span.
const SPAN_PART: f64 = 3.0;
/// Fewer requests, or hits, than this say too little.
const FEWEST_TO_JUDGE: f64 = 30.0;
/// A lower hit rate is not worth a cache.
const LOWEST_HIT_RATE: f64 = 0.01;
/// Answers that change between nearly every pair leave the interval wide open, so an estimate this
/// many times the budget counts by itself.
const FAR_OVER_BUDGET: f64 = 5.0;

/// What keeps a TTL from being longer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    /// A longer one would pass the stale budget.
    Freshness,
    Ceiling,
    /// The log is too short to speak for a longer one.
    LogSpan,
    /// The log does not show that answers last longer.
    Evidence,
    /// A longer one would save next to nothing more.
    Saving,
    /// Not cached: nearly nothing would hit.
    Repeats,
    /// Not cached: answers belong to one user.
    Privacy,
    /// Not cached, as the settings say.
    Settings,
}

/// What the choice goes by.
#[derive(Clone, Copy)]
pub struct Grounds<'a> {
    pub profile: &'a Profile,
    pub freshness: Option<&'a Freshness>,
    pub stale_budget: f64,
    pub scale: Scale,
    /// An existing cache hides the quick repeats, so the log understates what would hit.
    pub misses_only: bool,
}

impl Grounds<'_> {
    /// The index of the best of `tiers`, whose replays are `tallies`. `None`: do not cache.
    pub fn choose(&self, tiers: &[Tier], tallies: &[Tally]) -> (Option<usize>, Limit) {
        let start = tiers.partition_point(|tier| tier.ttl < starting_tier(self.profile).ttl);
        let (top, limit) = self.longest_allowed(tiers, tallies, start);
        let Some(top) = top else { return (None, limit) };

        let worth = |n: usize| self.scale.worth(&tallies[n]);
        let best = (0..=top).map(worth).fold(f64::MIN, f64::max);
        if !self.misses_only
            && tallies[top].requests >= FEWEST_TO_JUDGE
            && (tallies[top].hit_rate() < LOWEST_HIT_RATE || best <= 0.0)
        {
            return (None, if limit == Limit::Freshness { limit } else { Limit::Repeats });
        }
        // Savings that level off only because the log ends, or holds few hits, are no reason.
        let can_judge = (self.freshness.is_some() || self.profile.reliable_invalidation)
            && !self.misses_only
            && best > 0.0;
        let shortest = (0..top).find(|&n| {
            worth(n) >= ENOUGH_SAVING * best && (n >= start || tallies[n].hits >= FEWEST_TO_JUDGE)
        });
        match shortest.filter(|&n| can_judge && self.log_covers(tiers[n])) {
            Some(n) => (Some(n), Limit::Saving),
            None => (Some(top), limit),
        }
    }

    fn longest_allowed(
        &self,
        tiers: &[Tier],
        tallies: &[Tally],
        start: usize,
    ) -> (Option<usize>, Limit) {
        let stale = |n: usize| ratio(tallies[n].stale, tallies[n].judged).unwrap_or(0.0);
        let is_surely_stale = |freshness: &Freshness| {
            let [low, _] = freshness.interval(stale(start));
            !self.profile.reliable_invalidation
                && low.max(stale(start) / FAR_OVER_BUDGET) > self.stale_budget
        };
        if self.freshness.is_some_and(is_surely_stale) {
            return ((0..start).rev().find(|&n| stale(n) <= self.stale_budget), Limit::Freshness);
        }
        let (refused, limit) = (start + 1..tiers.len())
            .find_map(|n| Some((n, self.objection(tiers[n], stale(n))?)))
            .unwrap_or((tiers.len(), Limit::Ceiling));
        (Some(refused - 1), limit)
    }

    /// What speaks against a tier above the starting one, whose replay gave `stale_rate`.
    fn objection(&self, tier: Tier, stale_rate: f64) -> Option<Limit> {
        if tier.longest() > self.profile.ceiling {
            return Some(Limit::Ceiling);
        }
        if self.profile.reliable_invalidation {
            return None;
        }
        let readable = self.freshness.filter(|it| it.is_readable());
        let Some([low, high]) = readable.map(|freshness| freshness.interval(stale_rate)) else {
            return Some(Limit::Evidence);
        };
        if high <= self.stale_budget {
            return (!self.log_covers(tier)).then_some(Limit::LogSpan);
        }
        // With a narrow interval it is the answers, not the lack of them, that hold the TTL.
        let is_narrow = 2.0 * low > self.stale_budget || high < 2.0 * low;
        Some(if is_narrow { Limit::Freshness } else { Limit::Evidence })
    }

    fn log_covers(&self, tier: Tier) -> bool {
        tier.longest() as f64 * SPAN_PART <= self.scale.span_seconds
    }
}
