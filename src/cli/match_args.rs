//! The flags that say which requests are the same.

use crate::config::Settings;
use crate::prompts::{KeyBy, KeyPart, Level};

#[derive(clap::Args)]
#[command(next_help_heading = "Matching")]
pub struct MatchArgs {
    /// How alike prompts must be [default: similar for `repeats`, else normalized]
    #[arg(long = "match", value_name = "LEVEL")]
    level: Option<Level>,

    /// What must agree beside the prompt [default: model,context,params]
    #[arg(long, value_name = "PARTS", value_delimiter = ',')]
    key_by: Option<Vec<KeyPart>>,
}

impl MatchArgs {
    /// The level from the flag, the settings or the command's default.
    pub fn level(&self, settings: &Settings, default: Level) -> anyhow::Result<Level> {
        let level = self.level.or(settings.matching.level).unwrap_or(default);
        anyhow::ensure!(
            level < Level::Semantic,
            "this build has no embedding model; install one that has with \
             `cargo install --path . --features semantic`"
        );
        Ok(level)
    }

    pub fn key_by(&self, settings: &Settings) -> KeyBy {
        let parts = self.key_by.as_ref().or(settings.matching.key_by.as_ref());
        parts.map_or_else(KeyBy::default, |parts| KeyBy::new(parts))
    }
}
