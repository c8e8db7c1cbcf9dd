//! The `similar` level: a canonical form of normalised text, which two wordings share only if a
//! rule of their language says that they ask the same. There is no score and no threshold.

mod grammar;
mod inflection;
mod lexicon;
mod order;
mod rewrite;
mod statement;
mod terms;
mod tokens;

use std::cell::LazyCell;
use std::sync::{LazyLock, OnceLock};

use foldhash::HashSet;

use self::lexicon::{LISTS, Lexicon};
use self::rewrite::Outcome;
use self::terms::{Class, Classes, Terms};
use self::tokens::Token;
pub(super) use self::tokens::split;
use super::script::{common_spelling, is_han};
use super::word_list;
use crate::config::matching::MatchSettings;

/// A worker forgets the words that it has met once there are this many, to bound its memory.
const MOST_TERMS: usize = 200_000;
/// Fillers stack: "hi, could you please tell me".
const FILLER_ROUNDS: usize = 4;

/// The rules of the `similar` level, compiled when first used.
pub struct Similar {
    settings: MatchSettings,
    lexicon: OnceLock<Lexicon>,
}

impl Similar {
    pub fn new(settings: &MatchSettings) -> Self {
        Self { settings: settings.clone(), lexicon: OnceLock::new() }
    }

    /// Working space for one thread. Keep it for many prompts: it remembers their words.
    pub fn worker(&self) -> SimilarWorker<'_> {
        let lexicon = self.lexicon.get_or_init(|| Lexicon::new(&self.settings));
        SimilarWorker {
            lexicon,
            terms: lexicon.terms.clone(),
            tokens: Vec::new(),
            spare: Vec::new(),
            text: String::new(),
        }
    }
}

pub struct SimilarWorker<'a> {
    lexicon: &'a Lexicon,
    terms: Terms,
    tokens: Vec<Token>,
    spare: Vec<Token>,
    text: String,
}

impl SimilarWorker<'_> {
    /// The text that all wordings of this prompt share.
    pub fn canonical(&mut self, normalized: &str) -> &str {
        self.text.clear();
        if self.terms.len() > self.lexicon.terms.len() + MOST_TERMS {
            self.terms = self.lexicon.terms.clone();
        }
        if !is_code(normalized) && self.rewrite(normalized) {
            self.write_tokens();
        } else {
            self.text.push_str(normalized);
        }
        &self.text
    }

    /// Whether the prompt is code, or about its own wording, so that no other can stand for it.
    pub(super) fn is_verbatim(&mut self, normalized: &str) -> bool {
        self.tokens.clear();
        let text = common_spelling(normalized);
        tokens::tokenize(&text, &mut self.terms, &mut self.tokens);
        is_code(normalized)
            || self.lexicon.keep.apply(&mut self.tokens, &mut self.spare) == Outcome::Verbatim
    }

    /// Leaves the canonical tokens in `self.tokens`, or says that the prompt must stay as it is.
    fn rewrite(&mut self, normalized: &str) -> bool {
        let Self { lexicon, terms, tokens, spare, .. } = self;
        tokens.clear();
        tokens::tokenize(&common_spelling(normalized), terms, tokens);
        let classes = classes_of(tokens, terms);
        if classes.has(Class::Foreign) && !classes.has(Class::English) {
            // Only the user's own rules apply, and to the words as they were written.
            tokens.clear();
            tokens::tokenize(normalized, terms, tokens);
            lexicon.own.apply(tokens, spare);
            tokens.iter_mut().for_each(|token| *token = token.fix());
            return !tokens.is_empty();
        }
        lexicon.own.apply(tokens, spare);
        if lexicon.keep.apply(tokens, spare) == Outcome::Verbatim {
            return false;
        }
        grammar::fix_letters(tokens, terms);
        if classes.has(Class::Mark) {
            grammar::drop_stray_marks(tokens, terms);
        }
        if classes.has(Class::Selector) {
            grammar::fix_selected(tokens, terms);
        }
        lexicon.spelling.apply(tokens, spare);
        grammar::reduce_gerunds(tokens, terms);
        for _ in 0..FILLER_ROUNDS {
            if lexicon.fillers.apply(tokens, spare) == Outcome::Unchanged {
                break;
            }
        }
        lexicon.synonyms.apply(tokens, spare);
        lexicon.phrases.apply(tokens, spare);
        lexicon.compounds.apply(tokens, spare);
        self.fold_grammar();
        // Without a topic, the small words are the whole message: "hi" is not "thanks".
        let is_small = |token: &Token| {
            self.terms[token.word].classes.has_any(&[Class::Function, Class::Question])
        };
        !self.tokens.iter().all(is_small)
    }

    /// Drops the small words that the sentence implies, and gives the rest one order.
    fn fold_grammar(&mut self) {
        let Self { lexicon, terms, tokens, spare, .. } = self;
        let classes = classes_of(tokens, terms);
        let first_person = classes.has(Class::FirstPerson);
        if classes.has(Class::Aside) {
            grammar::drop_possessives_of_time(tokens, terms);
        }
        if classes.has(Class::Symmetric) && !classes.has(Class::Ordered) {
            order::sort_pairs(tokens, terms);
        }
        if classes.has(Class::Role) {
            order::sort_roles(tokens, terms);
        }
        if statement::is_statement(tokens, terms, classes) {
            lexicon.statement.apply(tokens, spare);
            statement::reorder(tokens, terms);
        }
        if first_person && classes.has(Class::Past) {
            grammar::fix_voice(tokens, terms);
        }
        lexicon.grammar.apply(tokens, spare);
        if first_person {
            lexicon.first_person.apply(tokens, spare);
            grammar::drop_infinitive_marks(tokens, terms);
            if grammar::is_complaint(tokens, terms) {
                lexicon.complaint.apply(tokens, spare);
                grammar::reduce_denied_participles(tokens, terms);
            }
        }
        grammar::keep_first_case(tokens, terms);
        order::reorder(tokens, terms, first_person);
    }

    fn write_tokens(&mut self) {
        let mut after_unspaced = true;
        for token in &self.tokens {
            let word = &self.terms[token.term];
            if !after_unspaced && !word.unspaced {
                self.text.push(' ');
            }
            self.text.push_str(&word.text);
            after_unspaced = word.unspaced;
        }
    }
}

fn classes_of(tokens: &[Token], terms: &Terms) -> Classes {
    tokens.iter().map(|token| terms[token.word].classes).collect()
}

/// Whether the text has signs of code or a formula, in which every word may matter.
fn is_code(text: &str) -> bool {
    let bytes = text.as_bytes();
    // Backticks that only open quotations, as in ``this''.
    let typeset_quotes =
        LazyCell::new(|| text.contains("''") && !text.replace("``", "").contains('`'));
    let is_sign = |(at, byte): (usize, &u8)| match byte {
        b'=' | b'{' | b'}' | b'[' | b']' | b'<' | b'>' | b'_' | b'\\' | b'|' | b'*' | b'^' => true,
        // Only a block of code keeps its line breaks.
        b'\n' => true,
        b'`' => !*typeset_quotes,
        b'(' => at > 0 && bytes[at - 1].is_ascii_alphanumeric(),
        b'-' => {
            let opens_flag = |next: &u8| next.is_ascii_alphabetic() || *next == b'-';
            at > 0 && bytes[at - 1] == b' ' && bytes.get(at + 1).is_some_and(opens_flag)
        }
        _ => false,
    };
    bytes.iter().enumerate().any(is_sign)
}

/// The words of normalised text that say what it is about. Chinese gives every pair of neighbouring
/// characters, since most of its words are two long.
pub fn content_words(normalized: &str) -> impl Iterator<Item = &str> {
    static FUNCTION_WORDS: LazyLock<HashSet<String>> = LazyLock::new(|| {
        let lists = LISTS.into_iter();
        lists.flat_map(|list| word_list::section(list, "function")).collect()
    });
    let is_content = |word: &str| !FUNCTION_WORDS.contains(&*common_spelling(word));
    let mut words = Vec::new();
    split(normalized, |word| {
        if word.chars().count() > 2 && word.chars().all(char::is_alphabetic) && is_content(word) {
            words.push(word);
        }
    });
    let mut previous = None;
    for (at, c) in normalized.char_indices() {
        let end = at + c.len_utf8();
        let current = (is_han(c) && is_content(&normalized[at..end])).then_some(at);
        words.extend(current.and(previous).map(|start| &normalized[start..end]));
        previous = current;
    }
    words.into_iter()
}
