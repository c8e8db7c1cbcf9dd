//! Picks a category's TTL from the replays of many.

use serde::Serialize;

use super::figures::{Scale, Tally};
use super::freshness::Freshness;
use super::policy::Tier;
use crate::prompts::Profile;
use crate::units::{DAY, HOUR, MINUTE};

/// TTLs that people would write, by unit.
const LADDER: [(u64, &[u64]); 4] = [
    (1, &[1, 2, 5, 10, 15, 20, 30, 45, 60, 75, 90]),
    (
        MINUTE,
        &[
            2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 18, 20, 25, 30, 35, 40, 50, 60, 70, 80, 90, 105, 120,
            150,
        ],
    ),
    (HOUR, &[3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 18, 20, 24, 30, 36]),
    (DAY, &[2, 3, 4, 6, 8, 12, 18, 25]),
];
/// Jitter is this fraction of the TTL: 5 minutes on 30.
const JITTER_PART: u64 = 6;
/// A shorter TTL wins if it keeps this much of the best saving.
const ENOUGH_SAVING: f64 = 0.99;
/// A log speaks for TTLs up to this fraction of its span.
const SPAN_PART: f64 = 3.0;
/// With this many requests, a hit rate this low is not worth a cache.
const TOO_FEW_REPEATS: (f64, f64) = (30.0, 0.01);
/// Answers are not shown to last while more repeats than this cannot be read.
const MOST_UNREADABLE: f64 = 0.05;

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

/// The starting TTL, with as much jitter as the ceiling leaves room for.
pub fn starting_tier(profile: &Profile) -> Tier {
    let tier = jittered(profile.starting_ttl.min(profile.ceiling));
    Tier::new(tier.ttl.0, tier.jitter.0.min(profile.ceiling - tier.ttl.0))
}

fn jittered(ttl: u64) -> Tier {
    Tier::new(ttl, rounded(ttl / JITTER_PART))
}

/// Down to a duration that reads well.
fn rounded(seconds: u64) -> u64 {
    let step = [(HOUR, 10 * MINUTE), (5 * MINUTE, MINUTE), (20, 10)]
        .into_iter()
        .find(|(from, _)| seconds >= *from);
    step.map_or(seconds, |(_, step)| seconds / step * step)
}

/// The TTLs worth replaying, shortest first: those up to the ceiling, and a few beyond it.
pub fn candidates(profile: &Profile) -> Vec<Tier> {
    let ladder = LADDER
        .iter()
        .flat_map(|(unit, counts)| counts.iter().map(move |count| jittered(unit * count)));
    let fitted = jittered(rounded(profile.ceiling * JITTER_PART / (JITTER_PART + 1)));
    let (mut tiers, beyond): (Vec<_>, Vec<_>) =
        ladder.partition(|tier| tier.longest() <= profile.ceiling);
    // A ceiling that falls between two rungs gets a rung of its own.
    if tiers.last().is_none_or(|top| top.ttl.0 * 10 < fitted.ttl.0 * 9) {
        tiers.push(fitted);
    }
    tiers.insert(0, starting_tier(profile));
    tiers.extend(beyond.into_iter().skip(1).step_by(2).take(6));
    tiers.sort_by_key(|tier| tier.ttl);
    tiers.dedup_by_key(|tier| tier.ttl);
    tiers
}

impl Grounds<'_> {
    /// The index of the best of `tiers`, whose replays are `tallies`. `None`: do not cache.
    pub fn choose(&self, tiers: &[Tier], tallies: &[Tally]) -> (Option<usize>, Limit) {
        let start = tiers.partition_point(|tier| tier.ttl < starting_tier(self.profile).ttl);
        let (top, limit) = self.longest_allowed(tiers, tallies, start);
        let Some(top) = top else { return (None, limit) };

        let worth = |n: usize| self.scale.worth(&tallies[n]);
        let best = (0..=top).map(worth).fold(f64::MIN, f64::max);
        let (enough_requests, lowest_rate) = TOO_FEW_REPEATS;
        if !self.misses_only
            && tallies[top].requests >= enough_requests
            && (tallies[top].hit_rate() < lowest_rate || best <= 0.0)
        {
            return (None, if limit == Limit::Freshness { limit } else { Limit::Repeats });
        }
        // Savings that level off only because the log ends, or holds few hits, are no reason.
        let can_judge = (self.freshness.is_some() || self.profile.reliable_invalidation)
            && !self.misses_only
            && best > 0.0;
        let shortest = (0..top).find(|&n| {
            worth(n) >= ENOUGH_SAVING * best && (n >= start || tallies[n].hits >= enough_requests)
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
        let stale = |n: usize| tallies[n].stale_rate().unwrap_or(0.0);
        let within_budget = |n: &usize| stale(*n) <= self.stale_budget;
        let freshness = self.freshness.filter(|_| !self.profile.reliable_invalidation);
        if freshness
            .is_some_and(|freshness| freshness.interval(stale(start))[0] > self.stale_budget)
        {
            return ((0..start).rev().find(within_budget), Limit::Freshness);
        }
        let objection = |n: usize| {
            if tiers.get(n).is_none_or(|tier| tier.longest() > self.profile.ceiling) {
                return Some(Limit::Ceiling);
            }
            if self.profile.reliable_invalidation {
                return None;
            }
            let Some(freshness) =
                freshness.filter(|freshness| freshness.change.unreadable <= MOST_UNREADABLE)
            else {
                return Some(Limit::Evidence);
            };
            let [low, high] = freshness.interval(stale(n));
            if high > self.stale_budget {
                // With a narrow interval it is the answers, not the lack of them, that hold the TTL.
                return Some(if 2.0 * low > self.stale_budget || high < 2.0 * low {
                    Limit::Freshness
                } else {
                    Limit::Evidence
                });
            }
            (!self.log_covers(tiers[n])).then_some(Limit::LogSpan)
        };
        let (next, limit) = (start + 1..)
            .find_map(|n| Some((n, objection(n)?)))
            .expect("the end of the list is a ceiling");
        (Some(next - 1), limit)
    }

    fn log_covers(&self, tier: Tier) -> bool {
        tier.longest() as f64 * SPAN_PART <= self.scale.span_seconds
    }
}
