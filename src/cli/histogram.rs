//! The `histogram` command.

use super::Exit;
use super::output_args::OutputArgs;
use super::redis_args::{self, RedisArgs};
use crate::config::Settings;
use crate::keyspace::histogram::{Histogram, Measure, Options};
use crate::units::Seconds;

/// The TTL distribution, and the timeline of coming expiries
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A URL or a saved snapshot [default: $REDIS_URL, else localhost]
    #[arg(value_name = "REDIS")]
    target: Option<String>,

    /// What the bars measure
    #[arg(long, value_enum, default_value_t)]
    by: Measure,

    /// One histogram for each pattern
    #[arg(long)]
    by_pattern: bool,

    /// How many patterns are drawn; JSON and CSV hold them all
    #[arg(long, value_name = "N", default_value_t = Options::default().top)]
    top: usize,

    /// Only the timeline; in CSV, its rows in place of the buckets
    #[arg(long, conflicts_with = "by_pattern")]
    timeline: bool,

    /// How far the timeline looks ahead, such as 2h [default: until most keys have expired]
    #[arg(long, value_name = "TIME")]
    horizon: Option<Seconds>,

    #[command(flatten)]
    output: OutputArgs,

    /// Accepted as in the other commands; a histogram shows no key's name
    #[arg(long, hide = true)]
    unmask: bool,

    #[command(flatten)]
    redis: RedisArgs,
}

const EXAMPLES: &str = "\
Examples:
  ttlscope histogram redis://cache:6379                  Every key's TTL, and what expires when
  ttlscope histogram cache.json --by-pattern             Each pattern of a snapshot
  ttlscope histogram --by memory                         Where the memory is, by TTL
  ttlscope histogram --pattern 'user:{int}:profile'      One pattern
  ttlscope histogram --timeline --horizon 10m            The next ten minutes, closely";

pub fn run(args: Args, settings: Settings) -> anyhow::Result<Exit> {
    anyhow::ensure!(args.horizon != Some(Seconds(0)), "--horizon must be above 0");
    let target = args.redis.target_or_localhost(args.target.as_deref())?;
    let destination = args.output.open(&settings.with_own_files(target.files()))?;
    let keyspace = args.redis.keyspace(target, &settings, args.unmask)?;
    let options = Options {
        measure: args.by,
        by_pattern: args.by_pattern,
        top: args.top,
        only_timeline: args.timeline,
        horizon: args.horizon,
    };
    let histogram = Histogram::new(&keyspace, options);
    if histogram.options.measure != args.by {
        super::warn("the sizes of the keys are unknown, so the bars count keys");
    }
    args.output.write(&destination, &histogram)?;
    Ok(redis_args::exit(&keyspace))
}
