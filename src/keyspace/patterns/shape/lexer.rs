//! From a name to its shape, by looks alone.

use std::ops::Range;

use super::super::vocabulary;
use super::{Slot, is_separator, is_word_byte};
use crate::text::{self, Found, Kind};

const LONGEST_NAME: usize = 2048;
const LONGEST_SHAPE: usize = 240;
const LONGEST_WORD: usize = 48;
/// With this many spaces or Chinese characters, a field is a sentence and not a name.
const SENTENCE_SPACES: usize = 3;
const SENTENCE_IDEOGRAPHS: usize = 7;
/// How Java serialises a string; two bytes of length follow.
const JAVA_STRING: &[u8] = b"\xac\xed\x00\x05t";

/// Holds the result for one name, and its buffers for the next.
#[derive(Default)]
pub struct Lexer {
    pub shape: String,
    /// Each id in the name, in order.
    pub ids: Vec<(Slot, Range<usize>)>,
}

impl Lexer {
    pub fn read(&mut self, name: &[u8]) {
        self.shape.clear();
        self.ids.clear();
        let mut start = 0;
        if name.starts_with(JAVA_STRING) {
            start = name.len().min(JAVA_STRING.len() + 2);
            self.slot(Slot::Binary, 0..start);
        }
        let text = readable(&name[start..]);
        self.fields(text, start);
        let end = start + text.len();
        if self.shape.len() > LONGEST_SHAPE || name.len() > LONGEST_NAME {
            let fitting = super::atoms(&self.shape, 0).map(|atom| atom.end());
            let kept = fitting.take_while(|&end| end <= LONGEST_SHAPE).last();
            self.shape.truncate(kept.unwrap_or(0));
            self.ids.truncate(super::id_slots(&self.shape).count());
            self.shape.push(Slot::Rest.sign());
        } else if end < name.len() {
            self.slot(Slot::Binary, end..name.len());
        }
    }

    fn slot(&mut self, slot: Slot, range: Range<usize>) {
        self.shape.push(slot.sign());
        self.ids.push((slot, range));
    }

    /// Reads `text`, which starts at `base` in the name.
    fn fields(&mut self, text: &str, base: usize) {
        let mut done = 0;
        while let Some(sentence) = sentence(text, done) {
            self.recognised(&text[done..sentence.start], base + done);
            done = sentence.end;
            self.sentence(&text[sentence.clone()], base + sentence.start);
        }
        self.recognised(&text[done..], base + done);
    }

    /// Free text, but for any time or address in it, which the rules have to see.
    fn sentence(&mut self, text: &str, base: usize) {
        let mut done = 0;
        for found in text::find(text).filter(is_volatile) {
            if let Some((slot, range)) = as_slot(text, done, found) {
                self.free_text(&text[done..range.start], base + done);
                done = range.end;
                self.slot(slot, base + range.start..base + done);
            }
        }
        if done == 0 {
            self.slot(Slot::Text, base..base + text.len());
        } else {
            self.free_text(&text[done..], base + done);
        }
    }

    /// Keeps a mark at either end, which shows where the text stops and its neighbour starts.
    fn free_text(&mut self, text: &str, base: usize) {
        let is_mark = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric();
        let rest = text.strip_prefix(is_mark).unwrap_or(text);
        let words = rest.strip_suffix(is_mark).unwrap_or(rest);
        let start = text.len() - rest.len();
        self.shape.push_str(&text[..start]);
        if !words.is_empty() {
            self.slot(Slot::Text, base + start..base + start + words.len());
        }
        self.shape.push_str(&rest[words.len()..]);
    }

    fn recognised(&mut self, text: &str, base: usize) {
        let mut done = 0;
        for found in text::find(text) {
            if let Some((slot, range)) = as_slot(text, done, found) {
                self.plain(&text[done..range.start], base + done);
                done = range.end;
                self.slot(slot, base + range.start..base + done);
            }
        }
        self.plain(&text[done..], base + done);
    }

    /// Punctuation, words, numbers and short ids.
    fn plain(&mut self, text: &str, base: usize) {
        let bytes = text.as_bytes();
        let span = |from: usize, test: fn(u8) -> bool| {
            from + bytes[from..].iter().take_while(|&&byte| test(byte)).count()
        };
        let (mut copied, mut at) = (0, 0);
        let mut cut = |lexer: &mut Self, slot, range: Range<usize>| {
            lexer.shape.push_str(&text[copied..range.start]);
            copied = range.end;
            lexer.slot(slot, base + range.start..base + range.end);
        };
        while at < bytes.len() {
            let start = span(at, |byte| !is_word_byte(byte) && byte != b'%');
            at = span(start, |byte| is_word_byte(byte) || byte == b'%');
            let word = &text[start..at];
            let digits = word.bytes().filter(u8::is_ascii_digit).count();
            if digits == word.len() {
                // Django puts the version of its cache between two leading colons.
                let is_version = base + start == 1 && bytes[0] == b':' && digits < 3;
                if digits > 0 && !is_version {
                    cut(self, Slot::Int, signed(bytes, start, base)..at);
                }
            } else if is_free_text(word) {
                cut(self, Slot::Text, start..at);
            } else if digits == 0 || vocabulary::is_known(word) {
                // Stays as it is written: `user`, `sha256`.
            } else if word.is_ascii() && text::is_short_id(word) {
                cut(self, Slot::Token, start..at);
            } else {
                let mut end = start;
                while let Some(skipped) = bytes[end..at].iter().position(u8::is_ascii_digit) {
                    let first = end + skipped;
                    end = span(first, |byte| byte.is_ascii_digit());
                    cut(self, Slot::Int, first..end);
                }
            }
        }
        self.shape.push_str(&text[copied..]);
    }
}

/// The name up to the field in which it stops being text.
fn readable(name: &[u8]) -> &str {
    let head = &name[..name.len().min(LONGEST_NAME)];
    let head = &head[..memchr::memchr2(0, Slot::LEAD_BYTE, head).unwrap_or(head.len())];
    match str::from_utf8(head) {
        Ok(text) if text.len() == name.len() => text,
        _ => {
            let valid = head.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            let last_mark = valid.rfind([':', '/', '_', '-', '.', '|']);
            &valid[..last_mark.map_or(0, |mark| mark + 1)]
        }
    }
}

fn is_volatile(found: &Found) -> bool {
    matches!(found.kind, Kind::Address | Kind::Epoch)
        || (found.kind == Kind::Time && found.range.len() >= 8)
}

/// The first sentence at or after `from`.
fn sentence(text: &str, mut from: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    loop {
        let space = from + memchr::memchr(b' ', &bytes[from..])?;
        let ends_field = |&at: &usize| {
            let digit_at = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
            let is_clock = digit_at(at - 1) && digit_at(at + 1) && !digit_at(at + 3);
            bytes[at] == b'|'
                || (bytes[at] == b':' && bytes.get(at + 1) != Some(&b' ') && !is_clock)
        };
        let end = (space + 1..text.len()).find(ends_field).unwrap_or(text.len());
        let is_mark = |byte: &u8| is_separator(*byte) || *byte == b'_';
        let field = &bytes[from..space];
        let first_word = field.len() - field.iter().rev().take_while(|b| is_mark(b)).count();
        let start = from + field[..first_word].iter().rposition(is_mark).map_or(0, |at| at + 1);
        let spaces = |range: Range<usize>| memchr::memchr_iter(b' ', &bytes[range]).count();
        let mut free_spaces = spaces(start..end);
        if free_spaces >= SENTENCE_SPACES {
            for Found { range, kind } in text::find(&text[from..end]).filter(is_volatile) {
                // Python prints ` object at ` before an address.
                let own = if kind == Kind::Address {
                    3
                } else {
                    spaces(from + range.start..from + range.end)
                };
                free_spaces = free_spaces.saturating_sub(own);
            }
        }
        if free_spaces >= SENTENCE_SPACES {
            return Some(start..end);
        }
        from = end;
    }
}

fn is_free_text(word: &str) -> bool {
    let ideographs = || word.chars().filter(|&c| c >= '\u{2e80}').count();
    word.len() > LONGEST_WORD
        || word.contains('%')
        || (!word.is_ascii() && ideographs() >= SENTENCE_IDEOGRAPHS)
}

/// Where the number whose digits start at `start` begins, with its minus sign if it has one.
/// `read` is how much of the name came before.
fn signed(text: &[u8], start: usize, read: usize) -> usize {
    match text[..start] {
        [b'-'] if read == 0 => 0,
        [.., before, b'-'] if is_separator(before) => start - 1,
        _ => start,
    }
}

/// What a find means in a key's name. `done` is where the last one ended.
fn as_slot(text: &str, done: usize, found: Found) -> Option<(Slot, Range<usize>)> {
    let (bytes, Range { mut start, mut end }) = (text.as_bytes(), found.range);
    let slot = match found.kind {
        _ if bytes[start..end].iter().all(u8::is_ascii_digit) => {
            start = signed(bytes, start, done).max(done);
            Slot::Digits
        }
        // `post:12:34` is two numbers.
        Kind::Time if end - start < 8 => return None,
        Kind::Time => Slot::Time,
        Kind::Epoch | Kind::Number => Slot::Digits,
        Kind::Date => Slot::Date,
        Kind::Uuid => Slot::Uuid,
        Kind::Ulid => Slot::Ulid,
        Kind::Hex => Slot::Hex,
        Kind::Address => Slot::Address,
        Kind::Phone => Slot::Phone,
        Kind::Card => Slot::Card,
        Kind::Ip => Slot::Ip,
        Kind::Email => {
            // `password_reset_ann@example.com`
            while let Some((word, rest)) = text[start..end].split_once(['_', '-', '.'])
                && vocabulary::is_known(word)
                && rest.find('@').is_some_and(|at| at > 0)
            {
                start += word.len() + 1;
            }
            Slot::Email
        }
        Kind::Token => {
            let is_mark = |byte: u8| byte == b'-' || byte == b'_';
            if start >= done + 2 && is_mark(bytes[start - 1]) && is_separator(bytes[start - 2]) {
                start -= 1;
            }
            if end + 1 == text.len() && is_mark(bytes[end]) {
                end += 1;
            }
            let padding = bytes[end..].iter().take(2).take_while(|&&byte| byte == b'=').count();
            if !bytes.get(end + padding).is_some_and(|&byte| is_word_byte(byte)) {
                end += padding;
            }
            Slot::Token
        }
    };
    Some((slot, start..end))
}
