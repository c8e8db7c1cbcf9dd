//! Finding many words and phrases in normalised text at once.

use aho_corasick::{AhoCorasick, AhoCorasickKind, BuildError};

use super::script::is_word_part;

/// Phrases, each with a label. They match whole words, unless they end in `*`.
pub struct Keywords<T> {
    searcher: AhoCorasick,
    entries: Vec<Entry<T>>,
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
    pub fn new(phrases: impl IntoIterator<Item = (String, T)>) -> Result<Self, BuildError> {
        let (mut texts, mut entries) = (Vec::new(), Vec::new());
        for (mut phrase, label) in phrases {
            let (needs_start, needs_end) = (
                phrase.starts_with(is_word_part),
                phrase.ends_with(is_word_part),
            );
            if phrase.ends_with('*') {
                phrase.pop();
            }
            texts.push(phrase);
            entries.push(Entry {
                label,
                needs_start,
                needs_end,
            });
        }
        let searcher = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .dense_depth(4)
            .prefilter(false)
            .build(texts)?;
        Ok(Self { searcher, entries })
    }

    /// Every match, overlapping ones too, in the order in which they end.
    pub fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Found<T>> + 'a {
        self.searcher
            .find_overlapping_iter(text)
            .filter_map(move |found| {
                let entry = &self.entries[found.pattern()];
                let (start, end) = (found.start(), found.end());
                let inside_a_word = entry.needs_start && text[..start].ends_with(is_word_part)
                    || entry.needs_end && text[end..].starts_with(is_word_part);
                (!inside_a_word).then_some(Found {
                    label: entry.label,
                    start,
                    end,
                })
            })
    }
}
