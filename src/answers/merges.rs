//! Clusters that should not be: their wordings get different answers.

use std::cmp::Reverse;

use rayon::prelude::*;
use serde::Serialize;

use super::{Answers, Split};
use crate::prompts::Level;
use crate::traffic::{RowId, Trace, Traffic};

const QUESTIONS_REVIEWED: usize = 500;
const LATEST_REVIEWED: usize = 2_000;
/// A wording must change at least this share of a cluster's answers.
const SMALLEST_EFFECT: f64 = 0.1;

/// A cluster whose wordings get different answers, beyond noise and change over time.
#[derive(Clone, Debug, Serialize)]
pub struct Merge {
    pub requests: u64,
    /// The share of answers that the wording alone changes.
    pub disagreement: f64,
    pub examples: [Exchange; 2],
}

/// A prompt and its answer, fit to be shown.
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

impl Answers<'_> {
    /// Those that spoil the most answers first.
    pub fn doubtful_merges(&self, trace: &Trace, most: usize) -> Vec<Merge> {
        let traffic = self.traffic;
        let questions =
            trace.hottest(if trace.keying.level > Level::Exact { QUESTIONS_REVIEWED } else { 0 });
        let latest = questions
            .par_iter()
            .map(|arrivals| &arrivals[arrivals.len().saturating_sub(LATEST_REVIEWED)..]);
        let splits: Vec<_> = latest
            .map(|arrivals| Split::test(self, arrivals, |row| Some(traffic.wording(row))))
            .collect();
        let background = splits.iter().copied().fold(Split::default(), Split::merge);
        let doubtful = questions.iter().zip(splits).filter(|(_, split)| {
            split.effect() >= SMALLEST_EFFECT && split.is_significant(background)
        });
        let mut merges: Vec<_> = doubtful
            .filter_map(|(arrivals, split)| {
                let examples = split.example?.map(|row| Exchange::of(traffic, row));
                Some(Merge {
                    requests: arrivals.len() as u64,
                    disagreement: split.effect(),
                    examples,
                })
            })
            .collect();
        merges.sort_by_key(|merge| Reverse((merge.requests as f64 * merge.disagreement) as u64));
        merges.truncate(most);
        merges
    }
}
