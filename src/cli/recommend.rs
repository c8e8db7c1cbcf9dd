//! The `recommend` command.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::Exit;
use super::log_args::{AdviceArgs, LogArgs, warn_of_absent};
use super::output_args::OutputArgs;
use crate::config::Settings;
use crate::config::cost::Expiry;
use crate::cost::Recommendation;
use crate::cost::export::LiteLlm;
use crate::output::traffic::export;
use crate::output::{escape, render};
use crate::prompts::Level;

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
    let destination = args.output.open(&args.logs)?;
    args.advice.apply(&mut settings);
    if args.export == Some(Target::Litellm) {
        settings.cost.expiry = Expiry::Fixed;
    }
    let traffic =
        args.input.read(&args.logs, args.input.keying(&settings, Level::Normalized)?, &settings)?;
    let advice = Recommendation::new(&traffic, traffic.keying, &settings.cost, &BTreeMap::new())?;
    warn_of_absent(
        args.advice.categories(),
        &advice
            .categories
            .iter()
            .map(|category| category.outcome.name.as_str())
            .collect::<Vec<_>>(),
    );
    destination.write(&match args.export {
        None => render(&advice, args.output.format)?,
        Some(Target::Env) => export::env(&advice)?,
        Some(Target::Toml) => export::toml(&advice)?,
        Some(Target::Json) => export::json(&advice)?,
        Some(Target::Litellm) => {
            escape::ci_commands(&export::litellm(&LiteLlm::new(&traffic, &advice, &settings.cost)?))
        }
    })?;
    Ok(Exit::Done)
}
