//! What each product calls the parts of a call. A format is a table of field paths.

mod fields;
mod plan;
pub mod spans;
mod table;

pub use fields::Fields;
pub use plan::{Plan, Plans, SourceSet};

/// A part of a call that a format can point to.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumCount, strum::VariantArray,
)]
pub enum Field {
    /// What sort of record it is, where only some are calls.
    Kind,
    Id,
    /// The id of the span around this one.
    Parent,
    Time,
    /// The day, where `Time` holds only the time of day.
    Date,
    End,
    LatencyMs,
    LatencySeconds,
    /// A duration whose name does not give its unit.
    Latency,
    /// A request body, or its messages.
    Request,
    /// The user's text, taken as it is.
    Prompt,
    /// A name such as `message`, which holds a prompt only if an answer is beside it.
    MaybePrompt,
    Url,
    System,
    History,
    /// An object of parameters.
    Params,
    /// One parameter, named by the last step of its path.
    Param,
    Model,
    /// The model that the provider billed, where `Model` may be an alias.
    BilledModel,
    /// A response body, or the answer's text.
    Response,
    ResponseId,
    /// An object of token counts.
    Usage,
    InputTokens,
    OutputTokens,
    /// Tokens read from the provider's prompt cache that `InputTokens` includes.
    CachedTokens,
    /// Tokens read from it that `InputTokens` leaves out.
    CacheReadTokens,
    /// Tokens written to it, which `InputTokens` leaves out.
    CacheWriteTokens,
    Cost,
    CostCents,
    /// What a hit would have cost.
    SavedCost,
    User,
    Category,
    /// An HTTP status, or a word such as `failure`.
    Status,
    /// OpenTelemetry's status code.
    SpanStatus,
    Success,
    /// Anything here means that the call failed.
    Error,
    /// Why the call failed, if it did.
    Reason,
    Hit,
    /// The id of the call whose answer was reused.
    HitOrigin,
}

impl Field {
    /// The names under which users map fields, and under which reports show them.
    const NAMED: [(&str, &[Self]); 19] = [
        ("time", &[Self::Time]),
        ("end_time", &[Self::End]),
        ("prompt", &[Self::Prompt, Self::MaybePrompt]),
        ("messages", &[Self::Request]),
        ("url", &[Self::Url]),
        ("system", &[Self::System]),
        ("history", &[Self::History]),
        ("params", &[Self::Params]),
        ("model", &[Self::Model]),
        ("response", &[Self::Response]),
        ("input_tokens", &[Self::InputTokens]),
        ("output_tokens", &[Self::OutputTokens]),
        ("cost", &[Self::Cost, Self::CostCents]),
        ("latency_ms", &[Self::LatencyMs, Self::Latency]),
        ("latency_s", &[Self::LatencySeconds]),
        ("user", &[Self::User]),
        ("category", &[Self::Category]),
        ("status", &[Self::Status]),
        ("cache_hit", &[Self::Hit, Self::HitOrigin]),
    ];

    /// Whether it holds one name, time or number, whose value has no bearing on how the record's
    /// other fields are found and opened.
    pub fn is_single_value(self) -> bool {
        use Field::*;
        !matches!(
            self,
            Kind | Request
                | Prompt
                | MaybePrompt
                | Url
                | System
                | History
                | Params
                | Param
                | Response
                | Usage
        )
    }

    pub fn named(name: &str) -> Result<Self, String> {
        let usual = match name {
            "timestamp" => "time",
            "answer" => "response",
            "request" => "messages",
            name => name,
        };
        let found = Self::NAMED.iter().find(|(name, _)| *name == usual);
        found.map(|(_, fields)| fields[0]).ok_or_else(|| {
            let names = Self::NAMED.map(|(name, _)| name).join(", ");
            format!("`{name}` is not a field of a request; use one of {names}")
        })
    }

    pub fn name(self) -> Option<&'static str> {
        let found = Self::NAMED.iter().find(|(_, fields)| fields.contains(&self));
        found.map(|(name, _)| *name)
    }
}

/// What a format's [`Field::Request`] may hold besides a request body or messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inputs {
    /// Nothing: other text is a stub or is encrypted.
    Bodies,
    /// The prompt's text.
    Text,
    /// Whatever the traced function was given.
    Anything,
}

/// Which of a format's records are calls.
#[derive(Clone, Copy, Debug)]
pub enum Calls {
    All,
    /// Those of these kinds or, without a [`Field::Kind`], those with a model or a request.
    OfKind(&'static [&'static str]),
    None,
}

pub struct Format {
    pub name: &'static str,
    /// A record is of this format if it has all the space-separated keys of one of these, and none
    /// of those that start with `!`.
    markers: &'static [&'static str],
    /// For each field, space-separated paths. The first that holds something is used.
    paths: &'static [(Field, &'static str)],
    pub calls: Calls,
    pub inputs: Inputs,
    /// Its times are in UTC even where they do not say so.
    pub utc: bool,
    /// It traces code, so two instrumentations may each record one call.
    pub traces: bool,
    /// What to do when its records hold no prompts.
    pub remedy: &'static str,
}

impl Format {
    /// Whether it is known by usual field names alone.
    pub fn is_plain(&self) -> bool {
        self.markers.is_empty()
    }
}
