//! Dates, times of day and epochs.

use std::ops::Range;

use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::cursor::{Cursor, value};
use super::{Kind, token};

/// From 2014 up to the first North American phone number, 201-000-0000.
const EPOCH_SECONDS: Range<i64> = 1_400_000_000..2_010_000_000;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// Year, month and day.
type Day = [i64; 3];

/// What was read: a day, milliseconds since midnight, or both.
struct Moment {
    day: Option<Day>,
    clock_ms: Option<i64>,
}

impl Moment {
    fn kind(&self) -> Kind {
        self.clock_ms.map_or(Kind::Date, |_| Kind::Time)
    }
}

/// A time, date or epoch that starts with a digit.
pub fn numeric(text: &[u8]) -> Option<(usize, Kind)> {
    let mut cursor = Cursor::new(text);
    if let Some(moment) = moment(&mut cursor) {
        return Some((cursor.at, moment.kind()));
    }
    let ms = epoch_ms(&mut cursor)?;
    EPOCH_SECONDS.contains(&(ms / 1000)).then_some((cursor.at, Kind::Epoch))
}

/// A date that starts with the name of a weekday or month, which is `word` bytes long.
pub fn spelled(text: &[u8], word: usize) -> Option<(usize, Kind)> {
    // Most words of prose leave here: a day's number, or a month and then one, must follow.
    let near = &text[word..text.len().min(word + 13)];
    if !(3..=9).contains(&word)
        || !matches!(near.first(), Some(b' ' | b',' | b'.'))
        || !near.iter().any(u8::is_ascii_digit)
    {
        return None;
    }
    let mut cursor = Cursor::new(text);
    cursor.attempt(|cursor| name(cursor, &WEEKDAYS).and_then(|_| gap(cursor)));
    let moment = moment(&mut cursor).filter(|moment| moment.day.is_some())?;
    Some((cursor.at, moment.kind()))
}

/// The moment, in milliseconds since 1970, that a date, time, epoch, ULID or UUIDv7 stands for.
/// Zones are ignored. An epoch may lie in any year: the caller knows which are plausible.
pub fn instant_ms(text: &str) -> Option<i64> {
    if let Some(ms) = token::embedded_ms(text.as_bytes()) {
        return Some(ms);
    }
    let mut cursor = Cursor::new(text.as_bytes());
    cursor.attempt(|cursor| name(cursor, &WEEKDAYS).and_then(|_| gap(cursor)));
    let Some(moment) = moment(&mut cursor) else {
        return epoch_ms(&mut cursor);
    };
    let [year, month, day] = moment.day?;
    let midnight = DateTime::new(year as i16, month as i8, day as i8, 0, 0, 0, 0).ok()?;
    let midnight = Offset::UTC.to_timestamp(midnight).ok()?.as_millisecond();
    Some(midnight + moment.clock_ms.unwrap_or(0))
}

fn epoch_ms(cursor: &mut Cursor) -> Option<i64> {
    let digits = cursor.take(10..=19, u8::is_ascii_digit)?;
    let ms = match digits.len() {
        10 => value(digits) * 1000 + cursor.attempt(fraction_ms).unwrap_or(0),
        13 | 16 | 19 => {
            cursor.attempt(fraction_ms);
            value(&digits[..13])
        }
        // .NET counts in steps of 100 ns from the year 1.
        18 if digits[0] == b'6' => value(digits) / 10_000 - 62_135_596_800_000,
        _ => return None,
    };
    cursor.word_ends().map(|()| ms)
}

fn fraction_ms(cursor: &mut Cursor) -> Option<i64> {
    cursor.literal(".")?;
    let digits = cursor.take(1..=9, u8::is_ascii_digit)?;
    Some(value(digits) * 1000 / 10_i64.pow(digits.len() as u32))
}

fn moment(cursor: &mut Cursor) -> Option<Moment> {
    [compact, constructed, written].iter().find_map(|form| cursor.attempt(form))
}

fn written(cursor: &mut Cursor) -> Option<Moment> {
    let mut day = [year_first, year_last, day_and_month, month_and_day]
        .iter()
        .find_map(|form| cursor.attempt(form));
    let clock_ms = match day {
        Some(_) => cursor.attempt(clock_after_date),
        None => Some(clock(cursor)?),
    };
    match (&mut day, cursor.rest()) {
        (Some([year @ 0, ..]), _) => *year = cursor.attempt(year_after_clock).unwrap_or(0),
        // In `user:5:01/02/2026` the date starts later.
        (None, [b'/' | b'.', digit, ..]) if digit.is_ascii_digit() => return None,
        _ => {}
    }
    cursor.word_ends().map(|()| Moment { day, clock_ms })
}

/// The end of `Fri Jan 2 15:04:05 CET 2026`.
fn year_after_clock(cursor: &mut Cursor) -> Option<i64> {
    cursor.attempt(|cursor| cursor.literal(" ").and(cursor.take(3..=4, u8::is_ascii_uppercase)));
    cursor.literal(" ")?;
    year(cursor)
}

/// What Python prints inside `datetime(2026, 1, 2, 15, 4, 5, 123456)`.
fn constructed(cursor: &mut Cursor) -> Option<Moment> {
    let year = year(cursor)?;
    let mut next = |values| {
        cursor.attempt(|cursor| cursor.literal(", ").and_then(|()| cursor.number(1..=6, values)))
    };
    let day = [year, next(1..=12)?, next(1..=31)?];
    let minutes = next(0..=23)? * 60 + next(0..=59)?;
    let seconds = minutes * 60 + next(0..=59).unwrap_or(0);
    let clock_ms = Some(seconds * 1000 + next(0..=999_999).unwrap_or(0) / 1000);
    Some(Moment { day: Some(day), clock_ms })
}

/// `20260102T150405Z`, `20260102_150405`, `20260102150405123456`. A bare `20260102` is too like
/// an order number.
fn compact(cursor: &mut Cursor) -> Option<Moment> {
    let digits = cursor.take(8..=23, u8::is_ascii_digit)?;
    let day = [&digits[..4], &digits[4..6], &digits[6..8]].map(value);
    let clock = match digits.len() {
        8 => {
            cursor.one_of(b"T_-")?;
            cursor.take(6..=9, u8::is_ascii_digit)?
        }
        12 | 14 | 17 | 20 | 23 => &digits[8..],
        _ => return None,
    };
    let part = |range| clock.get(range).map_or(0, value);
    let (hour, minute, second) = (part(0..2), part(2..4), part(4..6));
    let is_day = (2000..2100).contains(&day[0]) && is_month_and_day(day[1], day[2]);
    if !is_day || hour > 23 || minute > 59 || second > 59 {
        return None;
    }
    let ms = cursor.attempt(fraction_ms).unwrap_or(part(6..9));
    cursor.attempt(zone);
    cursor.word_ends().map(|()| Moment {
        day: Some(day),
        clock_ms: Some(((hour * 60 + minute) * 60 + second) * 1000 + ms),
    })
}

fn is_month_and_day(month: i64, day: i64) -> bool {
    (1..=12).contains(&month) && (1..=31).contains(&day)
}

fn year(cursor: &mut Cursor) -> Option<i64> {
    cursor.number(4..=4, 1900..=2099)
}

/// `2026-01-02`, `2026/1/2`, `2026年1月2日`.
fn year_first(cursor: &mut Cursor) -> Option<Day> {
    let year = year(cursor)?;
    let mark = cursor.one_of(b"-/._");
    let mark_or = |cursor: &mut Cursor, sign| match mark {
        Some(mark) => cursor.one_of(&[mark]).map(drop),
        None => cursor.literal(sign),
    };
    if mark.is_none() {
        cursor.literal("年")?;
    }
    let month = cursor.number(1..=2, 1..=12)?;
    mark_or(cursor, "月")?;
    let day = cursor.number(1..=2, 1..=31)?;
    cursor.literal("日");
    Some([year, month, day])
}

/// `02.01.2026`, `1/2/2026`, `02-01-2026`. Only with slashes is the month taken to come first.
fn year_last(cursor: &mut Cursor) -> Option<Day> {
    let first = cursor.number(1..=2, 1..=31)?;
    let mark = cursor.one_of(b"-/.")?;
    let second = cursor.number(1..=2, 1..=31)?;
    cursor.one_of(&[mark])?;
    let year = year(cursor)?;
    let month_first = second > 12 || (mark == b'/' && first <= 12);
    let (month, day) = if month_first { (first, second) } else { (second, first) };
    is_month_and_day(month, day).then_some([year, month, day])
}

/// `02 Jan 2026`, `2nd January 2026`, `02/Jan/2026`.
fn day_and_month(cursor: &mut Cursor) -> Option<Day> {
    let day = ordinal(cursor)?;
    cursor.one_of(b" -/")?;
    let month = name(cursor, &MONTHS)?;
    cursor.one_of(b"-/").map(drop).or_else(|| gap(cursor))?;
    Some([year(cursor)?, month, day])
}

/// `January 2, 2026`, and `Jan  2` when a time follows.
fn month_and_day(cursor: &mut Cursor) -> Option<Day> {
    let month = name(cursor, &MONTHS)?;
    gap(cursor)?;
    let day = ordinal(cursor)?;
    let year = cursor
        .attempt(|cursor| gap(cursor).and_then(|()| year(cursor)))
        .or_else(|| clock_after_date(&mut cursor.clone()).map(|_| 0))?;
    Some([year, month, day])
}

fn ordinal(cursor: &mut Cursor) -> Option<i64> {
    let day = cursor.number(1..=2, 1..=31)?;
    let _ = ["st", "nd", "rd", "th"].iter().any(|ending| cursor.literal(ending).is_some());
    Some(day)
}

fn gap(cursor: &mut Cursor) -> Option<()> {
    cursor.take(1..=3, |byte| b" ,.".contains(byte)).map(drop)
}

/// The place, from 1, of the name that is spelled out or shortened here.
fn name(cursor: &mut Cursor, names: &[&str]) -> Option<i64> {
    let word = cursor.take(3..=9, u8::is_ascii_alphabetic)?;
    let place = names.iter().position(|name| {
        let start = name.as_bytes().get(..word.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(word))
            && (word.len() <= 4 || word.len() == name.len())
    })?;
    Some(place as i64 + 1)
}

fn clock_after_date(cursor: &mut Cursor) -> Option<i64> {
    cursor
        .one_of(b"T_:-+")
        .map(drop)
        .or_else(|| cursor.literal("%20"))
        .or_else(|| cursor.attempt(gap));
    cursor.literal("at ");
    cursor.attempt(clock).or_else(|| {
        // Forms that only a date before them gives away: `15-04-05`, `15%3A04%3A05`.
        let hour = cursor.number(2..=2, 0..=23)?;
        let mut next = || {
            (cursor.one_of(b"-_.").map(drop)).or_else(|| cursor.literal("%3A"))?;
            cursor.number(2..=2, 0..=59)
        };
        let seconds = (hour * 60 + next()?) * 60 + next()?;
        let ms = cursor.attempt(fraction_ms).unwrap_or(0);
        cursor.attempt(zone);
        Some(seconds * 1000 + ms)
    })
}

/// `15:04`, `3:04:05.123 PM`, `15:04:05+02:00`.
fn clock(cursor: &mut Cursor) -> Option<i64> {
    if let Some(ms) = cursor.attempt(chinese_clock) {
        return Some(ms);
    }
    let sixtieths = |cursor: &mut Cursor| {
        cursor.literal(":")?;
        cursor.number(2..=2, 0..=59)
    };
    let mut hour = cursor.number(1..=2, 0..=23)?;
    let minute = sixtieths(cursor)?;
    let second = cursor.attempt(sixtieths);
    let ms = second.and_then(|_| cursor.attempt(fraction_ms));
    let half = cursor.attempt(|cursor| {
        cursor.literal(" ").or_else(|| cursor.literal("\u{202f}"));
        let half = cursor.one_of(b"aApP")?;
        cursor.one_of(b"mM")?;
        cursor.word_ends().map(|()| half.to_ascii_lowercase())
    });
    if let Some(half) = half {
        hour = hour % 12 + if half == b'p' { 12 } else { 0 };
    }
    // Without seconds, `9:00-17:00` is opening hours and not an offset.
    if second.is_some() || cursor.rest().starts_with(b"Z") {
        cursor.attempt(zone);
    }
    Some(((hour * 60 + minute) * 60 + second.unwrap_or(0)) * 1000 + ms.unwrap_or(0))
}

/// `15时04分05秒`, `15点04分`.
fn chinese_clock(cursor: &mut Cursor) -> Option<i64> {
    let mut part = |most, units: &[&str]| {
        cursor.attempt(|cursor| {
            let number = cursor.number(1..=2, 0..=most)?;
            units.iter().find_map(|unit| cursor.literal(unit)).map(|()| number)
        })
    };
    let minutes = part(23, &["时", "時", "点"])? * 60 + part(59, &["分"])?;
    Some((minutes * 60 + part(59, &["秒"]).unwrap_or(0)) * 1000)
}

fn zone(cursor: &mut Cursor) -> Option<()> {
    cursor.literal(" ");
    let named = ["Z", "UTC", "GMT"].iter().find_map(|zone| cursor.literal(zone));
    let offset = cursor.attempt(|cursor| {
        cursor.one_of(b"+-")?;
        cursor.number(4..=4, 0..=1400).or_else(|| {
            cursor.number(2..=2, 0..=14)?;
            cursor.literal(":")?;
            cursor.number(2..=2, 0..=45)
        })
    });
    named.or(offset.map(drop))?;
    cursor.word_ends()
}
