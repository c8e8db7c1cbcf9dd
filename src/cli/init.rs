//! The `init` command.

use std::path::PathBuf;

use super::Exit;
use super::output_args::open_apart;
use super::redis_args::{self, RedisArgs};
use crate::config::{FILE_NAME, Settings};
use crate::output::lint::starter;

/// Write a commented ttlscope.toml, with the key patterns of a Redis if one is given
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ttlscope init                         A file to edit; nothing is scanned unless REDIS_URL is set
  ttlscope init redis://cache:6379      With that server's patterns and their guessed roles
  ttlscope init snapshot.json -o -      Print it")]
pub struct Args {
    /// A Redis URL or a saved snapshot [default: REDIS_URL]
    #[arg(value_name = "REDIS")]
    source: Option<String>,

    /// Where to write; `-` for stdout
    #[arg(short, long, value_name = "FILE", default_value = FILE_NAME)]
    output: PathBuf,

    /// Replace the file if it exists
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    redis: RedisArgs,
}

pub fn run(args: Args, settings: Settings) -> anyhow::Result<Exit> {
    let name = args.output.display();
    anyhow::ensure!(
        args.force || !args.output.is_file(),
        "{name} exists; pass --force to replace it, or `--output -` to print a new one"
    );
    let target = args.redis.target(args.source.as_deref())?;
    let inputs = target.as_ref().map(|target| target.files().to_vec());
    let destination = open_apart(Some(&args.output), &inputs.unwrap_or_default())?;
    let keyspace =
        target.map(|target| args.redis.keyspace(target, &settings, false)).transpose()?;
    destination.write(&starter::render(keyspace.as_ref()))?;
    if args.output.is_file() {
        super::tell(&format!("Wrote {name}. Edit it, then run `ttlscope lint`."));
    }
    Ok(keyspace.as_ref().map_or(Exit::Done, redis_args::exit))
}
