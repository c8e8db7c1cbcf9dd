//! Numbers and flags as programs and spreadsheets write them.

use super::{Value, names};

/// A field holds something, but not what it should.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unreadable;

/// What the mark in `1.234` or `1,234` means, where the digits allow both readings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marks {
    /// Either mark groups thousands, as in a count.
    Thousands,
    /// Either mark is the decimal one, as in the price of a call.
    Decimal,
    /// This mark is the decimal one, and the other groups thousands.
    DecimalIs(char),
}

/// A quantity of zero or more, with the unit that follows it.
#[inline(always)]
pub fn quantity(value: Value<'_>, marks: Marks) -> Result<Option<(f64, &str)>, Unreadable> {
    if value.is_null() {
        return Ok(None);
    }
    let text = value.scalar().ok_or(Unreadable)?;
    match text.parse::<u32>() {
        Ok(whole) => Ok(Some((whole.into(), ""))),
        Err(_) => {
            fractional(text, if let Value::Number(_) = value { Marks::Decimal } else { marks })
        }
    }
}

fn fractional(text: &str, marks: Marks) -> Result<Option<(f64, &str)>, Unreadable> {
    let plain = (marks == Marks::Decimal).then(|| text.parse().ok()).flatten();
    match plain.map(|number| (number, "")).or_else(|| typed(text, marks)) {
        Some((number, unit)) if (0.0..1e15).contains(&number) => Ok(Some((number, unit))),
        _ if is_missing(text) => Ok(None),
        _ => Err(Unreadable),
    }
}

/// Whether a cell says that it has no value.
pub fn is_missing(text: &str) -> bool {
    matches!(text.trim(), "" | "-") || names::is_among(text, &["null", "none", "nan", "n/a"])
}

fn typed(text: &str, marks: Marks) -> Option<(f64, &str)> {
    let text = text.trim().trim_start_matches('$');
    let (digits, unit) = text.split_at(text.rfind(|letter: char| letter.is_ascii_digit())? + 1);
    let last_mark = digits.rfind(['.', ',']);
    let point = last_mark.filter(|&at| {
        let (whole, mark, fraction) =
            (&digits[..at], char::from(digits.as_bytes()[at]), &digits[at + 1..]);
        let could_group =
            fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
        let groups = match marks {
            Marks::Thousands => could_group,
            Marks::Decimal => false,
            Marks::DecimalIs(decimal) => could_group && mark != decimal,
        };
        !groups && !whole.contains(mark)
    });
    let plain = (point == last_mark).then(|| digits.parse().ok()).flatten();
    let number = plain.or_else(|| {
        let kept = digits.char_indices().filter_map(|(at, letter)| match letter {
            _ if Some(at) == point => Some('.'),
            '.' | ',' | '\'' => None,
            _ => Some(letter).filter(|letter| !letter.is_whitespace()),
        });
        kept.collect::<String>().parse().ok()
    });
    Some((number?, unit.trim()))
}

#[inline(always)]
pub fn count(value: Value<'_>) -> Result<Option<u32>, Unreadable> {
    if let Some(whole) = value.scalar().and_then(|digits| digits.parse().ok()) {
        return Ok(Some(whole));
    }
    Ok(quantity(value, Marks::Thousands)?.map(|(number, _)| (number + 0.5) as u32))
}

#[inline]
pub fn dollars(value: Value<'_>) -> Result<Option<f64>, Unreadable> {
    match quantity(value, Marks::Decimal)? {
        Some((amount, "" | "$" | "USD" | "usd")) => Ok(Some(amount)),
        Some(_) => Err(Unreadable),
        None => Ok(None),
    }
}

/// Yes or no, in the words of programs and of spreadsheets in several languages.
#[inline]
pub fn flag(value: Value<'_>) -> Option<bool> {
    const YES: [&str; 9] = ["true", "t", "yes", "y", "wahr", "vrai", "verdadero", "истина", "是"];
    const NO: [&str; 9] = ["false", "f", "no", "n", "falsch", "faux", "falso", "ложь", "否"];

    match value.label()? {
        "true" | "1" | "1.0" => Some(true),
        "false" | "0" | "0.0" => Some(false),
        word if names::is_among(word, &YES) => Some(true),
        word => names::is_among(word, &NO).then_some(false),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_may_be_grouped() {
        for text in [
            "1234",
            "1,234",
            "1.234",
            "1 234",
            "1\u{a0}234",
            "1'234",
            "1234.0",
            "1.234,0",
            "1.234E3",
        ] {
            assert_eq!(count(Value::Text(text)), Ok(Some(1234)), "{text}");
        }
        assert_eq!(count(Value::Text("1,234,567")), Ok(Some(1_234_567)));
    }

    #[test]
    fn prices_may_have_a_decimal_comma() {
        for text in ["0.125", "0,125", "$0.125", "0,125 $", "1,25E-1", "0.125 USD"] {
            assert_eq!(dollars(Value::Text(text)), Ok(Some(0.125)), "{text}");
        }
        assert_eq!(dollars(Value::Text("1,125")), Ok(Some(1.125)));
        assert_eq!(dollars(Value::Text("n/a")), Ok(None));
        for text in ["-1", "about 3", "#DIV/0!", "3 €", "inf"] {
            assert_eq!(dollars(Value::Text(text)), Err(Unreadable), "{text}");
        }
    }
}
