//! Times in the spellings that logs and spreadsheets use.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};

use super::names;

const DAY_MS: f64 = 86_400_000.0;
/// The epoch, counted as spreadsheets count days.
const EPOCH_SERIAL: f64 = 25_569.0;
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
const FILLERS: [&str; 13] = [
    "mon", "tue", "wed", "thu", "fri", "sat", "sun", "t", "at", "st", "nd", "rd", "th",
];
/// Abbreviations that name one offset only, in hours.
const ZONES: [(&str, i8); 16] = [
    ("z", 0),
    ("utc", 0),
    ("gmt", 0),
    ("est", -5),
    ("edt", -4),
    ("cdt", -5),
    ("mst", -7),
    ("mdt", -6),
    ("pst", -8),
    ("pdt", -7),
    ("cet", 1),
    ("cest", 2),
    ("eet", 2),
    ("eest", 3),
    ("msk", 3),
    ("jst", 9),
];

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
    iso(text, zone)
        .map(Time::Sure)
        .or_else(|| epoch(text, zone))
        .or_else(spelled)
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
    let &[
        y1,
        y2,
        y3,
        y4,
        b'-',
        m1,
        m2,
        b'-',
        d1,
        d2,
        b'T' | b' ',
        h1,
        h2,
        b':',
        i1,
        i2,
        b':',
        s1,
        s2,
    ] = start.as_bytes()
    else {
        return None;
    };
    let pair = |tens: u8, ones: u8| {
        (tens.is_ascii_digit() && ones.is_ascii_digit())
            .then(|| ((tens - b'0') * 10 + (ones - b'0')) as i8)
    };
    let year = i16::from(pair(y1, y2)?) * 100 + i16::from(pair(y3, y4)?);
    let nanoseconds = fraction(&mut rest);
    let offset = match rest {
        "" => None,
        "Z" => Some(Offset::UTC),
        _ => Some(offset(&mut rest).filter(|_| rest.is_empty())?),
    };
    let civil = DateTime::new(
        year,
        pair(m1, m2)?,
        pair(d1, d2)?,
        pair(h1, h2)?,
        pair(i1, i2)?,
        pair(s1, s2)?,
        nanoseconds,
    );
    instant(civil.ok()?, offset, zone)
}

#[inline]
fn instant(civil: DateTime, offset: Option<Offset>, zone: &TimeZone) -> Option<i64> {
    let time = offset.map_or_else(
        || zone.to_timestamp(civil),
        |offset| offset.to_timestamp(civil),
    );
    time.ok().map(Timestamp::as_millisecond)
}

/// `20260914`, `20260914090000` or `20260914T090000Z`.
fn compact(text: &str, zone: &TimeZone) -> Option<i64> {
    let (date, clock) = text.split_at_checked(8)?;
    let text = format!("{date}T{:0<6}", clock.trim_start_matches('T'));
    let pieces = Pieces::parse(&text).ok()?;
    instant(
        pieces.date().to_datetime(pieces.time()?),
        pieces.to_numeric_offset(),
        zone,
    )
}

fn epoch(text: &str, zone: &TimeZone) -> Option<Time> {
    let whole = text.parse::<i64>().ok();
    if text.starts_with("20")
        && (whole.is_some() && matches!(text.len(), 8 | 14) || text.get(8..9) == Some("T"))
    {
        return compact(text, zone).map(Time::Sure);
    }
    let number = whole
        .map(|whole| whole as f64)
        .or_else(|| text.parse().ok());
    let number: f64 = number.or_else(|| {
        text.contains(',')
            .then(|| text.replace(',', ".").parse().ok())?
    })?;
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
    Some(Time::DaysOrSeconds(
        instant(Offset::UTC.to_datetime(as_days), None, zone)?,
        ms,
    ))
}

/// The parts of a time that is spelled for people, such as `Mon Sep 14 2026 9:00 PM GMT+0200`.
#[derive(Default)]
struct Spelled<'a> {
    /// The numbers of the date, in the order written.
    date: smallvec::SmallVec<[&'a str; 3]>,
    month: Option<i8>,
    dotted: bool,
    clock: Option<[i8; 3]>,
    nanoseconds: i32,
    afternoon: Option<bool>,
    offset: Option<Offset>,
}

/// Takes the ASCII characters that pass `test` from the start of `rest`.
#[inline]
fn take<'a>(rest: &mut &'a str, test: impl Fn(&u8) -> bool) -> &'a str {
    let (taken, left) = rest.split_at(rest.bytes().take_while(test).count());
    *rest = left;
    taken
}

/// Takes one of `marks` and the digits after it.
#[inline]
fn digits_after<'a>(rest: &mut &'a str, marks: &[u8]) -> Option<&'a str> {
    let [mark, b'0'..=b'9', ..] = rest.as_bytes() else {
        return None;
    };
    *rest = marks
        .iter()
        .any(|known| known == mark)
        .then(|| &rest[1..])?;
    Some(take(rest, u8::is_ascii_digit))
}

/// Takes any fraction of a second, and returns its whole milliseconds in nanoseconds.
#[inline]
fn fraction(rest: &mut &str) -> i32 {
    let digits = digits_after(rest, b".,:").unwrap_or("").bytes();
    digits
        .zip([100_000_000, 10_000_000, 1_000_000])
        .map(|(digit, unit)| i32::from(digit - b'0') * unit)
        .sum()
}

/// Takes `+02`, `+0200` or `+02:00`.
fn offset(rest: &mut &str) -> Option<Offset> {
    let sign = if rest.starts_with('-') { -1 } else { 1 };
    let number = digits_after(rest, b"+-")?;
    let (hours, minutes) = match number.len() {
        1 | 2 => (number, digits_after(rest, b":").unwrap_or("0")),
        length => number.split_at(length - 2),
    };
    let minutes =
        i32::from(hours.parse::<u8>().ok()?) * 60 + i32::from(minutes.parse::<u8>().ok()?);
    Offset::from_seconds(sign * minutes * 60).ok()
}

impl<'a> Spelled<'a> {
    fn read(mut rest: &'a str) -> Option<Self> {
        let mut parts = Self::default();
        while let Some(letter) = rest.chars().next().filter(|&letter| letter != '(') {
            match letter {
                '0'..='9' => parts.number(&mut rest)?,
                '+' | '-' if parts.clock.is_some() => parts.offset = Some(offset(&mut rest)?),
                'a'..='z' | 'A'..='Z' => parts.word(take(&mut rest, u8::is_ascii_alphabetic))?,
                _ if letter.is_alphanumeric() && !"年月日".contains(letter) => return None,
                _ => {
                    parts.dotted |= letter == '.' && parts.date.len() == 1;
                    rest = &rest[letter.len_utf8()..];
                }
            }
        }
        Some(parts)
    }

    fn number(&mut self, rest: &mut &'a str) -> Option<()> {
        let number = take(rest, u8::is_ascii_digit);
        if number.len() > 2 || !rest.starts_with(':') || self.clock.is_some() {
            return (self.date.len() < 3).then(|| self.date.push(number));
        }
        let minute = digits_after(rest, b":")?;
        let second = digits_after(rest, b":").unwrap_or("0");
        self.clock = Some([
            number.parse().ok()?,
            minute.parse().ok()?,
            second.parse().ok()?,
        ]);
        self.nanoseconds = fraction(rest);
        Some(())
    }

    fn word(&mut self, word: &str) -> Option<()> {
        let begins = |name: &&str| {
            word.len() >= 3
                && name
                    .get(..word.len())
                    .is_some_and(|start| start.eq_ignore_ascii_case(word))
        };
        if let Some(month) = MONTHS.iter().position(begins) {
            self.month = Some(month as i8 + 1);
        } else if let Some((_, hours)) = ZONES
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(word))
        {
            self.offset = self.offset.or(Offset::from_hours(*hours).ok());
        } else if names::is_among(word, &["am", "pm"]) {
            self.afternoon = Some(word.eq_ignore_ascii_case("pm"));
        } else if self.offset.is_none() && !names::is_among(&word[..word.len().min(3)], &FILLERS) {
            return None;
        }
        Some(())
    }

    fn resolve(&self, zone: &TimeZone) -> Option<Time> {
        let [hour, minute, second] = self.clock.unwrap_or_default();
        let hour = self
            .afternoon
            .map_or(hour, |afternoon| hour % 12 + 12 * i8::from(afternoon));

        let on = |year: &str, month: Option<i8>, day: &str| {
            let year = match year.len() {
                2 => 2000 + year.parse::<i16>().ok()?,
                4 => year.parse().ok()?,
                _ => return None,
            };
            let civil = DateTime::new(
                year,
                month?,
                day.parse().ok()?,
                hour,
                minute,
                second,
                self.nanoseconds,
            );
            instant(civil.ok()?, self.offset, zone)
        };
        let sure = match (&self.date[..], self.month) {
            (&[year, day], Some(_)) if year.len() == 4 => on(year, self.month, day),
            (&[day, year], Some(_)) => on(year, self.month, day),
            (&[year, month, day], None) if year.len() == 4 => on(year, month.parse().ok(), day),
            (&[day, month, year], None) if self.dotted || day == month => {
                on(year, month.parse().ok(), day)
            }
            (&[first, second, year], None) => {
                return match (
                    on(year, second.parse().ok(), first),
                    on(year, first.parse().ok(), second),
                ) {
                    (Some(day_first), Some(month_first)) => {
                        Some(Time::DayOrMonth(day_first, month_first))
                    }
                    (day_first, month_first) => day_first
                        .map(Time::DayFirst)
                        .or(month_first.map(Time::MonthFirst)),
                };
            }
            _ => None,
        };
        sure.map(Time::Sure)
    }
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
        for text in [
            "1789376400.307",
            "1789376400,3079",
            "2026-09-14 09:00:00,307",
        ] {
            assert_eq!(read(text), Some(Time::Sure(NINE + 307)), "{text}");
        }
    }

    #[test]
    fn doubts_are_kept() {
        assert_eq!(read("14/09/2026 09:00"), Some(Time::DayFirst(NINE)));
        assert_eq!(read("9/14/26 9:00 AM"), Some(Time::MonthFirst(NINE)));
        assert!(matches!(read("02/01/2027"), Some(Time::DayOrMonth(a, b)) if a < b));
        assert_eq!(
            read("46279.375"),
            Some(Time::DaysOrSeconds(NINE, 46_279_375))
        );
    }

    #[test]
    fn other_text_is_no_time() {
        for text in [
            "",
            "Total",
            "09:00:00",
            "2026-13-01",
            "-5",
            "NaN",
            "2026-09-14 09:00 CST",
        ] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
