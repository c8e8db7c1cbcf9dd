//! Cuts an answer into numbers, names, words and states.

use xxhash_rust::xxh3::xxh3_64;

use super::states::{self, States};
use crate::blocks::{self, Block};
use crate::prompts::is_unspaced;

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

/// Runs of letters and digits this long are ids, which differ in every answer.
const ID_LENGTH: usize = 12;
/// So are numbers after these.
const ID_LABELS: [&str; 5] = ["#", "id", "ref", "reference", "ticket"];

/// The answer's distinct terms, sorted, and its states.
pub fn read(answer: &str) -> (Vec<Term>, States) {
    let mut lower = String::with_capacity(answer.len() + 1);
    lower.push('^');
    push_lowercase(answer.trim_start_matches(|c: char| !c.is_alphanumeric()), &mut lower);
    let states = states::take(&mut lower);
    let mut terms = Vec::with_capacity(lower.len() / 3);
    for line in lower.lines() {
        add_words(without_list_number(line), &mut terms);
    }
    blocks::for_each(answer, spaces_before_names, |space| {
        if let Some(name) = name(&answer[..space], &answer[space + 1..]) {
            lower.clear();
            push_lowercase(name, &mut lower);
            terms.push(term(&lower, Kind::Name));
        }
    });
    terms.sort_unstable_by_key(|term| u64::from(term.id) << 8 | term.kind as u64);
    terms.dedup_by_key(|term| term.id);
    (terms, states)
}

fn term(text: &str, kind: Kind) -> Term {
    Term { id: xxh3_64(text.as_bytes()) as u32, kind }
}

/// Spares Chinese, which has no case, the search in Unicode's table.
fn push_lowercase(text: &str, out: &mut String) {
    if blocks::is_ascii(text) {
        out.push_str(text);
        return out.make_ascii_lowercase();
    }
    for c in text.chars() {
        if is_unspaced(c) { out.push(c) } else { out.extend(c.to_lowercase()) }
    }
}

fn is_letter(c: char) -> bool {
    c.is_ascii_alphabetic() || (!c.is_ascii() && !is_unspaced(c) && c.is_alphabetic())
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
    let (mut before, mut last_number) = ("", None::<u32>);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            ' ' => {
                rest = &rest[1..];
                continue;
            }
            '0'..='9' => id_length(rest).unwrap_or_else(|| {
                let (number, length) = number(rest);
                if !ID_LABELS.contains(&before) {
                    let pairing =
                        last_number.replace(number.id).map(|last| last.rotate_left(7) ^ number.id);
                    terms.push(number);
                    terms.extend(pairing.map(|id| Term { id, kind: Kind::Pairing }));
                }
                length
            }),
            _ if is_letter(first) => {
                let (word, after) = rest.split_at(letters(rest));
                let is_before_digit = after.starts_with(|c: char| c.is_ascii_digit());
                is_before_digit.then(|| id_length(rest)).flatten().unwrap_or_else(|| {
                    terms.push(term(word, Kind::Word));
                    word.len()
                })
            }
            _ if is_unspaced(first) => {
                // Without spaces to go by, each pair of characters stands for a word.
                let second = rest.chars().nth(1).filter(|&c| is_unspaced(c));
                let pair = second.map(|second| &rest[..first.len_utf8() + second.len_utf8()]);
                terms.extend(pair.map(|pair| term(pair, Kind::Word)));
                first.len_utf8()
            }
            _ => first.len_utf8(),
        };
        if first == '#' || is_unspaced(first) || first.is_alphanumeric() {
            before = &rest[..length];
        }
        rest = &rest[length..];
    }
}

/// The length of the run of letters at the start of `text`.
fn letters(text: &str) -> usize {
    let ascii = text.bytes().take_while(u8::is_ascii_alphabetic).count();
    ascii + run(&text[ascii..], is_letter)
}

/// The length of the letters and digits that start `text`, if they are an id.
fn id_length(text: &str) -> Option<usize> {
    let whole = &text[..run(text, |c| c.is_ascii_digit() || is_letter(c))];
    (whole.len() >= ID_LENGTH && whole.is_ascii()).then_some(whole.len())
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

/// Spaces, but for those before a small ASCII letter.
fn spaces_before_names(block: &Block) -> u64 {
    block.any_of([b' ']) & !(block.within(b'a'..=b'z') >> 1)
}

/// The capitalised word that starts `after`, if `before` leaves a sentence open.
fn name<'a>(before: &str, after: &'a str) -> Option<&'a str> {
    let word = after.trim_start_matches(['*', '"']);
    let name = word.starts_with(char::is_uppercase).then(|| &word[..letters(word)])?;
    let inside_sentence = before.ends_with(|c: char| c.is_lowercase() || c == ',');
    (name.chars().nth(1).is_some() && inside_sentence).then_some(name)
}
