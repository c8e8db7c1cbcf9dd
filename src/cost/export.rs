//! The advised policy for a target, with what it would do under that target's own rules.

use anyhow::Context;

use super::choice::Limit;
use super::figures::Figures;
use super::policy::{Policy, Tier};
use super::recommend::Recommendation;
use super::simulate::{Scenario, Simulation};
use crate::config::cost::{CostSettings, Expiry};
use crate::prompts::{KeyBy, Level};
use crate::traffic::{Keying, Traffic};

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
        let key_by = KeyBy { user: traffic.has_users(), ..KeyBy::default() };
        let with_ttls = |ttl: &dyn Fn(u64) -> u64| Policy {
            expiry: Expiry::Fixed,
            categories: advice
                .policy
                .categories
                .iter()
                .map(|(name, tier)| {
                    (
                        name.clone(),
                        Tier { previous_ttl: tier.previous_ttl, ..Tier::new(ttl(tier.ttl.0), 0) },
                    )
                })
                .collect(),
            ..Policy::default()
        };
        let advised = advice
            .categories
            .iter()
            .map(|category| (category.outcome.ttl_seconds, category.reasons.limited_by));
        let ttl_seconds =
            advised.clone().map(|(ttl, _)| ttl).filter(|&ttl| ttl > 0).min().context(
                "nothing in these logs is worth caching, so there are no LiteLLM settings to write",
            )?;
        let policies = [with_ttls(&|ttl| ttl), with_ttls(&|ttl| ttl.min(ttl_seconds))]
            .map(|policy| (policy, Keying { level: Level::Exact, key_by }));
        let mut simulation = Simulation::new(traffic, &policies, Scenario::default(), settings)?;
        Ok(Self {
            ttl_seconds,
            opt_in: advised.clone().any(|(ttl, limit)| ttl == 0 && limit != Limit::Repeats),
            keyed_by_user: key_by.user,
            flat: simulation.compared.remove(0).total,
            tiered: simulation.first.total,
            advised: advice.total.clone(),
            policy: simulation.first.policy,
        })
    }
}
