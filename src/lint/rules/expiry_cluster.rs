//! Keys that expire together, and then all miss together.

use crate::keyspace::patterns::{Pattern, Profile, Role, Slot, Tally, Variable, vocabulary};
use crate::lint::{Cluster, Finding, Severity, Subject, bursts};
use crate::units::{self, count, duration, percent};

/// From this size and share of its keys, a cluster is an error.
const ERROR_KEYS: u64 = 500;
const ERROR_SHARE: f64 = 0.02;
const NAMED_PATTERNS: usize = 3;

pub(super) fn check(subject: &Subject) -> Vec<Finding> {
    let now = subject.keyspace.scan.finished_at.as_second();
    let caches: Vec<_> =
        subject.patterns().filter(|&(p, profile)| may_be_cache(p, profile)).collect();
    let large = || caches.iter().filter(|(pattern, _)| pattern.with_ttl() >= bursts::FEWEST_KEYS);
    // Half of the chance of a false alarm goes to the patterns, and half to their sum.
    let alpha = bursts::ALPHA / 2.0;
    let alpha_each = alpha / large().count() as f64;

    let mut findings: Vec<_> = large()
        .filter_map(|(pattern, profile)| {
            let ttl = pattern.ttls.max()?;
            let clusters = bursts::find(&pattern.expiries, now, ttl, alpha_each);
            let finding = finding(clusters, &pattern.ttls, now)?;
            Some(finding.about(pattern, profile).showing(pattern.expiring.shown()))
        })
        .collect();

    if caches.len() > 1 {
        let expiries = Tally::sum(caches.iter().map(|(pattern, _)| &pattern.expiries));
        let ttls = Tally::sum(caches.iter().map(|(pattern, _)| &pattern.ttls));
        let mut clusters = bursts::find(&expiries, now, ttls.max().unwrap_or(0), alpha);
        clusters.retain(|cluster| !is_reported(cluster, &findings));
        let patterns = caches.iter().map(|&(pattern, _)| pattern);
        findings.extend(across(patterns, clusters, now));
    }
    findings
}

/// Counters for an address or a day expire together on purpose, whatever they are called.
fn may_be_cache(pattern: &Pattern, profile: &Profile) -> bool {
    let has = |slot: Slot| pattern.text.contains(slot.placeholder());
    let is_window = |variable: &Variable| {
        matches!(variable.slot, Slot::Epoch | Slot::Time)
            && variable.values.saturating_mul(10) <= pattern.keys
    };
    let is_counter = || {
        let (words, kinds) = (vocabulary::words(&pattern.text), vocabulary::kinds());
        let is_tally = kinds.tallies.has_any(&words);
        has(Slot::Window)
            || pattern.variables.iter().any(is_window)
            || words.iter().any(|word| ["daily", "hourly"].contains(&word.as_str()))
            || (is_tally && has(Slot::Date))
            || ((is_tally || has(Slot::Ip) || has(Slot::Date)) && !kinds.content.has_any(&words))
    };
    let is_cache = match profile.role {
        Role::Cache if !profile.is_hinted => true,
        Role::Cache | Role::Unknown => !is_counter(),
        _ => false,
    };
    is_cache && pattern.with_ttl() > 0
}

fn first_of_the_largest(clusters: &[Cluster]) -> Option<&Cluster> {
    let most = clusters.iter().map(|cluster| cluster.keys).max()?;
    clusters.iter().find(|cluster| cluster.keys * 10 >= most * 9)
}

fn span(cluster: &Cluster) -> std::ops::Range<i64> {
    cluster.at.as_second()..cluster.at.as_second() + cluster.seconds as i64
}

/// Whether clusters of single patterns make up most of it.
fn is_reported(cluster: &Cluster, findings: &[Finding]) -> bool {
    let overlaps = |other: &&Cluster| {
        span(other).start < span(cluster).end && span(cluster).start < span(other).end
    };
    let reported = findings.iter().flat_map(|finding| &finding.clusters).filter(overlaps);
    reported.map(|other| other.keys).sum::<u64>() * 2 >= cluster.keys
}

fn across<'a>(
    patterns: impl Iterator<Item = &'a Pattern>,
    clusters: Vec<Cluster>,
    now: i64,
) -> Option<Finding> {
    let largest = span(first_of_the_largest(&clusters)?);
    let mut parts: Vec<_> = patterns.map(|p| (p.expiries.within(largest.clone()), p)).collect();
    parts.retain(|&(keys, _)| keys > 0);
    parts.sort_by_key(|&(keys, _)| std::cmp::Reverse(keys));
    let mut finding = finding(clusters, &Tally::sum(parts.iter().map(|(_, p)| &p.ttls)), now)?;
    let named: Vec<_> = (parts.iter().take(NAMED_PATTERNS))
        .map(|(keys, pattern)| format!("`{}` ({})", pattern.text, count(*keys)))
        .collect();
    let patterns = units::counted(parts.len() as u64, "pattern");
    finding.message += &format!(" They belong to {patterns}, most to {}.", named.join(", "));
    Some(finding)
}

/// `ttls` are those of all the keys that were searched.
fn finding(clusters: Vec<Cluster>, ttls: &Tally, now: i64) -> Option<Finding> {
    let largest = *first_of_the_largest(&clusters)?;
    let keys = clusters.iter().map(|cluster| cluster.keys).sum();
    let share = largest.keys as f64 / ttls.total() as f64;
    let ahead = span(&largest).end - now;
    let ratio = match largest.ratio {
        ratio if ratio > 100.0 => "over 100".to_owned(),
        ratio => format!("{ratio:.0}"),
    };
    let mut message = format!(
        "{} keys ({} of those with a TTL here) expire within {} from {}, in {}: {ratio} \
         times the rate around them.",
        count(largest.keys),
        percent(share),
        duration(largest.seconds as f64),
        units::time(largest.at),
        duration(ahead as f64),
    );
    message += &match (clusters.len(), bursts::period(&clusters)) {
        (1, _) => String::new(),
        (times, Some(period)) => {
            format!(" It recurs every {}, {times} times.", duration(period as f64))
        }
        (times, None) => format!(" There are {times} such clusters."),
    };
    // A few very long TTLs among the rest must not set the jitter.
    let ttl = ttls.quantile(0.99)?.min(4 * ahead.max(units::HOUR as i64));
    let jitter = bursts::jitter(ttl as u64);
    let fix = format!(
        "Add up to {} of jitter where they are written: `ttl + random(0, {jitter})`.",
        duration(jitter as f64)
    );
    let severity = Severity::error_if(
        clusters.iter().any(|cluster| cluster.keys >= ERROR_KEYS) && share >= ERROR_SHARE,
    );
    Some(Finding {
        clusters,
        jitter_seconds: Some(jitter),
        ..Finding::new(severity, keys, message, fix)
    })
}

#[cfg(test)]
mod tests {
    use crate::lint::Severity::Error;
    use crate::lint::testing::*;

    const RULE: &str = "expiry-cluster";

    #[test]
    fn a_warm_up_with_one_ttl_is_named_with_its_time_and_jitter() {
        let found = Case::of(keys("product:#", 2000, Some(4 * HOUR_MS))).findings(RULE);
        assert_eq!((found.len(), found[0].severity, found[0].keys), (1, Error, 2000));
        assert_eq!(found[0].clusters[0].at.as_millisecond(), NOW_MS + 4 * HOUR_MS as i64);
        assert!(found[0].fix.contains("random(0, 2400)"), "{}", found[0].fix);
    }

    #[test]
    fn a_warm_up_across_small_patterns_is_found() {
        let kinds = ["product", "price", "menu", "article", "profile", "feed"];
        let all = kinds.map(|kind| keys(&format!("{kind}:#"), 150, Some(HOUR_MS)));
        let found = Case::of(all.concat()).findings(RULE);
        assert_eq!((found.len(), found[0].pattern_text(), found[0].keys), (1, "*", 900));
        assert!(found[0].message.contains("6 patterns"));
    }

    #[test]
    fn a_recurring_cluster_is_counted_whole_and_named_by_its_next_time() {
        let all = (0..3000).map(|n| (format!("cache:{n}"), Some(300_000 + n % 5 * 600_000)));
        let found = Case::of(all.collect()).findings(RULE);
        assert_eq!(found[0].keys, 3000);
        assert!(found[0].message.contains("in 5 min") && found[0].message.contains("every 10 min"));
    }

    #[test]
    fn windows_sessions_and_handfuls_are_quiet() {
        for (template, count) in [
            ("ratelimit:#", 2000),
            ("sess:#", 2000),
            ("seen:2027-01-02:#", 2000),
            ("calls:#:1798903860", 2000),
            ("api:#:29981732", 2000),
            ("api:#:2027010215", 2000),
            ("sms:count:#", 2000),
            ("limit:user:#", 2000),
            ("views:article:#:2027-01-02", 2000),
            ("product:#", 100),
        ] {
            assert_eq!(
                Case::of(keys(template, count, Some(HOUR_MS))).verdicts(RULE),
                [],
                "{template}"
            );
        }
    }
}
