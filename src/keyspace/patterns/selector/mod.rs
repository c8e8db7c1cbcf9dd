//! How users name patterns.

mod likeness;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;

use super::align::{align, any_of, exactly};
use super::shape::is_separator;
use super::{Pattern, Slot};

/// A glob such as `llm:v1:*`, a pattern as it is printed, or a mix of the two.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "String")]
pub struct Selector {
    text: String,
    pieces: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Piece {
    Literal(String),
    /// `*`
    Anything,
    /// `?`
    Character,
    Placeholder(Slot),
    /// `{id}`: any placeholder, or a hash tag of that name.
    Named(String),
}

impl Piece {
    fn first(text: &str) -> Option<(Self, usize)> {
        let first = text.chars().next()?;
        let named = || {
            let (name, _) = text.strip_prefix('{')?.split_once('}')?;
            let is_name = name.chars().all(|c| c.is_alphanumeric() || c == '_');
            is_name.then(|| (Self::Named(format!("{{{name}}}")), name.len() + 2))
        };
        let literal = || {
            let rest = &text[first.len_utf8()..];
            let length = first.len_utf8() + rest.find(['*', '?', '{']).unwrap_or(rest.len());
            (Self::Literal(text[..length].to_owned()), length)
        };
        Some(match (first, Slot::starting(text.as_bytes())) {
            ('*', _) => (Self::Anything, 1),
            ('?', _) => (Self::Character, 1),
            (_, Some(slot)) => (Self::Placeholder(slot), slot.placeholder().len()),
            _ => named().unwrap_or_else(literal),
        })
    }

    fn lengths(&self, rest: &[u8]) -> Range<usize> {
        match (self, Slot::starting(rest)) {
            (Self::Literal(literal), _) => exactly(literal, rest),
            (Self::Anything, _) => 0..rest.len() + 1,
            (Self::Character, _) => {
                let length = bstr::decode_utf8(rest).1;
                length.max(1)..length + 1
            }
            (Self::Named(_) | Self::Placeholder(Slot::Word), Some(found)) => {
                exactly(found.placeholder(), rest)
            }
            (Self::Named(name), None) => exactly(name, rest),
            // A scan writes out a number that never varies, and words of which there are few.
            (Self::Placeholder(Slot::Int), None) => any_of(|byte| byte.is_ascii_digit(), rest),
            (Self::Placeholder(Slot::Word), None) => any_of(|byte| !is_separator(byte), rest),
            (Self::Placeholder(slot), _) => exactly(slot.placeholder(), rest),
        }
    }
}

impl Selector {
    pub fn new(text: &str) -> Self {
        let (mut pieces, mut rest) = (Vec::new(), text);
        while let Some((piece, length)) = Piece::first(rest) {
            // A name in braces at the very start is a hash tag: `{shop}:cart:*`.
            pieces.push(match piece {
                Piece::Named(tag) if pieces.is_empty() => Piece::Literal(tag),
                piece => piece,
            });
            rest = &rest[length..];
        }
        let text = text.to_owned();
        Self { text, pieces }
    }

    /// Whether it selects all of the pattern's keys.
    pub fn covers(&self, pattern: &Pattern) -> bool {
        // `shard:7` is printed as `shard:{int}`, but its example shows that it is only that key.
        let examples = [&pattern.expiring, &pattern.persistent].map(|sample| &sample.examples);
        let examples = || examples.iter().copied().flatten();
        self.matches(&pattern.text)
            || (examples().count() as u64 == pattern.keys
                && examples().all(|example| self.matches(example)))
    }

    /// Whether it selects the pattern with this text.
    pub fn matches(&self, text: &str) -> bool {
        // After a leading `*`, a search for the next piece is far quicker than trying each place.
        let may_match = match self.pieces.as_slice() {
            [Piece::Anything, Piece::Literal(literal), ..] => text.contains(literal),
            _ => true,
        };
        may_match && align(&self.pieces, text.as_bytes(), Piece::lengths).is_some()
    }

    /// Whether it holds something like `{int}`, which Redis's own globs would take as text.
    pub fn has_placeholder(&self) -> bool {
        (self.pieces.iter()).any(|piece| matches!(piece, Piece::Placeholder(_)))
    }
}

impl From<String> for Selector {
    fn from(text: String) -> Self {
        Self::new(&text)
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl JsonSchema for Selector {
    fn schema_name() -> Cow<'static, str> {
        "KeyPattern".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_and_printed_patterns_select() {
        for (selector, text, selects) in [
            ("llm:v1:guide:*", "llm:v1:guide:{hex}", true),
            ("llm:v1:guide:*", "llm:v1:{word}:{hex}", false),
            ("user:{int}:profile", "user:{int}:profile", true),
            ("user:{id}:*", "user:{uuid}:cart", true),
            ("user:{int}", "user:{uuid}", false),
            ("user:{int}", "user:{int}:cart", false),
            ("t:{word}:v{int}:*", "t:acme:v2:{hex}", true),
            ("{bull}:*", "{bull}:mail:id", true),
            ("{bull}:*", "{int}:cart", false),
            ("{{int}}:cart", "{{int}}:cart", true),
            ("/a?b={int}", "/a?b={int}", true),
            ("用?:*", "用户:{int}", true),
            ("", "", true),
        ] {
            assert_eq!(Selector::new(selector).matches(text), selects, "{selector} {text}");
        }
    }
}
