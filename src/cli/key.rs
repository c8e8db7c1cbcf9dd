//! The `key` command.

use std::collections::HashSet;
use std::io::{IsTerminal, Read};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use serde_json::json;

use super::Exit;
use crate::config::Settings;
use crate::output::{self, Destination, Document, Format, Report, csv};
use crate::output::{Block, Column};
use crate::prompts::{KeyReport, KeyRequest, KeyedPrompt, Level, Scope};
use crate::units;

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

    /// The form of the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Write the result to a file [default: stdout]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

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
    let destination = Destination::open(args.output.as_deref())?;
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
    destination.write(&output::render(&report, args.format)?)?;
    Ok(Exit::Done)
}

const NO_PROMPT: &str = "no prompt; give one in quotes, or pipe in one on each line";

fn read_stdin() -> anyhow::Result<String> {
    let stdin = std::io::stdin();
    ensure!(!stdin.is_terminal(), NO_PROMPT);
    let mut text = String::new();
    encoding_rs_io::DecodeReaderBytesBuilder::new()
        .strip_bom(true)
        .build(stdin)
        .read_to_string(&mut text)
        .context("cannot read stdin as text; save the prompts as UTF-8")?;
    Ok(text)
}

impl Report for KeyReport {
    fn document(&self) -> Document {
        let keys: HashSet<_> = self.prompts.iter().map(|prompt| &prompt.key).collect();
        let mut document = Document::new(match &self.prompts[..] {
            [prompt] => format!("The key at the {} level is `{}`.", self.level, prompt.key),
            prompts => format!(
                "{} have {} at the {} level.",
                units::counted(prompts.len() as u64, "prompt"),
                units::counted(keys.len() as u64, "key"),
                self.level
            ),
        });
        let row = |prompt: &KeyedPrompt| {
            let text = prompt.text.as_deref().unwrap_or("(withheld)");
            vec![text.to_owned(), prompt.category.clone(), prompt.key.clone()]
        };
        let columns = [Column::Literal("Text"), Column::Text("Category"), Column::Number("Key")];
        document.table(columns, self.prompts.iter().map(row));
        let mut next = Vec::new();
        if self.prompts.iter().any(|prompt| !prompt.cacheable) {
            next.push(NOT_CACHEABLE.to_owned());
        }
        if (self.prompts.iter()).any(|prompt| prompt.masked || prompt.text.is_none()) {
            next.push("Add `--unmask` to see the very text that was hashed.".to_owned());
        }
        next.push("Build the same key in your application: docs/matching.md has the steps.".into());
        document.push(Block::Next(next));
        document
    }

    fn rows(&self) -> csv::Rows {
        let row = |p: &KeyedPrompt| json!([p.line, p.text, p.category, p.cacheable, p.key]);
        csv::Rows {
            header: &["line", "text", "category", "cacheable", "key"],
            rows: self.prompts.iter().map(row).collect(),
        }
    }
}

const NOT_CACHEABLE: &str = "Do not cache personal or money answers under a key without `--user`, \
    nor those of a category whose TTL is 0.";
