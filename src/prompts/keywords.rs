//! Finding many words and phrases in normalised text at once.

use aho_corasick::automaton::{Automaton, StateID};
use aho_corasick::nfa::contiguous::NFA;
use aho_corasick::{Anchored, BuildError};
use smallvec::SmallVec;

use super::script::is_word_part;

/// Phrases, each with a label. They match whole words, unless they end in `*`.
pub struct Keywords<T> {
    trie: NFA,
    root: StateID,
    entries: Vec<Entry<T>>,
    /// By the hash of three bytes: whether a phrase may open with them. Few places in a text pass.
    openings: Box<[bool; 1 << 16]>,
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

pub type Matches<T> = SmallVec<[Found<T>; 8]>;

impl<T: Copy> Keywords<T> {
    /// No phrase may be empty.
    pub fn new(phrases: impl IntoIterator<Item = (String, T)>) -> Result<Self, BuildError> {
        let (mut texts, mut entries) = (Vec::new(), Vec::new());
        let mut openings = Box::new([false; 1 << 16]);
        for (mut phrase, label) in phrases {
            entries.push(Entry {
                label,
                needs_start: phrase.starts_with(is_word_part),
                needs_end: phrase.ends_with(is_word_part),
            });
            if phrase.ends_with('*') {
                phrase.pop();
            }
            match *phrase.as_bytes() {
                [a, b, c, ..] => openings[slot([a, b, c])] = true,
                [a, b] => (0..=u8::MAX).for_each(|c| openings[slot([a, b, c])] = true),
                _ => openings.fill(true),
            }
            texts.push(phrase);
        }
        let trie = NFA::builder().prefilter(false).build(texts)?;
        let root = trie.start_state(Anchored::Yes);
        Ok(Self { root: root.expect("an NFA can always be anchored"), trie, entries, openings })
    }

    /// Every match, overlapping ones too, in the order in which they start.
    pub fn find(&self, text: &str) -> Matches<T> {
        let (bytes, mut matches) = (text.as_bytes(), Matches::new());
        let mut in_word = false;
        for (start, window) in bytes.windows(3).enumerate() {
            let letter = window[0].is_ascii_lowercase();
            // No short circuit: one rare branch is cheaper than one at every word.
            if self.openings[slot([window[0], window[1], window[2]])] & !(in_word & letter) {
                self.find_at(text, start, &mut matches);
            }
            in_word = letter;
        }
        for start in bytes.len().saturating_sub(2)..bytes.len() {
            self.find_at(text, start, &mut matches);
        }
        matches
    }

    fn find_at(&self, text: &str, start: usize, matches: &mut Matches<T>) {
        let mut state = self.root;
        for (&byte, end) in text.as_bytes()[start..].iter().zip(start + 1..) {
            state = self.trie.next_state(Anchored::Yes, state, byte);
            if self.trie.is_dead(state) {
                return;
            }
            if !self.trie.is_match(state) {
                continue;
            }
            // A state also lists the phrases that end here and started later.
            let patterns = (0..self.trie.match_len(state))
                .map(|index| self.trie.match_pattern(state, index))
                .filter(|&pattern| self.trie.pattern_len(pattern) == end - start);
            for entry in patterns.map(|pattern| &self.entries[pattern]) {
                let inside_a_word = entry.needs_start && text[..start].ends_with(is_word_part)
                    || entry.needs_end && text[end..].starts_with(is_word_part);
                if !inside_a_word {
                    let label = entry.label;
                    matches.push(Found { label, start, end });
                }
            }
        }
    }
}

fn slot([a, b, c]: [u8; 3]) -> usize {
    (u32::from_le_bytes([a, b, c, 0]).wrapping_mul(0x9e37_79b1) >> 16) as usize
}

#[cfg(test)]
mod tests {
    #[test]
    fn phrases_match_whole_words_even_where_they_overlap() {
        let phrases = ["my", "my order", "order", "ship*", "x", "退货"];
        let keywords = super::Keywords::new(phrases.map(|p| (p.to_owned(), p))).unwrap();
        let found = keywords.find("army my order reorder shipping要退货x");
        let labels: Vec<_> = found.iter().map(|found| found.label).collect();
        assert_eq!(labels, ["my", "my order", "order", "ship*", "退货", "x"]);
    }
}
