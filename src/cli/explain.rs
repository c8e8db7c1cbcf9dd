//! The `explain` command.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::Exit;
use crate::lint::{RULES, Rule};
use crate::output::{Block, Column, Destination, Document, terminal};

/// Print a lint rule's page: the problem, the evidence and the fix
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ttlscope explain                  List the rules
  ttlscope explain expiry-cluster")]
pub struct Args {
    /// Without one, the rules are listed
    #[arg(value_parser = PossibleValuesParser::new(RULES.iter().map(|rule| rule.name))
        .try_map(|name| Rule::named(&name)))]
    rule: Option<&'static Rule>,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let text = args.rule.map_or_else(list, |rule| rule.page.to_owned());
    Destination::open(None)?.write(&text)?;
    Ok(Exit::Done)
}

fn list() -> String {
    let mut document = Document::new(format!("`lint` has {} rules.", RULES.len()));
    let row = |rule: &Rule| vec![rule.name.to_owned(), rule.summary().to_owned()];
    document.table([Column::Text("Rule"), Column::Text("Finds")], RULES.iter().map(row));
    let next = "`ttlscope explain RULE` prints a rule's page.".to_owned();
    document.push(Block::Next(vec![next]));
    terminal::render(&document)
}
