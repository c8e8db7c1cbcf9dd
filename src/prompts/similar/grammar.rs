//! Rules that look further than one phrase.

use super::terms::{Class, Terms};
use super::tokens::{POSSESSIVE, Token};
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
        let word = &terms[tokens[at].word];
        let Some(verb) = word.verb.filter(|_| word.text.ends_with("ing")) else {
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

/// Whether a prompt in the first person only says what went wrong, and at most asks what to do.
pub fn is_complaint(tokens: &[Token], terms: &Terms) -> bool {
    let asks = |token: &Token| {
        let word = &terms[token.word];
        word.classes.has(Class::Question) && &*word.text != "advice:"
    };
    !tokens.iter().any(asks)
}

/// Drops a dash or a full stop that stands alone between two words. Beside a number or a letter it
/// may be a sign.
pub fn drop_stray_marks(tokens: &mut Vec<Token>, terms: &Terms) {
    let text = |token: &Token| &*terms[token.word].text;
    let is_word = |token: &Token| {
        text(token).len() > 1 && text(token).starts_with(|c: char| c.is_ascii_alphabetic())
    };
    let is_stray = |at: usize| {
        let next = tokens.get(at + 1);
        let is_sentence_mark = !text(&tokens[at]).starts_with(['-', ':', '?']);
        !tokens[at].fixed
            && terms[tokens[at].word].classes.has(Class::Mark)
            && at > 0
            && next.is_some_and(is_word)
            && (is_sentence_mark || is_word(&tokens[at - 1]))
    };
    let kept = (0..tokens.len()).filter(|&at| !is_stray(at));
    *tokens = kept.map(|at| tokens[at]).collect();
}

/// Makes "today's weather" "today weather": a time owns nothing, and may move.
pub fn drop_possessives_of_time(tokens: &mut Vec<Token>, terms: &Terms) {
    tokens.dedup_by(|next, token| {
        terms[token.word].classes.has(Class::Aside) && &*terms[next.word].text == POSSESSIVE
    });
}

/// Keeps "I paid" apart from "I was paid", before the small words go: the first keeps its "I" and
/// the second its verb.
pub fn fix_voice(tokens: &mut [Token], terms: &Terms) {
    let text = |token: &Token| &*terms[token.word].text;
    for at in 0..tokens.len() {
        if text(&tokens[at]) != "i" {
            continue;
        }
        let helps = |token: &&Token| {
            matches!(text(token), "am" | "was" | "have" | "had" | "been" | "be" | "not" | "already")
        };
        let verb = at + 1 + tokens[at + 1..].iter().take_while(helps).count();
        // Nobody writes that they were made, got or lost.
        let is_past = |token: &Token| {
            terms[token.word].classes.has(Class::Past)
                && !matches!(text(token), "made" | "got" | "lost")
        };
        if tokens.get(verb).is_some_and(is_past) {
            let is_be = |token: &Token| matches!(text(token), "am" | "was" | "been" | "be");
            let passive = tokens[at..verb].iter().any(is_be);
            let kept = if passive { verb } else { at };
            tokens[kept] = tokens[kept].fix();
        }
    }
}

/// Makes "has not updated" "does not update". Without the "not", that would be an order.
pub fn reduce_denied_participles(tokens: &mut [Token], terms: &Terms) {
    let is_negation = |token: &Token| terms[token.word].classes.has(Class::Negation);
    let Some(at) = tokens.iter().position(is_negation) else {
        return;
    };
    for token in tokens[at..].iter_mut().filter(|token| !token.fixed) {
        let word = &terms[token.word];
        if let Some(verb) = word.verb.filter(|_| word.classes.has(Class::Past)) {
            *token = Token::new(verb, terms);
        }
    }
}

/// Drops the "to" of "how long for my card to arrive", which would stay behind when its verb moves.
pub fn drop_infinitive_marks(tokens: &mut Vec<Token>, terms: &Terms) {
    tokens.dedup_by(|next, token| {
        let is_mark = &*terms[token.word].text == "to"
            && !token.fixed
            && terms[next.word].classes.has(Class::Action);
        if is_mark {
            *token = *next;
        }
        is_mark
    });
}

/// Keeps the plural of the noun that "last" or "best" picks from.
pub fn fix_selected(tokens: &mut [Token], terms: &Terms) {
    let mut selected = false;
    for token in tokens {
        let classes = terms[token.word].classes;
        if selected && token.term != token.word {
            *token = token.fix();
        }
        selected = classes.has(Class::Selector) || selected && !classes.has(Class::Function);
    }
}
