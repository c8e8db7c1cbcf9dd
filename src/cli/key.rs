//! The `key` command.

use std::io::IsTerminal;

use anyhow::{Context, ensure};

use super::Exit;
use super::output_args::OutputArgs;
use crate::config::{Settings, decode_text};
use crate::prompts::{KeyReport, KeyRequest, Level, Scope};

/// Print a prompt's normalised text, category and cache key
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The prompt [default: each line of stdin]
    #[arg(allow_negative_numbers = true)]
    prompt: Option<String>,

    /// How alike prompts must be to share a key: exact, normalized or similar [default: normalized]
    #[arg(long = "match", value_name = "LEVEL", hide_possible_values = true)]
    level: Option<Level>,

    /// The model that answers
    #[arg(long, value_name = "NAME", help_heading = SCOPE)]
    model: Option<String>,

    /// The system prompt and history, as your application writes them
    #[arg(long, value_name = "TEXT", help_heading = SCOPE)]
    context: Option<String>,

    /// The sampling parameters and tools, as your application writes them
    #[arg(long, value_name = "TEXT", help_heading = SCOPE)]
    params: Option<String>,

    /// Who asks, for a cache that is keyed by user
    #[arg(long, value_name = "ID", help_heading = SCOPE)]
    user: Option<String>,

    #[command(flatten)]
    output: OutputArgs,

    /// Show secrets, and the text of personal and money prompts
    #[arg(long)]
    unmask: bool,
}

const SCOPE: &str = "Other parts of the key";

const EXAMPLES: &str = "\
Examples:
  ttlscope key 'What is your return policy?'
  ttlscope key --model gpt-4o --user 42 'Where is my order?'
  ttlscope key --match similar --format json < prompts.txt";

pub fn run(args: Args, settings: Settings) -> anyhow::Result<Exit> {
    ensure!(
        args.level != Some(Level::Semantic),
        "a semantic match is a search among other prompts and has no key; use `--match similar`"
    );
    let level = args.level.or(settings.matching.level);
    let destination = args.output.open(&settings.with_own_files(&[]))?;
    let piped;
    let prompts: Vec<_> = match args.prompt.as_deref().filter(|prompt| *prompt != "-") {
        Some(prompt) => vec![prompt],
        None => {
            piped = read_stdin()?;
            piped.lines().collect()
        }
    };
    ensure!(prompts.iter().any(|prompt| !prompt.trim().is_empty()), NO_PROMPT);
    let request = KeyRequest {
        level: level.unwrap_or(Level::Normalized).min(Level::Similar),
        scope: Scope {
            model: args.model.as_deref().unwrap_or_default(),
            context: args.context.as_deref().unwrap_or_default(),
            params: args.params.as_deref().unwrap_or_default(),
            user: args.user.as_deref().unwrap_or_default(),
        },
        unmask: args.unmask,
    };
    let report = KeyReport::new(&prompts, &request, &settings)?;
    args.output.write(&destination, &report)?;
    Ok(Exit::Done)
}

const NO_PROMPT: &str = "no prompt; give one in quotes, or pipe in one on each line";

fn read_stdin() -> anyhow::Result<String> {
    let stdin = std::io::stdin();
    ensure!(!stdin.is_terminal(), NO_PROMPT);
    decode_text(stdin).context("cannot read stdin as text; save the prompts as UTF-8")
}
