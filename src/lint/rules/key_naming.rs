//! Names that will make a cache hard to change.

use std::collections::BTreeMap;

use crate::keyspace::patterns::{Pattern, Profile, Role, vocabulary};
use crate::lint::{Finding, Severity, Subject};
use crate::units::{HOUR, MINUTE, counted, duration};

const FEWEST_KEYS: u64 = 20;
/// Entries that last longer than this will meet the next release.
const LONG_LIVED: u64 = 6 * HOUR;
const FEWEST_SHARING: usize = 3;

pub(super) fn check(subject: &Subject) -> Vec<Finding> {
    let mut findings = subject.each(unversioned);
    findings.extend(old_versions(subject));
    findings.extend(shared_ttls(subject));
    findings
}

/// The pattern's version, and its text without it.
fn version(text: &str) -> Option<(u32, String)> {
    let mut words = text.split(|c: char| !c.is_alphanumeric());
    words.find_map(|word| Some((vocabulary::version(word)?, text.replacen(word, "", 1))))
}

fn unversioned(pattern: &Pattern, profile: &Profile) -> Option<Finding> {
    let is_long_lived =
        pattern.no_ttl > pattern.with_ttl() || pattern.ttls.max() > Some(LONG_LIVED as i64);
    let has_namespace = !vocabulary::words(&pattern.text).is_empty();
    let may_be_cache =
        profile.role == Role::Cache || (profile.role == Role::Unknown && !has_namespace);
    if !may_be_cache
        || !is_long_lived
        || pattern.keys < FEWEST_KEYS
        || profile.persists == Some(true)
    {
        return None;
    }
    let problem = match (has_namespace, version(&pattern.text)) {
        (false, _) => "no namespace, so nothing says whose they are or selects them for deletion",
        // A library has its own way to start afresh.
        (true, None) if profile.library.is_none() => {
            "no version, so a release that changes their format will read the old ones"
        }
        _ => return None,
    };
    let message = format!("{} have {problem}.", counted(pattern.keys, "long-lived key"));
    let fix = "Start the key with a namespace and a version, such as `shop:v1:`, and raise \
               the version when the value changes shape.";
    Some(Finding::new(Severity::Note, pattern.keys, message, fix).about(pattern, profile))
}

fn old_versions(subject: &Subject) -> Vec<Finding> {
    let mut newest = BTreeMap::<String, (u32, &str)>::new();
    for pattern in &subject.keyspace.patterns {
        if let Some((number, rest)) = version(&pattern.text) {
            let known = newest.entry(rest).or_default();
            *known = (*known).max((number, &pattern.text));
        }
    }
    subject.each(|pattern, profile| {
        // `/v1/` in a URL is the version of an API, and several may be live.
        let (number, rest) = version(&pattern.text).filter(|(_, rest)| !rest.contains("//"))?;
        let (_, newer) = newest.get(&rest).filter(|(newest, _)| *newest > number)?;
        let message =
            format!("An old version has {} beside `{newer}`.", counted(pattern.keys, "key"));
        let fix = "Check that nothing still writes the old version, then let its keys \
                   expire or UNLINK them.";
        Some(Finding::new(Severity::Note, pattern.keys, message, fix).about(pattern, profile))
    })
}

fn shared_ttls(subject: &Subject) -> Vec<Finding> {
    let mut by_ttl = BTreeMap::<u64, Vec<&Pattern>>::new();
    for (pattern, profile) in subject.patterns() {
        let is_own_cache = profile.role == Role::Cache && profile.library.is_none();
        if let Some(ttl) =
            pattern.ttls.max().filter(|_| is_own_cache && pattern.with_ttl() >= FEWEST_KEYS)
        {
            // The newest key has nearly the whole TTL left.
            let step = if ttl as u64 > HOUR { HOUR } else { 5 * MINUTE };
            let whole = (ttl as u64).next_multiple_of(step);
            if ttl as u64 * 20 >= whole * 19 {
                by_ttl.entry(whole).or_default().push(pattern);
            }
        }
    }
    let shared = by_ttl.into_iter().filter(|(_, patterns)| patterns.len() >= FEWEST_SHARING);
    let finding = |(ttl, patterns): (u64, Vec<&Pattern>)| {
        let named: Vec<_> =
            patterns.iter().take(FEWEST_SHARING).map(|p| format!("`{}`", p.text)).collect();
        let (ttl, named) = (duration(ttl as f64), named.join(", "));
        let message = format!("{} patterns share a TTL of {ttl}, such as {named}.", patterns.len());
        let keys = patterns.iter().map(|p| p.with_ttl()).sum();
        let fix = "Give each kind of data a TTL that fits how fast it changes; `ttlscope \
                   recommend` derives them from request logs.";
        Finding::new(Severity::Note, keys, message, fix)
    };
    shared.map(finding).collect()
}

#[cfg(test)]
mod tests {
    use crate::lint::testing::*;

    #[test]
    fn each_kind_of_poor_name_gets_a_note() {
        let cases: [(&[&str], u64, Option<&str>); 8] = [
            (&["#"], 12, Some("no namespace")),
            (&["cache:price:#"], 12, Some("no version")),
            (&["cache:v1:price:#", "cache:v2:price:#"], 1, Some("old version")),
            (&["cache:price:#", "cache:stock:#", "cache:faq:#"], 1, Some("share a TTL of 1 h")),
            (&["cache:price:#"], 1, None),
            (&["cache:v2:price:#"], 12, None),
            (&["/api/v1/price/#", "/api/v2/price/#"], 1, None),
            (&["session:#"], 12, None),
        ];
        for (templates, hours, expected) in cases {
            let all =
                templates.iter().flat_map(|template| keys(template, 30, Some(hours * HOUR_MS)));
            let found = Case::of(all.collect()).findings("key-naming");
            assert_eq!(found.len(), usize::from(expected.is_some()), "{found:?}");
            assert!(expected.is_none_or(|words| found[0].message.contains(words)), "{found:?}");
        }
    }
}
