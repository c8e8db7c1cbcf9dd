//! The `report` command.

use std::path::PathBuf;

use super::Exit;
use super::cost_args::AdviceArgs;
use super::log_args::LogArgs;
use super::output_args::OutputArgs;
use super::redis_args::{self, RedisArgs};
use crate::config::Settings;
use crate::keyspace::Target;
use crate::prompts::Level;
use crate::report::{Metrics, Weekly};

/// Logs and Redis in one document, with advised and deployed TTLs side by side
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ttlscope report logs/ --redis $REDIS_URL --format html --output cache.html
  ttlscope report logs/ --redis cache.json --format json --output week-49.json
  ttlscope report logs/ --previous week-49.json --format markdown")]
pub struct Args {
    /// Files or folders of logs; `-` reads stdin
    #[arg(value_name = "LOG")]
    logs: Vec<PathBuf>,

    /// A URL or a saved snapshot [default: $REDIS_URL, else none]
    #[arg(long = "redis", value_name = "REDIS")]
    target: Option<String>,

    /// An earlier report in JSON, for the trend and its alerts
    #[arg(long, value_name = "FILE")]
    previous: Option<PathBuf>,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    input: LogArgs,

    #[command(flatten)]
    advice: AdviceArgs,

    #[command(flatten)]
    redis: RedisArgs,
}

pub fn run(args: Args, mut settings: Settings) -> anyhow::Result<Exit> {
    let target = args.redis.target(args.target.as_deref())?;
    anyhow::ensure!(
        target.is_some() || !args.logs.is_empty(),
        "there is nothing to report on; give logs, `--redis URL`, or both"
    );
    let inputs = [&args.logs[..], target.as_ref().map_or(&[][..], Target::files)].concat();
    let destination = args.output.open(&settings.with_own_files(&inputs))?;
    let previous = args.previous.as_deref().map(Metrics::read).transpose()?;
    args.advice.apply(&mut settings);

    // Logs first: a mistake in them should not cost production a scan.
    let advised_key = args.input.keying(&settings, Level::Normalized)?;
    let traffic = (!args.logs.is_empty())
        .then(|| {
            args.input.read(&args.logs, args.input.keying(&settings, Level::Similar)?, &settings)
        })
        .transpose()?;
    let keyspace = target
        .map(|target| args.redis.keyspace(target, &settings, args.input.unmask))
        .transpose()?;

    let weekly = Weekly::new(
        traffic.as_ref().map(|traffic| (traffic, advised_key)),
        keyspace.as_ref(),
        previous,
        &settings,
    )?;
    weekly.recommend.iter().for_each(|advice| args.advice.warn_of_absent(advice));
    args.output.write(&destination, &weekly)?;
    Ok(keyspace.as_ref().map_or(Exit::Done, redis_args::exit))
}
