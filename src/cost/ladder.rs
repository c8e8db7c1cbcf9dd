//! The TTLs that may be advised, each with its jitter.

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
