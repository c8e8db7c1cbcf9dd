//! Tells which patterns a selector was probably written for, when it selects none.

use std::ops::Range;

use super::{Piece, Selector};
use crate::keyspace::patterns::align::{align, any_of};
use crate::keyspace::patterns::shape::{is_separator, is_word_byte};
use crate::keyspace::patterns::{Role, Slot, vocabulary};

/// A piece of a selector, read leniently.
enum Loose<'a> {
    Word(&'a str),
    /// Any punctuation.
    Marks,
    /// Punctuation that ends a field, or the end of the key: `otp:*` is not for `otp_attempts:…`.
    Break,
    /// Any placeholder.
    Value,
    Wildcard(&'a Piece),
}

impl Loose<'_> {
    fn lengths(&self, rest: &[u8]) -> Range<usize> {
        let only = |length: usize| length..length + 1;
        let slot = Slot::starting(rest);
        let whole = slot.map_or(0, |slot| slot.placeholder().len());
        match (self, slot) {
            (Self::Wildcard(piece), _) => piece.lengths(rest),
            // These hold any number of the selector's pieces.
            (_, Some(Slot::Path | Slot::Text | Slot::Rest)) => 0..whole + 1,
            (Self::Value, Some(_)) => only(whole),
            // A word of structure would have been spelled out.
            (Self::Word(word), Some(Slot::Word)) if !vocabulary::is_known(word) => only(whole),
            (Self::Word(word), Some(Slot::Int)) if word.parse::<u64>().is_ok() => only(whole),
            (Self::Word(word), None) => {
                let length = rest.iter().take_while(|&&byte| is_word_byte(byte)).count();
                let found = String::from_utf8_lossy(&rest[..length]);
                if is_alike(word, &found) { only(length) } else { 0..0 }
            }
            (Self::Marks, None) => any_of(|byte| !is_word_byte(byte), rest),
            (Self::Break, None) => {
                let mut marks = rest.iter().take_while(|&&byte| !is_word_byte(byte));
                if rest.is_empty() || marks.any(|&byte| is_separator(byte)) {
                    only(0)
                } else {
                    0..0
                }
            }
            _ => 0..0,
        }
    }
}

/// The same word but for case or one slip of the hand, a short form of it, or an older version.
fn is_alike(written: &str, found: &str) -> bool {
    let (written, found) = (written.to_lowercase(), found.to_lowercase());
    if let Some((old, new)) = vocabulary::version(&written).zip(vocabulary::version(&found)) {
        return old <= new;
    }
    let role = |word: &str| vocabulary::role_of(&[word.to_owned()]).map(|list| list.role);
    let is_short_form = (found.starts_with(&written) || written.starts_with(&found))
        && role(&written).is_some_and(|meant| role(&found) == Some(meant));
    written == found || is_short_form || vocabulary::is_slip(&written, &found)
}

/// Whether a client may put this before every key. `ratelimit:otp:…` are not the `otp:…` keys.
fn is_namespace(prefix: &str) -> bool {
    let role = vocabulary::role_of(&vocabulary::words(prefix)).map(|list| list.role);
    !prefix.contains('{') && role.is_none_or(|role| role == Role::Cache)
}

impl Selector {
    /// Whether it selects some of the keys of the pattern with this text, or would but for a
    /// misspelling, its punctuation, a placeholder's name, a final `*`, or a prefix for which
    /// `is_on_every_key` holds.
    pub fn resembles(&self, text: &str, is_on_every_key: impl Fn(&str) -> bool) -> bool {
        let found = vocabulary::words(text);
        let is_found = |written: &String| found.iter().any(|word| is_alike(written, word));
        if !self.words().iter().any(is_found) {
            return false;
        }
        let pieces = self.loose_pieces();
        let after_colons = text.match_indices(':').map(|(at, _)| at + 1);
        let mut starts = [0].into_iter().chain(after_colons);
        starts.any(|start| {
            is_namespace(&text[..start])
                && align(&pieces, &text.as_bytes()[start..], Loose::lengths).is_some()
                && is_on_every_key(&text[..start])
        })
    }

    /// The words that it spells out.
    pub fn words(&self) -> Vec<String> {
        let words = self.pieces.iter().flat_map(|piece| match piece {
            Piece::Literal(literal) => vocabulary::words(literal),
            _ => Vec::new(),
        });
        words.collect()
    }

    fn loose_pieces(&self) -> Vec<Loose<'_>> {
        let mut loose = Vec::new();
        for piece in &self.pieces {
            match piece {
                Piece::Literal(literal) => loose.extend(words_and_marks(literal)),
                Piece::Placeholder(_) | Piece::Named(_) => loose.push(Loose::Value),
                Piece::Anything | Piece::Character => loose.push(Loose::Wildcard(piece)),
            }
        }
        if let [Piece::Literal(_)] = self.pieces[..] {
            loose.extend(matches!(loose.last(), Some(Loose::Word(_))).then_some(Loose::Marks));
            loose.push(Loose::Wildcard(&Piece::Anything));
        }
        if let [.., marks @ Loose::Marks, Loose::Wildcard(Piece::Anything)] = &mut loose[..] {
            *marks = Loose::Break;
        }
        loose
    }
}

fn words_and_marks(literal: &str) -> impl Iterator<Item = Loose<'_>> {
    let runs = literal.as_bytes().chunk_by(|&a, &b| is_word_byte(a) == is_word_byte(b));
    runs.map(|run| match str::from_utf8(run) {
        Ok(word) if is_word_byte(run[0]) => Loose::Word(word),
        _ => Loose::Marks,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mistaken_selectors_resemble_their_patterns() {
        for (selector, text) in [
            ("prodcut:*", "product:{int}:price"),
            ("Products:*", "product:{int}"),
            ("product_*", "product:{int}"),
            ("product:*", "product_{int}"),
            ("product:", "product:{int}:price"),
            ("product", "product:{int}"),
            ("product:{int}", "product:{uuid}"),
            ("product:*", ":1:product:{int}"),
            ("product:*", "shop:cache:product:{int}"),
            ("sess:*", "session:{token}"),
            ("user:*:balnce", "user:{int}:balance"),
            ("llm:v1:*", "llm:v2:{hex}"),
            ("t:acme:*", "t:{word}:cart"),
            ("user:42:*", "user:{int}:cart"),
            ("page:/api/offers/*", "page:/{path}"),
        ] {
            assert!(Selector::new(selector).resembles(text, |_| true), "{selector} {text}");
        }
    }

    #[test]
    fn selectors_for_other_keys_do_not() {
        for (selector, text) in [
            ("balance:*", "product:{int}"),
            ("balance:*", "{word}:{int}"),
            ("lock:*", "block:{int}"),
            ("lock:*", "bull:mail:{int}:lock"),
            ("otp:*", "otp_attempts:{int}"),
            ("lock", "lock_stats"),
            ("product:*", "product-reviews:{int}"),
            ("user:lock:*", "user:{word}:cart"),
            ("quota:tier1:*", "quota:tier2:{int}"),
            ("cart:*", "card:{int}"),
            ("stats:*", "state:{hex}"),
            ("lock:*", "loc:{int}"),
            ("rl:*", "rq:job:{uuid}"),
            ("otp:*", "ratelimit:otp:{phone}"),
            ("user:*", "username:{word}"),
            ("user:{int}", "user:{int}:profile"),
            ("user:*:balance", "user:{int}:cart"),
            ("user:balance:*", "user:{int}:cart"),
            ("llm:v2:*", "llm:v1:{hex}"),
            ("llm:v1:money:*", "llm:v1:guide:{hex}"),
        ] {
            assert!(!Selector::new(selector).resembles(text, |_| true), "{selector} {text}");
        }
    }
}
