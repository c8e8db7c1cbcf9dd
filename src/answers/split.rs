//! Tests whether the answers to a question depend on a label, such as the user or the wording.
//!
//! Each trial takes an answer, an earlier one with the same label and one in between with
//! another. Change over time makes the nearer, differently labelled answer agree at least as
//! often as the farther one, and noise strikes both alike. Only the label makes it agree less.

use std::hash::Hash;

use foldhash::{HashMap, HashMapExt};
use itertools::Itertools;
use statrs::distribution::{Binomial, DiscreteCDF};

use super::{Answers, with_answers};
use crate::traffic::{Arrival, RowId};

/// How many of the most asked questions are tested.
pub const QUESTIONS_SPLIT: usize = 500;
/// Answers depend on a label if it alone changes this share of all, or the second share of one
/// question's.
const DECIDING_EFFECT: (f64, f64) = (0.05, 0.5);
/// Bounds the work on a hot question.
const MOST_TRIALS: usize = 32;
/// One log holds thousands of questions, so each must be this unlikely by chance.
const SIGNIFICANCE: f64 = 1e-4;

/// The outcomes of the trials.
#[derive(Clone, Copy, Debug, Default)]
pub struct Split {
    pub trials: u64,
    /// Only the answer with the other label differed.
    pub across: u64,
    /// Only the answer with the same label differed.
    pub within: u64,
    /// Two requests with different labels and different answers.
    pub example: Option<[RowId; 2]>,
}

impl Split {
    pub fn test<L: Copy + Eq + Hash>(
        answers: &Answers<'_>,
        arrivals: &[Arrival],
        label: impl Fn(RowId) -> Option<L>,
    ) -> Self {
        let labelled: Vec<_> = with_answers(arrivals)
            .into_iter()
            .filter_map(|arrival| Some((label(arrival.row)?, arrival.row)))
            .collect();
        let mut latest = HashMap::new();
        let trials: Vec<[usize; 2]> = (0..labelled.len())
            .filter_map(|now| {
                latest
                    .insert(labelled[now].0, now)
                    .filter(|before| before + 1 < now)
                    .map(|before| [before, now])
            })
            .collect();

        let picked = trials.iter().step_by(trials.len().div_ceil(MOST_TRIALS).max(1));
        let rows = picked.map(|&[before, now]| [now, before, before + 1].map(|n| labelled[n].1));
        let facts = answers.facts_of_each(rows.clone().flatten()).tuples();

        let mut split = Self::default();
        for (rows, (answer, same, other)) in rows.zip(facts) {
            split.trials += 1;
            match (answer.differ(&same), answer.differ(&other)) {
                (false, true) => {
                    split.across += 1;
                    split.example.get_or_insert([rows[0], rows[2]]);
                }
                (true, false) => split.within += 1,
                _ => {}
            }
        }
        split
    }

    /// `None` unless the answers to these questions depend on the label. Then, the indices of the
    /// questions that show so by themselves.
    pub fn verdict(questions: &[Self]) -> Option<Vec<usize>> {
        let all = questions.iter().copied().fold(Self::default(), Self::merge);
        let shows = |split: &Self, effect| split.effect() >= effect && split.is_significant(all);
        let (of_all, of_one) = DECIDING_EFFECT;
        let showing: Vec<_> = questions.iter().positions(|split| shows(split, of_one)).collect();
        (!showing.is_empty() || shows(&all, of_all)).then_some(showing)
    }

    pub fn merge(self, other: Self) -> Self {
        Self {
            trials: self.trials + other.trials,
            across: self.across + other.across,
            within: self.within + other.within,
            example: self.example.or(other.example),
        }
    }

    /// The share of answers that the label alone changes.
    pub fn effect(self) -> f64 {
        self.across.saturating_sub(self.within) as f64 / self.trials.max(1) as f64
    }

    /// Whether noise cannot explain the result. `background` holds trials from the whole log,
    /// which show how often noise strikes; a question that shows more of its own is held to that.
    pub fn is_significant(self, background: Self) -> bool {
        let usual = (background.within + 1) as f64 / (background.trials + 20) as f64;
        let own =
            (self.within as f64 + 2.0 * (self.within as f64).sqrt()) / self.trials.max(1) as f64;
        let by_chance =
            Binomial::new(usual.max(own).min(1.0), self.trials).expect("a share is a probability");
        self.across > 0 && by_chance.sf(self.across - 1) < SIGNIFICANCE
    }
}
