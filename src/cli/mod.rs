//! The command line: one file per command, each of which takes arguments, calls the library and
//! writes a report.

mod cost_args;
mod explain;
mod generate;
mod histogram;
mod init;
mod key;
mod lint;
mod log_args;
mod match_args;
mod output_args;
mod progress;
mod read_args;
mod recommend;
mod redis_args;
mod repeats;
mod report;
mod scan;
mod simulate;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::config::Settings;
use crate::output::escape;

/// Audit and tune caches: what should the TTLs be, and is the Redis that you run sound?
#[derive(Parser)]
#[command(name = "ttlscope", version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Settings file [default: the nearest ttlscope.toml, looking upward]
    #[arg(long, global = true, value_name = "FILE", help_heading = "Settings")]
    config: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  ttlscope repeats logs/                  How much traffic repeats, and what stops it from hitting
  ttlscope recommend logs/                The TTL for each category, and what it saves
  ttlscope lint redis://cache:6379        Fail CI on keys that never expire or can never be hit
  ttlscope histogram --by-pattern         TTLs in the local Redis

Exit codes:
  0 done    1 lint has findings    2 bad usage, settings or input    3 Redis not fully scanned";

#[derive(Subcommand)]
enum Command {
    Repeats(repeats::Args),
    Recommend(recommend::Args),
    Simulate(simulate::Args),
    Key(key::Args),
    Scan(scan::Args),
    Histogram(histogram::Args),
    Lint(lint::Args),
    Report(Box<report::Args>),
    Init(init::Args),
    Explain(explain::Args),
    Completions(generate::CompletionArgs),
    /// Print the manual page
    #[command(after_help = "Example:\n  ttlscope man > ~/.local/share/man/man1/ttlscope.1")]
    Man,
    /// Print the JSON Schema of ttlscope.toml
    #[command(after_help = "Example:\n  ttlscope schema > ttlscope.schema.json")]
    Schema,
}

/// How a command ended. Scripts depend on the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Findings = 1,
    BadInput = 2,
    Incomplete = 3,
}

/// Runs the command named by the process's arguments.
pub fn run() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if !error.use_stderr() => error.exit(),
        Err(error) => {
            tell(&error.render().to_string());
            return ExitCode::from(Exit::BadInput as u8);
        }
    };
    let exit = dispatch(cli).unwrap_or_else(|error| {
        tell(&format!("error: {error:#}"));
        if error.is::<crate::keyspace::ScanError>() { Exit::Incomplete } else { Exit::BadInput }
    });
    ExitCode::from(exit as u8)
}

fn dispatch(cli: Cli) -> anyhow::Result<Exit> {
    let settings = || Settings::load(cli.config.as_deref());
    match cli.command {
        Command::Repeats(args) => repeats::run(args, settings()?),
        Command::Recommend(args) => recommend::run(args, settings()?),
        Command::Simulate(args) => simulate::run(args, settings()?),
        Command::Key(args) => key::run(args, settings()?),
        Command::Scan(args) => scan::run(args, settings()?),
        Command::Histogram(args) => histogram::run(args, settings()?),
        Command::Lint(args) => lint::run(args, settings()?),
        Command::Report(args) => report::run(*args, settings()?),
        Command::Completions(args) => generate::completions(args),
        Command::Man => generate::man(),
        Command::Schema => generate::schema(),
        Command::Init(args) => init::run(args, settings()?),
        Command::Explain(args) => explain::run(args),
    }
}

/// Prints a warning on stderr.
fn warn(message: &str) {
    tell(&format!("warning: {message}"));
}

/// Messages echo arguments, and an argument in the wrong place may be a URL with a password.
fn tell(message: &str) {
    let message = crate::keyspace::redact_urls(message);
    let lines: Vec<_> = message.trim_end().lines().map(escape::controls).collect();
    let text = escape::ci_commands(&(lines.join("\n") + "\n"));
    // With stderr closed there is nobody left to tell.
    let _ = std::io::stderr().write_all(text.as_bytes());
}
