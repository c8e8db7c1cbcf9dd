//! The `[cost]` table.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::units::{Seconds, Share, Usd};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CostSettings {
    /// The share of hits that may serve an outdated answer. The default is 1%.
    pub stale_budget: Share,
    /// What cache memory costs, in USD per GiB and month. The default is 15.
    pub memory_price: Usd,
    /// Whether a hit starts the TTL again. The default is "fixed": it does not.
    pub expiry: Expiry,
    /// The TTL in production today, for categories without a `current_ttl` of their own.
    pub current_ttl: Option<Seconds>,
}

impl Default for CostSettings {
    fn default() -> Self {
        Self {
            stale_budget: Share(0.01),
            memory_price: Usd(15.0),
            expiry: Expiry::Fixed,
            current_ttl: None,
        }
    }
}

/// When an entry's TTL starts.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    clap::ValueEnum,
    serde::Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Expiry {
    /// At the write
    #[default]
    Fixed,
    /// At the write, and again at every hit
    Sliding,
}
