//! Volatile text: times and ids that change a request's key but not what it asks.

mod spans;

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Serialize;
use smallvec::SmallVec;

use super::row::Row;
use super::{RowId, Traffic, hash, mix};
use crate::logs::Request;
use spans::Span;

/// How many texts each thread remembers the spans of.
const REMEMBERED: usize = 4_096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum BusterKind {
    Timestamp,
    Date,
    RequestId,
    MemoryAddress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    SystemPrompt,
    History,
    Message,
    Params,
}

/// One kind of volatile text in one part of the requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Buster {
    pub kind: BusterKind,
    pub place: Place,
}

/// A set of [`Buster`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Busters(u16);

impl Busters {
    fn bit(buster: Buster) -> u16 {
        1 << (buster.place as u16 * 4 + buster.kind as u16)
    }

    pub fn contains(self, buster: Buster) -> bool {
        self.0 & Self::bit(buster) != 0
    }
}

impl FromIterator<Buster> for Busters {
    fn from_iter<I: IntoIterator<Item = Buster>>(busters: I) -> Self {
        Self(busters.into_iter().fold(0, |bits, buster| bits | Self::bit(buster)))
    }
}

/// A request in two parts: the hashes of what is steady in it, and of each buster's values.
#[derive(Debug, Default)]
pub struct Mark {
    pub row: RowId,
    /// At the exact, normalized and similar levels.
    pub text: [u64; 3],
    pub context: u64,
    pub params: u32,
    pub values: SmallVec<[(Buster, u64); 2]>,
}

impl Mark {
    /// The hash of a part of the request with its other busters, if it holds any of these.
    fn without(&self, busters: Busters, places: &[Place], steady: u64) -> Option<u64> {
        let values = self.values.iter().filter(|(buster, _)| places.contains(&buster.place));
        let remaining = values.clone().filter(|(buster, _)| !busters.contains(*buster));
        let holds_any = values.clone().any(|(buster, _)| busters.contains(*buster));
        holds_any.then(|| remaining.fold(steady, |key, (_, value)| mix(key, *value)))
    }
}

/// The marks of the requests that hold volatile text, in row order.
#[derive(Debug, Default)]
pub struct Marks {
    marks: Vec<Mark>,
    /// The first sight of each buster, unmasked.
    pub examples: BTreeMap<Buster, String>,
}

impl Marks {
    #[inline]
    pub fn push(&mut self, mark: Mark) {
        if !mark.values.is_empty() {
            self.marks.push(mark);
        }
    }

    pub fn append(&mut self, later: Self, first_row: RowId) {
        self.marks
            .extend(later.marks.into_iter().map(|mark| Mark { row: first_row + mark.row, ..mark }));
        for (buster, example) in later.examples {
            self.examples.entry(buster).or_insert(example);
        }
    }

    /// Takes the busters out of the hashes of row `id`, which has the parameters of `params_from`.
    pub fn leave_out(&self, busters: Busters, row: &mut Row, id: RowId, params_from: RowId) {
        if let Some(mark) = self.get(id) {
            row.text = std::array::from_fn(|level| {
                mark.without(busters, &[Place::Message], mark.text[level])
                    .unwrap_or(row.text[level])
            });
            let context =
                mark.without(busters, &[Place::SystemPrompt, Place::History], mark.context);
            row.context = context.unwrap_or(row.context);
        }
        let params = self
            .get(params_from)
            .and_then(|mark| mark.without(busters, &[Place::Params], mark.params.into()));
        row.params = params.map_or(row.params, |params| params as u32);
    }

    fn get(&self, row: RowId) -> Option<&Mark> {
        // Where every request is marked, each lies at its own index.
        let direct = self.marks.get(row as usize).filter(|mark| mark.row == row);
        direct.or_else(|| {
            Some(&self.marks[self.marks.binary_search_by_key(&row, |mark| mark.row).ok()?])
        })
    }
}

impl Traffic {
    /// Each buster whose value is not the same throughout, with an example that is fit to be
    /// shown and the number of answered requests that hold it.
    pub fn busters(&self) -> Vec<(Buster, String, f64)> {
        let marks = &self.kept.marks;
        let mut seen = BTreeMap::new();
        for mark in self.answered.iter().filter_map(|&row| marks.get(row)) {
            for &(buster, value) in &mark.values {
                let (first, varies, requests) = seen.entry(buster).or_insert((value, false, 0.0));
                *varies |= value != *first;
                *requests += self.weight(mark.row);
            }
        }
        let varying = seen.into_iter().filter(|(_, (_, varies, _))| *varies);
        varying
            .map(|(buster, (_, _, requests))| {
                (buster, self.shown(&marks.examples[&buster]), requests)
            })
            .collect()
    }
}

type Spans = HashMap<(Place, u64), Vec<Span>>;

/// Finds volatile text on one thread.
#[derive(Default)]
pub struct Finder {
    spans: Spans,
    steady: String,
    examples: BTreeMap<Buster, String>,
}

impl Finder {
    /// Whether [`Self::strip`] could find anything in this prompt.
    pub fn has_candidates(prompt: &str) -> bool {
        !spans::find(prompt, Place::Message).is_empty()
    }

    /// The same for any text, whose spans are then remembered.
    pub fn has_spans(&mut self, place: Place, text: &str, text_hash: u64) -> bool {
        !remembered(&mut self.spans, place, text, text_hash).is_empty()
    }

    /// `text` without its volatile parts, which go into `mark`. `None` if it has none.
    pub fn strip(
        &mut self,
        place: Place,
        text: &str,
        text_hash: u64,
        request: &Request<'_>,
        mark: &mut Mark,
    ) -> Option<&str> {
        let spans = remembered(&mut self.spans, place, text, text_hash);
        let mut done = 0;
        self.steady.clear();
        for span in spans.iter().filter(|span| span.is_volatile_in(text, request)) {
            let (buster, value) =
                (Buster { kind: span.kind, place }, hash(&text[span.range.clone()]));
            match mark.values.iter_mut().find(|(known, _)| *known == buster) {
                Some((_, values)) => *values = mix(*values, value),
                None => mark.values.push((buster, value)),
            }
            self.examples.entry(buster).or_insert_with(|| {
                // Of several, one near the request's own time is the likelier culprit.
                let mut alike = spans
                    .iter()
                    .filter(|other| other.kind == span.kind && other.is_recent(request));
                alike.next().unwrap_or(span).example(text)
            });
            self.steady.extend([&text[done..span.range.start], "0"]);
            done = span.range.end;
        }
        (done > 0).then(|| {
            self.steady += &text[done..];
            self.steady.as_str()
        })
    }

    pub fn take_examples(&mut self) -> BTreeMap<Buster, String> {
        std::mem::take(&mut self.examples)
    }
}

fn remembered<'s>(known: &'s mut Spans, place: Place, text: &str, text_hash: u64) -> &'s [Span] {
    if known.len() >= REMEMBERED {
        known.clear();
    }
    known.entry((place, text_hash)).or_insert_with(|| spans::find(text, place))
}
