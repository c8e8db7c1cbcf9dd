//! Times that are written for people, read word by word.

use jiff::civil::DateTime;
use jiff::fmt::strtime;
use jiff::tz::{Offset, TimeZone};

use super::{Time, instant};
use crate::logs::syntax::names;

const FILLERS: [&str; 13] =
    ["mon", "tue", "wed", "thu", "fri", "sat", "sun", "t", "at", "st", "nd", "rd", "th"];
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

/// The parts of a time that is spelled for people, such as `Mon Sep 14 2026 9:00 PM GMT+0200`.
#[derive(Default)]
pub struct Spelled<'a> {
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
    *rest = marks.iter().any(|known| known == mark).then(|| &rest[1..])?;
    Some(take(rest, u8::is_ascii_digit))
}

/// Takes any fraction of a second, and returns its whole milliseconds in nanoseconds.
#[inline]
pub fn fraction(rest: &mut &str) -> i32 {
    let digit = |byte: u8| i32::from(byte - b'0');
    let milliseconds = match *digits_after(rest, b".,:").unwrap_or("").as_bytes() {
        [] => 0,
        [a] => digit(a) * 100,
        [a, b] => digit(a) * 100 + digit(b) * 10,
        [a, b, c, ..] => digit(a) * 100 + digit(b) * 10 + digit(c),
    };
    milliseconds * 1_000_000
}

/// Takes `+02`, `+0200` or `+02:00`.
pub fn offset(rest: &mut &str) -> Option<Offset> {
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
    pub fn read(mut rest: &'a str) -> Option<Self> {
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
        self.clock = Some([number.parse().ok()?, minute.parse().ok()?, second.parse().ok()?]);
        self.nanoseconds = fraction(rest);
        Some(())
    }

    fn word(&mut self, word: &str) -> Option<()> {
        let start = &word[..word.len().min(3)];
        if let Ok(parsed) = strtime::parse("%b", start) {
            self.month = parsed.month();
        } else if let Some((_, hours)) =
            ZONES.iter().find(|(name, _)| name.eq_ignore_ascii_case(word))
        {
            self.offset = self.offset.or(Offset::from_hours(*hours).ok());
        } else if names::is_among(word, &["am", "pm"]) {
            self.afternoon = Some(word.eq_ignore_ascii_case("pm"));
        } else if self.offset.is_none() && !names::is_among(start, &FILLERS) {
            return None;
        }
        Some(())
    }

    pub fn resolve(&self, zone: &TimeZone) -> Option<Time> {
        let [hour, minute, second] = self.clock.unwrap_or_default();
        let hour = self.afternoon.map_or(hour, |afternoon| hour % 12 + 12 * i8::from(afternoon));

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
                    (day_first, month_first) => {
                        day_first.map(Time::DayFirst).or(month_first.map(Time::MonthFirst))
                    }
                };
            }
            _ => None,
        };
        sure.map(Time::Sure)
    }
}
