//! The `[[patterns]]` tables.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::keyspace::patterns::{Role, Selector};
use crate::units::Seconds;

/// What you know about some keys. Where several tables match, the first that has a setting wins.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PatternSettings {
    /// The keys: a glob such as `llm:v1:*`, or a pattern as `scan` prints it.
    #[serde(alias = "match")]
    pub pattern: Selector,
    /// What the keys are for, in place of the guess.
    pub role: Option<Role>,
    /// The longest TTL allowed, in place of the role's limit. Exceeding it is an error.
    pub max_ttl: Option<Seconds>,
    /// Whether the keys may have no TTL.
    pub persist: Option<bool>,
    /// The budget for all keys that match: a warning past 80%, an error past it.
    pub max_keys: Option<u64>,
}
