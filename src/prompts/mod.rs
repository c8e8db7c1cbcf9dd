//! From a prompt's text to what it has in common with others: its normalised and canonical forms,
//! its category and its cache key.

mod categories;
mod key;
mod key_by;
mod keywords;
mod normalize;
mod script;
pub mod semantic;
mod similar;
mod word_list;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use categories::{Categories, Profile, TextVerdict};
pub use key::{KeyReport, KeyRequest, KeyedPrompt, Scope, cache_key, key_prefix};
pub use key_by::{KeyBy, KeyPart};
pub(crate) use keywords::{Found, Keywords};
pub use normalize::normalize;
pub(crate) use script::is_unspaced;
pub use semantic::Semantic;
pub use similar::{Similar, SimilarWorker, content_words};

/// How alike two prompts must be to share an answer. Each level merges all that those before it do.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    clap::ValueEnum,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Identical text
    Exact,
    /// Also ignore Unicode form, case, spacing and sentence punctuation
    Normalized,
    /// Also ignore filler words, inflection, safe reordering and synonyms
    Similar,
    /// Also merge paraphrases, by an embedding model
    Semantic,
}
