//! Words as numbers, so that rules compare no text and each word is stemmed once.

use std::ops::Index;

use foldhash::HashMap;

use super::inflection;
use crate::prompts::script::{is_han, is_unspaced};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term(u32);

impl Term {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A kind of word that the rules written in Rust ask about. A section of its name in a word list
/// holds the members.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "title_case", ascii_case_insensitive)]
pub enum Class {
    /// Shows that a prompt is in English.
    English,
    /// Shows that a prompt is in a language without rules.
    Foreign,
    /// Says nothing about the topic.
    Function,
    Determiner,
    /// An `-ing` word after it is a verb.
    BeforeVerb,
    /// Shows that the asker speaks of themselves, so that there is no doubt who acts.
    FirstPerson,
    /// May open a second clause.
    Conjunction,
    /// Joins two things whose order does not matter.
    Symmetric,
    /// Makes that order matter after all.
    Ordered,
    /// Says what kind of question this is.
    Question,
    /// A Chinese question word whose verb may have its object in front of both.
    AfterTopic,
    Tense,
    /// A day, a time or a remark on the whole sentence.
    Aside,
    /// What the asker does to a thing, or what has become of it.
    Action,
    Negation,
    /// Picks one thing or several, so that the plural matters: the last order, the last orders.
    Selector,
    /// Punctuation that stands alone.
    Mark,
    /// Shows that a prompt is about the one who asks or the one who answers.
    Addressee,
    /// A pronoun that can only be the one who acts.
    Subject,
    /// Opens a question that yes or no answers.
    Auxiliary,
    /// A verb in the past tense.
    Past,
    Adverb,
    /// An adjective, or a label for either side of a name: River Thames, Thames River.
    Modifier,
    /// A preposition that gives its phrase a role, wherever the phrase stands.
    Role,
    Number,
    Month,
    Year,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Classes(u32);

impl Classes {
    pub fn has(self, class: Class) -> bool {
        self.0 & 1 << class as u32 != 0
    }

    pub fn has_any(self, wanted: &[Class]) -> bool {
        wanted.iter().any(|&class| self.has(class))
    }

    pub fn add(&mut self, class: Class) {
        self.0 |= 1 << class as u32;
    }
}

impl FromIterator<Self> for Classes {
    fn from_iter<I: IntoIterator<Item = Self>>(all: I) -> Self {
        Self(all.into_iter().fold(0, |union, classes| union | classes.0))
    }
}

#[derive(Clone, Debug)]
pub struct Word {
    pub text: Box<str>,
    /// The word without its ending for number or case: what rules match.
    pub stem: Term,
    /// The verb that this word would be a form of, if it ends in `-ing` or `-ed`.
    pub verb: Option<Term>,
    pub classes: Classes,
    pub unspaced: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Terms {
    /// Most words fit a number, which is quicker to hash and compare than text.
    short: HashMap<u64, Term>,
    long: HashMap<Box<str>, Term>,
    words: Vec<Word>,
}

impl Terms {
    pub fn len(&self) -> usize {
        self.words.len()
    }

    fn get(&self, text: &str) -> Option<Term> {
        match packed(text) {
            Some(key) => self.short.get(&key).copied(),
            None => self.long.get(text).copied(),
        }
    }

    pub fn intern(&mut self, text: &str) -> Term {
        self.get(text).unwrap_or_else(|| self.learn(text))
    }

    #[cold]
    fn learn(&mut self, text: &str) -> Term {
        let stem = inflection::stem(text).map(|stem| self.stem_named(&stem));
        let verb = inflection::verb_of_participle(text).map(|verb| self.intern(&verb));
        let term = self.add(text, stem, verb);
        match packed(text) {
            Some(key) => self.short.insert(key, term),
            None => self.long.insert(text.into(), term),
        };
        term
    }

    /// Interns a word that is its own stem, whatever it ends in.
    pub fn intern_unchanged(&mut self, text: &str) -> Term {
        let term = self.intern(text);
        self.words[term.index()].stem = term;
        self.words[term.index()].verb = None;
        term
    }

    pub fn classify(&mut self, term: Term, class: Class) {
        self.words[term.index()].classes.add(class);
    }

    /// A stem is a word like any other, and may have a stem of its own.
    fn stem_named(&mut self, text: &str) -> Term {
        if inflection::stem(text).is_some() {
            // Stemming twice would cut into the root, so this stem gets a name that no word has.
            return self.intern(&format!("{text}-"));
        }
        self.intern(text)
    }

    fn add(&mut self, text: &str, stem: Option<Term>, verb: Option<Term>) -> Term {
        let term = Term(self.words.len() as u32);
        let mut classes = Classes::default();
        if text.contains(is_foreign_letter) {
            classes.add(Class::Foreign);
        }
        if text.len() == 4 && matches!(text.parse(), Ok(1700..=2099u16)) {
            classes.add(Class::Aside);
            classes.add(Class::Year);
        }
        if let Some(class) = inflection::class_by_shape(text) {
            classes.add(class);
        }
        self.words.push(Word {
            text: text.into(),
            stem: stem.unwrap_or(term),
            verb,
            classes,
            unspaced: text.starts_with(is_unspaced),
        });
        term
    }
}

impl Index<Term> for Terms {
    type Output = Word;

    fn index(&self, term: Term) -> &Word {
        &self.words[term.index()]
    }
}

/// The bytes of a short word, after a 1 that marks where they start.
fn packed(text: &str) -> Option<u64> {
    let push = |key: u64, byte: u8| key << 8 | u64::from(byte);
    (text.len() < size_of::<u64>()).then(|| text.bytes().fold(1, push))
}

/// A letter that English, Chinese and Russian do not have.
fn is_foreign_letter(c: char) -> bool {
    !c.is_ascii() && !('а'..='я').contains(&c) && !is_han(c) && c.is_alphabetic()
}
