//! The `[matching]` table.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::prompts::{KeyPart, Level};

/// Which requests count as the same.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MatchSettings {
    /// How alike prompts must be, for every command.
    pub level: Option<Level>,
    /// What must agree beside the prompt. The default is model, context and params.
    pub key_by: Option<Vec<KeyPart>>,
    /// What `key` puts before the category. The default is `llm:v1`.
    pub key_prefix: Option<String>,
    /// Groups of words or phrases that mean the same, from the `similar` level on.
    pub synonyms: Vec<Vec<String>>,
    /// Words or phrases that mean nothing, from the `similar` level on.
    pub fillers: Vec<String>,
    /// Words or phrases, such as product names, that no built-in rule may drop or change.
    pub keep: Vec<String>,
}
