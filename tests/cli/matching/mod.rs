//! Matching, categories and keys.

mod categories;
mod key;
mod levels;
mod semantic;

use serde_json::Value;

use crate::support::{Folder, Run, fixture};

/// What `key` says of each prompt.
#[track_caller]
fn keyed(folder: &Folder, args: &[&str], prompts: &[&str]) -> Vec<Value> {
    let mut command = folder.command(&[&["key", "--format", "json"], args].concat());
    let run = Run::from(command.write_stdin(prompts.join("\n")).output().unwrap());
    let found = run.exits(0).json()["prompts"].as_array().unwrap().clone();
    assert_eq!(found.len(), prompts.len());
    found
}

/// Two prompts, and whether one answer serves both.
fn pairs(name: &str) -> Vec<(String, String, bool)> {
    let text = std::fs::read_to_string(fixture(&format!("pairs/{name}"))).unwrap();
    let pair = |line: &str| match line.split('\t').collect::<Vec<_>>()[..] {
        [a, b, same] => (a.to_owned(), b.to_owned(), same == "1"),
        _ => panic!("not a pair: {line}"),
    };
    text.lines().skip(1).map(pair).collect()
}
