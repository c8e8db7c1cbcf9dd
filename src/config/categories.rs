//! The `[categories.NAME]` tables.

use std::collections::BTreeMap;

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::units::{Seconds, Share};

/// One category of prompts.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CategorySettings {
    /// Words or phrases that put a prompt in this category. A final `*` matches any ending.
    pub keywords: Vec<String>,
    /// A regular expression that puts a prompt in this category, tested on the prompt as logged.
    #[schemars(with = "Option<String>")]
    pub regex: Option<Expression>,
    /// Log fields, by path, with the values that put a request in this category. A final `*`
    /// matches any ending.
    pub fields: BTreeMap<String, FieldValues>,
    /// Answers belong to one user: they are cached only if keyed by user, and prompts are withheld.
    pub private: Option<bool>,
    /// The TTL advised when the log holds no evidence of how long answers last.
    pub starting_ttl: Option<Seconds>,
    /// The longest TTL ever advised, jitter included.
    pub ceiling: Option<Seconds>,
    /// The share of hits that may serve an outdated answer.
    #[serde(deserialize_with = "super::cost::deserialize_stale_budget")]
    pub stale_budget: Option<Share>,
    /// Entries are deleted whenever their answer changes, so only the ceiling limits the TTL.
    pub reliable_invalidation: bool,
    /// The TTL in production today, to compare the advice with.
    pub current_ttl: Option<Seconds>,
    /// The Redis key pattern that holds this category's entries; `*` matches anything.
    pub key_pattern: Option<String>,
}

/// A regular expression, compiled as it is read so that an error names its line.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Expression(pub Regex);

impl TryFrom<String> for Expression {
    type Error = regex::Error;

    fn try_from(pattern: String) -> Result<Self, regex::Error> {
        Regex::new(&pattern).map(Self)
    }
}

/// One value of a log field, or several.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a value in quotes, or a list of them; a path with dots needs quotes too"
)]
pub enum FieldValues {
    One(String),
    Several(Vec<String>),
}

impl FieldValues {
    pub fn contains(&self, value: &str) -> bool {
        let fits = |wanted: &String| match wanted.strip_suffix('*') {
            Some(start) => value.starts_with(start),
            None => value == wanted,
        };
        match self {
            Self::One(wanted) => fits(wanted),
            Self::Several(wanted) => wanted.iter().any(fits),
        }
    }
}
