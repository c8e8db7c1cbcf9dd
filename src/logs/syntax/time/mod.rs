//! Times in the spellings that logs and spreadsheets use.

mod spelled;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};
use wide::u8x16;

use crate::blocks;
use spelled::{Spelled, fraction, offset};

/// One bit for each digit in `2026-09-14T09:00`, from the right.
const ISO_DIGITS: u32 = 0b1101_1011_0110_1111;
const DAY_MS: f64 = 86_400_000.0;
/// The epoch, counted as spreadsheets count days.
const EPOCH_SERIAL: f64 = 25_569.0;

/// A time in milliseconds since the epoch. Some spellings allow two readings, and only the rest
/// of the file can tell which is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Time {
    Sure(i64),
    /// Like 13/01/2027.
    DayFirst(i64),
    /// Like 01/13/2027.
    MonthFirst(i64),
    /// Like 02/01/2027, read day first and month first.
    DayOrMonth(i64, i64),
    /// Like 46279.375, read as a spreadsheet's days and as seconds.
    DaysOrSeconds(i64, i64),
}

impl Time {
    /// The first reading and the second, which are equal where there is no doubt.
    pub fn readings(self) -> [i64; 2] {
        match self {
            Self::Sure(ms) | Self::DayFirst(ms) | Self::MonthFirst(ms) => [ms, ms],
            Self::DayOrMonth(first, second) | Self::DaysOrSeconds(first, second) => [first, second],
        }
    }
}

/// Reads an epoch in any unit, or a date and time. One without an offset is in `zone`.
pub fn parse(text: &str, zone: &TimeZone) -> Option<Time> {
    let text = text.trim_ascii();
    let spelled = || Spelled::read(text)?.resolve(zone);
    iso(text, zone).map(Time::Sure).or_else(|| epoch(text, zone)).or_else(spelled)
}

/// Reads a time that a user typed, which must allow one reading only.
pub fn parse_sure(text: &str, zone: &TimeZone) -> Option<i64> {
    let [first, second] = parse(text, zone)?.readings();
    (first == second).then_some(first)
}

/// The layout that nearly all logs use, read by position: `2026-09-14T09:00:00`, then any fraction
/// and offset.
#[inline]
fn iso(text: &str, zone: &TimeZone) -> Option<i64> {
    let (start, mut rest) = text.split_at_checked(19)?;
    let start: &[u8; 19] = start.as_bytes().first_chunk()?;
    let digit = |at: usize| start[at].wrapping_sub(b'0');
    let digits = blocks::within(u8x16::new(*start.first_chunk()?), &(b'0'..=b'9')).to_bitmask();
    let marks = [start[4], start[7], start[10], start[13], start[16]];
    if digits != ISO_DIGITS
        || digit(17).max(digit(18)) > 9
        || !matches!(marks, [b'-', b'-', b'T' | b' ', b':', b':'])
    {
        return None;
    }
    let pair = |at: usize| (digit(at) * 10 + digit(at + 1)) as i8;
    let year = i16::from(pair(0)) * 100 + i16::from(pair(2));
    let nanoseconds = fraction(&mut rest);
    let offset = match rest {
        "" => None,
        "Z" => Some(Offset::UTC),
        _ => Some(offset(&mut rest).filter(|_| rest.is_empty())?),
    };
    let civil = DateTime::new(year, pair(5), pair(8), pair(11), pair(14), pair(17), nanoseconds);
    instant(civil.ok()?, offset, zone)
}

#[inline(always)]
fn instant(civil: DateTime, offset: Option<Offset>, zone: &TimeZone) -> Option<i64> {
    let time = offset.map_or_else(|| zone.to_timestamp(civil), |offset| offset.to_timestamp(civil));
    time.ok().map(Timestamp::as_millisecond)
}

/// `20260914`, `20260914090000` or `20260914T090000Z`.
fn compact(text: &str, zone: &TimeZone) -> Option<i64> {
    let (date, clock) = text.split_at_checked(8)?;
    let text = format!("{date}T{:0<6}", clock.trim_start_matches('T'));
    let pieces = Pieces::parse(&text).ok()?;
    instant(pieces.date().to_datetime(pieces.time()?), pieces.to_numeric_offset(), zone)
}

fn epoch(text: &str, zone: &TimeZone) -> Option<Time> {
    let whole = text.parse::<i64>().ok();
    if text.starts_with("20")
        && (whole.is_some() && matches!(text.len(), 8 | 14) || text.get(8..9) == Some("T"))
    {
        return compact(text, zone).map(Time::Sure);
    }
    let number = whole.map(|whole| whole as f64).or_else(|| text.parse().ok());
    let number: f64 =
        number.or_else(|| text.contains(',').then(|| text.replace(',', ".").parse().ok())?)?;
    // The nudge keeps 0.307 from being cut to 0.306.
    let cut = |ms: f64| (ms + 5e-4) as i64;
    let ms = match number {
        0.0..1e11 => cut(number * 1e3),
        1e11..1e14 => cut(number),
        1e14..1e17 => whole.map_or(cut(number / 1e3), |whole| whole / 1000),
        1e17..1e19 => whole.map_or(cut(number / 1e6), |whole| whole / 1_000_000),
        _ => return None,
    };
    if !(40_000.0..60_000.0).contains(&number) {
        return Some(Time::Sure(ms));
    }
    let as_days =
        Timestamp::from_millisecond(((number - EPOCH_SERIAL) * DAY_MS).round() as i64).ok()?;
    Some(Time::DaysOrSeconds(instant(Offset::UTC.to_datetime(as_days), None, zone)?, ms))
}

#[cfg(test)]
mod tests {
    use super::*;

    const NINE: i64 = 1_789_376_400_000;

    fn read(text: &str) -> Option<Time> {
        parse(text, &TimeZone::UTC)
    }

    #[test]
    fn spellings_of_one_instant_agree() {
        for text in [
            "2026-09-14T09:00:00Z",
            "2026-09-14 11:00:00+02",
            "2026-09-14T14:30:00+0530",
            "2026-09-14 09:00:00.000000 UTC",
            "2026-09-14 17:00:00 +0800 CST",
            "2026/9/14 9:00",
            "2026年9月14日 09:00:00",
            "14.09.2026 09:00",
            "14.09.2026T09:00:00.000Z",
            "14/Sep/2026:05:00:00 -0400",
            "14-Sep-26 9:00",
            "Mon, 14 Sep 2026 09:00:00 GMT",
            "Mon Sep 14 09:00:00 2026",
            "Mon Sep 14 2026 11:00:00 GMT+0200 (Central European Summer Time)",
            "September 14th, 2026 at 2:00\u{202f}AM PDT",
            "20260914090000",
            "20260914T090000Z",
            "1789376400",
            "1789376400000",
            "1789376400000999",
            "1789376400000999999",
            "1.7893764E9",
        ] {
            assert_eq!(read(text), Some(Time::Sure(NINE)), "{text}");
        }
        for text in ["1789376400.307", "1789376400,3079", "2026-09-14 09:00:00,307"] {
            assert_eq!(read(text), Some(Time::Sure(NINE + 307)), "{text}");
        }
    }

    #[test]
    fn doubts_are_kept() {
        assert_eq!(read("14/09/2026 09:00"), Some(Time::DayFirst(NINE)));
        assert_eq!(read("9/14/26 9:00 AM"), Some(Time::MonthFirst(NINE)));
        assert!(matches!(read("02/01/2027"), Some(Time::DayOrMonth(a, b)) if a < b));
        assert_eq!(read("46279.375"), Some(Time::DaysOrSeconds(NINE, 46_279_375)));
    }

    #[test]
    fn other_text_is_no_time() {
        for text in ["", "Total", "09:00:00", "2026-13-01", "-5", "NaN", "2026-09-14 09:00 CST"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
