//! Tells plumbing from content. A request id or the time of asking is plumbing; an order number
//! or the time of a booking is what the question is about.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{BusterKind, Place};
use crate::blocks;
use crate::logs::Request;
use crate::text::{self, Kind};
use crate::units::{HOUR, MINUTE};

/// An id of any shape after a label that makes it plumbing.
static LABELLED_ID: LazyLock<Regex> = LazyLock::new(|| {
    let label = r"(?:request|req|trace|correlation|span|session|conversation|run|message|msg|call)[ _-]?(?:uu)?id";
    regex(&format!(
        r#"(?i-u)(?:\b|_)(?:{label}["']? ?[:=#]?|(?:nonce|seed|traceparent|rid)["']? ?[:=]|(?:req|trace)[_-]) ?["']?([\w-]*\d[\w-]*)"#
    ))
});

/// Words that make a nearby id or date part of the question, or say whose question it is.
const CONTENT_WORDS: &str = "order invoice ticket tracking parcel package shipment delivery booking reservation transaction payment \
    refund account customer user tenant member patient product sku serial document file commit case claim policy contract birth due \
    订单 訂單 单号 單號 发票 快递 工单 交易 账号 用户 заказ счёт счет накладн посылк платеж пользовател клиент";
/// Words that make the time after them the time of asking.
const NOW_WORDS: &str =
    "now current today timestamp sent asked 当前 现在 今天 时间戳 сейчас текущ сегодня";
/// Labels that do so when a colon or an equals sign follows.
const TIME_LABELS: &str = "time date ts 时间 日期 время дата";

const FEWEST_DIGITS: u32 = 5;
/// How far back a label or an opening bracket may stand.
const LABEL_BYTES: usize = 32;
/// A clock in any time zone is within this of UTC, and a date within a day more.
const ZONES_MS: i64 = (14 * HOUR + 2 * MINUTE) as i64 * 1000;
const RECENT_MS: i64 = ZONES_MS + 24 * HOUR as i64 * 1000;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// A piece of text that may be volatile.
#[derive(Debug)]
pub struct Span {
    pub range: Range<usize>,
    pub kind: BusterKind,
    /// Where its label starts, if that is known to be harmless to show.
    label: usize,
    instant_ms: Option<i64>,
    condition: Condition,
}

/// What must hold of the request for a span to be volatile.
#[derive(Clone, Copy, Debug)]
enum Condition {
    None,
    /// The answer does not quote it.
    NotQuoted,
    Recent,
    /// It shows the request's own time, in some zone.
    TracksTheClock,
}

impl Span {
    pub fn is_volatile_in(&self, text: &str, request: &Request<'_>) -> bool {
        match self.condition {
            Condition::None => true,
            Condition::NotQuoted => {
                !request.answer.is_some_and(|answer| answer.contains(&text[self.range.clone()]))
            }
            Condition::Recent => self.is_recent(request),
            Condition::TracksTheClock => self.distance_ms(request).is_some_and(|distance| {
                let (half_hour, slack) = (30 * MINUTE as i64 * 1000, MINUTE as i64 * 1000);
                distance <= ZONES_MS && (distance + slack) % half_hour <= 2 * slack
            }),
        }
    }

    pub fn is_recent(&self, request: &Request<'_>) -> bool {
        self.distance_ms(request).is_some_and(|distance| distance <= RECENT_MS)
    }

    fn distance_ms(&self, request: &Request<'_>) -> Option<i64> {
        Some(self.instant_ms?.checked_sub(request.time_ms?)?.saturating_abs())
    }

    pub fn example(&self, text: &str) -> String {
        super::super::texts::cut(text[self.label..self.range.end].trim_start(), 120).to_owned()
    }
}

/// The spans of `text`, from left to right and without overlaps.
pub fn find(text: &str, place: Place) -> Vec<Span> {
    // Most prompts have too few digits for a time or an id, and no sign that could label one.
    let digits: u32 = blocks::of(text).map(|block| block.within(b'0'..=b'9').count_ones()).sum();
    let has_signs = || blocks::of(text).any(|block| block.any_of(*b":=_#[(") != 0);
    if digits == 0 || digits < FEWEST_DIGITS && !has_signs() {
        return Vec::new();
    }
    let labelled = LABELLED_ID.captures_iter(text).filter_map(|found| {
        let (label, range) = (found.get(0)?.start(), found.get(1)?.range());
        Some(Span {
            range,
            kind: BusterKind::RequestId,
            label,
            instant_ms: None,
            condition: Condition::None,
        })
    });
    let is_about_something =
        std::cell::LazyCell::new(|| has_word(&text.to_lowercase(), CONTENT_WORDS));
    let recognised =
        text::find(text).filter_map(|found| judge(text, found, place, || *is_about_something));
    let mut spans: Vec<_> = labelled.chain(recognised).collect();
    spans.sort_by_key(|span| span.range.start);
    spans.dedup_by(|later, earlier| later.range.start < earlier.range.end);
    spans
}

fn judge(
    text: &str,
    found: text::Found,
    place: Place,
    is_about_something: impl Fn() -> bool,
) -> Option<Span> {
    let kind = match found.kind {
        Kind::Time | Kind::Epoch => BusterKind::Timestamp,
        Kind::Date => BusterKind::Date,
        Kind::Uuid | Kind::Ulid | Kind::Hex | Kind::Token => BusterKind::RequestId,
        Kind::Address => BusterKind::MemoryAddress,
        Kind::Email | Kind::Phone | Kind::Card | Kind::Ip | Kind::Number => return None,
    };
    let (range, value) = (found.range.clone(), &text[found.range]);
    let label_start = label_start(text, range.start);
    let label = text[label_start..range.start].to_lowercase();
    let is_time = matches!(kind, BusterKind::Timestamp | BusterKind::Date);
    let says_now = is_time && has_word(&label, NOW_WORDS);
    if !says_now && has_word(&label, CONTENT_WORDS) {
        return None;
    }
    let instant_ms = text::instant_ms(value);
    let by_the_application = matches!(place, Place::SystemPrompt | Place::Params);
    let is_apart = says_now
        || stands_apart(text, &range)
        || is_time && label.contains([':', '=', '：']) && has_word(&label, TIME_LABELS);
    let has_seconds = found.kind == Kind::Epoch || value.matches(':').count() > 1;
    let condition = match kind {
        BusterKind::RequestId if by_the_application || is_apart && !is_about_something() => {
            Condition::NotQuoted
        }
        BusterKind::MemoryAddress if by_the_application || label.ends_with("object at ") => {
            Condition::NotQuoted
        }
        BusterKind::Timestamp | BusterKind::Date if by_the_application => Condition::None,
        BusterKind::Timestamp if says_now || is_apart && has_seconds => Condition::None,
        BusterKind::Timestamp if is_apart || has_seconds => Condition::TracksTheClock,
        BusterKind::Date if says_now => Condition::Recent,
        _ => return None,
    };
    // What stands before a value in a user's own words may be private.
    let is_harmless = by_the_application && !label.contains(|c: char| c.is_ascii_digit());
    let label = if is_harmless { label_start } else { range.start };
    Some(Span { range, kind, label, instant_ms, condition })
}

/// Where the few whole words before `at`, in its sentence, begin.
fn label_start(text: &str, at: usize) -> usize {
    let from = text.ceil_char_boundary(at.saturating_sub(LABEL_BYTES));
    let window = &text[from..at];
    let sentence = [". ", "? ", "! ", "\n", ",", "。", "？", "，", "{"]
        .iter()
        .filter_map(|end| Some(window.rfind(end)? + end.len()))
        .max();
    let whole_word = if from == 0 {
        0
    } else {
        window.find(|c: char| c == ' ' || !c.is_ascii()).unwrap_or(window.len())
    };
    from + sentence.unwrap_or(whole_word)
}

/// Whether the value is in brackets, or a sentence or line of its own, beside other text.
fn stands_apart(text: &str, range: &Range<usize>) -> bool {
    let (before, after) = (&text[..range.start], &text[range.end..]);
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(LABEL_BYTES))..];
    let in_brackets =
        near.rfind(['[', '(', '<', '（', '【']) > near.rfind([']', ')', '>', '）', '】']);
    let (before, after) = (before.trim_end_matches(' '), after.trim_start_matches(' '));
    let starts = before.is_empty() || before.ends_with(['\n', '.', '?', '!', '。', '？', '|']);
    let ends = after.is_empty()
        || after.starts_with(['\n', '.', ':', '|', '-'])
        || after.starts_with(char::is_uppercase);
    (in_brackets || starts && ends) && before.chars().chain(after.chars()).any(char::is_alphabetic)
}

/// Whether one of the space-separated `words` starts a word of the lower-case `text`.
fn has_word(text: &str, words: &str) -> bool {
    words.split_whitespace().any(|word| {
        text.match_indices(word)
            .any(|(at, _)| !text[..at].ends_with(|c: char| c.is_ascii_alphabetic()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const ID: &str = "550e8400-e29b-41d4-a716-446655440000";

    fn volatile(place: Place, text: &str) -> Vec<BusterKind> {
        let asked: jiff::Timestamp = "2026-12-07T10:00:05Z".parse().unwrap();
        let request = Request { time_ms: Some(asked.as_millisecond()), ..Request::default() };
        find(text, place)
            .iter()
            .filter(|span| span.is_volatile_in(text, &request))
            .map(|span| span.kind)
            .collect()
    }

    #[test]
    fn plumbing_is_volatile() {
        use {BusterKind::*, Place::*};
        for (place, text, kind) in [
            (SystemPrompt, "Be brief. It is 2026-12-07T10:00:04Z.".to_owned(), Timestamp),
            (SystemPrompt, "Today is 2026-12-07.".to_owned(), Date),
            (SystemPrompt, "当前时间：2026-12-07 18:00:04".to_owned(), Timestamp),
            (SystemPrompt, format!("Help the customer. Ref {ID}"), RequestId),
            (
                SystemPrompt,
                "Tools: <app.Search object at 0x7f3a9c2b1d50>".to_owned(),
                MemoryAddress,
            ),
            (Params, r#"{"seed":48213,"temperature":0}"#.to_owned(), RequestId),
            (Message, "[2026-12-07 10:00:04] How do I return an order?".to_owned(), Timestamp),
            (Message, "As of 2026-12-07 18:00:04 what is the fee".to_owned(), Timestamp),
            (Message, "Where is my order? request_id=88213".to_owned(), RequestId),
            (Message, format!("[{ID}] What are your hours?"), RequestId),
            (Message, format!("What are your hours? {ID}"), RequestId),
        ] {
            assert_eq!(volatile(place, &text), [kind], "{text}");
        }
    }

    #[test]
    fn content_is_not() {
        for (place, text) in [
            (Place::Message, "Where is order 1234567890?".to_owned()),
            (Place::Message, format!("Where is order {ID}?")),
            (Place::Message, format!("Where is my parcel?\n{ID}")),
            (Place::Message, format!("What is the status of {ID}")),
            (Place::Message, ID.to_owned()),
            (Place::Message, "Book a table for 2026-12-07 19:30".to_owned()),
            (Place::Message, "Why did the job fail at 2026-12-06 03:12:44?".to_owned()),
            (Place::Message, "Are you open on 2026-12-07?".to_owned()),
            (Place::SystemPrompt, format!("Be brief. User id: {ID}")),
        ] {
            assert_eq!(volatile(place, &text), [], "{text}");
        }
    }
}
