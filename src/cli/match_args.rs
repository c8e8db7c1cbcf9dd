//! The flags that say which requests are the same.

use std::num::NonZeroUsize;
use std::path::Path;

use super::progress;
use crate::config::Settings;
use crate::prompts::semantic::{self, Model};
use crate::prompts::{KeyBy, KeyPart, Level, Semantic};
use crate::units::Share;

#[derive(clap::Args)]
#[command(next_help_heading = "Matching")]
pub struct MatchArgs {
    /// How alike prompts must be [default: similar for `repeats`, else normalized]
    #[arg(long = "match", value_name = "LEVEL")]
    level: Option<Level>,

    /// What must agree beside the prompt [default: model,context,params]
    #[arg(long, value_name = "PARTS", value_delimiter = ',')]
    key_by: Option<Vec<KeyPart>>,

    /// For `--match semantic`: the cosine from which prompts merge [default: 0.87]
    #[arg(long, value_name = "COSINE")]
    threshold: Option<Share>,

    /// For `--match semantic`: a model on the Hugging Face hub, or a folder that holds one
    #[arg(long, value_name = "MODEL")]
    embedding_model: Option<String>,

    /// For `--match semantic`: embed only a sample of more prompts than this [default: 20000]
    #[arg(long, value_name = "PROMPTS")]
    embedding_limit: Option<NonZeroUsize>,
}

impl MatchArgs {
    /// The level from the flag, the settings or the command's default.
    pub fn level(&self, settings: &Settings, default: Level) -> anyhow::Result<Level> {
        let level = self.level.or(settings.matching.level).unwrap_or(default);
        if level == Level::Semantic {
            semantic::ensure_built_in()?;
        } else {
            anyhow::ensure!(
                self.embedding_model.is_none()
                    && self.threshold.is_none()
                    && self.embedding_limit.is_none(),
                "the embedding flags and `--threshold` have no effect without `--match semantic`"
            );
        }
        Ok(level)
    }

    pub fn key_by(&self, settings: &Settings) -> KeyBy {
        let parts = self.key_by.as_ref().or(settings.matching.key_by.as_ref());
        parts.map_or_else(KeyBy::default, |parts| KeyBy::new(parts))
    }

    /// Loads the embedding model, which is downloaded on first use.
    pub fn semantic(&self, settings: &Settings) -> anyhow::Result<Semantic> {
        let matching = &settings.matching;
        let (name, folder) = match (&self.embedding_model, &matching.embedding_model) {
            (Some(name), _) => (name.as_str(), Path::new("")),
            (None, Some(name)) => (name.as_str(), settings.folder()),
            (None, None) => (semantic::DEFAULT_MODEL, Path::new("")),
        };
        let threshold = self.threshold.or(matching.threshold);
        let limit = self.embedding_limit.or(matching.embedding_limit);
        Ok(Semantic {
            model: Model::load(name, folder, &progress::bytes("Downloading the model"))?,
            model_name: name.to_owned(),
            threshold: threshold.map_or(semantic::DEFAULT_THRESHOLD, |share| share.0 as f32),
            limit: limit.map_or(semantic::DEFAULT_LIMIT, NonZeroUsize::get),
        })
    }
}
