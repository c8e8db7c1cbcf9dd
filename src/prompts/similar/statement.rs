//! English sentences that state a fact about others, and so may be told in more than one order.

use super::terms::{Class, Classes, Terms};
use super::tokens::{POSSESSIVE, Token};

/// In a shorter sentence, each word's place is too likely to be the point.
const SHORTEST: usize = 6;
/// A longer text is several sentences, between which nothing may move.
const LONGEST: usize = 48;

/// Who does what to whom stays on the main track. As each track keeps its order, two dates or two
/// adverbs can never change places.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Track<'a> {
    Tense,
    Main,
    /// The phrase that this preposition opens.
    Role(&'a str),
    Adverb,
    Day,
    Month,
    Year,
}

/// Whether this is a sentence with a verb that neither asks, nor denies, nor addresses anyone.
pub fn is_statement(tokens: &[Token], terms: &Terms, classes: Classes) -> bool {
    (SHORTEST..=LONGEST).contains(&tokens.len())
        && classes.has_any(&[Class::Auxiliary, Class::Past])
        && !classes.has_any(&[Class::FirstPerson, Class::Addressee, Class::Negation])
        && !terms[tokens[0].word].classes.has_any(&[Class::Question, Class::Auxiliary])
}

/// Gives the words of each noun phrase, and the parts of each clause, one order.
pub fn reorder(tokens: &mut Vec<Token>, terms: &Terms) {
    let is = |token: &Token, class| !token.fixed && terms[token.word].classes.has(class);
    let text = |token: &Token| &*terms[token.term].text;
    tokens.retain(|token| token.fixed || text(token) != ",");
    sort_noun_phrases(tokens, terms);
    let verbs = tokens.iter().filter(|token| is(token, Class::Past)).count();
    for clause in tokens.split_mut(|token| verbs > 1 && is(token, Class::Conjunction)) {
        reorder_clause(clause, terms);
    }
    tokens.dedup_by(|next, token| next.term == token.term && is(token, Class::Tense));
    front_subject(tokens, terms);
    // A list has lost its commas, so its "and" says no more than they do.
    tokens.retain(|token| token.fixed || text(token) != "and");
}

/// Puts the modifiers of each noun phrase last. None passes from an owner to what is owned: "the
/// former owner of the club" is not "the owner of the former club".
fn sort_noun_phrases(tokens: &mut [Token], terms: &Terms) {
    let is = |token: &Token, class| !token.fixed && terms[token.word].classes.has(class);
    let text = |token: &Token| &*terms[token.term].text;
    for at in 1..tokens.len() {
        // After a label it joins the parts of one name: "the University of Oxford".
        if text(&tokens[at]) == "of" && !is(&tokens[at - 1], Class::Modifier) {
            tokens[at] = tokens[at].fix();
        }
    }
    let ends_phrase = |token: &Token| {
        let is_apart =
            terms[token.word].classes.has_any(&[Class::Function, Class::Past, Class::Tense]);
        // A word in `-s` is the noun itself, or a verb.
        token.fixed
            || token.term != token.word
            || text(token) == POSSESSIVE
            || is_apart && text(token) != "of"
    };
    for phrase in tokens.split_mut(ends_phrase) {
        phrase.sort_by_key(|token| is(token, Class::Modifier));
    }
}

/// Makes "born in Rome, she died in Paris" "she was born in Rome and died in Paris".
fn front_subject(tokens: &mut Vec<Token>, terms: &Terms) {
    let is_subject = |token: &Token| !token.fixed && terms[token.word].classes.has(Class::Subject);
    let mut subjects = tokens.iter().copied().filter(is_subject);
    if let Some(subject) = subjects.next()
        && subjects.all(|other| other == subject)
    {
        tokens.retain(|token| *token != subject);
        tokens.insert(0, subject);
    }
}

fn reorder_clause(clause: &mut [Token], terms: &Terms) {
    let is = |token: &Token, class| !token.fixed && terms[token.word].classes.has(class);
    let text = |token: &Token| &*terms[token.term].text;
    // With two verbs, a phrase's place says which it belongs to.
    let one_verb = clause.iter().filter(|token| is(token, Class::Past)).count() <= 1;
    let is_only = |role: &Token| clause.iter().filter(|token| token.term == role.term).count() == 1;
    let is_month = |at: usize| clause.get(at).is_some_and(|token| is(token, Class::Month));
    let mut phrase = Track::Main;
    let mut track = |at: usize, token: &Token| {
        let is_small = is(token, Class::Function) && !is(token, Class::Determiner);
        if is(token, Class::Role) && one_verb && is_only(token) {
            phrase = Track::Role(text(token));
        } else if is(token, Class::Past) || is_small && text(token) != "of" {
            phrase = Track::Main;
        }
        let beside_month = is_month(at + 1) || is_month(at.wrapping_sub(1));
        match token {
            _ if is(token, Class::Tense) => Track::Tense,
            _ if is(token, Class::Year) => Track::Year,
            _ if is(token, Class::Month) => Track::Month,
            _ if is(token, Class::Number) && beside_month => Track::Day,
            _ if is(token, Class::Adverb) => Track::Adverb,
            _ => phrase,
        }
    };
    let dealt = clause.iter().enumerate();
    let mut dealt: Vec<_> = dealt.map(|(at, token)| (track(at, token), *token)).collect();
    dealt.sort_by_key(|(track, _)| *track);
    for (place, (_, token)) in clause.iter_mut().zip(dealt) {
        *place = token;
    }
}
