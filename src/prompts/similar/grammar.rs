//! Rules that look further than one phrase.

use super::terms::{Class, Terms};
use super::tokens::Token;
use crate::prompts::script::is_cyrillic;

/// Beside a "b", "a" is a name and no article.
pub fn fix_letters(tokens: &mut [Token], terms: &Terms) {
    let is = |token: &Token, letter: &str| &*terms[token.word].text == letter;
    if tokens.iter().any(|token| is(token, "b")) {
        for token in tokens.iter_mut().filter(|token| is(token, "a")) {
            *token = token.fix();
        }
    }
}

/// Makes "resetting my password" "reset my password", and leaves "the parking" alone.
pub fn reduce_gerunds(tokens: &mut [Token], terms: &Terms) {
    for at in 0..tokens.len() {
        let Some(verb) = terms[tokens[at].word].verb else {
            continue;
        };
        let is = |at, class| {
            (tokens.get(at)).is_some_and(|token: &Token| terms[token.word].classes.has(class))
        };
        let before = at.wrapping_sub(1);
        let is_verb = is(before, Class::BeforeVerb)
            || is(at + 1, Class::Determiner) && !is(before, Class::Determiner);
        if is_verb && !tokens[at].fixed {
            tokens[at] = Token::new(verb, terms);
        }
    }
}

/// Russian shows who does what to whom by endings, not by order, so the first noun keeps its own.
pub fn keep_first_case(tokens: &mut [Token], terms: &Terms) {
    let is_content = |token: &&mut Token| !terms[token.word].classes.has(Class::Function);
    if let Some(first) = tokens.iter_mut().find(is_content)
        && terms[first.word].text.starts_with(is_cyrillic)
    {
        *first = first.fix();
    }
}
