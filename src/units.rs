//! Quantities as people type and read them.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use jiff::{Span, SpanRelativeTo, Timestamp, Unit};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};

pub const MINUTE: u64 = 60;
pub const HOUR: u64 = 60 * MINUTE;
pub const DAY: u64 = 24 * HOUR;
pub const MONTH: u64 = 30 * DAY;
const YEAR: u64 = 365 * DAY;

/// What a table shows for an unknown figure.
pub const UNKNOWN: &str = "–";

/// A duration in whole seconds, typed as `90`, `90s`, `30m`, `1h30m`, `1.5h` or `7d`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Seconds(pub u64);

impl FromStr for Seconds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let spelled = || {
            text.to_lowercase()
                .parse::<Span>()?
                .total((Unit::Second, SpanRelativeTo::days_are_24_hours()))
        };
        text.parse::<f64>()
            .or_else(|_| spelled())
            .ok()
            .filter(|seconds| {
                (0.0..=(100 * YEAR) as f64).contains(seconds) && seconds.fract() == 0.0
            })
            .map(|seconds| Self(seconds as u64))
            .ok_or_else(|| {
                format!(
                    "`{text}` is not a duration in whole seconds; write it as 90s, 30m, 6h or 7d"
                )
            })
    }
}

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&duration(self.0 as f64))
    }
}

/// A share from 0 to 1, typed as `0.01` or `1%`.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize)]
pub struct Share(pub f64);

impl FromStr for Share {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (number, whole) =
            text.trim().strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
        let share = number.trim().parse::<f64>().ok().map(|number| number / whole);
        share
            .filter(|share| (0.0..=1.0).contains(share))
            .map(Self)
            .ok_or_else(|| format!("`{text}` is not a share from 0 to 1; write it as 0.05 or 5%"))
    }
}

/// An amount of US dollars, typed as `15` or `$15`.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize)]
pub struct Usd(pub f64);

impl FromStr for Usd {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let amount = text.trim().trim_start_matches('$').parse::<f64>().ok();
        amount
            .filter(|amount| amount.is_finite() && *amount >= 0.0)
            .map(Self)
            .ok_or_else(|| format!("`{text}` is not an amount of dollars; write it as 15 or 0.5"))
    }
}

/// The text of a setting that is a number or a string.
pub(crate) fn as_typed<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let value = serde_json::Value::deserialize(deserializer)?;
    Ok(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}

/// Lets settings give the quantity as a number or as text.
macro_rules! number_or_text {
    ($($quantity:ident),*) => {$(
        impl<'de> Deserialize<'de> for $quantity {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                as_typed(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl JsonSchema for $quantity {
            fn schema_name() -> Cow<'static, str> {
                stringify!($quantity).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": ["number", "string"], "minimum": 0 })
            }
        }
    )*};
}
number_or_text!(Seconds, Share, Usd);

/// `45 s`, `12 min`, `1 h 30 min`, `2 d 6 h`: at most two units, the smaller one rounded.
pub fn duration(seconds: f64) -> String {
    const UNITS: [(u64, &str); 5] =
        [(YEAR, "y"), (DAY, "d"), (HOUR, "h"), (MINUTE, "min"), (1, "s")];
    if seconds > 0.0 && seconds < 0.9995 {
        return format!("{:.0} ms", seconds * 1000.0);
    }
    if seconds < 9.95 {
        return format!("{} s", (seconds * 10.0).round() / 10.0);
    }
    let units_of = |whole: u64| UNITS.windows(2).find(|pair| whole >= pair[0].0);
    let step = units_of(seconds as u64).map_or(1, |pair| pair[1].0);
    let rounded = ((seconds / step as f64).round() as u64).saturating_mul(step);
    match units_of(rounded) {
        Some(&[(large, name), (small, small_name)]) => match rounded % large / small {
            0 => format!("{} {name}", count(rounded / large)),
            rest => format!("{} {name} {rest} {small_name}", count(rounded / large)),
        },
        _ => format!("{rounded} s"),
    }
}

/// `1,234,567`.
pub fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// `1 key`, `1,200 keys`, for nouns whose plural adds an s.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// `42%`, `4.2%`, `0.42%`. Only nothing is `0%`, and only everything is `100%`.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        0.0 => "0%".to_owned(),
        p if p.abs() < 0.01 => "<0.01%".to_owned(),
        p if p.abs() < 0.995 => format!("{p:.2}%"),
        p if p.abs() < 9.95 => format!("{p:.1}%").replace(".0%", "%"),
        p if (99.5..100.0).contains(&p) => format!("{:.1}%", p.min(99.9)),
        p => format!("{p:.0}%"),
    }
}

/// `$1,234`, `$12.30`, `$0.00184`: never fewer than three significant digits.
pub fn money(usd: f64) -> String {
    let sign = if usd < 0.0 { "-" } else { "" };
    match usd.abs() {
        0.0 => "$0".to_owned(),
        usd if usd >= 99.995 => format!("{sign}${}", count(usd.round() as u64)),
        usd if usd >= 1.0 => format!("{sign}${usd:.2}"),
        usd => format!("{sign}${usd:.*}", (2.0 - (usd * 1.0005).log10().floor()) as usize),
    }
}

/// `1.50 MiB`.
pub fn bytes(size: u64) -> String {
    indicatif::HumanBytes(size).to_string()
}

/// `2026-12-07 09:30:00 UTC`.
pub fn time(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}

/// `part / whole`, or `None` when there is no whole.
pub fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

/// The figure to the seven digits of the `f32` that it comes from, as every price does: 0.001915,
/// not 0.0019150000298.
pub fn significant(figure: f64) -> f64 {
    format!("{figure:.6e}").parse().unwrap_or(figure)
}

/// An amount over `seconds`, scaled up to a month. `None` for under an hour, which says too little.
pub fn per_month(amount: f64, seconds: f64) -> Option<f64> {
    (seconds >= HOUR as f64).then(|| amount * MONTH as f64 / seconds)
}

/// The formatted figure, or a dash where it is unknown.
pub fn or_dash<T>(figure: Option<T>, format: impl FnOnce(T) -> String) -> String {
    figure.map_or_else(|| UNKNOWN.to_owned(), format)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_typed() {
        for (text, seconds) in [
            ("90", 90),
            ("30m", 1800),
            ("1h30m", 5400),
            ("1.5h", 5400),
            ("7d", 7 * DAY),
            (" 6 H ", 6 * HOUR),
            ("30 min", 1800),
        ] {
            assert_eq!(text.parse(), Ok(Seconds(seconds)), "{text}");
        }
        for text in ["", "-5", "-5m", "soon", "1mo", "500ms", "nan", "1e30"] {
            assert!(text.parse::<Seconds>().is_err(), "{text}");
        }
    }

    #[test]
    fn shares_are_read_as_typed() {
        assert_eq!("5%".parse(), Ok(Share(0.05)));
        assert_eq!("0.05".parse(), Ok(Share(0.05)));
        assert!("5".parse::<Share>().is_err());
    }

    #[test]
    fn rounding_carries_into_the_larger_unit() {
        for (seconds, text) in [
            (0.0, "0 s"),
            (0.25, "250 ms"),
            (1.54, "1.5 s"),
            (59.7, "1 min"),
            (5400.0, "1 h 30 min"),
            (7190.0, "2 h"),
            (86_399.0, "1 d"),
        ] {
            assert_eq!(duration(seconds), text);
        }
    }

    #[test]
    fn rounding_never_hides_a_remainder() {
        assert_eq!(
            [0.0, 1e-7, 0.0042, 0.01, 0.42, 0.999_99, 1.0].map(percent),
            ["0%", "<0.01%", "0.42%", "1%", "42%", "99.9%", "100%"]
        );
        assert_eq!([0.001_844, 12.3, 1234.4].map(money), ["$0.00184", "$12.30", "$1,234"]);
    }
}
