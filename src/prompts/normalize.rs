//! The `normalized` level. Applications rebuild it from docs/matching.md, so any change here is a
//! change of every user's cache keys.

use std::borrow::Cow;
use std::iter::once;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::script::{common_spelling, is_han, is_unspaced, is_word_part};
use crate::blocks::{self, Block};

const MARKS: [u8; 6] = *b".,?!;:";
/// How far a full-width form lies from its ASCII character.
const FULL_WIDTH: u32 = '！' as u32 - '!' as u32;

/// Replaces `out` with the normalised form of `text`.
pub fn normalize(text: &str, out: &mut String) {
    out.clear();
    if is_code_block(text) {
        out.extend(text.trim().split('\r'));
    } else {
        normalize_prose(text, out);
    }
}

/// The form in which word lists are compared with a text, even with one that holds code.
pub(super) fn prose(text: &str) -> String {
    let mut normalized = String::new();
    normalize_prose(text, &mut normalized);
    common_spelling(&normalized).into_owned()
}

fn normalize_prose(text: &str, out: &mut String) {
    let folded = fold(text);
    let text = without_final_marks(folded.trim_matches(is_space));
    let mut copied = 0;
    blocks::for_each(text, gaps, |start| {
        if start >= copied {
            let is_break = |byte: &u8| is_space(char::from(*byte)) || is_mark(char::from(*byte));
            let end = start + text[start..].bytes().take_while(is_break).count();
            out.push_str(&text[copied..start]);
            push_gap(text, start, end, out);
            copied = end;
        }
    });
    out.push_str(&text[copied..]);
    out.make_ascii_lowercase();
}

/// In a block of code, case, indentation and punctuation all carry meaning.
pub(super) fn is_code_block(text: &str) -> bool {
    memchr::memchr2_iter(b'\n', b'`', text.as_bytes()).any(|at| {
        let (before, after) = text.split_at(at);
        after.starts_with("```")
            || (after.starts_with("\n ") || after.starts_with("\n\t"))
                && before.trim_end_matches('\r').ends_with([':', ';', '{'])
    })
}

/// Unifies the ways to write one character. Full NFKC would turn 10² into 102.
fn fold(text: &str) -> Cow<'_, str> {
    if blocks::is_ascii(text) {
        return Cow::Borrowed(text);
    }
    let mut folded = String::with_capacity(text.len());
    let mut composed = true;
    let mut push = |c: char| match c {
        _ if c.is_ascii() || is_han(c) || ('а'..='я').contains(&c) => folded.push(c),
        '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' => {}
        '\u{fe0e}' | '\u{fe0f}' | '\u{feff}' => {}
        '‘' | '’' => folded.push('\''),
        '“' | '”' | '„' | '«' | '»' | '「' | '」' => folded.push('"'),
        '\u{2010}'..='\u{2014}' | '−' => folded.push('-'),
        '…' => folded.push_str("..."),
        '、' | '،' => folded.push(','),
        '؟' => folded.push('?'),
        '。' | '।' | '¿' | '¡' => folded.push(' '),
        _ if c.is_whitespace() => folded.push(' '),
        'ς' => folded.push('σ'),
        _ => {
            composed = false;
            folded.extend(c.to_lowercase());
        }
    };
    for c in text.chars() {
        match c {
            '！'..='～' => push(char::from((u32::from(c) - FULL_WIDTH) as u8)),
            '\u{fb00}'..='\u{ffef}' => once(c).nfkc().for_each(&mut push),
            _ => push(c),
        }
    }
    if composed || is_nfc(&folded) {
        Cow::Owned(folded)
    } else {
        folded.to_ascii_lowercase().nfc().collect()
    }
}

fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t'..='\r')
}

fn is_mark(c: char) -> bool {
    MARKS.iter().any(|&mark| char::from(mark) == c)
}

/// The spaces and marks that may have to change. Most of a prompt is ASCII words with one space
/// between them, which need not.
#[inline(always)]
fn gaps(block: &Block) -> u64 {
    let (spaces, foreign) = (block.any_of([b' ']), block.non_ascii());
    let others = block.any_of(MARKS) | block.within(b'\t'..=b'\r');
    let at_edge = 1 | 1 << 63;
    others | spaces & (foreign << 1 | (foreign | spaces | others) >> 1 | at_edge)
}

/// Whether `after` starts with a mark that belongs to the end of `before`, as in `5!` and `f();`.
fn starts_with_operator(before: &str, after: &str) -> bool {
    after.starts_with(['!', ';', ':']) && before.ends_with(|c: char| c.is_ascii_digit() || c == ')')
}

fn without_final_marks(text: &str) -> &str {
    let words = text.trim_end_matches(|c| is_space(c) || is_mark(c));
    if words.is_empty() {
        return text;
    }
    let kept = usize::from(starts_with_operator(words, &text[words.len()..]));
    &text[..words.len() + kept]
}

/// Appends what remains of the spaces and marks at `start..end`.
fn push_gap(text: &str, start: usize, end: usize, out: &mut String) {
    let (before, gap, after) = (&text[..start], &text[start..end], &text[end..]);
    if !separates_only(before, gap, after) {
        for c in gap.chars() {
            if !is_space(c) {
                out.push(c);
            } else if !out.ends_with(' ') {
                out.push(' ');
            }
        }
    } else if !before.ends_with(is_unspaced) && !after.starts_with(is_unspaced) {
        out.push(' ');
    }
}

/// Whether a gap says no more than a space would.
fn separates_only(before: &str, gap: &str, after: &str) -> bool {
    let marks = gap.trim_matches(is_space);
    if marks.is_empty() {
        return true;
    }
    let (Some(left), Some(right)) = (before.chars().next_back(), after.chars().next()) else {
        return false;
    };
    if left.is_ascii_digit() && right.is_ascii_digit()
        || starts_with_operator(before, gap)
        || marks == "," && ends_with_no(before)
    {
        return false;
    }
    let ends_a_word = gap.starts_with(is_mark) && gap.ends_with(is_space);
    let joins_words = marks.len() == 1 && left.is_alphanumeric() && right.is_alphanumeric();
    match gap {
        _ if marks == "," => gap != "," || joins_words,
        "." => joins_words && is_unspaced(right),
        _ if gap.len() == 1 => joins_words && (is_unspaced(left) || is_unspaced(right)),
        _ => ends_a_word,
    }
}

/// "No, refund it" is not "no refund".
fn ends_with_no(text: &str) -> bool {
    let before_no = text.strip_suffix(['o', 'O']).and_then(|text| text.strip_suffix(['n', 'N']));
    text.ends_with('不') || before_no.is_some_and(|text| !text.ends_with(is_word_part))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn normalized(text: &str) -> String {
        let mut out = "left over".to_owned();
        normalize(text, &mut out);
        out
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn every_digit_and_symbol_survives(text in "[a-c0-9 .,?!;:+#$<()\\-退货é\n]{0,24}") {
            let signs = |text: &str| -> String {
                text.chars().filter(|&c| !is_space(c) && !is_mark(c)).collect()
            };
            prop_assert_eq!(signs(&normalized(&text)), signs(&text));
        }

        #[test]
        fn retyping_changes_nothing(words in prop::collection::vec("[a-mа-яé]{1,6}|退货", 1..6)) {
            let plain = words.join(" ");
            let retyped = format!(" {}？\r\n", words.join(" ,\u{a0}").to_uppercase());
            prop_assert_eq!(normalized(&retyped), normalized(&plain));
            prop_assert_eq!(normalized(&plain.nfd().collect::<String>()), normalized(&plain));
        }
    }
}
