//! The reorderings that keep a prompt's meaning.

use super::terms::{Class, Terms};
use super::tokens::Token;

/// The longest Chinese verb that is taken to have its object in front.
const LONGEST_VERB: usize = 2;

pub fn reorder(tokens: &mut [Token], terms: &Terms) {
    let is = |token: &Token, class| !token.fixed && terms[token.word].classes.has(class);
    if let Some(at) = tokens.iter().position(|token| is(token, Class::Question)) {
        if tokens.len() - at - 1 <= LONGEST_VERB {
            tokens.rotate_left(at);
        } else {
            tokens[..=at].rotate_right(1);
        }
    }
}
