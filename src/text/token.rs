//! Ids that a machine drew: UUIDs, ULIDs, digests, tokens and memory addresses.

use super::Kind;
use super::cursor::{Cursor, all, run};
use super::oddness::{GLANCE, is_random, oddities};

const CROCKFORD: &[u8] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";

/// What follows one of these is a credential, however little it looks like one.
const KEY_PREFIXES: [&str; 14] = [
    "sk-",
    "sk_",
    "pk_",
    "rk_",
    "ghp_",
    "gho_",
    "ghs_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "AKIA",
    "AIza",
    "eyJ",
];

pub fn uuid(text: &[u8]) -> Option<(usize, Kind)> {
    let mark = *text.get(8).filter(|mark| b"-_".contains(mark))?;
    let fits = |(at, byte): (usize, &u8)| match at {
        8 | 13 | 18 | 23 => *byte == mark,
        _ => byte.is_ascii_hexdigit(),
    };
    (text.get(..36)?.iter().enumerate().all(fits)).then_some((36, Kind::Uuid))
}

fn is_ulid(word: &[u8]) -> bool {
    word.len() == 26
        && word.starts_with(b"01")
        && (word.iter()).all(|byte| CROCKFORD.contains(&byte.to_ascii_uppercase()))
}

/// The time at which a ULID or UUIDv7 was drawn.
pub fn embedded_ms(id: &[u8]) -> Option<i64> {
    if is_ulid(id) {
        return id[..10].iter().try_fold(0, |sum, byte| {
            Some(sum * 32 + memchr::memchr(byte.to_ascii_uppercase(), CROCKFORD)? as i64)
        });
    }
    uuid(id).filter(|_| id[14] == b'7')?;
    let digits = id[..13].iter().filter_map(|&b| char::from(b).to_digit(16));
    Some(digits.fold(0, |sum, digit| sum * 16 + i64::from(digit)))
}

/// The id that starts with the first `length` bytes of `text`, a run of letters and digits.
pub fn find(before: &[u8], text: &[u8], length: usize) -> Option<(usize, Kind)> {
    let word = &text[..length];
    if let Some(length) = credential(text) {
        return Some((length, Kind::Token));
    }
    let is_lower = word.iter().all(u8::is_ascii_lowercase);
    if is_lower && length < 8 {
        return None;
    }
    if let Some(found) = uuid(text).or_else(|| address(before, word)) {
        return Some(found);
    }
    let digits = word.strip_prefix(b"0x").unwrap_or(word);
    if digits.len() >= 8
        && all(digits, u8::is_ascii_hexdigit)
        && digits.iter().any(u8::is_ascii_alphabetic)
        && (digits.len() >= 12 || digits.iter().any(u8::is_ascii_digit))
    {
        return Some((length, Kind::Hex));
    }
    if is_ulid(word) {
        return Some((length, Kind::Ulid));
    }
    let whole = if is_lower { None } else { base64(text, length) };
    let length = whole.or_else(|| is_random(word).then_some(length))?;
    Some((length, Kind::Token))
}

fn credential(text: &[u8]) -> Option<usize> {
    let (&first, _) = text.split_first().filter(|(_, rest)| rest.len() >= 16)?;
    (KEY_PREFIXES.iter()).find(|prefix| prefix.as_bytes()[0] == first)?;
    let prefix = (KEY_PREFIXES.iter()).find(|prefix| text.starts_with(prefix.as_bytes()))?;
    let has_dots = *prefix == "eyJ";
    let length = run(text, |byte| {
        byte.is_ascii_alphanumeric() || b"-_".contains(byte) || (has_dots && *byte == b'.')
    });
    (length >= prefix.len() + 14).then(|| length - usize::from(text[length - 1] == b'.'))
}

/// `0x7f3a2c1b9d60` as Python and Ruby print it, or what follows the `@` in Java's `Foo@1b6d3586`.
fn address(before: &[u8], word: &[u8]) -> Option<(usize, Kind)> {
    let mut cursor = Cursor::new(word);
    if cursor.literal("0x").is_some() {
        // Eight digits alone are more often an error code, such as 0x80070005.
        let fewest = if before.ends_with(b" at ") { 6 } else { 9 };
        cursor.take(fewest..=16, u8::is_ascii_hexdigit)?;
    } else {
        let owner = before.strip_suffix(b"@")?;
        let class = owner.rsplit(|byte| !byte.is_ascii_alphanumeric() && *byte != b';');
        class.take(1).flatten().next().filter(|first| first.is_ascii_uppercase())?;
        cursor.take(5..=8, u8::is_ascii_hexdigit)?;
    }
    cursor.word_ends().map(|()| (word.len(), Kind::Address))
}

/// A random run in both cases that may hold `-`, `_`, `+` and `/` and end in `=`, without any
/// plain word that is joined to it.
fn base64(text: &[u8], first: usize) -> Option<usize> {
    let is_plain = |word: &[u8]| word.len() >= 4 && oddities(word) == 0;
    if text[..first].iter().all(u8::is_ascii_alphabetic) && is_plain(&text[..first]) {
        return None;
    }
    let extent = |text: &[u8]| {
        let mut end = first.min(text.len());
        loop {
            let marks = run(&text[end..], |byte| b"-_+/".contains(byte));
            let rest = &text[end + marks..];
            let word = &rest[..run(rest, u8::is_ascii_alphanumeric)];
            let is_path = text[end..end + marks].contains(&b'/');
            let is_last = !rest.get(word.len()).is_some_and(|byte| b"-_+".contains(byte));
            let is_apart = if is_path {
                !word.iter().any(u8::is_ascii_uppercase) || is_plain(word)
            } else {
                is_last && is_plain(word) && !word.iter().any(u8::is_ascii_uppercase)
            };
            if marks == 0 || is_apart {
                return end;
            }
            end += marks + word.len();
        }
    };
    let start = &text[..extent(&text[..text.len().min(GLANCE)])];
    let has = |test: fn(&u8) -> bool| start.iter().any(test);
    let is_token = start.len() >= 16
        && has(u8::is_ascii_uppercase)
        && has(u8::is_ascii_lowercase)
        && is_random(start)
        // In `42_Xy3k…` and `v2/Xy3k…` the token starts later.
        && (first >= 8 || text[first] != b'/' || text[..first].iter().any(u8::is_ascii_uppercase))
        && !text[..first].iter().all(u8::is_ascii_digit);
    is_token.then(|| {
        let mut cursor = Cursor::new(text);
        cursor.at = extent(text);
        cursor.attempt(|cursor| cursor.take(1..=2, |&byte| byte == b'=').and(cursor.word_ends()));
        cursor.at
    })
}
