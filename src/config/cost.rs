//! The `[cost]` table.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use crate::units::{Seconds, Share, Usd, as_typed};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CostSettings {
    /// The share of hits that may serve an outdated answer. The default is 1%.
    #[serde(deserialize_with = "deserialize_stale_budget")]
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

/// Reads a stale budget. A bare `1` or `0.5` is far more likely a forgotten `%` than meant.
pub fn stale_budget(text: &str) -> Result<Share, String> {
    match text.parse()? {
        Share(0.5..) if !text.contains('%') => {
            Err(format!("that allows most hits to be stale; write {text}% if you mean per cent"))
        }
        share => Ok(share),
    }
}

pub(super) fn deserialize_stale_budget<'de, D: Deserializer<'de>, T: From<Share>>(
    deserializer: D,
) -> Result<T, D::Error> {
    stale_budget(&as_typed(deserializer)?).map(T::from).map_err(serde::de::Error::custom)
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
