//! What well-known libraries keep in Redis, from `libraries.toml`.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use serde::Deserialize;

use super::{Pattern, Role, Selector, Slot, vocabulary};

/// How many of a library's anchors show that it is there.
const FEWEST_ANCHORS: usize = 2;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    library: Vec<Library>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Library {
    pub name: String,
    #[serde(default)]
    anchors: Vec<String>,
    pub fix: Option<String>,
    keys: Vec<Keys>,
}

/// One kind of a library's keys. `libraries.toml` describes the fields.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Keys {
    #[serde(rename = "match")]
    anywhere: Vec<Selector>,
    whole: Vec<Selector>,
    under: Vec<Selector>,
    types: Vec<String>,
    pub role: Role,
    pub persists: bool,
    pub timed: bool,
    pub general: bool,
    pub fix: Option<String>,
}

static LIBRARIES: LazyLock<Vec<Library>> = LazyLock::new(|| {
    let table = toml::from_str::<Table>(include_str!("libraries.toml"));
    table.expect("tests read the same file").library
});

/// Every word in the libraries' keys.
pub fn words() -> impl Iterator<Item = String> {
    let keys = LIBRARIES.iter().flat_map(|library| &library.keys);
    keys.flat_map(|keys| keys.anywhere.iter().chain(&keys.whole).chain(&keys.under))
        .flat_map(|selector| vocabulary::words(&selector.to_string()))
        .filter(|word| word.len() > 2 && word.chars().all(char::is_alphabetic))
}

impl Library {
    /// The prefixes under which enough of its anchors stand.
    fn prefixes<'a>(&self, patterns: &'a [Pattern]) -> HashSet<&'a str> {
        let mut anchors = HashMap::<&str, usize>::default();
        // The keys that a library lives by stay; an application's `cache:meta` expires.
        for pattern in patterns.iter().filter(|pattern| pattern.no_ttl > 0) {
            let prefixes = self.anchors.iter().filter_map(|it| pattern.text.strip_suffix(it));
            for prefix in prefixes.filter(|prefix| is_named(prefix)) {
                *anchors.entry(prefix).or_default() += 1;
            }
        }
        anchors.retain(|_, count| *count >= FEWEST_ANCHORS);
        anchors.into_keys().collect()
    }
}

/// Anchors are single keys, or one for each name; `user:{int}:events` is none.
fn is_named(prefix: &str) -> bool {
    let mut slots = (0..prefix.len()).filter_map(|at| Slot::starting(&prefix.as_bytes()[at..]));
    (prefix.is_empty() || prefix.ends_with(':')) && slots.all(|slot| slot == Slot::Word)
}

/// Knows under which prefixes each library's anchors stand in one keyspace.
pub struct Recogniser<'a>(Vec<HashSet<&'a str>>);

impl<'a> Recogniser<'a> {
    pub fn new(patterns: &'a [Pattern]) -> Self {
        Self(LIBRARIES.iter().map(|library| library.prefixes(patterns)).collect())
    }

    pub fn find(&self, pattern: &Pattern) -> Option<(&'static Library, &'static Keys)> {
        let text = pattern.text.as_str();
        let after_marks = text.match_indices([':', '_', '-', '.', '/', '|', '}']);
        let starts: Vec<_> = [0].into_iter().chain(after_marks.map(|(at, _)| at + 1)).collect();
        let any = |selectors: &[Selector], start: usize| {
            selectors.iter().any(|selector| selector.matches(&text[start..]))
        };
        LIBRARIES.iter().zip(&self.0).find_map(|(library, prefixes)| {
            let keys = library.keys.iter().find(|keys| {
                let matches_from = |&start: &usize| {
                    any(&keys.anywhere, start)
                        || (prefixes.contains(&text[..start]) && any(&keys.under, start))
                };
                let has_type = |sample: &super::Sample| sample.is_all_of(&keys.types);
                // Keys without a TTL decide, since they are what a wrong guess would excuse.
                let sample =
                    if pattern.no_ttl > 0 { &pattern.persistent } else { &pattern.expiring };
                (keys.types.is_empty() || has_type(sample))
                    && (any(&keys.whole, 0) || starts.iter().any(matches_from))
            })?;
            Some((library, keys))
        })
    }
}
