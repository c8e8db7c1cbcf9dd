//! Words that could name a category.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::prompts::{content_words, normalize};
use crate::traffic::{Trace, Traffic};

const QUESTIONS_READ: usize = 500;
const WORDINGS_TRIED: usize = 32;
const UNCATEGORISED: &str = "default";

/// A word that is common among the repeats that no rule sorted.
#[derive(Clone, Debug, Serialize)]
pub struct Keyword {
    pub word: String,
    pub clusters: u64,
    pub repeats: u64,
}

/// Those in the most repeats first. A word must be in several clusters to be a theme.
pub fn find(traffic: &Traffic, trace: &Trace, most: usize) -> Vec<Keyword> {
    let mut counts = BTreeMap::<String, (u64, u64)>::new();
    let mut normalized = String::new();
    let lanes = trace.lanes.iter().filter(|lane| lane.name == UNCATEGORISED);
    for key in lanes.flat_map(|lane| lane.repeated().take(QUESTIONS_READ)) {
        let mut wordings = key.arrivals.iter().take(WORDINGS_TRIED);
        let Some(prompt) = wordings.find_map(|arrival| traffic.prompt(arrival.row)) else {
            continue;
        };
        normalize(&without_masks(&prompt), &mut normalized);
        for word in content_words(&normalized).collect::<BTreeSet<_>>() {
            let (clusters, repeats) = counts.entry(word.to_owned()).or_default();
            *clusters += 1;
            *repeats += key.arrivals.len() as u64 - 1;
        }
    }
    let mut keywords: Vec<_> = counts
        .into_iter()
        .map(|(word, (clusters, repeats))| Keyword { word, clusters, repeats })
        .filter(|keyword| keyword.clusters > 1)
        .collect();
    keywords.sort_by_key(|keyword| Reverse(keyword.repeats));
    keywords.truncate(most);
    keywords
}

/// What stands in braces is a mask, not one of the user's words.
fn without_masks(prompt: &str) -> String {
    prompt.split(['{', '}']).step_by(2).collect::<Vec<_>>().join(" ")
}
