//! Findings for people and for CI systems.

mod github;
mod junit;
mod sarif;
pub mod starter;

use serde_json::json;

use super::{Block, Column, Document, Render, Report, csv, redis};
use crate::lint::{Finding, Hidden, Lack, Outcome, Severity};
use crate::units::{count, counted};

/// Of one rule and severity, how many findings are written out, and how many more are listed.
const IN_FULL: usize = 5;
const LISTED: usize = 25;

/// The formats that CI systems read.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum CiFormat {
    Junit,
    Sarif,
    Github,
}

impl Render<Outcome> for CiFormat {
    fn render(&self, outcome: &Outcome) -> anyhow::Result<String> {
        match self {
            Self::Junit => junit::render(outcome),
            Self::Sarif => sarif::render(outcome),
            Self::Github => Ok(github::render(outcome)),
        }
    }
}

impl Report for Outcome {
    fn document(&self) -> Document {
        let mut document = Document::new(verdict(self));
        redis::caveats(&mut document, &self.scan);
        findings(&mut document, self);
        document.push(Block::Next(next_steps(self)));
        document
    }

    fn rows(&self) -> csv::Rows {
        let row = |f: &Finding| {
            json!([
                f.rule,
                f.severity,
                f.pattern_text(),
                f.role,
                f.keys,
                f.message,
                f.fix,
                self.scan.complete
            ])
        };
        csv::Rows {
            header: &["rule", "severity", "pattern", "role", "keys", "message", "fix", "complete"],
            rows: self.findings.iter().map(row).collect(),
        }
    }
}

/// The result in a sentence, with what was scanned.
pub fn verdict(outcome: &Outcome) -> String {
    let counts: Vec<_> = [Severity::Error, Severity::Warning, Severity::Note]
        .into_iter()
        .filter_map(|severity| {
            let found = outcome.findings.iter().filter(|f| f.severity == severity).count();
            (found > 0).then(|| counted(found as u64, &severity.to_string()))
        })
        .collect();
    let found = match counts.split_last() {
        None => "no findings".to_owned(),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
    };
    let result = match outcome.unproven() {
        Some(_) if outcome.scan.complete && outcome.scan.keys == 0 => "Nothing to check",
        Some(_) => "Incomplete",
        None if outcome.fails() => "Failed",
        None => "Passed",
    };
    let keys = outcome.scan.figure(counted(outcome.scan.keys, "key"));
    format!("{result}: {found} in {keys} of {}.", outcome.scan.subject())
}

/// `no-ttl in `user:{int}``.
fn title(finding: &Finding) -> String {
    match finding.pattern.as_deref() {
        None => finding.rule.to_owned(),
        Some("") => format!("{} in the key with an empty name", finding.rule),
        Some(pattern) => format!("{} in `{pattern}`", finding.rule),
    }
}

/// The evidence, examples and fix, a line each.
fn details(finding: &Finding) -> Vec<String> {
    let examples: Vec<_> = finding.examples.iter().map(|name| format!("`{name}`")).collect();
    let examples = (!examples.is_empty()).then(|| format!("For example: {}", examples.join(", ")));
    let fix = format!("Fix: {}", finding.fix);
    [Some(finding.message.clone()), examples, Some(fix)].into_iter().flatten().collect()
}

/// Adds the findings, those that are hidden, and the rules that could not run.
pub fn findings(document: &mut Document, outcome: &Outcome) {
    shown(document, outcome);
    hidden(document, &outcome.hidden);
    if !outcome.not_checked.is_empty() {
        let lacks: Vec<_> = outcome.not_checked.iter().map(Lack::to_string).collect();
        document.note(format!("Rules not run in full: {}", lacks.join(" ")));
    }
}

/// Each finding with its evidence and fix. A long run of one kind ends as a table.
fn shown(document: &mut Document, outcome: &Outcome) {
    for run in outcome.runs() {
        let (first, rest) = run.split_at(run.len().min(IN_FULL));
        for finding in first {
            document.heading(format!("{}: {}", finding.severity, title(finding)));
            document.push(Block::List(details(finding)));
        }
        if let Some(Finding { rule, severity, .. }) = rest.first() {
            document.heading(format!(
                "{severity}: {rule} in {}",
                counted(rest.len() as u64, "more pattern")
            ));
            let row = |f: &Finding| vec![f.pattern_text().to_owned(), count(f.keys)];
            document.table(
                [Column::Literal("Pattern"), Column::Number("Keys")],
                rest.iter().take(LISTED).map(row),
            );
            mention_the_rest(document, rest.len());
        }
    }
}

fn hidden(document: &mut Document, hidden: &[Hidden]) {
    if hidden.is_empty() {
        return;
    }
    document.heading(counted(hidden.len() as u64, "hidden finding"));
    let row = |Hidden { finding, reason }: &Hidden| {
        vec![
            finding.rule.to_owned(),
            finding.pattern_text().to_owned(),
            count(finding.keys),
            reason.clone(),
        ]
    };
    let columns = [
        Column::Text("Rule"),
        Column::Literal("Pattern"),
        Column::Number("Keys"),
        Column::Text("Reason"),
    ];
    document.table(columns, hidden.iter().take(LISTED).map(row));
    mention_the_rest(document, hidden.len());
}

fn mention_the_rest(document: &mut Document, rows: usize) {
    if rows > LISTED {
        document
            .note(format!("`--format json` lists the other {}.", count((rows - LISTED) as u64)));
    }
}

fn next_steps(outcome: &Outcome) -> Vec<String> {
    if let Some(why) = outcome.unproven() {
        let again = "Run again once the whole keyspace can be read; until then nothing passes.";
        return vec![if outcome.scan.complete { why } else { again.to_owned() }];
    }
    let Some(worst) = outcome.findings.first() else {
        return vec!["Run this on a schedule in CI, so that new faults show up early.".to_owned()];
    };
    let mut steps =
        vec![format!("`ttlscope explain {}` has the evidence and the fix in full.", worst.rule)];
    if outcome.fails() {
        steps.push(
            "If a finding is meant, say so in `ttlscope.toml` (`ttlscope init` starts one). To fail \
             only on new ones, use `--write-baseline FILE`, then `--baseline FILE`."
                .to_owned(),
        );
    }
    steps
}
