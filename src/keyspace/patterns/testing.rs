//! Patterns from made-up keys, for tests here and in the rules.

use super::{Census, Pattern};

/// When the made-up scan runs.
pub const NOW_MS: i64 = 1_798_903_920_000;

/// The patterns of these string keys, each with its TTL in milliseconds.
pub fn patterns<N: AsRef<[u8]>>(keys: impl IntoIterator<Item = (N, Option<u64>)>) -> Vec<Pattern> {
    typed_patterns(keys, |_| "string")
}

pub fn typed_patterns<N: AsRef<[u8]>>(
    keys: impl IntoIterator<Item = (N, Option<u64>)>,
    type_of: impl Fn(&[u8]) -> &'static str,
) -> Vec<Pattern> {
    let keys: Vec<_> = keys.into_iter().collect();
    let mut census = Census::default();
    census.add(0, NOW_MS, keys.iter().map(|(name, ttl)| (name.as_ref(), *ttl)));
    let mut draft = census.finish(&[]);
    for probe in draft.probes_mut() {
        probe.key_type = Some(type_of(&probe.name).to_owned());
        probe.bytes = Some(100);
    }
    draft.into_patterns(false)
}

/// Seeded ids and words.
pub struct Maker(pub fastrand::Rng);

impl Maker {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn drawn(&mut self, alphabet: &str, length: usize) -> String {
        let mut draw = |_| char::from(alphabet.as_bytes()[self.0.usize(..alphabet.len())]);
        (0..length).map(&mut draw).collect()
    }

    pub fn hex(&mut self, length: usize) -> String {
        self.drawn("0123456789abcdef", length)
    }

    pub fn uuid(&mut self) -> String {
        let [a, b, c, d, e] = [8, 4, 3, 4, 12].map(|length| self.hex(length));
        format!("{a}-{b}-4{c}-{d}-{e}")
    }

    /// Letters and digits, with any of `extra`.
    pub fn token(&mut self, extra: &str, length: usize) -> String {
        let letters = "abcdefghijklmnopqrstuvwxyz";
        self.drawn(&format!("{letters}{}0123456789{extra}", letters.to_uppercase()), length)
    }

    /// A word that could be a name.
    pub fn word(&mut self) -> String {
        (0..self.0.usize(3..5))
            .map(|_| self.drawn("bdlmnprst", 1) + &self.drawn("aeiou", 1))
            .collect()
    }

    pub fn words(&mut self, count: std::ops::Range<usize>, joint: &str) -> String {
        let words: Vec<_> = (0..self.0.usize(count)).map(|_| self.word()).collect();
        words.join(joint)
    }
}
