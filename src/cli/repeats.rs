//! The `repeats` command.

use std::path::PathBuf;

use super::Exit;
use super::log_args::LogArgs;
use super::output_args::{OutputArgs, open_apart};
use crate::config::Settings;
use crate::output::traffic::assignments;
use crate::prompts::Level;
use crate::repeats::Repeats;

/// How much traffic repeats, which prompts, and what stops them from hitting
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ttlscope repeats logs/
  ttlscope repeats week.jsonl.gz --match exact --key-by model,context
  ttlscope repeats logs/ --top 50 --format csv --output clusters.csv")]
pub struct Args {
    /// Files or folders of logs; `-` reads stdin
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,

    /// How many clusters, users and merges to list
    #[arg(long, default_value_t = 10, value_name = "N")]
    top: usize,

    /// Also write file,line,cluster for every clustered request, as CSV
    #[arg(long, value_name = "FILE", conflicts_with = "sample")]
    assignments: Option<PathBuf>,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    input: LogArgs,
}

pub fn run(args: Args, settings: Settings) -> anyhow::Result<Exit> {
    let inputs = settings.with_own_files(&args.logs);
    let destination = args.output.open(&inputs)?;
    let assigned = match args.assignments.as_deref() {
        // On stdout the one follows the other, but a file would keep only the report.
        Some(path) if args.output.output.is_none() => Some(open_apart(Some(path), &inputs)?),
        path => args.output.open_beside("--assignments", path, &inputs)?,
    };
    let keying = args.input.keying(&settings, Level::Similar)?;
    let traffic = args.input.read(&args.logs, keying, &settings)?;
    let repeats = Repeats::new(&traffic, args.top);
    if let Some(assigned) = assigned {
        assigned.write_with(|out| assignments::write(out, &traffic, &repeats))?;
    }
    args.output.write(&destination, &repeats)?;
    Ok(Exit::Done)
}
