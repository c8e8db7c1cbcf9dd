//! The `key` report.

use std::collections::HashSet;

use serde_json::json;

use crate::output::Column::{Literal, Number, Text};
use crate::output::csv::Rows;
use crate::output::{Document, Report};
use crate::prompts::{KeyReport, KeyedPrompt};
use crate::units::counted;

impl Report for KeyReport {
    fn document(&self) -> Document {
        let mut document = Document::new(verdict(self));
        let row = |prompt: &KeyedPrompt| {
            let text = prompt.text.as_deref().unwrap_or("(withheld)");
            vec![text.to_owned(), prompt.category.clone(), prompt.key.clone()]
        };
        let columns = [Literal("Text"), Text("Category"), Number("Key")];
        document.table(columns, self.prompts.iter().map(row));
        document.next_if([
            (
                self.prompts.iter().any(|prompt| !prompt.cacheable),
                "Do not cache personal or money answers under a key without `--user`, nor those \
                 of a category whose TTL is 0.",
            ),
            (
                self.prompts.iter().any(|prompt| prompt.masked || prompt.text.is_none()),
                "Add `--unmask` to see the very text that was hashed.",
            ),
            (true, "Build the same key in your application: docs/matching.md has the steps."),
        ]);
        document
    }

    fn rows(&self) -> Rows {
        let row = |p: &KeyedPrompt| json!([p.line, p.text, p.category, p.cacheable, p.key]);
        Rows {
            header: &["line", "text", "category", "cacheable", "key"],
            rows: self.prompts.iter().map(row).collect(),
        }
    }
}

fn verdict(KeyReport { level, prompts }: &KeyReport) -> String {
    if let [only] = &prompts[..] {
        return format!("The key at the {level} level is `{}`.", only.key);
    }
    let keys: HashSet<_> = prompts.iter().map(|prompt| &prompt.key).collect();
    format!(
        "{} have {} at the {level} level.",
        counted(prompts.len() as u64, "prompt"),
        counted(keys.len() as u64, "key")
    )
}
