//! The text that outlives reading, within fixed budgets: answers as evidence, prompts to show.

use foldhash::HashMap;

use super::{RowId, mix};
use crate::prompts::Level;

/// A longer answer is not kept: part of it would pass for proof that all of it lasts.
pub const ANSWER_BYTES: usize = 32 << 10;
const ANSWER_BUDGET: usize = 32 << 20;
const PROMPT_BYTES: usize = 320;
/// More than an embedding model reads.
const SEMANTIC_PROMPT_BYTES: usize = 4_096;
const PROMPT_BUDGET: usize = 3 << 20;
const PROMPT_BUDGET_STEP: usize = 512 << 10;
const COUNTERS: usize = 1 << 18;
const SHOWN_CHARS: usize = 160;
/// A secret that the cut tore in two may pass the mask, so this much before a cut is never shown.
const TORN_CHARS: usize = 48;

/// Many strings in one allocation.
#[derive(Debug, Default)]
pub struct Strings {
    text: String,
    ends: Vec<usize>,
}

impl Strings {
    pub fn push(&mut self, text: &str) {
        self.text += text;
        self.ends.push(self.text.len());
    }

    /// None yet, with room for as much as these.
    pub fn with_room_of(&self) -> Self {
        Self {
            text: String::with_capacity(self.text.capacity()),
            ends: Vec::with_capacity(self.ends.capacity()),
        }
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, n: usize) -> &str {
        &self.text[self.range(n)]
    }

    fn range(&self, n: usize) -> std::ops::Range<usize> {
        n.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[n]
    }

    /// Empties the strings that `keep` turns down, in place.
    fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        let mut bytes = std::mem::take(&mut self.text).into_bytes();
        let (mut start, mut kept) = (0, 0);
        for (n, end) in self.ends.iter_mut().enumerate() {
            if start < *end && keep(n) {
                bytes.copy_within(start..*end, kept);
                kept += *end - start;
            }
            (start, *end) = (*end, kept);
        }
        bytes.truncate(kept);
        self.text = String::from_utf8(bytes).expect("whole strings were moved");
    }
}

pub fn cut(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// How much of a prompt is worth keeping.
pub fn prompt_bytes(level: Level) -> usize {
    if level == Level::Semantic { SEMANTIC_PROMPT_BYTES } else { PROMPT_BYTES }
}

/// Whether a prompt that was kept for `level` cannot have been cut.
pub fn is_whole(kept: &str, level: Level) -> bool {
    kept.len() + char::MAX_LEN_UTF8 <= prompt_bytes(level)
}

/// The start of `text` after `mask`, ending in `…` if there is more.
pub fn excerpt(text: &str, mask: impl Fn(&str) -> String) -> String {
    let start = cut(text, PROMPT_BYTES);
    let masked = mask(start);
    let (length, was_cut) = (masked.chars().count(), !is_whole(start, Level::Exact));
    match (if was_cut { length.saturating_sub(TORN_CHARS) } else { length }).min(SHOWN_CHARS) {
        shown if shown == length && !was_cut => masked,
        shown => masked.chars().take(shown).chain(['…']).collect(),
    }
}

/// Every answer while they fit the budget; after that, a share of them chosen by hash.
#[derive(Debug, Default)]
pub struct AnswerSample {
    answers: Strings,
    /// An answer is dropped if its row's hash is below this.
    bar: u64,
}

impl AnswerSample {
    /// Adds the next row's answer, or `""` for none.
    #[inline]
    pub fn push(&mut self, answer: &str) {
        self.answers.push(if passes(self.answers.len(), self.bar) { answer } else { "" });
        while self.answers.text.len() > ANSWER_BUDGET {
            self.bar += (u64::MAX - self.bar) / 3;
            self.answers.retain(|row| passes(row, self.bar));
        }
    }

    /// Whether an answer that this row offered is still here.
    #[inline]
    pub fn keeps(&self, row: RowId) -> bool {
        passes(row as usize, self.bar)
    }

    pub fn get(&self, row: RowId) -> Option<&str> {
        Some(self.answers.get(row as usize)).filter(|answer| !answer.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.answers.text.is_empty()
    }
}

#[inline]
fn passes(row: usize, bar: u64) -> bool {
    mix(row as u64, 0) >= bar
}

/// The text of prompts. At first all are kept; with each step past the budget, a prompt's
/// cluster must have been seen twice as often. So the clusters that a report shows have theirs.
#[derive(Debug, Default)]
pub struct Wordings {
    texts: Strings,
    by_hash: HashMap<u64, u32>,
    /// Sightings of clusters, several to a counter. Empty if every prompt is needed.
    counters: Vec<u16>,
}

impl Wordings {
    pub fn new(level: Level) -> Self {
        let counters = vec![0; if level == Level::Semantic { 0 } else { COUNTERS }];
        Self { counters, ..Self::default() }
    }

    /// Counts a sighting of a cluster, and returns whether the prompt is worth keeping.
    #[inline]
    pub fn wants(&mut self, cluster: u64) -> bool {
        let Some(seen) = self.counters.get_mut(cluster as usize % COUNTERS) else {
            return true;
        };
        *seen = seen.saturating_add(1);
        let steps = self.texts.text.len().saturating_sub(PROMPT_BUDGET) / PROMPT_BUDGET_STEP;
        // A hot cluster's usual wordings turn up again, so most of its look-ups can be spared.
        let is_due =
            (steps == 0) & (*seen <= 32) | seen.is_power_of_two() | seen.is_multiple_of(13);
        is_due & (seen.ilog2() as usize >= steps)
    }

    pub fn keep(&mut self, wording: u64, text: &str) {
        self.by_hash.entry(wording).or_insert_with(|| {
            self.texts.push(text);
            self.texts.len() as u32 - 1
        });
    }

    pub fn get(&self, wording: u64) -> Option<&str> {
        self.by_hash.get(&wording).map(|&n| self.texts.get(n as usize))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_past_the_budget_are_thinned_evenly_and_stay_with_their_rows() {
        let (mut sample, rows) = (AnswerSample::default(), 3 * ANSWER_BUDGET / ANSWER_BYTES);
        let answer = |row: usize| format!("{row:08}").repeat(ANSWER_BYTES / 8);
        (0..rows).for_each(|row| sample.push(&answer(row)));
        let kept: Vec<_> = (0..rows)
            .filter(|&row| {
                sample.get(row as RowId).inspect(|text| assert_eq!(**text, answer(row))).is_some()
            })
            .collect();
        assert!((rows / 5..=rows / 3).contains(&kept.len()));
        assert!(kept[kept.len() / 2].abs_diff(rows / 2) < rows / 15);
    }

    #[test]
    fn a_secret_that_the_cut_tears_is_not_shown() {
        let text = format!("{} maria.rossi@example.com", "退".repeat(102));
        let shown = excerpt(&text, |text| crate::text::mask(text).into_owned());
        assert!(shown.ends_with("退…"), "{shown}");
    }
}
