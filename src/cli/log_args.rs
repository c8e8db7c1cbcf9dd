//! What the commands that read logs have in common.

use std::path::PathBuf;

use jiff::Timestamp;

use super::match_args::MatchArgs;
use super::read_args::{ReadArgs, moment};
use super::{progress, warn};
use crate::config::Settings;
use crate::prompts::Level;
use crate::traffic::{Keying, Options, Traffic};
use crate::units::Share;

#[derive(clap::Args)]
pub struct LogArgs {
    /// Show prompts and names as they are, secrets and personal questions included
    #[arg(long)]
    pub unmask: bool,

    /// For logs that memory cannot hold: keep the hottest clusters and this share of the others
    #[arg(long, value_name = "RATE")]
    sample: Option<Share>,

    #[command(flatten)]
    matching: MatchArgs,

    #[command(flatten)]
    read: ReadArgs,
}

impl LogArgs {
    pub fn keying(&self, settings: &Settings, default: Level) -> anyhow::Result<Keying> {
        Ok(Keying {
            level: self.matching.level(settings, default)?,
            key_by: self.matching.key_by(settings),
        })
    }

    /// A time that a flag gives, read as `--since` is.
    pub fn time(&self, text: &str, settings: &Settings) -> anyhow::Result<Timestamp> {
        let ms = moment(text, &self.read.time_zone(settings)?)?;
        Ok(Timestamp::from_millisecond(ms)?)
    }

    pub fn read(
        &self,
        logs: &[PathBuf],
        keying: Keying,
        settings: &Settings,
    ) -> anyhow::Result<Traffic> {
        let options = Options {
            read: self.read.options(settings)?,
            keying,
            sample: self.sample.map(|rate| rate.0),
            unmask: self.unmask,
        };
        let semantic = (keying.level == Level::Semantic)
            .then(|| self.matching.semantic(settings))
            .transpose()?;
        let mut traffic = Traffic::read(logs, options, settings, &progress::bytes("Reading"))?;
        if let Some(semantic) = semantic {
            traffic.find_paraphrases(
                &semantic,
                &settings.matching,
                &progress::items("Embedding"),
            )?;
        }
        traffic.input.warnings.iter().for_each(|warning| warn(warning));
        Ok(traffic)
    }
}
