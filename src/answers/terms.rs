//! Cuts an answer into numbers, names, words and states.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use xxhash_rust::xxh3::xxh3_64;

/// A hashed piece of an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term {
    pub id: u32,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Number,
    /// Capitalised inside a sentence.
    Name,
    Word,
    /// Two numbers in their order, which shows when they trade places.
    Pairing,
}

/// One bit for each state of `states.txt` that an answer affirms, and one for each that it denies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct States {
    affirmed: u16,
    denied: u16,
}

impl States {
    /// An answer that says a thing both ways ("red is in stock, blue is not") settles nothing.
    pub fn contradict(self, other: Self) -> bool {
        let settled = (self.affirmed ^ self.denied) & (other.affirmed ^ other.denied);
        settled & (self.affirmed ^ other.affirmed) != 0
    }
}

/// Runs of letters and digits this long are ids, which differ in every answer.
const ID_LENGTH: usize = 12;
/// So are numbers after these.
const ID_LABELS: [&str; 5] = ["#", "id", "ref", "reference", "ticket"];

/// The answer's distinct terms, sorted, and its states.
pub fn read(answer: &str) -> (Vec<Term>, States) {
    let mut lower =
        format!("^{}", answer.trim_start_matches(|c: char| !c.is_alphanumeric()).to_lowercase());
    let states = take_states(&mut lower);
    let mut terms = Vec::with_capacity(lower.len() / 4);
    for line in lower.lines() {
        add_words(without_list_number(line), &mut terms);
    }
    terms.extend(names(answer).map(|name| term(&name.to_lowercase(), Kind::Name)));
    terms.sort_unstable();
    terms.dedup_by_key(|term| term.id);
    (terms, states)
}

fn term(text: &str, kind: Kind) -> Term {
    Term { id: xxh3_64(text.as_bytes()) as u32, kind }
}

fn is_han(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

fn is_letter(c: char) -> bool {
    c.is_ascii_alphabetic() || (!c.is_ascii() && !is_han(c) && c.is_alphabetic())
}

/// The length of the run of matching characters at the start of `text`.
fn run(text: &str, matches: impl Fn(char) -> bool) -> usize {
    text.find(|c| !matches(c)).unwrap_or(text.len())
}

fn without_list_number(line: &str) -> &str {
    let line = line.trim_start_matches(['^', ' ', '#', '*']);
    let digits = run(line, |c| c.is_ascii_digit());
    let rest = [". ", ") ", "、"].iter().find_map(|mark| line[digits..].strip_prefix(mark));
    rest.filter(|_| (1..=2).contains(&digits)).unwrap_or(line)
}

fn add_words(mut rest: &str, terms: &mut Vec<Term>) {
    let (mut before, mut last_number) = ("", None);
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        if is_han(first) {
            // Without spaces to go by, each pair of characters stands for a word.
            let second = rest[length..].chars().next().filter(|&c| is_han(c));
            terms
                .extend(second.map(|second| term(&rest[..length + second.len_utf8()], Kind::Word)));
        } else if first.is_ascii_digit() || is_letter(first) {
            let whole = &rest[..run(rest, |c| c.is_ascii_digit() || is_letter(c))];
            length = if whole.len() >= ID_LENGTH
                && whole.is_ascii()
                && whole.contains(|c: char| c.is_ascii_digit())
            {
                whole.len()
            } else if first.is_ascii_digit() {
                let (number, length) = number(rest);
                if !ID_LABELS.contains(&before) {
                    terms.push(number);
                    terms.extend(last_number.replace(number.id).map(|last: u32| Term {
                        id: last.rotate_left(7) ^ number.id,
                        kind: Kind::Pairing,
                    }));
                }
                length
            } else {
                let word = &whole[..run(whole, is_letter)];
                terms.push(term(word, Kind::Word));
                word.len()
            };
        }
        if first == '#' || first.is_alphanumeric() {
            before = &rest[..length];
        }
        rest = &rest[length..];
    }
}

/// The number that starts `text`, so spelled that 1,200.50 and 1200,5 agree, and its length.
fn number(text: &str) -> (Term, usize) {
    let mut end = run(text, |c| c.is_ascii_digit());
    let mut number = text[..end].trim_start_matches('0').to_owned();
    while let Some(after) = text[end..].strip_prefix(['.', ',']) {
        let digits = &after[..run(after, |c| c.is_ascii_digit())];
        match digits.len() {
            0 => break,
            3 if !number.is_empty() => number += digits,
            _ => number += format!(".{digits}").trim_end_matches('0').trim_end_matches('.'),
        }
        end += 1 + digits.len();
    }
    (term(&number, Kind::Number), end)
}

fn names(answer: &str) -> impl Iterator<Item = &str> {
    let words = answer.split(' ');
    let inside_sentence = |before: &str| before.ends_with(|c: char| c.is_lowercase() || c == ',');
    words.clone().zip(words.skip(1)).filter_map(move |(before, word)| {
        let word = word.trim_start_matches(['*', '"']);
        let name = word.starts_with(char::is_uppercase).then(|| &word[..run(word, is_letter)])?;
        (name.chars().nth(1).is_some() && inside_sentence(before)).then_some(name)
    })
}

struct Phrases {
    finder: AhoCorasick,
    /// For each phrase, its state's bit and whether it affirms the state.
    meanings: Vec<(u16, bool)>,
}

static PHRASES: LazyLock<Phrases> = LazyLock::new(|| {
    let (mut phrases, mut meanings) = (Vec::new(), Vec::new());
    let lines = include_str!("states.txt").lines().filter(|line| !line.starts_with('#'));
    for (state, (_, sides)) in lines.filter_map(|line| line.split_once(": ")).enumerate() {
        for (side, affirms) in sides.split(" / ").zip([true, false]) {
            for phrase in side.split(", ") {
                // The list's own separator is the comma, so a phrase spells one as `;`.
                phrases.push(phrase.replace(';', ","));
                meanings.push((1 << state, affirms));
            }
        }
    }
    let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(phrases);
    Phrases { finder: finder.expect("the phrases are few"), meanings }
});

/// Finds the states in lower-case text and blanks their phrases, so that synonyms leave no words.
fn take_states(text: &mut String) -> States {
    let mut states = States::default();
    let found: Vec<_> = PHRASES.finder.find_iter(text.as_str()).collect();
    for found in found.into_iter().rev() {
        let (before, phrase, after) =
            (&text[..found.start()], &text[found.range()], &text[found.end()..]);
        if phrase.starts_with(is_letter) && before.ends_with(is_letter)
            || phrase.ends_with(is_letter) && after.starts_with(is_letter)
        {
            continue;
        }
        let (bit, affirms) = PHRASES.meanings[found.pattern()];
        if affirms == ends_in_negation(before) {
            states.denied |= bit;
        } else {
            states.affirmed |= bit;
        }
        text.replace_range(found.range(), " ");
    }
    states
}

fn ends_in_negation(before: &str) -> bool {
    let clause =
        before.rsplit([',', '.', '!', ';', '\n', '^', '，', '。']).next().unwrap_or(before);
    let negates = |word: &str| {
        matches!(word, "not" | "no" | "never" | "не" | "нет")
            || word.ends_with("n't")
            || word.ends_with("n’t")
    };
    clause.split_whitespace().rev().take(3).any(negates)
        || clause.chars().rev().take(2).any(|c| "不没沒无無未".contains(c))
}
