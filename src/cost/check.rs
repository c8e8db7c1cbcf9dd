//! Tests the method on requests that it has not seen.

use serde::Serialize;

use super::choice::Grounds;
use super::figures::{Scale, Tally};
use super::freshness::Freshness;
use super::model::{Evidence, sweep};
use super::policy::Tier;
use super::replay::Rule;
use crate::traffic::{Lane, RowId, Traffic};

/// A half with fewer requests says too little.
const FEWEST_REQUESTS: f64 = 50.0;

/// The TTL that the first half of the log would have been given, and how it did in the second.
/// Both halves start with an empty cache, and each is judged by its own answers.
#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub ttl_seconds: u64,
    pub predicted: Rates,
    pub replayed: Rates,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Rates {
    pub hit_rate: f64,
    pub stale_rate: Option<f64>,
}

/// The time by which half of the requests had arrived.
pub fn halfway(traffic: &Traffic) -> i64 {
    let time = |&row: &RowId| traffic.call(row).time_ms();
    let untimed = traffic.answered.partition_point(|row| time(row).is_none());
    let timed = &traffic.answered[untimed..];
    timed.get(timed.len() / 2).and_then(time).unwrap_or(0)
}

impl Check {
    pub(super) fn new(
        lane: &Lane,
        evidence: &Evidence,
        grounds: Grounds<'_>,
        tiers: &[Tier],
        rules: &[Rule<'_>],
        halfway: i64,
    ) -> Option<Self> {
        let (earlier, later) = (i64::MIN..halfway, halfway..i64::MAX);
        let fit = |window| {
            grounds.freshness.and_then(|_| Freshness::fit(&evidence.questions, window).ok())
        };
        let (tuned, judge) = rayon::join(|| fit(&earlier), || fit(&later));

        let allowed = tiers.partition_point(|tier| tier.longest() <= grounds.profile.ceiling);
        let tallies = sweep(lane, &earlier, tuned.as_ref(), &rules[..allowed]);
        let scale = Scale { span_seconds: grounds.scale.span_seconds / 2.0, ..grounds.scale };
        let chosen = Grounds { freshness: tuned.as_ref(), scale, ..grounds }
            .choose(&tiers[..allowed], &tallies)
            .0?;
        let replayed = sweep(lane, &later, judge.as_ref(), &rules[chosen..=chosen])[0];

        let rates = |tally: &Tally| {
            (tally.requests >= FEWEST_REQUESTS)
                .then(|| Rates { hit_rate: tally.hit_rate(), stale_rate: tally.stale_rate() })
        };
        Some(Self {
            ttl_seconds: tiers[chosen].ttl.0,
            predicted: rates(&tallies[chosen])?,
            replayed: rates(&replayed)?,
        })
    }
}
