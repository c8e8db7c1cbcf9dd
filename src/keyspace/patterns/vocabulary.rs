//! The words that mean something in a key's name, from `vocabulary.toml`.

use std::sync::LazyLock;

use foldhash::HashSet;
use serde::Deserialize;

use super::{Role, Slot, libraries};

/// A list of words that also matches their plurals.
#[derive(Default, Deserialize)]
#[serde(from = "String")]
pub struct Words(HashSet<String>);

impl From<String> for Words {
    fn from(list: String) -> Self {
        Self(list.split_whitespace().map(str::to_owned).collect())
    }
}

impl Words {
    /// Whether it has `word`, which is in lower case.
    pub fn has(&self, word: &str) -> bool {
        let singular = word.strip_suffix('s').filter(|stem| stem.len() > 2);
        self.0.contains(word) || singular.is_some_and(|stem| self.0.contains(stem))
    }

    /// Whether it has any of `words`, or two neighbours run together.
    pub fn has_any(&self, words: &[String]) -> bool {
        words.iter().any(|word| self.has(word))
            || words.windows(2).any(|pair| self.has(&pair.concat()))
    }
}

/// Words by what they say of a key. `vocabulary.toml` describes each list.
#[derive(Deserialize)]
pub struct Kinds {
    pub content: Words,
    pub records: Words,
    pub series: Words,
    pub tallies: Words,
    pub owners: Words,
    pub people: Words,
    pub times: Words,
    pub nonces: Words,
    pub credentials: Words,
    pub indexes: Words,
    pub state: Words,
    other: Words,
}

#[derive(Deserialize)]
pub(super) struct RoleWords {
    pub role: Role,
    words: Words,
    #[serde(default)]
    unless: Words,
    #[serde(default)]
    last: bool,
    #[serde(default)]
    pub weak: bool,
}

impl RoleWords {
    fn fits(&self, words: &[String]) -> bool {
        let kinds = kinds();
        let may_follow = |word: &String| {
            word.len() <= 3
                || ["limit", "cache"].contains(&word.as_str())
                || kinds.records.has(word)
                || kinds.owners.has(word)
        };
        let mut after = words.iter().rev().take_while(|word| !self.words.has(word));
        let is_last =
            !self.last || !words.iter().any(|word| self.words.has(word)) || after.all(may_follow);
        self.words.has_any(words) && !self.unless.has_any(words) && is_last
    }
}

#[derive(Deserialize)]
struct Vocabulary {
    roles: Vec<RoleWords>,
    kinds: Kinds,
}

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    toml::from_str(include_str!("vocabulary.toml")).expect("tests read the same file")
});

static KNOWN: LazyLock<Words> = LazyLock::new(|| {
    let Vocabulary { roles, kinds: k } = &*VOCABULARY;
    let kinds = [
        &k.content,
        &k.records,
        &k.series,
        &k.tallies,
        &k.owners,
        &k.people,
        &k.times,
        &k.nonces,
        &k.credentials,
        &k.indexes,
        &k.state,
        &k.other,
    ];
    let lists = roles.iter().map(|role| &role.words).chain(kinds);
    let listed = lists.flat_map(|list| list.0.iter().cloned());
    Words(listed.chain(libraries::words()).collect())
});

pub fn kinds() -> &'static Kinds {
    &VOCABULARY.kinds
}

/// Whether a word is one of structure, and so probably no user's name or search term.
pub(super) fn is_known(word: &str) -> bool {
    if word.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return is_known(&word.to_ascii_lowercase());
    }
    KNOWN.has(word) || version(word).is_some()
}

/// Whether `written` is `found` with a slip of the hand, and no word of its own. Siblings differ in
/// a digit, in their first letter or, if short, in one letter for another: `shard1` and `shard2`,
/// `lock` and `block`, `sms` and `sns`.
pub fn is_slip(written: &str, found: &str) -> bool {
    const SHORTEST: usize = 3;
    const SHORTEST_WITH_WRONG_LETTER: usize = 7;

    let length = written.chars().count().min(found.chars().count());
    let [digits, other_digits] = [written, found].map(|word| word.matches(char::is_numeric));
    let has_wrong_letter = strsim::hamming(written, found) == Ok(1);
    let is_plural = |word: &str, of: &str| word.strip_suffix('s') == Some(of);
    strsim::osa_distance(written, found) == 1
        && length >= if has_wrong_letter { SHORTEST_WITH_WRONG_LETTER } else { SHORTEST }
        && digits.eq(other_digits)
        && written.chars().next() == found.chars().next()
        && (!is_known(written) || is_plural(written, found) || is_plural(found, written))
}

/// The number in `v2`.
pub fn version(word: &str) -> Option<u32> {
    let digits = word.strip_prefix(['v', 'V'])?;
    digits.parse().ok().filter(|_| digits.len() <= 2)
}

/// The first list that gives these words a role.
pub(super) fn role_of(words: &[String]) -> Option<&'static RoleWords> {
    VOCABULARY.roles.iter().find(|list| list.fits(words))
}

pub(super) fn is_about_auth(word: &str) -> bool {
    ["code", "pin", "sms", "reset"].contains(&word)
        || role_of(&[word.to_owned()]).is_some_and(|list| list.role == Role::Auth)
}

/// The words of a pattern in lower case, with camelCase taken apart and without its placeholders.
pub fn words(text: &str) -> Vec<String> {
    let (mut spaced, mut skip_to, mut last) = (String::new(), 0, ' ');
    for (at, c) in text.char_indices() {
        if let Some(slot) = Slot::starting(&text.as_bytes()[at..]) {
            skip_to = at + slot.placeholder().len();
        }
        let is_letter = at >= skip_to && c.is_alphanumeric();
        if !is_letter || (c.is_uppercase() && last.is_lowercase()) {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase().filter(|_| is_letter));
        last = c;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}
