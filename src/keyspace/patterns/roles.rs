//! What each pattern is for: from settings, else from a known library, else from its words.

use std::fmt;

use foldhash::HashSet;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::libraries::Recogniser;
use super::{Pattern, Slot, vocabulary};
use crate::config::patterns::PatternSettings;
use crate::units::Seconds;

const MANY_KEYS: u64 = 20;
/// More lists than this, each under a name, are rather one for each user.
const MOST_NAMED_QUEUES: u64 = 64;

/// What a family of keys is for.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// A copy of something that can be fetched or computed again.
    Cache,
    Session,
    /// Codes, refresh tokens, revocations and idempotency keys.
    Auth,
    RateLimit,
    Lock,
    /// Balances and spending limits.
    Money,
    /// Feature flags.
    Flag,
    JobResult,
    /// Jobs that wait, and a queue's own bookkeeping.
    Queue,
    #[default]
    Unknown,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What is known or guessed about a pattern, beyond what the scan measured.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    pub role: Role,
    /// Whether only a word such as `page` or `api` hints at the role.
    pub is_hinted: bool,
    /// The well-known library whose keys look like this.
    pub library: Option<&'static str>,
    /// How that library's keys are made to expire.
    pub library_fix: Option<&'static str>,
    /// Whether its keys may have no TTL; `None` if neither settings nor a library say.
    pub persists: Option<bool>,
    /// Whether a library puts a time in the name on purpose.
    pub timed: bool,
    /// The limit from the settings.
    pub max_ttl: Option<Seconds>,
}

/// The profile of each pattern, in order. For each setting, the first table that has it wins.
pub fn profiles(patterns: &[Pattern], settings: &[PatternSettings]) -> Vec<Profile> {
    let libraries = Recogniser::new(patterns);
    // Celery's queues have bare names, but each has a binding.
    let bound: HashSet<_> = (patterns.iter())
        .filter_map(|pattern| pattern.text.strip_prefix("_kombu.binding."))
        .collect();
    let profile = |pattern: &Pattern| {
        let mut profile = guess(pattern, &libraries, bound.contains(pattern.text.as_str()));
        let tables = || settings.iter().filter(|table| table.pattern.covers(pattern));
        if let Some(role) = tables().find_map(|table| table.role) {
            let persists = (role == Role::Queue).then_some(true);
            profile.is_hinted = false;
            if role != profile.role {
                profile = Profile { role, ..Profile::default() };
            }
            profile.persists = profile.persists.or(persists);
        }
        profile.persists = tables().find_map(|table| table.persist).or(profile.persists);
        profile.max_ttl = tables().find_map(|table| table.max_ttl);
        profile
    };
    patterns.par_iter().with_min_len(256).map(profile).collect()
}

fn guess(pattern: &Pattern, libraries: &Recogniser, is_bound: bool) -> Profile {
    let worded = by_words(&pattern.text);
    // An application may cache under the prefix of its queue, whose jobs are not strings.
    let is_own_cache = worded.role == Role::Cache
        && !worded.is_hinted
        && pattern.no_ttl >= MANY_KEYS
        && pattern.persistent.is_all_of(&["string"]);
    let known =
        libraries.find(pattern).filter(|(_, keys)| !(keys.role == Role::Queue && is_own_cache));
    let Some((library, keys)) = known else {
        // Nothing but a queue is a lone list or stream that stays, or a few with a name each.
        let is_lone =
            pattern.keys == 1 || pattern.is_few_names() || pattern.text == Slot::Word.placeholder();
        let are_named = pattern.keys <= MOST_NAMED_QUEUES
            && pattern.no_ttl == pattern.keys
            && pattern.varies_only_in_words();
        let is_queue = is_bound
            || ((is_lone || are_named) && pattern.persistent.is_all_of(&["list", "stream"]));
        let is_open = worded.is_hinted || matches!(worded.role, Role::Unknown | Role::JobResult);
        return if is_queue && is_open {
            Profile { role: Role::Queue, ..Profile::default() }
        } else {
            worded
        };
    };
    let words_say_more =
        keys.general && !matches!(worded.role, Role::Queue | Role::JobResult | Role::Unknown);
    Profile {
        role: if words_say_more { worded.role } else { keys.role },
        library: Some(&library.name),
        library_fix: keys.fix.as_deref().or(library.fix.as_deref()),
        persists: keys.persists.then_some(true),
        timed: keys.timed,
        ..Profile::default()
    }
}

fn by_words(text: &str) -> Profile {
    // The words of a URL are about the page: `page:/auth/login` is no credential.
    let is_url =
        |&(at, _): &(usize, &str)| at == 0 || text[..at].ends_with([':', '/', ' ', '_', '|']);
    let url = text.match_indices('/').find(is_url).map(|(at, _)| at);
    let words = vocabulary::words(&text[..url.unwrap_or(text.len())]);
    let limits_an_address =
        text.contains(Slot::Ip.placeholder()) && words.iter().any(|word| word.starts_with("limit"));
    let (role, is_hinted) = match vocabulary::role_of(&words) {
        Some(list) => (list.role, list.weak && url.is_none()),
        None if limits_an_address => (Role::RateLimit, false),
        None => (url.map_or(Role::Unknown, |_| Role::Cache), false),
    };
    Profile { role, is_hinted, ..Profile::default() }
}
