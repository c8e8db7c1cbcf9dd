//! Finding many words and phrases in normalised text at once.

use std::collections::BTreeMap;

use smallvec::SmallVec;
use yada::DoubleArray;
use yada::builder::DoubleArrayBuilder;

use super::script::is_word_part;
use crate::blocks::{self, Block};

const OPENINGS: usize = 1 << 15;

/// Phrases, each with a label. They match whole words, unless they end in `*`.
pub struct Keywords<T> {
    /// From a phrase to its index in `entries`.
    trie: DoubleArray<Vec<u8>>,
    entries: Vec<SmallVec<[Entry<T>; 1]>>,
    /// By the hash of three bytes: the classes of the bytes that follow them in phrases that they
    /// open. Few places in a text pass.
    openings: Box<[u8; OPENINGS]>,
}

struct Entry<T> {
    label: T,
    needs_start: bool,
    needs_end: bool,
}

pub struct Found<T> {
    pub label: T,
    pub start: usize,
    pub end: usize,
}

impl<T: Copy> Keywords<T> {
    /// There must be a phrase, and none may be empty or start with a space.
    pub fn new(phrases: impl IntoIterator<Item = (String, T)>) -> anyhow::Result<Self> {
        let mut by_text = BTreeMap::<String, SmallVec<_>>::new();
        let mut openings = Box::new([0; OPENINGS]);
        for (mut phrase, label) in phrases {
            let (needs_start, needs_end) =
                (phrase.starts_with(is_word_part), phrase.ends_with(is_word_part));
            if phrase.ends_with('*') {
                phrase.pop();
            }
            match *phrase.as_bytes() {
                [a, b, c, d, ..] => openings[slot([a, b, c])] |= class(d),
                [a, b, c] => openings[slot([a, b, c])] = u8::MAX,
                [a, b] => (0..=u8::MAX).for_each(|c| openings[slot([a, b, c])] = u8::MAX),
                _ => openings.fill(u8::MAX),
            }
            by_text.entry(phrase).or_default().push(Entry { label, needs_start, needs_end });
        }
        let numbered: Vec<_> = by_text.keys().zip(0..).collect();
        let trie = DoubleArray::new(DoubleArrayBuilder::build(&numbered)?)?;
        Ok(Self { trie, entries: by_text.into_values().collect(), openings })
    }

    /// Visits every match, overlapping ones too, by their starts and then by their ends.
    #[inline]
    pub fn find(&self, text: &str, mut visit: impl FnMut(Found<T>)) {
        blocks::for_each(text, starts, |start| {
            let opening = text.as_bytes()[start..].first_chunk();
            if opening.is_none_or(|&[a, b, c, d]| self.openings[slot([a, b, c])] & class(d) != 0) {
                self.find_at(text, start, &mut visit);
            }
        });
    }

    pub fn all(&self, text: &str) -> Vec<Found<T>> {
        let mut all = Vec::new();
        self.find(text, |found| all.push(found));
        all
    }

    fn find_at(&self, text: &str, start: usize, visit: &mut impl FnMut(Found<T>)) {
        for (index, length) in self.trie.common_prefix_search(&text.as_bytes()[start..]) {
            let end = start + length;
            for entry in &self.entries[index as usize] {
                let inside_a_word = entry.needs_end && text[end..].starts_with(is_word_part)
                    || entry.needs_start && text[..start].ends_with(is_word_part);
                if !inside_a_word {
                    visit(Found { label: entry.label, start, end });
                }
            }
        }
    }
}

/// The first bytes of characters, but for spaces and letters that follow a letter.
#[inline(always)]
fn starts(block: &Block) -> u64 {
    let letters = block.within(b'a'..=b'z');
    !(letters & letters << 1 | block.any_of([b' ', 0]) | block.within(0x80..=0xBF))
}

fn class(byte: u8) -> u8 {
    1 << (byte % 8)
}

fn slot([a, b, c]: [u8; 3]) -> usize {
    (u32::from_le_bytes([a, b, c, 0]).wrapping_mul(0x9e37_79b1) >> (32 - OPENINGS.ilog2())) as usize
}

#[cfg(test)]
mod tests {
    #[test]
    fn phrases_match_whole_words_even_where_they_overlap() {
        let phrases = ["my", "my order", "order", "ship*", "x", "退货"];
        let keywords = super::Keywords::new(phrases.map(|p| (p.to_owned(), p))).unwrap();
        let found = keywords.all("army my order\0 reorder shipping要退货x");
        let labels: Vec<_> = found.iter().map(|found| found.label).collect();
        assert_eq!(labels, ["my", "my order", "order", "ship*", "退货", "x"]);
    }
}
