//! The `scan` command.

use std::path::PathBuf;

use super::Exit;
use super::output_args::open_apart;
use super::redis_args::{self, RedisArgs};
use crate::config::Settings;
use crate::keyspace::inventory::Inventory;
use crate::keyspace::snapshot;
use crate::output::{self, Destination, redis::prometheus};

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

    /// How to write the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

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

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Table,
    Json,
    Markdown,
    Csv,
    Html,
    Prometheus,
}

pub fn run(args: Args, settings: Settings) -> anyhow::Result<Exit> {
    let target = args.redis.target_or_localhost(args.target.as_deref())?;
    let report_path = args.output.as_deref().unwrap_or("-".as_ref());
    anyhow::ensure!(
        args.save.as_deref() != Some(report_path),
        "the snapshot and the report would go to the same place; change --save or --output"
    );
    let destination = open_apart(Some(report_path), target.files())?;
    let save = (args.save.as_deref()).map(|path| Destination::open(Some(path)));
    let save = save.transpose()?;

    let keyspace = args.redis.keyspace(target, &settings, args.unmask)?;
    if let Some(save) = save {
        save.write(&snapshot::to_text(&keyspace)?)?;
    }
    let inventory = Inventory::new(&keyspace, &settings.patterns, args.top);
    destination.write(&match args.format {
        Format::Table => output::render(&inventory, output::Format::Table)?,
        Format::Json => output::render(&inventory, output::Format::Json)?,
        Format::Markdown => output::render(&inventory, output::Format::Markdown)?,
        Format::Csv => output::render(&inventory, output::Format::Csv)?,
        Format::Html => output::render(&inventory, output::Format::Html)?,
        Format::Prometheus => prometheus::render(&inventory),
    })?;
    Ok(redis_args::exit(&keyspace))
}
