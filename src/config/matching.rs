//! The `[matching]` table.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::prompts::{KeyPart, Level};
use crate::units::Share;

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
    /// The model of the `semantic` level: its name on the Hugging Face hub, or a folder.
    pub embedding_model: Option<String>,
    /// The cosine from which the `semantic` level merges two prompts.
    pub threshold: Option<Share>,
    /// The most prompts that the `semantic` level embeds. Of more, it takes a sample.
    pub embedding_limit: Option<NonZeroUsize>,
}
