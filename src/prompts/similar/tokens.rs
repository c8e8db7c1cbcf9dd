//! Normalised text as a sequence of words.

use super::terms::{Term, Terms};
use crate::prompts::script::is_unspaced;

/// A word of its own, which stays: without it, "Tim's brother Tod" reads as "Tim, brother of Tod".
pub const POSSESSIVE: &str = "'s";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    /// What rules match and the canonical form shows: the stem, or the word itself if it is fixed.
    pub term: Term,
    /// The word as it was written.
    pub word: Term,
    /// No rule may touch it: it is quoted, or on a list of words to keep.
    pub fixed: bool,
}

impl Token {
    pub fn new(word: Term, terms: &Terms) -> Self {
        Self { term: terms[word].stem, word, fixed: false }
    }

    pub fn fix(self) -> Self {
        Self { term: self.word, fixed: true, ..self }
    }
}

/// Appends the tokens of `text`. Each Chinese character is one, so no dictionary is needed.
pub fn tokenize(text: &str, terms: &mut Terms, tokens: &mut Vec<Token>) {
    let mut quoted = false;
    split(text, |piece| {
        let piece = if matches!(piece, "``" | "''") { "\"" } else { piece };
        let is_quote = matches!(piece, "\"" | "'" | "《" | "》");
        quoted ^= is_quote;
        let mut push = |word| {
            let token = Token::new(terms.intern(word), terms);
            tokens.push(if quoted || is_quote { token.fix() } else { token });
        };
        // A letter or a small word would be dropped without its ending: "A's", "do's".
        match piece.strip_suffix(POSSESSIVE).filter(|owner| owner.len() > 2 && !quoted) {
            Some(owner) => [owner, POSSESSIVE].into_iter().for_each(push),
            None => push(piece),
        }
    });
}

/// Calls `emit` with each word, bracket and quotation mark.
pub fn split<'a>(text: &'a str, mut emit: impl FnMut(&'a str)) {
    let (mut start, mut plain) = (0, true);
    let mut word = |word: &'a str, plain: bool, next: Option<&'a str>| {
        match word {
            "" => {}
            _ if plain || word == "''" => emit(word),
            _ => split_word(word, &mut emit),
        }
        next.into_iter().for_each(&mut emit);
    };
    for (at, c) in text.char_indices() {
        if c.is_ascii_alphanumeric() {
            continue;
        }
        if c == ' ' || is_unspaced(c) || matches!(c, '"' | '(' | ')' | '《' | '》') {
            let end = at + c.len_utf8();
            word(&text[start..at], plain, (c != ' ').then(|| &text[at..end]));
            (start, plain) = (end, true);
        } else {
            plain &= !matches!(c, '-' | '\'');
        }
    }
    word(&text[start..], plain, None);
}

/// Takes single quotes off a word, and splits "top-up" but not "x-y" or "a-1".
fn split_word<'a>(word: &'a str, emit: &mut impl FnMut(&'a str)) {
    let opened = word.strip_prefix('\'').filter(|rest| rest.len() > 1 || *rest != "s");
    let rest = opened.unwrap_or(word);
    let closed = rest.strip_suffix('\'');
    let inner = closed.unwrap_or(rest);
    if opened.is_some() {
        emit("'");
    }
    let is_part = |part: &str| part.len() > 1 && part.chars().all(char::is_alphabetic);
    if inner.split('-').all(is_part) {
        inner.split('-').for_each(&mut *emit);
    } else if !inner.is_empty() {
        emit(inner);
    }
    if closed.is_some() {
        emit("'");
    }
}
