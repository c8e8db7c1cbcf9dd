//! What identifies a person: e-mail and IP addresses, phone and card numbers.

use std::net::Ipv6Addr;
use std::ops::Range;

use bstr::ByteSlice;
use smallvec::SmallVec;

use super::Kind;
use super::cursor::{Cursor, run};

const LONGEST_MAILBOX: usize = 64;
const LONGEST_DOMAIN: usize = 253;

/// The first e-mail address at or after `from`, also percent-encoded, or escaped for a search.
pub fn next_email(text: &str, from: usize) -> Option<Range<usize>> {
    // Chinese and Japanese put no space around an address, so their letters end it.
    let is_letter = |c: char| c.is_alphanumeric() && c < '\u{2e80}';
    memchr::memchr2_iter(b'@', b'%', &text.as_bytes()[from..]).find_map(|offset| {
        let (before, sign) = text[from..].split_at(offset);
        let after =
            sign.strip_prefix('@').or(sign.strip_prefix("%40")).or(sign.strip_prefix("%2540"))?;
        let mailbox = (before.char_indices().rev().take(LONGEST_MAILBOX))
            .take_while(|&(_, c)| is_letter(c) || "._%+-'\\".contains(c))
            .filter(|&(_, c)| is_letter(c))
            .last()?;
        let (last, c) = (after.char_indices().take(LONGEST_DOMAIN))
            .take_while(|&(_, c)| is_letter(c) || ".-\\".contains(c))
            .last()?;
        let domain = &after[..last + c.len_utf8()];
        let end = domain.rmatch_indices('.').find_map(|(dot, _)| {
            let top = domain[dot + 1..].split(|c: char| !c.is_alphabetic()).next()?;
            (dot > 0 && top.len() >= 2).then_some(dot + 1 + top.len())
        });
        let is_local = domain == "localhost"
            && !before.as_bytes()[mailbox.0.saturating_sub(LONGEST_MAILBOX)..].contains_str("://");
        let end = end.or(is_local.then_some(domain.len()))?;
        Some(from + mailbox.0..text.len() - after.len() + end)
    })
}

/// With dots, or with `-` or `_` as in host and key names.
pub fn ipv4(text: &[u8]) -> Option<(usize, Kind)> {
    let mut cursor = Cursor::new(text);
    let first = cursor.number(1..=3, 0..=255)?;
    let mark = *cursor.rest().first().filter(|mark| b".-_".contains(mark))?;
    let mut largest = first;
    for _ in 0..3 {
        cursor.one_of(&[mark])?;
        largest = largest.max(cursor.number(1..=3, 0..=255)?);
    }
    // `1-2-3-4` is a list, and `8-100-200-30-40` a phone number.
    let goes_on =
        matches!(cursor.rest(), [next, digit, ..] if *next == mark && digit.is_ascii_digit());
    (mark == b'.' || (!goes_on && (first == 10 || largest >= 100))).then_some((cursor.at, Kind::Ip))
}

/// What starts with the `word` bytes at the start of `text`, or with punctuation just before them:
/// how many bytes of `before` belong to it, and how many of `text`.
pub fn address_or_phone(before: &[u8], text: &[u8], word: usize) -> Option<(usize, usize, Kind)> {
    let with = |kind| move |(lead, length)| (lead, length, kind);
    (marked_phone(before, text).map(with(Kind::Phone)))
        .or_else(|| ipv6(before, text, word).map(with(Kind::Ip)))
        .or_else(|| hardware_address(text).map(with(Kind::Token)))
}

fn hardware_address(text: &[u8]) -> Option<(usize, usize)> {
    let mark = *text.get(2).filter(|mark| b":-".contains(mark))?;
    let mut cursor = Cursor::new(text);
    for pair in 0..6 {
        if pair > 0 {
            cursor.one_of(&[mark])?;
        }
        cursor.take(2..=2, u8::is_ascii_hexdigit)?;
    }
    cursor.word_ends().map(|()| (0, cursor.at))
}

fn ipv6(before: &[u8], text: &[u8], word: usize) -> Option<(usize, usize)> {
    if word > 4 || !text[..word].iter().all(u8::is_ascii_hexdigit) {
        return None;
    }
    if let Some(outside) = before.strip_suffix(b"::") {
        if let Some((length, _)) = text.strip_prefix(b"ffff:").and_then(ipv4) {
            return Some((2, 5 + length));
        }
        // `users::1` is a name and a number.
        if &text[..word] == b"1" && outside.last().is_some_and(|last| b":/[ =".contains(last)) {
            return Some((2, 1));
        }
    }
    // Every address in use starts with four digits: 2000::/3, fc00::/7 or fe80::/10.
    // In a key's name, `_` or `-` often stands for the colon.
    let mark = *text.get(4).filter(|mark| b":_-".contains(mark))?;
    let is_date = mark != b':' && matches!(text, [b'2', b'0', b'1'..=b'9', ..]);
    if word != 4 || is_date || !b"23fF".contains(&text[0]) {
        return None;
    }
    let most = run(&text[..text.len().min(40)], |byte| byte.is_ascii_hexdigit() || *byte == mark);
    let has_letter = |address: &[u8]| address.iter().any(u8::is_ascii_alphabetic);
    let is_address = |&end: &usize| {
        !text.get(end).is_some_and(u8::is_ascii_alphanumeric)
            && (mark == b':' || has_letter(&text[..end]))
            && text[..end]
                .replace([mark], b":")
                .to_str()
                .is_ok_and(|text| text.parse::<Ipv6Addr>().is_ok())
    };
    (7..=most).rev().find(is_address).map(|end| (0, end))
}

/// Runs of digits joined as phone and card numbers are: the length of each, and where it ends.
fn groups(text: &[u8]) -> SmallVec<[(usize, usize); 6]> {
    let (mut cursor, mut groups) = (Cursor::new(text), SmallVec::new());
    while groups.len() < 6
        && let Some(digits) = cursor.take(1..=15, u8::is_ascii_digit)
    {
        groups.push((digits.len(), cursor.at));
        let joined = cursor.take(1..=2, |byte| b" -_.()".contains(byte));
        if joined.is_none() && cursor.literal("\u{a0}").is_none() {
            break;
        }
    }
    groups
}

/// A phone number after `+` or `(`.
fn marked_phone(before: &[u8], text: &[u8]) -> Option<(usize, usize)> {
    let fewest = match before {
        [.., last, b'+'] if last.is_ascii_alphanumeric() => return None,
        [.., b'+'] => 8,
        [.., b'('] if text.get(run(text, u8::is_ascii_digit)) == Some(&b')') => 9,
        _ => return None,
    };
    let totals = groups(text).into_iter().scan(0, |total, (digits, end)| {
        *total += digits;
        Some((*total, end))
    });
    let (_, end) = totals.filter(|(total, _)| (fewest..=15).contains(total)).last()?;
    let is_decimal = text[..end].iter().filter(|b| !b.is_ascii_digit()).eq(b".");
    (!is_decimal).then_some((1, end))
}

/// A phone, card or social security number in its customary groups.
pub fn grouped_digits(text: &[u8]) -> Option<(usize, Kind)> {
    const LAYOUTS: [(&[usize], Kind); 18] = [
        (&[4, 4, 4, 4, 3], Kind::Card),
        (&[4, 4, 4, 4], Kind::Card),
        (&[4, 6, 5], Kind::Card),
        (&[4, 6, 4], Kind::Card),
        (&[1, 3, 3, 2, 2], Kind::Phone),
        (&[2, 2, 2, 2, 2], Kind::Phone),
        (&[1, 3, 3, 4], Kind::Phone),
        (&[2, 3, 4, 4], Kind::Phone),
        (&[3, 3, 2, 2], Kind::Phone),
        (&[3, 3, 4], Kind::Phone),
        (&[3, 4, 4], Kind::Phone),
        (&[4, 3, 4], Kind::Phone),
        (&[2, 4, 4], Kind::Phone),
        (&[3, 8], Kind::Phone),
        (&[4, 8], Kind::Phone),
        (&[4, 7], Kind::Phone),
        (&[5, 6], Kind::Phone),
        (&[3, 2, 4], Kind::Number),
    ];
    let groups = groups(text);
    if groups.len() < 2 {
        return None;
    }
    LAYOUTS.iter().find_map(|&(layout, kind)| {
        let lengths = groups.get(..layout.len())?.iter().map(|group| &group.0);
        let number = &text[..groups[layout.len() - 1].1];
        let fits = lengths.eq(layout)
            && match layout {
                // Years in a row are not a card; a mistyped card is still a secret.
                [4, 4, 4, 4] => !matches!(text, [b'1', b'9', ..] | [b'2', b'0', ..]),
                _ if kind == Kind::Card => is_card(number),
                // These could be lists or ranges, but for the trunk prefix.
                [2, 2, ..] | [2, 4, 4] | [_, _] => text[0] == b'0' && !number.contains(&b'.'),
                _ => true,
            };
        fits.then_some((number.len(), kind))
    })
}

/// Whether the digits in `number` are as many as a card has, and pass Luhn's check.
pub fn is_card(number: &[u8]) -> bool {
    let digits = || number.iter().rev().filter(|byte| byte.is_ascii_digit());
    let weighted = digits().zip([1, 2].into_iter().cycle()).map(|(digit, weight)| {
        let product = u32::from(digit - b'0') * weight;
        product / 10 + product % 10
    });
    (13..=19).contains(&digits().count()) && weighted.sum::<u32>() % 10 == 0
}
