//! Steps through bytes, for the recognisers.

use std::ops::RangeInclusive;

/// How many bytes at the start of `text` pass `test`.
pub fn run(text: &[u8], test: impl Fn(&u8) -> bool) -> usize {
    text.iter().position(|byte| !test(byte)).unwrap_or(text.len())
}

/// Whether every byte passes. It does not stop early, so that it runs on many bytes at once.
pub fn all(text: &[u8], test: impl Fn(&u8) -> bool) -> bool {
    text.iter().fold(true, |passed, byte| passed & test(byte))
}

/// A position in a text. A step that fails returns `None`; [`Cursor::attempt`] undoes it.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    text: &'a [u8],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0 }
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    /// Takes the steps, or stays where it was if one fails.
    pub fn attempt<T>(&mut self, steps: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut trial = *self;
        let result = steps(&mut trial)?;
        *self = trial;
        Some(result)
    }

    pub fn one_of(&mut self, bytes: &[u8]) -> Option<u8> {
        let byte = *self.rest().first().filter(|byte| bytes.contains(byte))?;
        self.at += 1;
        Some(byte)
    }

    pub fn literal(&mut self, text: &str) -> Option<()> {
        let found = self.rest().starts_with(text.as_bytes());
        found.then(|| self.at += text.len())
    }

    /// All the bytes that pass `test`, if their number is within `lengths`.
    pub fn take(
        &mut self,
        lengths: RangeInclusive<usize>,
        test: impl Fn(&u8) -> bool,
    ) -> Option<&'a [u8]> {
        let rest = self.rest();
        let length = run(&rest[..rest.len().min(lengths.end() + 1)], test);
        lengths.contains(&length).then(|| {
            self.at += length;
            &rest[..length]
        })
    }

    /// A whole run of digits, with a length and a value in the given ranges.
    pub fn number(
        &mut self,
        lengths: RangeInclusive<usize>,
        values: RangeInclusive<i64>,
    ) -> Option<i64> {
        self.attempt(|cursor| {
            Some(value(cursor.take(lengths, u8::is_ascii_digit)?)).filter(|n| values.contains(n))
        })
    }

    /// Succeeds unless a letter or digit comes next.
    pub fn word_ends(&self) -> Option<()> {
        (!self.rest().first().is_some_and(u8::is_ascii_alphanumeric)).then_some(())
    }
}

/// The value of at most 18 digits.
pub fn value(digits: &[u8]) -> i64 {
    digits.iter().fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'))
}
