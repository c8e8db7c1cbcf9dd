//! Field names, compared without regard to letter case or separators: `start_time`, `startTime`
//! and `Start Time` are one name.

use super::Arena;

/// What is left of the dotted `path` after `key`, which may span several of its steps.
#[inline]
pub fn after<'p>(path: &'p str, key: &str) -> Option<&'p str> {
    // Nearly all names differ in their first letter.
    let (first, other) = (*path.as_bytes().first()?, *key.as_bytes().first()?);
    if (first ^ other) & !0x20 != 0 && first.is_ascii_alphabetic() && other.is_ascii_alphabetic() {
        return None;
    }
    let rest = after_letters(path, key).filter(|rest| rest.len() < path.len())?;
    rest.strip_prefix('.').or(rest.is_empty().then_some(rest))
}

fn after_letters<'p>(path: &'p str, key: &str) -> Option<&'p str> {
    let alike = path.bytes().zip(key.bytes()).take_while(|(a, b)| a == b && a.is_ascii()).count();
    let mut letters = path[alike..].chars();
    for letter in key[alike..].chars().filter(|letter| letter.is_alphanumeric()) {
        if lower(letters.find(|letter| letter.is_alphanumeric())?) != lower(letter) {
            return None;
        }
    }
    Some(
        letters
            .as_str()
            .trim_start_matches(|letter: char| letter != '.' && !letter.is_alphanumeric()),
    )
}

fn lower(letter: char) -> char {
    match letter.is_ascii() {
        true => letter.to_ascii_lowercase(),
        false => letter.to_lowercase().next().unwrap_or(letter),
    }
}

#[inline]
pub fn same(name: &str, key: &str) -> bool {
    after(name, key).is_some_and(str::is_empty)
}

#[inline]
pub fn is_among(key: &str, names: &[&str]) -> bool {
    names.iter().any(|name| same(name, key))
}

/// The name in snake case, to `match` on.
#[inline]
pub fn snake<'a>(name: &'a str, arena: &'a Arena) -> &'a str {
    if name.bytes().fold(true, |is_snake, byte| is_snake & (byte >= b'_')) {
        return name;
    }
    arena.text(|out| {
        let mut previous = b'_';
        for byte in name.bytes() {
            if byte.is_ascii_uppercase() && previous.is_ascii_lowercase() {
                out.push(b'_');
            }
            out.push(if matches!(byte, b' ' | b'-') { b'_' } else { byte.to_ascii_lowercase() });
            previous = byte;
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_agree() {
        for key in ["latency_ms", "latencyMs", "LATENCY_MS ", "Latency (ms)", "Latency（ms）"] {
            assert!(same("latency_ms", key), "{key}");
        }
        assert!(same("timestamp", "@timestamp"));
        assert!(same("вопрос", "Вопрос"));
        for key in ["latency", "latency_msec", "", "_"] {
            assert!(!same("latency_ms", key), "{key}");
        }
    }

    #[test]
    fn a_key_may_span_steps_but_not_end_inside_one() {
        assert_eq!(after("gen_ai.request.model", "gen_ai.request"), Some("model"));
        assert_eq!(after("gen_ai.request.model", "genAi"), Some("request.model"));
        assert_eq!(after("gen_ai.request.model", "gen"), None);
    }
}
