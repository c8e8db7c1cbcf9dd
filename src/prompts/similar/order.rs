//! The reorderings that keep a prompt's meaning.
//!
//! Words are dealt onto tracks, and keep their order on each. A word may thus pass words of other
//! kinds, while two of a kind, such as the ends of a journey, can never change places.

use super::terms::{Class, Classes, Terms};
use super::tokens::Token;

/// More tokens than this are several sentences, between which nothing may move.
const LONGEST_SENTENCE: usize = 32;
/// The most characters of a Chinese verb that is taken to have its object in front.
const LONGEST_VERB: usize = 2;
/// The most words on either side of "and" that are taken to be one item; twice as many characters.
const LONGEST_ITEM: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Track {
    Question,
    Tense,
    Negation,
    Action,
    Rest,
    Aside,
}

pub fn reorder(tokens: &mut Vec<Token>, terms: &Terms, first_person: bool) {
    if tokens.len() > LONGEST_SENTENCE {
        return;
    }
    let is = |token: &Token, class| !token.fixed && terms[token.term].classes.has(class);
    let movable = [Class::Question, Class::Tense, Class::Action, Class::Aside];
    let free = tokens.iter().filter(|token| !token.fixed);
    let present: Classes = free.map(|token| terms[token.term].classes).collect();
    if !present.has_any(&movable) {
        return;
    }
    let count = |class| {
        if present.has(class) { tokens.iter().filter(|token| is(token, class)).count() } else { 0 }
    };
    // Where there are two of a kind, or two clauses, a word's place says what it belongs to.
    let free_question = count(Class::Question) <= 1;
    let one_clause = count(Class::Conjunction) == 0;
    let free_tense = count(Class::Tense) <= 1;
    let free_action =
        first_person && one_clause && count(Class::Action) == 1 && count(Class::Negation) <= 1;

    // 发票怎么开 is 怎么开发票.
    let tail = tokens.len().saturating_sub(LONGEST_VERB + 1);
    if let Some(at) = (tokens[tail..].iter()).position(|token| is(token, Class::AfterTopic)) {
        tokens.rotate_left(tail + at);
    }
    tokens.sort_by_key(|token| match token {
        _ if free_question && is(token, Class::Question) => Track::Question,
        _ if free_tense && is(token, Class::Tense) => Track::Tense,
        _ if free_action && is(token, Class::Negation) => Track::Negation,
        _ if free_action && is(token, Class::Action) => Track::Action,
        _ if one_clause && is(token, Class::Aside) => Track::Aside,
        _ => Track::Rest,
    });
    // "Has still not come yet" says it three times.
    tokens.dedup_by(|a, b| a.term == b.term && is(a, Class::Aside));
}

/// Puts the two sides of each "and" or "or" in one order, where small words, verbs or the prompt's
/// ends show how far each side reaches, and both are alike.
pub fn sort_pairs(tokens: &mut [Token], terms: &Terms) {
    let is = |token: &Token, class| terms[token.word].classes.has(class);
    let joins = |token: &Token| is(token, Class::Symmetric);
    // Two pairs may answer to each other: "Ann and Bob are 5 and 7".
    let in_item = |token: &&Token| !is(token, Class::Function) && !is(token, Class::Past);
    let joins_items = |&at: &usize| joins(&tokens[at]) && in_item(&&tokens[at + 1]);
    let mut joints = (0..tokens.len().saturating_sub(1)).filter(joins_items);
    let (Some(at), None) = (joints.next(), joints.next()) else {
        return;
    };
    let left = tokens[..at].iter().rev().take_while(in_item).count();
    let right = tokens[at + 1..].iter().take_while(in_item).count();
    let text = |token: &Token| &*terms[token.term].text;
    let pair = &mut tokens[at - left..=at + right];
    let is_plain = |token: &Token| {
        !token.fixed && !is(token, Class::Action) && text(token).chars().all(char::is_alphabetic)
    };
    let sorted = (pair[..left].iter().map(text)).le(pair[left + 1..].iter().map(text));
    let alike = if terms[pair[0].word].unspaced {
        left.max(right) <= 2 * LONGEST_ITEM
    } else {
        left.max(right) <= LONGEST_ITEM && left.abs_diff(right) <= 1
    };
    if alike && left.min(right) > 0 && !sorted && pair.iter().all(is_plain) {
        pair.rotate_left(left + 1);
        pair[right..].rotate_right(1);
    }
}

/// Makes "to Paris from London" "from London to Paris": neighbouring phrases, each with a
/// preposition of its own, take one order.
pub fn sort_roles(tokens: &mut [Token], terms: &Terms) {
    let is = |token: &Token, class| terms[token.word].classes.has(class);
    let opens = |token: &Token| is(token, Class::Role) && !token.fixed;
    let continues = |token: &Token| {
        is(token, Class::Determiner) || !is(token, Class::Function) && !is(token, Class::Past)
    };
    let in_run = |token: &Token| opens(token) || continues(token);
    for run in tokens.split_mut(|token| !in_run(token)) {
        let Some(start) = run.iter().position(opens) else {
            continue;
        };
        let run = &mut run[start..];
        if !run[1..].iter().any(opens) {
            continue;
        }
        let mut phrases: Vec<_> = run.chunk_by(|_, next| !opens(next)).collect();
        phrases.sort_by_key(|phrase| &terms[phrase[0].term].text);
        let distinct = (phrases.windows(2)).all(|pair| pair[0][0].term != pair[1][0].term);
        // A phrase with a verb is a clause, and one without a noun belongs to its neighbour.
        let is_plain = |phrase: &&[Token]| phrase.len() > 1 && !is(&phrase[1], Class::Action);
        if distinct && phrases.iter().all(is_plain) {
            let sorted = phrases.concat();
            run.copy_from_slice(&sorted);
        }
    }
}
