//! The `scan` command.

use std::path::PathBuf;

use super::Exit;
use super::output_args::{FormatOr, OutputArgs};
use super::redis_args::{self, RedisArgs};
use crate::config::Settings;
use crate::keyspace::inventory::Inventory;
use crate::keyspace::snapshot;
use crate::output::json;
use crate::output::redis::MetricsFormat;

/// What is in this Redis: keys, memory and TTLs by pattern
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A URL or a saved snapshot [default: $REDIS_URL, else localhost]
    #[arg(value_name = "REDIS")]
    target: Option<String>,

    /// Also keep a snapshot, which every Redis command accepts in place of a URL
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,

    /// How many patterns the table or the metrics name; JSON and CSV hold them all
    #[arg(long, value_name = "N", default_value_t = 25)]
    top: usize,

    #[command(flatten)]
    output: OutputArgs<FormatOr<MetricsFormat>>,

    /// Show the tokens, addresses and numbers in the examples in JSON; snapshots stay masked
    #[arg(long)]
    unmask: bool,

    #[command(flatten)]
    redis: RedisArgs,
}

const EXAMPLES: &str = "\
Examples:
  ttlscope scan redis://cache:6379 --save cache.json     Scan once, and keep a snapshot
  ttlscope scan rediss://audit@cache --cacert ca.pem     TLS, with the password in REDISCLI_AUTH
  ttlscope scan redis://node-1:7000 --replica            A whole cluster, from its replicas
  ttlscope scan --pattern 'sess:*' --max-rate 5000       Some keys, gently
  ttlscope scan --format prometheus --output redis.prom  Metrics for a textfile collector";

pub fn run(args: Args, settings: Settings) -> anyhow::Result<Exit> {
    let target = args.redis.target_or_localhost(args.target.as_deref())?;
    let inputs = settings.with_own_files(target.files());
    let destination = args.output.open(&inputs)?;
    let save = args.output.open_beside("--save", args.save.as_deref(), &inputs)?;

    let keyspace = args.redis.keyspace(target, &settings, args.unmask)?;
    if let Some(save) = save {
        save.write(&json::line(&snapshot::of(&keyspace))?)?;
    }
    args.output.write(&destination, &Inventory::new(&keyspace, &settings.patterns, args.top))?;
    Ok(redis_args::exit(&keyspace))
}
