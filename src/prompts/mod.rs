//! From a prompt's text to what it has in common with others: its normalised and canonical forms,
//! its category and its cache key.

mod categories;
mod key;
mod keywords;
mod normalize;
mod script;
pub mod semantic;
mod similar;
mod word_list;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use categories::{Categories, Profile, TextVerdict};
pub use key::{KeyBy, KeyPart, KeyReport, KeyRequest, KeyedPrompt, Scope, cache_key};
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
)]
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

impl Level {
    pub const ALL: [Self; 4] = [Self::Exact, Self::Normalized, Self::Similar, Self::Semantic];

    pub fn name(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Normalized => "normalized",
            Self::Similar => "similar",
            Self::Semantic => "semantic",
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
