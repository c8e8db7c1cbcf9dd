//! Field names, compared without regard to letter case or separators: `start_time`, `startTime`
//! and `Start Time` are one name.

/// What is left of the dotted `path` after `key`, which may span several of its steps.
pub fn after<'p>(path: &'p str, key: &str) -> Option<&'p str> {
    let (first, other) = (*path.as_bytes().first()?, *key.as_bytes().first()?);
    if first.is_ascii_alphabetic() && other.is_ascii_alphabetic() && (first ^ other) & !0x20 != 0 {
        return None;
    }
    let mut rest = path.strip_prefix(key);
    if rest.is_none() {
        let mut letters = path.chars();
        for letter in key.chars().filter(|letter| letter.is_alphanumeric()) {
            if lower(letters.find(|letter| letter.is_alphanumeric())?) != lower(letter) {
                return None;
            }
        }
        let is_padding = |letter: char| letter != '.' && !letter.is_alphanumeric();
        rest = Some(letters.as_str().trim_start_matches(is_padding));
    }
    rest.filter(|rest| rest.len() < path.len())
        .and_then(|rest| rest.strip_prefix('.').or(rest.is_empty().then_some(rest)))
}

fn lower(letter: char) -> char {
    letter.to_lowercase().next().unwrap_or(letter)
}

pub fn same(name: &str, key: &str) -> bool {
    after(name, key) == Some("")
}

pub fn is_among(key: &str, names: &[&str]) -> bool {
    names.iter().any(|name| same(name, key))
}

/// A name as lower-case letters and digits, to `match` on. Long names are cut.
pub struct Folded {
    letters: [u8; 32],
    len: usize,
}

impl Folded {
    pub fn new(name: &str) -> Self {
        let (mut letters, mut len) = ([0; 32], 0);
        for byte in name.bytes().take(letters.len()) {
            letters[len] = byte.to_ascii_lowercase();
            len += usize::from(byte.is_ascii_alphanumeric());
        }
        Self { letters, len }
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.letters[..self.len]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_agree() {
        for key in [
            "latency_ms",
            "latencyMs",
            "LATENCY_MS ",
            "Latency (ms)",
            "Latency（ms）",
        ] {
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
        assert_eq!(
            after("gen_ai.request.model", "gen_ai.request"),
            Some("model")
        );
        assert_eq!(
            after("gen_ai.request.model", "genAi"),
            Some("request.model")
        );
        assert_eq!(after("gen_ai.request.model", "gen"), None);
    }
}
