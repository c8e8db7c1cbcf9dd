//! Whether a call failed, and whether it would fail again.

use crate::logs::Outcome;
use crate::logs::formats::{Field, Fields};
use crate::logs::syntax::{Arena, Value, names, number};

const FAILED: [&str; 12] = [
    "error",
    "err",
    "errored",
    "failure",
    "failed",
    "fail",
    "timeout",
    "timed_out",
    "cancelled",
    "canceled",
    "rate_limited",
    "exception",
];
/// In the names of errors, with spaces and underscores left out.
const TRANSIENT: [&str; 6] =
    ["ratelimit", "throttl", "timeout", "overloaded", "unavailable", "exhausted"];
const LASTING: [&str; 11] = [
    "invalid",
    "badrequest",
    "notfound",
    "validation",
    "contextlength",
    "contextwindow",
    "contentpolicy",
    "contentfilter",
    "authentication",
    "permission",
    "accessdenied",
];

/// `reply_error` is the error object of the response body.
#[inline]
pub fn of<'a>(fields: &Fields<'a>, reply_error: Value<'a>, arena: &'a Arena) -> Outcome {
    let signs = [Field::Status, Field::Error, Field::SpanStatus, Field::Success];
    if fields.has_any(signs) || !reply_error.is_null() {
        by_signs(fields, reply_error, arena)
    } else {
        Outcome::Answered
    }
}

fn by_signs<'a>(fields: &Fields<'a>, reply_error: Value<'a>, arena: &'a Arena) -> Outcome {
    let status = fields[Field::Status];
    let code = http_code(status);
    if let Some(outcome) = code.and_then(by_code) {
        return outcome;
    }
    let errors = [fields[Field::Error], reply_error];
    let is_error = |error: &Value<'_>| {
        !error.is_blank()
            && number::flag(*error) != Some(false)
            && !error.scalar().is_some_and(number::is_missing)
    };
    let failed = errors.iter().any(is_error)
        || code.is_none() && status.label().is_some_and(says_failed)
        || matches!(fields[Field::SpanStatus].scalar(), Some("2" | "STATUS_CODE_ERROR" | "ERROR"))
        || number::flag(fields[Field::Success]) == Some(false);
    if !failed {
        return Outcome::Answered;
    }
    let mut reasons = errors.into_iter().chain([fields[Field::Reason]]);
    reasons.find_map(|reason| by_reason(reason.opened(arena))).unwrap_or(Outcome::Failed)
}

/// `timeout` and `upstream_error` do, but not `no_error`.
fn says_failed(status: &str) -> bool {
    let words = || status.split(['_', '-', ' ', '.', ':']);
    names::is_among(status, &FAILED)
        || words().any(|word| names::is_among(word, &FAILED))
            && !words()
                .any(|word| names::is_among(word, &["no", "not", "ok", "success", "without"]))
}

/// The number in `404`, `404.0` or `404 Not Found`.
fn http_code(status: Value<'_>) -> Option<i32> {
    let status = status.label()?;
    status.parse().ok().or_else(|| status.split([' ', '.', ',']).next()?.parse().ok())
}

fn by_code(code: i32) -> Option<Outcome> {
    match code {
        // Helicone's own codes for a timeout or a cancellation are negative.
        ..0 | 408 | 409 | 425 | 429 | 499..600 => Some(Outcome::Failed),
        400..499 => Some(Outcome::Refused),
        _ => None,
    }
}

fn by_reason(reason: Value<'_>) -> Option<Outcome> {
    let Some(text) = reason.scalar() else {
        let parts =
            ["error_code", "code", "status", "error_class", "type"].map(|key| reason.get(key));
        return parts.into_iter().filter(|part| !part.is_null()).find_map(by_reason);
    };
    let code = text.split_once("code: ").map_or(text, |(_, code)| code);
    http_code(Value::Text(code)).and_then(by_code).or_else(|| {
        let name: String = text.chars().take(200).filter(char::is_ascii_alphabetic).collect();
        let name = name.to_ascii_lowercase();
        let holds = |words: &[&str]| words.iter().any(|word| name.contains(word));
        holds(&TRANSIENT).then_some(Outcome::Failed).or(holds(&LASTING).then_some(Outcome::Refused))
    })
}
