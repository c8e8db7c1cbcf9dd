//! Rules that look further than one phrase.

use super::terms::{Class, Term, Terms};
use super::tokens::Token;
use crate::prompts::script::is_cyrillic;

/// The words that these rules name.
#[derive(Clone, Copy)]
pub struct Landmarks {
    a: Term,
    b: Term,
    i: Term,
    my: Term,
    your: Term,
    how: Term,
    can: Term,
    r#where: Term,
}

impl Landmarks {
    pub fn new(terms: &mut Terms) -> Self {
        let [a, b, i, my, your, how, can, r#where] =
            ["a", "b", "i", "my", "your", "how", "can", "where"].map(|word| terms.intern(word));
        Self {
            a,
            b,
            i,
            my,
            your,
            how,
            can,
            r#where,
        }
    }

    /// Beside a "b", "a" is a name and no article.
    pub fn fix_letters(&self, tokens: &mut [Token]) {
        if tokens.iter().any(|token| token.term == self.b) {
            for token in tokens.iter_mut().filter(|token| token.term == self.a) {
                *token = token.fix();
            }
        }
    }

    /// Drops the possessive that goes without saying: "my" in "how do I reset my password", and
    /// "your" in "what is your address". The other one stays, so the two never meet.
    pub fn drop_implied_owner(&self, tokens: &mut Vec<Token>) {
        let has = |term| tokens.iter().any(|token| token.term == term);
        let about_doing = tokens.windows(2).any(|pair| {
            [self.how, self.can, self.r#where].contains(&pair[0].term) && pair[1].term == self.i
        });
        let implied = match (has(self.my), has(self.your)) {
            (true, false) if about_doing => self.my,
            (false, true) if !about_doing => self.your,
            _ => return,
        };
        tokens.retain(|token| token.fixed || token.term != implied);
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
