//! What a reader found in one chunk, besides the text that it lent to its digest.

use std::collections::BTreeMap;
use std::sync::Arc;

use encoding_rs::Encoding;
use foldhash::HashMap;

use super::body::Tokens;
use super::formats::{Field, Format};
use super::prices::LoggedCosts;
use super::source::Source;
use super::{Call, Outcome};

/// How many lines a message names.
const EXAMPLES: usize = 3;

pub struct Findings {
    pub source: Arc<Source>,
    pub notes: FileNotes,
    pub entries: Entries,
}

/// A hash, and the index of the call that has it.
pub type Key = (u64, u32);

/// The calls of a chunk or of the whole log. Only `calls` has an item for every call.
#[derive(Default)]
pub struct Entries {
    pub calls: Vec<Call>,
    /// For the calls that may yet be priced or left out, in the order of `calls`.
    pub facts: Vec<Facts>,
    /// The log's own id of each call.
    pub ids: Vec<Key>,
    /// Everything about each call that has no id.
    pub fingerprints: Vec<Key>,
    /// The ids of spans, and of the span around each.
    pub spans: Vec<Key>,
    pub parents: Vec<Key>,
    /// The provider's id of each answer.
    pub responses: Vec<Key>,
    /// The model and messages of each call that passed a cache.
    pub requests: Vec<Key>,
    /// The second reading of each time that has two.
    pub doubts: Vec<(u32, i64)>,
    pub models: Models,
    pub totals: Totals,
}

impl Entries {
    pub fn append(&mut self, other: Self) {
        let offset = self.calls.len() as u32;
        let models = self.models.merge(other.models);
        let shift = |(hash, call): Key| (hash, call + offset);
        self.calls.extend(other.calls);
        self.facts.extend(other.facts.into_iter().map(|facts| Facts {
            call: facts.call + offset,
            model: models[facts.model as usize],
            ..facts
        }));
        self.ids.extend(other.ids.into_iter().map(shift));
        self.spans.extend(other.spans.into_iter().map(shift));
        self.parents.extend(other.parents.into_iter().map(shift));
        self.fingerprints.extend(other.fingerprints.into_iter().map(shift));
        self.responses.extend(other.responses.into_iter().map(shift));
        self.requests.extend(other.requests.into_iter().map(shift));
        self.doubts.extend(other.doubts.into_iter().map(|(call, ms)| (call + offset, ms)));
        self.totals.add(other.totals, 1);
    }

    pub fn facts_of(&self, call: u32) -> Facts {
        // Where every call has facts, as is usual when any are looked up, no search is needed.
        let direct = self.facts.get(call as usize).filter(|facts| facts.call == call);
        let search =
            || Some(&self.facts[self.facts.binary_search_by_key(&call, |facts| facts.call).ok()?]);
        direct.or_else(search).copied().unwrap_or_default()
    }

    /// Takes a call out of every count.
    pub fn leave_out(&mut self, call: u32) {
        self.totals.add(Totals::of(&self.calls[call as usize], &self.facts_of(call)), -1);
        self.calls[call as usize].duplicate = true;
    }
}

/// What is needed of a call only until the log is closed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    pub call: u32,
    /// An index into [`Models`].
    pub model: u32,
    pub tokens: Tokens,
    /// A hash of the prompt, where that was logged in full and may have to be compared.
    pub prompt_hash: u32,
    pub lossy: bool,
    pub lacks_params: bool,
    pub is_traced: bool,
}

/// Sums over calls.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub requests: i64,
    pub errors: i64,
    pub redacted: i64,
    pub lossy: i64,
    pub hits: Option<i64>,
    pub input_tokens: Option<i64>,
    pub output_tokens: Option<i64>,
}

impl Totals {
    pub fn of(call: &Call, facts: &Facts) -> Self {
        let is_answered = call.outcome == Outcome::Answered;
        Self {
            requests: 1,
            errors: (!is_answered).into(),
            redacted: (is_answered && !call.has_prompt).into(),
            lossy: facts.lossy.into(),
            hits: call.cache_hit.map(i64::from),
            input_tokens: facts.tokens.input.map(i64::from),
            output_tokens: facts.tokens.output.map(i64::from),
        }
    }

    pub fn add(&mut self, other: Self, sign: i64) {
        let sum = |own: Option<i64>, other: Option<i64>| {
            other.map(|other| own.unwrap_or(0) + sign * other).or(own)
        };
        self.requests += sign * other.requests;
        self.errors += sign * other.errors;
        self.redacted += sign * other.redacted;
        self.lossy += sign * other.lossy;
        self.hits = sum(self.hits, other.hits);
        self.input_tokens = sum(self.input_tokens, other.input_tokens);
        self.output_tokens = sum(self.output_tokens, other.output_tokens);
    }
}

#[derive(Default)]
pub struct Model {
    pub name: String,
    /// What the provider called it, where `name` may be a deployment's.
    pub served_as: Option<String>,
    pub costs: LoggedCosts,
}

#[derive(Default)]
pub struct Models {
    pub list: Vec<Model>,
    indices: HashMap<String, u32>,
    latest: u32,
}

impl Models {
    /// The model's index and entry, which is made if there is none.
    #[inline]
    pub fn entry(&mut self, name: &str, served_as: Option<&str>) -> (u32, &mut Model) {
        let is_latest = self.list.get(self.latest as usize).is_some_and(|model| model.name == name);
        let known = if is_latest { Some(self.latest) } else { self.indices.get(name).copied() };
        self.latest = known.unwrap_or_else(|| {
            self.indices.insert(name.to_owned(), self.list.len() as u32);
            self.list.push(Model { name: name.to_owned(), ..Model::default() });
            self.list.len() as u32 - 1
        });
        let model = &mut self.list[self.latest as usize];
        if model.served_as.is_none() {
            model.served_as = served_as.map(str::to_owned);
        }
        (self.latest, model)
    }

    /// Returns the index that each of the other's models has here.
    fn merge(&mut self, other: Self) -> Vec<u32> {
        let merge = |other: &Model| {
            let (index, model) = self.entry(&other.name, other.served_as.as_deref());
            model.costs.merge(&other.costs);
            index
        };
        other.list.iter().map(merge).collect()
    }
}

/// Lines that share a kind of trouble: how many, and the first few with their causes.
#[derive(Default)]
pub struct Incidents {
    pub count: u64,
    pub first: Vec<(u32, &'static str)>,
}

impl Incidents {
    pub fn add(&mut self, line: u32, cause: &'static str) {
        self.count += 1;
        if self.first.len() < EXAMPLES {
            self.first.push((line, cause));
        }
    }

    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.first.extend(other.first);
        self.first.truncate(EXAMPLES);
    }
}

/// What was seen in a file, or in a chunk of it.
#[derive(Default)]
pub struct FileNotes {
    pub formats: Vec<&'static Format>,
    /// The first path at which each field was found.
    pub paths: BTreeMap<Field, String>,
    /// The keys of the first record, to help a user map them.
    pub keys: Vec<String>,
    pub guessed_encoding: Option<&'static Encoding>,
    /// Calls, in the period or not.
    pub calls: u64,
    pub with_prompt: u64,
    pub redacted: u64,
    /// Records of a known format that are no calls, such as parent spans.
    pub others: u64,
    /// Calls left out because a period was asked for and they have no time.
    pub undated: u64,
    pub broken: Incidents,
    /// How many of the broken lines began as a record does.
    pub broken_records: u64,
    pub unrelated: Incidents,
    pub bad_values: Incidents,
    pub dates: DateEvidence,
    /// By the first reading of their times, and by the second.
    pub dropped: [Dropped; 2],
}

/// The calls that the digest did not keep.
#[derive(Clone, Copy, Default)]
pub struct Dropped {
    /// The first and last time of those in the period.
    pub span: Option<[i64; 2]>,
    /// Those outside it, which are counted until their reading is known to be the right one.
    pub outside: Totals,
}

impl Dropped {
    pub fn cover(&mut self, ms: i64) {
        let [first, last] = self.span.unwrap_or([ms; 2]);
        self.span = Some([first.min(ms), last.max(ms)]);
    }

    fn merge(&mut self, other: Self) {
        other.span.into_iter().flatten().for_each(|ms| self.cover(ms));
        self.outside.add(other.outside, 1);
    }
}

/// The first line on which each kind of time was seen.
#[derive(Clone, Copy, Default)]
pub struct DateEvidence {
    pub day_first: Option<u32>,
    pub month_first: Option<u32>,
    pub day_or_month: Option<u32>,
    /// A time that cannot be a spreadsheet's count of days.
    pub not_serial: Option<u32>,
}

impl DateEvidence {
    pub fn or(self, other: Self) -> Self {
        Self {
            day_first: self.day_first.or(other.day_first),
            month_first: self.month_first.or(other.month_first),
            day_or_month: self.day_or_month.or(other.day_or_month),
            not_serial: self.not_serial.or(other.not_serial),
        }
    }
}

impl FileNotes {
    #[inline]
    pub fn saw(&mut self, format: &'static Format) {
        if !self.formats.iter().any(|known| std::ptr::eq(*known, format)) {
            self.formats.push(format);
        }
    }

    pub fn merge(&mut self, later: Self) {
        later.formats.iter().for_each(|format| self.saw(format));
        for (field, path) in later.paths {
            self.paths.entry(field).or_insert(path);
        }
        if self.keys.is_empty() {
            self.keys = later.keys;
        }
        self.guessed_encoding = later.guessed_encoding;
        self.calls += later.calls;
        self.with_prompt += later.with_prompt;
        self.redacted += later.redacted;
        self.others += later.others;
        self.undated += later.undated;
        self.broken.merge(later.broken);
        self.broken_records += later.broken_records;
        self.unrelated.merge(later.unrelated);
        self.bad_values.merge(later.bad_values);
        self.dates = self.dates.or(later.dates);
        self.dropped.iter_mut().zip(later.dropped).for_each(|(own, later)| own.merge(later));
    }
}
