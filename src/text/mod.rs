//! Recognises times, ids and secrets in text, for prompts and key names alike.
//!
//! Each recogniser looks at the bytes from the start of an ASCII word and returns the length of
//! what it found there. One that fails has looked a bounded distance, so time is linear.

mod contact;
mod cursor;
mod oddness;
mod password;
mod time;
mod token;

use std::borrow::Cow;
use std::ops::Range;

pub use oddness::is_short_id;
pub use time::instant_ms;

/// What a piece of text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    /// A time of day, alone or with its date.
    Time,
    /// Seconds, milliseconds, microseconds or nanoseconds since 1970.
    Epoch,
    /// A date without a time.
    Date,
    Uuid,
    Ulid,
    /// Eight or more hexadecimal digits: a digest or an id.
    Hex,
    /// Random letters and digits, such as a request id or an API key, or a password after its label.
    Token,
    /// Where an object lies in memory.
    Address,
    Email,
    Phone,
    Card,
    Ip,
    /// Any other run of nine or more digits, such as an account or passport number.
    Number,
}

impl Kind {
    /// What [`mask`] shows in its place, if it may be a secret.
    fn cover(self) -> Option<&'static str> {
        match self {
            Self::Time | Self::Epoch | Self::Date | Self::Address => None,
            Self::Uuid => Some("{uuid}"),
            Self::Ulid => Some("{ulid}"),
            Self::Hex => Some("{hex}"),
            Self::Token => Some("{token}"),
            Self::Email => Some("{email}"),
            Self::Phone => Some("{phone}"),
            Self::Card => Some("{card}"),
            Self::Ip => Some("{ip}"),
            Self::Number => Some("{number}"),
        }
    }
}

/// A recognised piece of text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    /// Byte offsets, on character boundaries.
    pub range: Range<usize>,
    pub kind: Kind,
}

/// The times, ids and secrets in `text`, from left to right and without overlaps.
pub fn find(text: &str) -> impl Iterator<Item = Found> + '_ {
    let mut done = 0;
    let mut email = contact::next_email(text, 0);
    std::iter::from_fn(move || {
        // An address is only known by its `@`, so those are found first and the rest between them.
        let limit = email.as_ref().map_or(text.len(), |range| range.start);
        let found = next(&text.as_bytes()[..limit], done).or_else(|| {
            let range = email.take()?;
            email = contact::next_email(text, range.end);
            let kind = Kind::Email;
            Some(Found { range, kind })
        });
        done = found.as_ref().map_or(text.len(), |found| found.range.end);
        found
    })
}

/// The text with `{email}`, `{token}` and the like in place of whatever may be a secret.
pub fn mask(text: &str) -> Cow<'_, str> {
    let (mut masked, mut done) = (String::new(), 0);
    for Found { range, kind } in find(text) {
        if let Some(cover) = kind.cover() {
            masked.extend([&text[done..range.start], cover]);
            done = range.end;
        }
    }
    if done == 0 {
        return Cow::Borrowed(text);
    }
    Cow::Owned(masked + &text[done..])
}

fn next(text: &[u8], done: usize) -> Option<Found> {
    let mut at = done;
    loop {
        at += text[at..].iter().position(u8::is_ascii_alphanumeric)?;
        let (before, rest) = (&text[done..at], &text[at..]);
        let word = cursor::run(rest, u8::is_ascii_alphanumeric);
        if let Some((lead, length, kind)) = contact::address_or_phone(before, rest, word) {
            let range = at - lead..at + length;
            return Some(Found { range, kind });
        }
        let found = |start: usize, (length, kind): (usize, Kind)| {
            let range = start..start + length;
            Some(Found { range, kind })
        };
        let letters = cursor::run(rest, u8::is_ascii_alphabetic);
        let here = match letters {
            0 => token::uuid(rest).or_else(|| numeric(rest, word)),
            _ if letters == word => time::spelled(rest, word),
            _ => None,
        };
        let here = here.or_else(|| token::find(before, rest, word));
        // An id after `token=` keeps its own kind.
        let password =
            password::find(before, rest).filter(|&length| here.is_none_or(|here| here.0 < length));
        if let Some(here) = password.map(|length| (length, Kind::Token)).or(here) {
            return found(at, here);
        }
        // A number glued to letters: `tel13812345678`, `13812345678x`.
        let glued = &rest[letters..];
        let digits = cursor::run(glued, u8::is_ascii_digit);
        if (1..word).contains(&digits)
            && let Some(here) = numeric(glued, digits)
        {
            return found(at + letters, here);
        }
        at += word;
    }
}

/// Whatever starts with a digit and is not random.
fn numeric(text: &[u8], word: usize) -> Option<(usize, Kind)> {
    let digits = cursor::run(text, u8::is_ascii_digit);
    // Most numbers leave here: they are short, and no more of a date or a number follows.
    let goes_on = match text[digits..] {
        _ if digits > 8 => true,
        [b'T', ..] => digits == 8,
        [b's' | b'n' | b'r' | b't', ..] => digits <= 2,
        [b':', next, ..] => digits <= 2 && next.is_ascii_digit(),
        [mark, _, ..] => !mark.is_ascii_alphanumeric(),
        _ => false,
    };
    goes_on.then_some(())?;
    contact::ipv4(text)
        .or_else(|| time::numeric(text))
        .or_else(|| contact::grouped_digits(text))
        .or_else(|| long_number(&text[..word]))
}

fn long_number(word: &[u8]) -> Option<(usize, Kind)> {
    let kind = match word.len() {
        _ if !word.iter().all(u8::is_ascii_digit) => return None,
        0..=8 => return None,
        10..=12 => Kind::Phone,
        _ if contact::is_card(word) => Kind::Card,
        _ => Kind::Number,
    };
    Some((word.len(), kind))
}

#[cfg(test)]
mod tests;
