//! Ids that a machine drew: UUIDs, ULIDs, digests, tokens and memory addresses.

use super::Kind;
use super::cursor::{Cursor, run};

/// How much of a long run decides whether it is random.
const GLANCE: usize = 64;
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

/// For each letter, those that often follow it in English, in pinyin or in programs.
const FOLLOWERS: [u32; 26] = letter_sets([
    "bcdfgiklmnoprstuvwxyz",
    "abeijlorsuy",
    "acehiklorstuy",
    "abdegilorsuy",
    "abcdefgilmnopqrstuvwxy",
    "aefilortuy",
    "aeghilnorsu",
    "aeiortuy",
    "abcdefgklmnopqrstuvxz",
    "aeiosu",
    "aeinosu",
    "adefilopstuy",
    "abeilmopsuy",
    "acdefgiklnostuvy",
    "abcdfgijklmnoprstuvwxy",
    "adehiloprstuy",
    "ilu",
    "acdefgiklmnoprstuvy",
    "acehiklmnopqstuwy",
    "acehilmoprstuwy",
    "abcdefgilmnoprst",
    "aeio",
    "aehinors",
    "aceiptu",
    "aeilmnopstu",
    "aehiou",
]);

const fn letter_sets(lists: [&str; 26]) -> [u32; 26] {
    let (mut sets, mut n) = ([0; 26], 0);
    while n < 26 {
        let mut letters = lists[n].as_bytes();
        while let [letter, rest @ ..] = letters {
            sets[n] |= 1 << (*letter - b'a');
            letters = rest;
        }
        n += 1;
    }
    sets
}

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
        && digits.iter().all(u8::is_ascii_hexdigit)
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
    if !matches!(
        text,
        [_, b'k' | b'K' | b'h' | b'i' | b'l' | b'o' | b'I' | b'y', ..]
    ) {
        return None;
    }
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
        class
            .take(1)
            .flatten()
            .next()
            .filter(|first| first.is_ascii_uppercase())?;
        cursor.take(5..=8, u8::is_ascii_hexdigit)?;
    }
    cursor.word_ends().map(|()| (word.len(), Kind::Address))
}

/// A random run in both cases that may hold `-`, `_`, `+` and `/` and end in `=`, without any
/// plain word that is joined to it.
fn base64(text: &[u8], first: usize) -> Option<usize> {
    let is_plain = |word: &[u8]| word.len() >= 4 && oddities(word) == 0;
    if is_plain(&text[..first]) && text[..first].iter().all(u8::is_ascii_alphabetic) {
        return None;
    }
    let extent = |text: &[u8]| {
        let mut end = first.min(text.len());
        loop {
            let marks = run(&text[end..], |byte| b"-_+/".contains(byte));
            let rest = &text[end + marks..];
            let word = &rest[..run(rest, u8::is_ascii_alphanumeric)];
            let is_path = text[end..end + marks].contains(&b'/');
            let is_last = !rest
                .get(word.len())
                .is_some_and(|byte| b"-_+".contains(byte));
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
        cursor.attempt(|cursor| {
            cursor
                .take(1..=2, |&byte| byte == b'=')
                .and(cursor.word_ends())
        });
        cursor.at
    })
}

/// How many neighbours in `text` would be unusual in a name that a person chose.
fn oddities(text: &[u8]) -> usize {
    let is_odd = |at: usize| {
        let (left, right) = (text[at - 1], text[at]);
        if !left.is_ascii_alphanumeric() || !right.is_ascii_alphanumeric() {
            return false;
        }
        if left.is_ascii_digit() || right.is_ascii_digit() {
            return left.is_ascii_digit() != right.is_ascii_digit();
        }
        if left.is_ascii_lowercase() && right.is_ascii_uppercase() {
            // The hump of camelCase starts a word.
            let next = text.get(at + 1..at + 3);
            return !next.is_some_and(|next| next.iter().all(u8::is_ascii_lowercase));
        }
        let place = |letter: u8| letter.to_ascii_lowercase() - b'a';
        let leaves_capitals =
            at >= 2 && text[at - 2].is_ascii_uppercase() && left.is_ascii_uppercase();
        (leaves_capitals && right.is_ascii_lowercase())
            || FOLLOWERS[usize::from(place(left))] & (1 << place(right)) == 0
    };
    (1..text.len()).filter(|&at| is_odd(at)).count()
}

fn digit_changes(word: &[u8]) -> usize {
    let changes = |pair: &&[u8]| pair[0].is_ascii_digit() != pair[1].is_ascii_digit();
    word.windows(2).filter(changes).count()
}

/// Of neighbours in random text over half are odd; in names, seldom a fifth.
fn is_random(text: &[u8]) -> bool {
    let text = &text[..text.len().min(GLANCE)];
    match text.len() {
        ..8 => false,
        length @ 8..12 => digit_changes(text) >= 3 && oddities(text) * 2 >= length,
        length @ 12..20 => oddities(text) * 5 >= length * 2 || digit_changes(text) >= 5,
        length => oddities(text) * 4 >= length || digit_changes(text) >= 5,
    }
}

/// Whether a word that is too short for [`super::find`] still mixes letters and digits as only
/// an id does. Prose has such words (`b2b2c`, `RTX4090Ti`); names of keys seldom do.
pub fn is_short_id(word: &str) -> bool {
    word.len() >= 5
        && digit_changes(word.as_bytes()) >= 2
        && oddities(word.as_bytes()) * 3 >= word.len()
}
