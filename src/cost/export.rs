//! The advised policy for a target, with what it would do under that target's own rules.

use anyhow::Context;

use super::advice::Advice;
use super::choice::Limit;
use super::figures::Figures;
use super::policy::Policy;
use super::recommend::Recommendation;
use super::simulate::{Scenario, Simulation};
use crate::config::cost::{CostSettings, Expiry};
use crate::prompts::{KeyBy, Level};
use crate::traffic::{Keying, Traffic};
use crate::units::Seconds;

/// The advice as a LiteLLM proxy can follow it: a key on the exact request, no jitter, and one TTL
/// unless each request brings its own.
#[derive(Debug)]
pub struct LiteLlm {
    pub policy: Policy,
    /// The TTL of a request that names none: the shortest that was advised.
    pub ttl_seconds: u64,
    /// Some of the traffic must not be cached, so nothing is unless it asks to be.
    pub opt_in: bool,
    pub keyed_by_user: bool,
    /// With that one TTL, and with each category's.
    pub flat: Figures,
    pub tiered: Figures,
    /// What the advice gets with its own key, for comparison.
    pub advised: Figures,
}

impl LiteLlm {
    pub fn new(
        traffic: &Traffic,
        advice: &Recommendation,
        settings: &CostSettings,
    ) -> anyhow::Result<Self> {
        let advised = advice.categories.iter().map(|category| category.outcome.ttl_seconds);
        let ttl_seconds = advised.filter(|&ttl| ttl > 0).min().context(
            "nothing in these logs is worth caching, so there are no LiteLLM settings to write",
        )?;
        let key_by = KeyBy { user: traffic.has_users(), ..KeyBy::default() };
        let policies = [u64::MAX, ttl_seconds].map(|longest| {
            (without_jitter(&advice.policy, longest), Keying { level: Level::Exact, key_by })
        });
        let mut simulation = Simulation::new(traffic, &policies, Scenario::default(), settings)?;
        Ok(Self {
            ttl_seconds,
            opt_in: advice.categories.iter().any(must_not_be_cached),
            keyed_by_user: key_by.user,
            flat: simulation.compared.remove(0).total,
            tiered: simulation.first.total,
            advised: advice.total.clone(),
            policy: simulation.first.policy,
        })
    }
}

/// The advised TTLs, cut to `longest` seconds, with a fixed expiry.
fn without_jitter(advised: &Policy, longest: u64) -> Policy {
    let mut categories = advised.categories.clone();
    for tier in categories.values_mut() {
        (tier.ttl, tier.jitter) = (tier.ttl.min(Seconds(longest)), Seconds(0));
    }
    Policy { expiry: Expiry::Fixed, categories, ..Policy::default() }
}

/// Caching what seldom repeats is useless, but does no harm.
fn must_not_be_cached(category: &Advice) -> bool {
    category.outcome.ttl_seconds == 0 && category.reasons.limited_by != Limit::Repeats
}
