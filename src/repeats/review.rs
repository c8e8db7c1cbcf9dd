//! What a person should look over: doubtful merges, and words that could name a category.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde::Serialize;

use crate::answers::{Answers, Split};
use crate::prompts::{Level, content_words, normalize};
use crate::traffic::{RowId, Trace, Traffic};

const QUESTIONS_REVIEWED: usize = 500;
const LATEST_REVIEWED: usize = 2_000;
/// A wording must change at least this share of a cluster's answers.
const SMALLEST_EFFECT: f64 = 0.1;
const WORDINGS_TRIED: usize = 32;
const UNCATEGORISED: &str = "default";

/// A cluster whose wordings get different answers, beyond noise and change over time.
#[derive(Clone, Debug, Serialize)]
pub struct Merge {
    pub requests: u64,
    /// The share of answers that the wording alone changes.
    pub disagreement: f64,
    pub examples: [Exchange; 2],
}

#[derive(Clone, Debug, Serialize)]
pub struct Exchange {
    pub prompt: String,
    pub answer: Option<String>,
}

impl Exchange {
    pub fn of(traffic: &Traffic, row: RowId) -> Self {
        Self {
            prompt: traffic.prompt_of(&[traffic.arrival(row)]),
            answer: traffic.shown_answer(row),
        }
    }
}

/// A word that is common among the repeats that no rule sorted.
#[derive(Clone, Debug, Serialize)]
pub struct Keyword {
    pub word: String,
    pub clusters: u64,
    pub repeats: u64,
}

/// Those that spoil the most answers first.
pub fn merges(traffic: &Traffic, trace: &Trace, answers: &Answers<'_>, most: usize) -> Vec<Merge> {
    let questions = trace.hottest(if trace.keying.level > Level::Exact {
        QUESTIONS_REVIEWED
    } else {
        0
    });
    let splits: Vec<_> = questions
        .par_iter()
        .map(|arrivals| {
            Split::test(
                answers,
                &arrivals[arrivals.len().saturating_sub(LATEST_REVIEWED)..],
                |row| Some(traffic.wording(row)),
            )
        })
        .collect();
    let background = splits.iter().copied().fold(Split::default(), Split::merge);
    let doubtful = questions
        .iter()
        .zip(splits)
        .filter(|(_, split)| split.effect() >= SMALLEST_EFFECT && split.is_significant(background));
    let mut merges: Vec<_> = doubtful
        .filter_map(|(arrivals, split)| {
            Some(Merge {
                requests: arrivals.len() as u64,
                disagreement: split.effect(),
                examples: split.example?.map(|row| Exchange::of(traffic, row)),
            })
        })
        .collect();
    merges.sort_by_key(|merge| Reverse((merge.requests as f64 * merge.disagreement) as u64));
    merges.truncate(most);
    merges
}

/// Those in the most repeats first. A word must be in several clusters to be a theme.
pub fn keywords(traffic: &Traffic, trace: &Trace, most: usize) -> Vec<Keyword> {
    let mut counts = BTreeMap::<String, (u64, u64)>::new();
    let mut normalized = String::new();
    let keys = trace
        .lanes
        .iter()
        .filter(|lane| lane.name == UNCATEGORISED)
        .flat_map(|lane| lane.repeated().take(QUESTIONS_REVIEWED));
    for key in keys {
        let Some(prompt) = key
            .arrivals
            .iter()
            .take(WORDINGS_TRIED)
            .find_map(|arrival| traffic.prompt(arrival.row))
        else {
            continue;
        };
        // What stands in braces is a mask, not one of the user's words.
        normalize(
            &prompt
                .split(['{', '}'])
                .step_by(2)
                .collect::<Vec<_>>()
                .join(" "),
            &mut normalized,
        );
        for word in content_words(&normalized).collect::<BTreeSet<_>>() {
            let (clusters, repeats) = counts.entry(word.to_owned()).or_default();
            *clusters += 1;
            *repeats += key.arrivals.len() as u64 - 1;
        }
    }
    let mut keywords: Vec<_> = counts
        .into_iter()
        .map(|(word, (clusters, repeats))| Keyword {
            word,
            clusters,
            repeats,
        })
        .filter(|keyword| keyword.clusters > 1)
        .collect();
    keywords.sort_by_key(|keyword| Reverse(keyword.repeats));
    keywords.truncate(most);
    keywords
}
