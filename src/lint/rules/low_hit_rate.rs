//! A cache that mostly misses.

use crate::keyspace::patterns::Role;
use crate::lint::{Finding, Severity, Subject};
use crate::units::{count, percent};

const LEAST_RATE: f64 = 0.4;
const FEWEST_LOOKUPS: f64 = 1000.0;

pub(super) fn missing(subject: &Subject) -> Option<String> {
    subject.keyspace.lookups().is_none().then(|| "a primary's hits and misses from INFO".to_owned())
}

pub(super) fn check(subject: &Subject) -> Vec<Finding> {
    let (hits, misses) = subject.keyspace.lookups().unwrap_or_default();
    let (hits, all) = (hits as f64, hits as f64 + misses as f64);
    // Polling a queue or checking a revocation list is meant to miss.
    let others = subject.patterns().filter(|(_, p)| !matches!(p.role, Role::Cache | Role::Unknown));
    let others: f64 = others.map(|(pattern, _)| pattern.keys as f64).sum();
    let is_cache = others <= 0.75 * subject.keyspace.scan.keys as f64;
    if !is_cache || all < FEWEST_LOOKUPS || hits / all >= LEAST_RATE {
        return Vec::new();
    }
    let message = format!(
        "{} of {} look-ups found their key, not counting those of earlier scans. Under {} a cache \
         saves little.",
        percent(hits / all),
        count(all as u64),
        percent(LEAST_RATE)
    );
    let fix = "Look for times or ids in keys, TTLs shorter than the gap between repeats, and \
               evictions. `ttlscope repeats` on the request logs shows the rate within reach.";
    vec![Finding::new(Severity::Warning, 0, message, fix)]
}

#[cfg(test)]
mod tests {
    use crate::lint::testing::*;

    #[test]
    fn earlier_scans_cannot_hide_a_low_rate() {
        for (template, info, fires) in [
            ("cache:#", "keyspace_hits:300 keyspace_misses:900", true),
            ("cache:#", "keyspace_hits:9300 keyspace_misses:900 cmdstat_pttl:calls=9000", true),
            ("cache:#", "keyspace_hits:900 keyspace_misses:900", false),
            ("cache:#", "keyspace_hits:3000 keyspace_misses:4500 cmdstat_ttl:calls=2500", false),
            ("cache:#", "keyspace_hits:3 keyspace_misses:90", false),
            ("bull:a:#", "keyspace_hits:300 keyspace_misses:900", false),
        ] {
            let found =
                Case::of(keys(template, 9, Some(HOUR_MS))).on(info).findings("low-hit-rate");
            let rates: Vec<_> = found.iter().map(|finding| &finding.message[..12]).collect();
            assert_eq!(rates, Vec::from_iter(fires.then_some("25% of 1,200")), "{info}");
        }
    }
}
