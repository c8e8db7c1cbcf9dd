//! The one record that every log format is mapped onto.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::Timestamp;
use serde::{Serialize, Serializer};

/// The text of one call, lent to a [`Digest`] and then dropped.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    /// The last user message. `None` if it was redacted or not logged.
    pub prompt: Option<&'a str>,
    /// Everything else that the model saw: system prompt, history and attachments, in order.
    pub context: &'a [Message<'a>],
    /// What changes the answer besides the messages (temperature, tools), spelled one way
    /// whatever the log's key order or number format. Empty if there is nothing.
    pub params: &'a str,
    /// The model that was asked for. Empty if not logged.
    pub model: &'a str,
    /// The answer's text, or its tool calls. `None` if not logged; `Some("")` if it was empty.
    pub answer: Option<&'a str>,
    pub user: Option<&'a str>,
    pub category: Option<&'a str>,
    /// When the call began, in milliseconds since the epoch. [`Call::time_ms`] has the last word,
    /// since the order of day and month may be known only at the end of the file.
    pub time_ms: Option<i64>,
    /// The log cut some text or replaced an image, so requests that look equal may have differed.
    pub lossy: bool,
    /// The values of the extra fields that the reader was asked for, in that order.
    pub fields: &'a [Option<&'a str>],
}

/// One piece of a request's context.
#[derive(Clone, Copy, Debug, Default)]
pub struct Message<'a> {
    /// `system`, `user`, `assistant`, `tool` or `attachment`.
    pub role: &'a str,
    pub text: &'a str,
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Answered,
    /// It would fail again, as a 400 or a 404 does.
    Refused,
    /// It might work next time (a 429, a 5xx, a timeout), or the cause is unknown.
    Failed,
}

/// The numbers of one call. One is kept for every request, so those that may be unknown take no
/// room for saying so.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub(super) time_ms: i64,
    pub(super) price: f32,
    pub(super) answer_bytes: u32,
    /// 0 if it was not logged.
    pub latency_ms: u32,
    /// An index into [`Input::files`].
    pub file: u32,
    /// The line on which the record starts, counted from 1.
    pub line: u32,
    pub outcome: Outcome,
    pub has_prompt: bool,
    /// Whether a gateway's cache answered it. `None` if the log does not say.
    pub cache_hit: Option<bool>,
    /// It is counted nowhere: another record holds the same call, or it lies outside the period.
    pub duplicate: bool,
}

impl Call {
    pub(super) const NO_TIME: i64 = i64::MIN;
    pub(super) const NO_PRICE: f32 = f32::NAN;
    pub(super) const NO_ANSWER: u32 = u32::MAX;

    /// When the call began, in milliseconds since the epoch.
    pub fn time_ms(&self) -> Option<i64> {
        Some(self.time_ms).filter(|&ms| ms != Self::NO_TIME)
    }

    /// What the call cost in USD or, for a cache hit, would have cost as a miss.
    pub fn price(&self) -> Option<f32> {
        Some(self.price).filter(|usd| !usd.is_nan())
    }

    /// The length of the answer without the spaces around it, if it was logged.
    pub fn answer_bytes(&self) -> Option<u32> {
        Some(self.answer_bytes).filter(|&bytes| bytes != Self::NO_ANSWER)
    }
}

/// Reduces the text of requests to what an analysis keeps. Each thread has one of its own.
pub trait Digest: Send {
    type Batch: Send;

    /// Returns whether the request is kept. One that is not still counts in [`Input`], but gets no
    /// [`Call`].
    fn add(&mut self, request: &Request<'_>) -> bool;

    /// Hands over what was added since the last batch.
    fn take_batch(&mut self) -> Self::Batch;
}

/// Everything that was read. `calls[n]` belongs to the n-th request that was kept.
#[derive(Debug, Default)]
pub struct Log {
    pub input: Input,
    pub calls: Vec<Call>,
    /// From each cache hit that logged no parameters to the miss whose parameters apply.
    pub params_from: HashMap<u32, u32>,
}

/// What the logs held: the `input` of every log report.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Input {
    pub requests: u64,
    pub errors: u64,
    pub redacted: u64,
    pub skipped: u64,
    /// Requests whose text the log cut, or whose images it replaced.
    pub lossy: u64,
    /// Records that held a call which another record holds too.
    pub duplicates: u64,
    /// `None` where the log has no hit field. Reports then count none observed, and leave the
    /// observed hit rate unknown.
    #[serde(serialize_with = "none_as_zero")]
    pub observed_cache_hits: Option<u64>,
    #[serde(serialize_with = "in_milliseconds")]
    pub first_time: Option<Timestamp>,
    #[serde(serialize_with = "in_milliseconds")]
    pub last_time: Option<Timestamp>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub files: Vec<SourceFile>,
    /// Models for which no price was found.
    pub unpriced_models: Vec<String>,
    /// What a reader of the figures should know, such as the lines that were skipped.
    pub warnings: Vec<String>,
}

/// One file that was read.
#[derive(Clone, Debug, Serialize)]
pub struct SourceFile {
    pub path: String,
    pub format: String,
    /// Where each part of a request was found, such as `prompt` in `req.body.q`.
    pub fields: BTreeMap<&'static str, String>,
}

fn none_as_zero<S: Serializer>(count: &Option<u64>, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_u64(count.unwrap_or(0))
}

/// Always three decimals, so that times sort as text.
fn in_milliseconds<S: Serializer>(time: &Option<Timestamp>, to: S) -> Result<S::Ok, S::Error> {
    time.map(|time| format!("{time:.3}")).serialize(to)
}
