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
        let tables = || {
            settings
                .iter()
                .filter(|table| table.pattern.covers(pattern))
        };
        if let Some(role) = tables().find_map(|table| table.role) {
            let persists = (role == Role::Queue).then_some(true);
            if role != profile.role {
                profile = Profile {
                    role,
                    ..Profile::default()
                };
            }
            profile.persists = profile.persists.or(persists);
        }
        profile.persists = tables()
            .find_map(|table| table.persist)
            .or(profile.persists);
        profile.max_ttl = tables().find_map(|table| table.max_ttl);
        profile
    };
    patterns.par_iter().with_min_len(256).map(profile).collect()
}

fn guess(pattern: &Pattern, libraries: &Recogniser, is_bound: bool) -> Profile {
    let Some((library, keys)) = libraries.find(pattern) else {
        // Nothing but a queue is a lone list or stream that stays.
        let is_queue = is_bound
            || ((pattern.keys == 1 || pattern.text == Slot::Word.placeholder())
                && pattern.persistent.is_all_of(&["list", "stream"]));
        let role = match role_in_words(&pattern.text) {
            None | Some(Role::JobResult) if is_queue => Role::Queue,
            role => role.unwrap_or_default(),
        };
        return Profile {
            role,
            ..Profile::default()
        };
    };
    let worded = role_in_words(&pattern.text)
        .filter(|role| keys.general && !matches!(role, Role::Queue | Role::JobResult));
    Profile {
        role: worded.unwrap_or(keys.role),
        library: Some(&library.name),
        library_fix: keys.fix.as_deref().or(library.fix.as_deref()),
        persists: keys.persists.then_some(true),
        timed: keys.timed,
        max_ttl: None,
    }
}

fn role_in_words(text: &str) -> Option<Role> {
    // The words of a URL are about the page: `page:/auth/login` is no credential.
    let is_url =
        |&(at, _): &(usize, &str)| at == 0 || text[..at].ends_with([':', '/', ' ', '_', '|']);
    let url = text.match_indices('/').find(is_url).map(|(at, _)| at);
    let words = vocabulary::words(&text[..url.unwrap_or(text.len())]);
    vocabulary::role_of(&words).or(url.map(|_| Role::Cache))
}
