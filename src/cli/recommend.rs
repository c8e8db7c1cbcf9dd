//! The `recommend` command.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::cost_args::AdviceArgs;
use super::log_args::LogArgs;
use super::output_args::OutputArgs;
use super::{Exit, warn};
use crate::config::Settings;
use crate::config::cost::Expiry;
use crate::cost::Recommendation;
use crate::cost::export::LiteLlm;
use crate::output::traffic::export;
use crate::output::traffic::recommend::doubts;
use crate::prompts::Level;
use crate::traffic::Traffic;

/// The TTL and jitter for each category, what it saves, and what limits it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ttlscope recommend logs/
  ttlscope recommend logs/ --current-ttl 30m --stale-budget 0.5%
  ttlscope recommend logs/ --export toml --output policy.toml")]
pub struct Args {
    /// Files or folders of logs; `-` reads stdin
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,

    /// Write the advised policy for this target, in place of the report
    #[arg(long, value_name = "TARGET", conflicts_with = "format")]
    export: Option<Target>,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    input: LogArgs,

    #[command(flatten)]
    advice: AdviceArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Target {
    /// Environment variables
    Env,
    /// A policy that `simulate --policy` reads
    Toml,
    /// The same policy as JSON
    Json,
    /// Settings for a LiteLLM proxy
    Litellm,
}

pub fn run(args: Args, mut settings: Settings) -> anyhow::Result<Exit> {
    let destination = args.output.open(&settings.with_own_files(&args.logs))?;
    args.advice.apply(&mut settings);
    if args.export == Some(Target::Litellm) {
        settings.cost.expiry = Expiry::Fixed;
    }
    let keying = args.input.keying(&settings, Level::Normalized)?;
    let traffic = args.input.read(&args.logs, keying, &settings)?;
    let advice = Recommendation::new(&traffic, keying, &settings.cost, &BTreeMap::new())?;
    args.advice.warn_of_absent(&advice);
    match args.export {
        None => args.output.write(&destination, &advice)?,
        Some(target) => destination.write(&target.export(&traffic, &advice, &settings)?)?,
    }
    Ok(Exit::Done)
}

impl Target {
    fn export(
        self,
        traffic: &Traffic,
        advice: &Recommendation,
        settings: &Settings,
    ) -> anyhow::Result<String> {
        if let Some(name) = traffic.masked_category() {
            anyhow::bail!(
                "the name of the category `{name}` seems to hold a secret, and a policy needs the \
                 real name; pass --unmask to write it"
            );
        }
        doubts(advice).for_each(|doubt| warn(&doubt));
        match self {
            Self::Env => export::env(advice),
            Self::Toml => export::toml(advice),
            Self::Json => export::json(advice),
            Self::Litellm => Ok(export::litellm(&LiteLlm::new(traffic, advice, &settings.cost)?)),
        }
    }
}
