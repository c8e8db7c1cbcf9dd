//! TTLs above what the data can bear.

use crate::keyspace::patterns::{Pattern, Profile, Role, Tally};
use crate::lint::idle::{self, Misplaced};
use crate::lint::{Finding, Severity, Subject};
use crate::units::{DAY, count, counted, duration};

/// No one means a TTL this long. An epoch in seconds, taken as a duration, is over 50 years.
const ABSURD: u64 = 20 * 365 * DAY;

pub(super) fn check(subject: &Subject) -> Vec<Finding> {
    let mut findings = subject.each(judge);
    let limits = idle::misplaced(subject, |table| table.max_ttl.map(|ttl| ttl.0));
    findings.extend(limits.filter_map(misplaced));
    findings
}

/// TTLs were rounded up, so only those past the limit's own step are surely above it.
fn above(pattern: &Pattern, limit: u64) -> u64 {
    let step = i64::try_from(Tally::round_ttl(limit)).unwrap_or(i64::MAX);
    pattern.ttls.within(step.saturating_add(1)..)
}

fn misplaced(mut found: Misplaced) -> Option<Finding> {
    let limit = found.limit;
    found.meant.retain(|pattern| above(pattern, limit) > 0);
    let keys = found.meant.iter().map(|pattern| above(pattern, limit)).sum();
    let problem = format!("{} would exceed {}", counted(keys, "key"), duration(limit as f64));
    (keys > 0).then(|| found.finding("max_ttl", keys, &problem))
}

/// The limit in seconds, and what exceeding it risks.
fn role_limit(role: Role) -> Option<(u64, &'static str)> {
    match role {
        Role::Money => Some((30, "a stale balance or limit lets money be spent twice")),
        Role::Flag => Some((60, "a flag must take effect soon after it is switched")),
        Role::Cache => Some((DAY, "longer entries outlive a deploy")),
        _ => None,
    }
}

fn judge(pattern: &Pattern, profile: &Profile) -> Option<Finding> {
    let (limit, whose) = match (profile.max_ttl, role_limit(profile.role)) {
        (Some(limit), _) => (limit.0, "the configured limit".to_owned()),
        _ if profile.persists == Some(true) && profile.library.is_none() => return None,
        (None, Some((limit, why))) => {
            (limit, format!("the limit for {} keys, since {why}", profile.role))
        }
        (None, None) => (ABSURD, String::new()),
    };
    let (keys, longest) = (above(pattern, limit), pattern.ttls.max()?);
    if keys == 0 {
        return None;
    }
    let absurd = above(pattern, ABSURD.max(limit));
    let some = match keys {
        _ if keys == pattern.keys => counted(keys, "key"),
        _ => format!("{} of {}", count(keys), counted(pattern.keys, "key")),
    };
    let verb = if keys == 1 { "has" } else { "have" };
    let (message, fix) = if absurd == keys {
        let years = if longest >= u32::MAX.into() {
            "136 y or more".to_owned()
        } else {
            duration(longest as f64)
        };
        let message = format!(
            "{some} {verb} decades left, up to {years}: probably an epoch passed as a duration."
        );
        (message, EPOCH_FIX.to_owned())
    } else {
        let (limit, longest) = (duration(limit as f64), duration(longest as f64));
        let message =
            format!("{some} {verb} more than {limit} left, up to {longest}. That is {whose}.");
        let also = if absurd > 0 { EPOCH_FIX } else { "" };
        let fix = format!(
            "Lower the TTL to {limit}, jitter included, or set `max_ttl` for the pattern if every \
             change invalidates its key. {also}"
        );
        (message, fix.trim_end().to_owned())
    };
    let severity = Severity::error_if(profile.max_ttl.is_some() || profile.role == Role::Money);
    let examples = if keys == pattern.with_ttl() { pattern.expiring.shown() } else { &[] };
    Some(Finding::new(severity, keys, message, fix).about(pattern, profile).showing(examples))
}

const EPOCH_FIX: &str = "EX and EXPIRE take seconds from now. For a moment in time, use EXAT or \
                         EXPIREAT with seconds, or PXAT with milliseconds.";

#[cfg(test)]
mod tests {
    use crate::lint::Severity::{Error, Warning};
    use crate::lint::testing::*;

    const RULE: &str = "ttl-too-long";

    #[test]
    fn each_role_has_its_limit() {
        for (template, ttl_ms, expected) in [
            ("balance:#", 30_000, None),
            ("balance:#", 31_000, Some(Error)),
            ("flag:#", 60_000, None),
            ("flag:#", 300_000, Some(Warning)),
            ("cache:#", 24 * HOUR_MS, None),
            ("cache:#", 25 * HOUR_MS, Some(Warning)),
            ("session:#", 14 * 24 * HOUR_MS, None),
            ("rq:job:#", 365 * 24 * HOUR_MS, None),
        ] {
            let found = Case::of(keys(template, 5, Some(ttl_ms))).verdicts(RULE);
            assert_eq!(found, Vec::from_iter(expected.map(|severity| (severity, 5))), "{template}");
        }
    }

    #[test]
    fn a_configured_limit_replaces_the_roles() {
        let with = |limit: &str| {
            let settings = format!("[[patterns]]\npattern = 'cache:*'\nmax_ttl = '{limit}'");
            Case::of(keys("cache:#", 5, Some(48 * HOUR_MS))).with(&settings).verdicts(RULE)
        };
        assert_eq!((with("2d"), with("1h")), (vec![], vec![(Error, 5)]));
    }

    #[test]
    fn an_epoch_passed_as_a_duration_is_found_in_any_role() {
        for ttl_ms in [NOW_MS as u64, NOW_MS as u64 * 1000] {
            let mut sessions = keys("session:#", 50, Some(HOUR_MS));
            sessions[7].1 = Some(ttl_ms);
            let found = Case::of(sessions).findings(RULE);
            assert!(found[0].keys == 1 && found[0].message.contains("epoch"), "{found:?}");
        }
    }
}
