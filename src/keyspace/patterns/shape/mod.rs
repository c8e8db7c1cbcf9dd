//! A key's shape: its name with a [`Slot`] in place of each id.
//!
//! A shape is a string in which each slot is one private-use character, so that shapes hash, sort
//! and slice as text does.

mod lexer;
mod slot;

use std::ops::Range;

pub use lexer::Lexer;
pub use slot::Slot;

use super::align::{align, any_of, exactly};
use super::vocabulary;

/// A word or slot with the punctuation before it. After trailing punctuation, `body` is empty.
#[derive(Clone, Copy, Debug)]
pub struct Atom<'a> {
    pub gap: &'a str,
    pub body: &'a str,
    /// Where the body starts in the shape.
    pub start: usize,
}

impl Atom<'_> {
    pub fn end(&self) -> usize {
        self.start + self.body.len()
    }

    pub fn slot(&self) -> Option<Slot> {
        self.body.chars().next().and_then(Slot::of)
    }

    /// Whether it is spelled out, and not a slot.
    pub fn is_literal(&self) -> bool {
        !self.body.is_empty() && self.slot().is_none()
    }

    /// Whether it is a word, spelled out or not.
    pub fn is_word(&self) -> bool {
        self.is_literal() || self.slot() == Some(Slot::Word)
    }

    /// Whether it is a word joined to what comes before as in a slug or a dotted name.
    pub fn continues_phrase(&self) -> bool {
        self.is_word() && !self.gap.is_empty() && !self.gap.bytes().any(is_separator)
    }
}

/// Whether a byte parts one field of a name from the next, rather than words within a field.
pub fn is_separator(byte: u8) -> bool {
    matches!(
        byte,
        ..b' ' | b'"' | b'#' | b'&' | b'(' | b')' | b',' | b'/' | b':'..=b'?' | b'['..=b']' | b'{'..=b'}'
    )
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

/// The atoms of `shape` from the byte offset `from`.
pub fn atoms(shape: &str, mut from: usize) -> impl Iterator<Item = Atom<'_>> {
    std::iter::from_fn(move || {
        let rest = shape.get(from..).filter(|rest| !rest.is_empty())?;
        let (gap, rest) = rest.split_at(rest.bytes().take_while(|&b| !is_word_byte(b)).count());
        let is_spelled = |&byte: &u8| is_word_byte(byte) && byte != Slot::LEAD_BYTE;
        let length = match rest.bytes().take_while(is_spelled).count() {
            0 => rest.chars().next().map_or(0, char::len_utf8),
            length => length,
        };
        let atom = Atom { gap, body: &rest[..length], start: from + gap.len() };
        from = atom.end();
        Some(atom)
    })
}

/// The words that go on from the one that ends at `from`.
pub fn phrase(shape: &str, from: usize) -> impl Iterator<Item = Atom<'_>> {
    atoms(shape, from).take_while(Atom::continues_phrase)
}

/// Where the phrase that starts with `atom` ends, short of a known last word: `ann_lee_cart`.
pub fn value_end(shape: &str, atom: &Atom) -> usize {
    let (before, last) =
        phrase(shape, atom.end()).fold((None, *atom), |(_, last), next| (Some(last), next));
    let is_kept = matches!(last.gap, "_" | ".") && vocabulary::is_known(last.body);
    before.filter(|_| is_kept).unwrap_or(last).end()
}

/// The slots that stand for ids: all but those that inference puts in.
pub fn id_slots(shape: &str) -> impl Iterator<Item = Slot> + '_ {
    (shape.chars().filter_map(Slot::of)).filter(|slot| slot.is_id())
}

/// The shape with one slot in place of a range of it.
pub fn with_slot(shape: &str, range: Range<usize>, slot: Slot) -> String {
    let mut shape = shape.to_owned();
    shape.replace_range(range, slot.sign().encode_utf8(&mut [0; 4]));
    shape
}

/// The shape as people read it, with `fill` asked for the text of each slot.
pub fn spell(shape: &str, mut fill: impl FnMut(Slot) -> String) -> String {
    let mut text = String::with_capacity(shape.len());
    for c in shape.chars() {
        match Slot::of(c) {
            Some(slot) => text += &fill(slot),
            // In a report, a backtick would end the code span around the pattern.
            None if c.is_ascii_control() || c == '`' => text += &format!("\\x{:02x}", c as u8),
            None => text.push(c),
        }
    }
    text
}

/// The shape with a placeholder for each slot: `user:{int}`.
pub fn text(shape: &str) -> String {
    spell(shape, |slot| slot.placeholder().to_owned())
}

/// A shape made ready to be laid over names.
pub struct Mould<'a>(Vec<Piece<'a>>);

enum Piece<'a> {
    Literal(&'a str),
    Slot(Slot),
}

impl<'a> Mould<'a> {
    pub fn new(shape: &'a str) -> Self {
        let mut pieces = Vec::new();
        for part in shape.split_inclusive(|c| Slot::of(c).is_some()) {
            let slot = part.chars().next_back().and_then(Slot::of);
            let literal = part.trim_end_matches(|c| Slot::of(c).is_some());
            pieces.extend((!literal.is_empty()).then_some(Piece::Literal(literal)));
            pieces.extend(slot.map(Piece::Slot));
        }
        Self(pieces)
    }

    /// What each slot holds in `name`, if the name fits.
    pub fn values<'n>(&self, name: &'n [u8]) -> Option<Vec<(Slot, &'n [u8])>> {
        let ranges = align(&self.0, name, |piece, rest| match piece {
            Piece::Literal(literal) => exactly(literal, rest),
            Piece::Slot(slot) => slot.shortest()..any_of(|byte| slot.allows(byte), rest).end,
        })?;
        let values = self.0.iter().zip(ranges).filter_map(|pair| match pair {
            (Piece::Slot(slot), range) => Some((*slot, &name[range])),
            _ => None,
        });
        Some(values.collect())
    }
}
