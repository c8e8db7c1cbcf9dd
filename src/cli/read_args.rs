//! Flags that say how logs are read.

use crate::config::Settings;
use crate::logs::ReadOptions;

#[derive(clap::Args)]
pub struct ReadArgs {}

impl ReadArgs {
    pub fn options(&self, _settings: &Settings) -> anyhow::Result<ReadOptions> {
        Ok(ReadOptions::default())
    }
}
