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
const ZONES: [(&str, i32); 16] = [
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
    let time = match text.as_bytes().get(4) {
        Some(b'-') => iso(text, zone),
        _ => epoch(text, zone).or_else(|| iso(text, zone)),
    };
    time.or_else(|| Spelled::read(text)?.resolve(zone))
}

/// Reads a time that a user typed, which must allow one reading only.
pub fn parse_sure(text: &str, zone: &TimeZone) -> Option<i64> {
    let [first, second] = parse(text, zone)?.readings();
    (first == second).then_some(first)
}

fn iso(text: &str, zone: &TimeZone) -> Option<Time> {
    let pieces = Pieces::parse(text).ok()?;
    let civil = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    instant(civil, pieces.to_numeric_offset(), zone).map(Time::Sure)
}

fn instant(civil: DateTime, offset: Option<Offset>, zone: &TimeZone) -> Option<i64> {
    let time = offset.map_or_else(
        || zone.to_timestamp(civil),
        |offset| offset.to_timestamp(civil),
    );
    time.ok().map(Timestamp::as_millisecond)
}

fn epoch(text: &str, zone: &TimeZone) -> Option<Time> {
    let whole = text.parse::<i64>().ok();
    if whole.is_some() && text.starts_with("20") && matches!(text.len(), 8 | 14) {
        let (date, clock) = text.split_at(8);
        return iso(&format!("{date}T{clock:0<6}"), zone);
    }
    let number = whole
        .map(|whole| whole as f64)
        .or_else(|| text.parse().ok());
    let number: f64 = number.or_else(|| text.replacen(',', ".", 1).parse().ok())?;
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
    offset: Option<i32>,
}

/// Takes the characters that pass `test` from the start of `rest`.
fn take<'a>(rest: &mut &'a str, test: impl Fn(char) -> bool) -> &'a str {
    let (taken, left) = rest.split_at(rest.find(|letter| !test(letter)).unwrap_or(rest.len()));
    *rest = left;
    taken
}

fn digits<'a>(rest: &mut &'a str) -> &'a str {
    take(rest, |letter| letter.is_ascii_digit())
}

/// Takes one of `marks` and the digits after it.
fn digits_after<'a>(rest: &mut &'a str, marks: &[char]) -> Option<&'a str> {
    *rest = rest
        .strip_prefix(marks)
        .filter(|rest| rest.starts_with(|letter: char| letter.is_ascii_digit()))?;
    Some(digits(rest))
}

impl<'a> Spelled<'a> {
    fn read(mut rest: &'a str) -> Option<Self> {
        let mut parts = Self::default();
        while let Some(letter) = rest.chars().next().filter(|&letter| letter != '(') {
            match letter {
                '0'..='9' => parts.number(&mut rest)?,
                '+' | '-' if parts.clock.is_some() => parts.offset(&mut rest)?,
                'a'..='z' | 'A'..='Z' => {
                    parts.word(take(&mut rest, |letter| letter.is_ascii_alphabetic()))?
                }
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
        let number = digits(rest);
        if number.len() > 2 || !rest.starts_with(':') || self.clock.is_some() {
            return (self.date.len() < 3).then(|| self.date.push(number));
        }
        let minute = digits_after(rest, &[':'])?;
        let second = digits_after(rest, &[':']).unwrap_or("0");
        self.clock = Some([
            number.parse().ok()?,
            minute.parse().ok()?,
            second.parse().ok()?,
        ]);
        if let Some(fraction) = digits_after(rest, &['.', ',', ':']) {
            let fraction = &fraction[..fraction.len().min(9)];
            self.nanoseconds =
                fraction.parse::<i32>().ok()? * 10_i32.pow(9 - fraction.len() as u32);
        }
        Some(())
    }

    fn offset(&mut self, rest: &mut &'a str) -> Option<()> {
        let sign = if rest.starts_with('-') { -1 } else { 1 };
        let number = digits_after(rest, &['+', '-'])?;
        let (hours, minutes) = match number.len() {
            1 | 2 => (number, digits_after(rest, &[':']).unwrap_or("0")),
            length => number.split_at(length - 2),
        };
        let minutes =
            i32::from(hours.parse::<u8>().ok()?) * 60 + i32::from(minutes.parse::<u8>().ok()?);
        self.offset = Some(sign * minutes * 60);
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
            self.offset = self.offset.or(Some(hours * 3600));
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
        let offset = self.offset.map(Offset::from_seconds).transpose().ok()?;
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
            instant(civil.ok()?, offset, zone)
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
