//! The `lint` command.

use std::path::PathBuf;

use anyhow::Context;

use super::output_args::{FormatOr, OutputArgs};
use super::redis_args::RedisArgs;
use super::{Exit, warn};
use crate::config::Settings;
use crate::lint::baseline::Baseline;
use crate::lint::{self, FailOn};
use crate::output::lint::CiFormat;
use crate::output::{self, Format};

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

    #[command(flatten)]
    output: OutputArgs<FormatOr<CiFormat>>,

    /// Show example keys as they are, with any secrets in them
    #[arg(long)]
    unmask: bool,

    #[command(flatten)]
    redis: RedisArgs,
}

const EXAMPLES: &str = "\
Examples:
  ttlscope lint redis://cache:6379
  ttlscope lint --fail-on warning --format junit --output lint.xml     The server in REDIS_URL
  ttlscope lint --format github                                        Annotations for Actions
  ttlscope lint snapshot.json --write-baseline accepted.json           Then: --baseline accepted.json

Exit codes:
  0 passed    1 findings    2 bad usage or settings    3 not fully scanned, or no keys";

pub fn run(args: Args, mut settings: Settings) -> anyhow::Result<Exit> {
    settings.lint.fail_on = args.fail_on.unwrap_or(settings.lint.fail_on);
    settings.lint.allow_empty |= args.allow_empty;
    // No fallback on localhost: an unset CI secret must not pass.
    let target = (args.redis.target(args.source.as_deref())?)
        .context("no Redis to lint; give a URL or a snapshot, or set REDIS_URL")?;
    let mut inputs = settings.with_own_files(target.files());
    let new_baseline =
        args.output.open_beside("--write-baseline", args.write_baseline.as_deref(), &inputs)?;
    let configured = settings.lint.baseline.as_ref().map(|path| settings.folder().join(path));
    let path = args.baseline.or(configured).filter(|_| new_baseline.is_none());
    let mut baseline = path.as_deref().map(Baseline::read).transpose()?;
    inputs.extend(path);
    let destination = args.output.open(&inputs)?;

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
    args.output.write(&destination, &outcome)?;
    let exit = match outcome.unproven() {
        Some(_) => Exit::Incomplete,
        None if outcome.fails() => Exit::Findings,
        None => Exit::Done,
    };
    // The log of a failed job must say why, wherever the report went.
    let is_in_log =
        matches!(args.output, OutputArgs { format: FormatOr::Common(Format::Table), output: None });
    if exit != Exit::Done && !is_in_log {
        super::tell(&outcome.unproven().unwrap_or_else(|| output::lint::verdict(&outcome)));
    }
    Ok(exit)
}
