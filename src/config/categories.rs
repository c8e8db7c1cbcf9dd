//! The `[categories.NAME]` tables.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::units::{Seconds, Share};

/// One category of prompts.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CategorySettings {
    /// The TTL advised when the log holds no evidence of how long answers last.
    pub starting_ttl: Option<Seconds>,
    /// The longest TTL ever advised, jitter included.
    pub ceiling: Option<Seconds>,
    /// The share of hits that may serve an outdated answer.
    pub stale_budget: Option<Share>,
    /// Entries are deleted whenever their answer changes, so only the ceiling limits the TTL.
    pub reliable_invalidation: bool,
    /// The TTL in production today, to compare the advice with.
    pub current_ttl: Option<Seconds>,
    /// The Redis key pattern that holds this category's entries; `*` matches anything.
    pub key_pattern: Option<String>,
}
