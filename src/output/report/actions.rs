//! The things to do, in words.

use crate::keyspace::code;
use crate::output::traffic::repeats::buster;
use crate::output::traffic::ttl;
use crate::report::{Action, Alert, Task};
use crate::units::{count, counted, money, percent};

/// What to do, and what is at stake.
pub fn words(action: &Action) -> [String; 2] {
    let saves = |lead: &str| {
        action
            .saving_per_month
            .map(|usd| format!("{lead} {} a month. ", money(usd)))
            .unwrap_or_default()
    };
    match &action.task {
        Task::CompleteScan => [
            "Get a complete scan of Redis.".to_owned(),
            "Risk: faults in the keys that were not seen go unreported.".to_owned(),
        ],
        Task::CheckPrivateKeys { category, keys } => [
            format!("Make sure that the key for {category} holds the user, or stop caching it."),
            format!("Risk: {} could hand one user another's answer.", counted(*keys, "key")),
        ],
        Task::ReviewMerges { clusters, example: [one, other] } => [
            format!(
                "Review {} before you key the cache on anything but the exact text.",
                counted(*clusters as u64, "merge")
            ),
            format!(
                "Risk: {} and {} would share an entry, but get different answers.",
                code(one),
                code(other)
            ),
        ],
        Task::ShortenTtl { category, from_seconds, to_seconds, stale_rate } => [
            match to_seconds {
                0 => format!("Stop caching {category}."),
                _ => format!(
                    "Shorten the TTL of {category} from {} to {}.",
                    ttl(*from_seconds),
                    ttl(*to_seconds)
                ),
            },
            format!("Risk: {} of its hits serve an outdated answer.", percent(*stale_rate)),
        ],
        Task::Fix { pattern: None, message, fix, .. } => [fix.clone(), format!("Risk: {message}")],
        Task::Fix { rule, pattern: Some(pattern), message, fix, more_patterns, .. } => {
            let more = if *more_patterns > 0 {
                format!(" and {}", counted(*more_patterns as u64, "more pattern"))
            } else {
                String::new()
            };
            [format!("Fix {rule} in {}{more}.", code(pattern)), format!("{message} {fix}")]
        }
        Task::SetTtls { ttl_seconds, hit_rate, hit_rate_today } => {
            let ttls: Vec<_> = ttl_seconds
                .iter()
                .take(6)
                .map(|(category, seconds)| format!("{category} {}", ttl(*seconds)))
                .collect();
            let today = hit_rate_today.map_or_else(
                || "against no cache".to_owned(),
                |today| format!("against {} today", percent(today)),
            );
            [
                format!("Set these TTLs: {}.", ttls.join(", ")),
                format!(
                    "{}The advised TTLs get {} hits, {today}.",
                    saves("Saves"),
                    percent(*hit_rate)
                ),
            ]
        }
        Task::RemoveBusters { busters, repeat_rate, repeat_rate_without } => [
            format!(
                "Keep the {} out of the cache key.",
                busters.iter().map(|found| buster(*found)).collect::<Vec<_>>().join(" and the ")
            ),
            format!(
                "{}Repeats rise from {} to {}.",
                saves("Saves"),
                percent(*repeat_rate),
                percent(*repeat_rate_without)
            ),
        ],
        Task::SplitCategory { category, ttl_seconds } => [
            format!("Give the fast-changing questions in {category} a category of their own."),
            format!("{}The rest could be kept for {}.", saves("Saves"), ttl(*ttl_seconds)),
        ],
        Task::RaiseCeiling { category, ttl_seconds } => [
            format!("Consider a higher ceiling for {category}."),
            format!("{}Its answers last long enough for {}.", saves("Saves"), ttl(*ttl_seconds)),
        ],
        Task::Investigate(found) => [
            "Find out what changed since the previous report.".to_owned(),
            format!("Risk: {}", alert(*found)),
        ],
        Task::ReplaceKeysCommand { calls } => [
            "Replace KEYS with SCAN.".to_owned(),
            format!("Risk: each of its {} held up every other client.", counted(*calls, "call")),
        ],
    }
}

pub fn alert(alert: Alert) -> String {
    match alert {
        Alert::LowHitRate { now } => format!("The hit rate is {}, under 40%.", percent(now)),
        Alert::HitRateSliding { before, now } => {
            format!("The hit rate slid from {} to {}.", percent(before), percent(now))
        }
        Alert::OriginCallsUp { growth } => {
            format!("Calls to the origin are up by {}.", percent(growth))
        }
        Alert::KeysWithoutTtlGrowing { before, now } => {
            format!("Keys without a TTL grew from {} to {}.", count(before), count(now))
        }
    }
}
