//! Tells whether two answers say different things. A model words one answer differently every
//! time, so answers are reduced to their facts first: numbers, states such as "sold out", names,
//! and the words that this log shows to last.

mod facts;
mod merges;
mod split;
mod states;
mod terms;
mod vocabulary;

pub use facts::Facts;
pub use merges::{Exchange, Merge};
pub use split::{QUESTIONS_SPLIT, Split};

use crate::traffic::{Arrival, RowId, Trace, Traffic};
use vocabulary::Vocabulary;

/// Reads the facts of the answers in one log.
pub struct Answers<'a> {
    traffic: &'a Traffic,
    vocabulary: Vocabulary,
}

/// One answer to a question.
pub struct Answer {
    pub time_ms: i64,
    pub facts: Facts,
}

impl<'a> Answers<'a> {
    /// Learns from the most asked questions of `trace` which words are facts.
    pub fn learn(traffic: &'a Traffic, trace: &Trace) -> Self {
        Self { traffic, vocabulary: Vocabulary::learn(traffic, trace) }
    }

    /// `None` if the answer was not logged, not kept, or came from a cache.
    pub fn facts(&self, row: RowId) -> Option<Facts> {
        self.traffic.answer(row).map(|text| Facts::of(text, &self.vocabulary))
    }

    /// The share of their words that two requests' answers have in common.
    pub fn overlap(&self, rows: [RowId; 2]) -> f64 {
        let [a, b] = rows.map(|row| {
            let mut terms = terms::read(self.traffic.answer(row).unwrap_or("")).0;
            terms.retain(|term| term.kind != terms::Kind::Pairing);
            terms
        });
        let shared = a
            .iter()
            .filter(|term| b.binary_search_by_key(&term.id, |other| other.id).is_ok())
            .count();
        crate::units::ratio(shared as f64, (a.len() + b.len() - shared) as f64).unwrap_or(1.0)
    }

    /// At most `most` of a question's answers, in time order, at gaps of every size.
    pub fn history(&self, arrivals: &[Arrival], most: usize) -> Vec<Answer> {
        let picked: Vec<_> = spread(&with_answers(arrivals), most).collect();
        let facts = self.facts_of_each(picked.iter().map(|arrival| arrival.row));
        picked
            .iter()
            .zip(facts)
            .map(|(arrival, facts)| Answer { time_ms: arrival.time_ms, facts })
            .collect()
    }

    /// Each of the rows must have its answer.
    fn facts_of_each(&self, rows: impl Iterator<Item = RowId>) -> impl Iterator<Item = Facts> {
        texts(self.traffic, rows).into_iter().map(|text| Facts::of(text, &self.vocabulary))
    }
}

/// Answers lie all over memory. Fetched in one go, their cache misses overlap.
fn texts(traffic: &Traffic, rows: impl Iterator<Item = RowId>) -> Vec<&str> {
    rows.map(|row| traffic.answer(row).unwrap_or("")).collect()
}

fn with_answers(arrivals: &[Arrival]) -> Vec<&Arrival> {
    arrivals.iter().filter(|arrival| arrival.has_answer).collect()
}

/// About `most` items from the whole slice. Steps cycle from one item to many, since short gaps
/// show the rewording noise and long ones the change.
fn spread<T: Copy>(items: &[T], most: usize) -> impl Iterator<Item = T> {
    let mean = items.len().div_ceil(most).max(1);
    let (short, middle) = ((mean as f64).cbrt() as usize, (mean as f64).powf(2.0 / 3.0) as usize);
    let mut steps = [1, short, middle, 4 * mean - 1 - short - middle].into_iter().cycle();
    std::iter::successors(Some(0), move |at| Some(at + steps.next()?))
        .map_while(|at| items.get(at).copied())
}

#[cfg(test)]
mod tests {
    use super::spread;

    #[test]
    fn a_spread_keeps_a_short_list_whole_and_covers_a_long_one() {
        let items: Vec<usize> = (0..10_000).collect();
        assert_eq!(spread(&items[..50], 100).collect::<Vec<_>>(), items[..50]);
        let picked: Vec<_> = spread(&items, 100).collect();
        assert_eq!((picked.len(), picked[1]), (100, 1));
        assert!(picked[99] > 9_500);
    }
}
