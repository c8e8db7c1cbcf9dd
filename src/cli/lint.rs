//! The `lint` command.

use std::path::PathBuf;

use anyhow::Context;

use super::output_args::open_apart;
use super::redis_args::RedisArgs;
use super::{Exit, warn};
use crate::config::Settings;
use crate::lint::baseline::Baseline;
use crate::lint::{self, FailOn};
use crate::output;
use crate::output::lint::Format;

/// Find keys that never expire, expire together or can never be hit, and fail CI on them
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A Redis URL or a saved snapshot [default: REDIS_URL]
    #[arg(value_name = "REDIS")]
    source: Option<String>,

    /// The least severity that makes the exit code 1 [default: error]
    #[arg(long, value_name = "SEVERITY")]
    fail_on: Option<FailOn>,

    /// Fail only on findings that are not in this file, or are clearly worse
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Accept today's findings by writing them to this file
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    write_baseline: Option<PathBuf>,

    /// Pass a Redis that has no keys
    #[arg(long)]
    allow_empty: bool,

    /// How to write the report; `github` is annotations for GitHub Actions
    #[arg(long, default_value = "table", help_heading = "Output")]
    format: Format,

    /// Write the report to this file
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,

    /// Show example keys as they are, with any secrets in them
    #[arg(long, help_heading = "Output")]
    unmask: bool,

    #[command(flatten)]
    redis: RedisArgs,
}

const EXAMPLES: &str = "\
Examples:
  ttlscope lint redis://cache:6379
  ttlscope lint --fail-on warning --format junit --output lint.xml     The server in REDIS_URL
  ttlscope lint snapshot.json --write-baseline accepted.json           Then: --baseline accepted.json

Exit codes:
  0 passed    1 findings    2 bad usage or settings    3 not fully scanned, or no keys";

pub fn run(args: Args, mut settings: Settings) -> anyhow::Result<Exit> {
    settings.lint.fail_on = args.fail_on.unwrap_or(settings.lint.fail_on);
    settings.lint.allow_empty |= args.allow_empty;
    // No fallback on localhost: an unset CI secret must not pass.
    let target = (args.redis.target(args.source.as_deref())?)
        .context("no Redis to lint; give a URL or a snapshot, or set REDIS_URL")?;
    let mut inputs = target.files().to_vec();
    let new_baseline =
        (args.write_baseline.as_deref()).map(|path| open_apart(Some(path), &inputs)).transpose()?;
    let configured = settings.lint.baseline.as_ref().map(|path| settings.folder.join(path));
    let path = args.baseline.or(configured).filter(|_| new_baseline.is_none());
    let mut baseline = path.as_deref().map(Baseline::read).transpose()?;
    inputs.extend(path);
    let report_path = args.output.as_deref().unwrap_or("-".as_ref());
    anyhow::ensure!(
        args.write_baseline.as_deref() != Some(report_path),
        "the baseline and the report would go to the same place; change --write-baseline or --output"
    );
    let destination = open_apart(Some(report_path), &inputs)?;

    let keyspace = args.redis.keyspace(target, &settings, args.unmask)?;
    let mut outcome = lint::check(&keyspace, &settings);
    match (new_baseline, outcome.unproven()) {
        (Some(file), None) => {
            let accepted = baseline.insert(Baseline::of(&outcome));
            file.write(&output::json::pretty(accepted)?)?;
        }
        (Some(_), Some(_)) => warn("no baseline was written, since the scan proves nothing"),
        (None, _) => {}
    }
    if let Some(baseline) = baseline {
        baseline.apply(&mut outcome);
    }

    outcome.warnings.iter().for_each(|warning| warn(warning));
    destination.write(&output::lint::render(&outcome, args.format)?)?;
    let exit = match outcome.unproven() {
        Some(_) => Exit::Incomplete,
        None if outcome.fails() => Exit::Findings,
        None => Exit::Done,
    };
    // The log of a failed job must say why, wherever the report went.
    if exit != Exit::Done && (args.output.is_some() || args.format != Format::Table) {
        super::tell(&outcome.unproven().unwrap_or_else(|| output::lint::verdict(&outcome)));
    }
    Ok(exit)
}
