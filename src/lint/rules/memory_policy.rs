//! A server that cannot make room.

use crate::keyspace::patterns::Role;
use crate::keyspace::{Node, Summary};
use crate::lint::{Finding, Severity, Subject};
use crate::units::{count, counted};

/// With fewer cache keys than this, or than a tenth of all keys, the server is no cache.
const FEWEST_CACHE_KEYS: u64 = 20;

pub(super) fn missing(subject: &Subject) -> Option<String> {
    let nodes = &subject.keyspace.nodes;
    let is_known = |node: &Node| node.maxmemory().is_some() && node.maxmemory_policy().is_some();
    (nodes.is_empty() || !nodes.iter().all(is_known))
        .then(|| "`maxmemory` and `maxmemory_policy` from INFO".to_owned())
}

pub(super) fn check(subject: &Subject) -> Vec<Finding> {
    refused_writes(&subject.keyspace.nodes).into_iter().chain(no_room(subject)).collect()
}

fn refused_writes(nodes: &[Node]) -> Option<Finding> {
    let refused = nodes.iter().filter_map(Node::refused_writes).fold(0, u64::saturating_add);
    let message = format!(
        "The server has refused {} for lack of memory since its statistics were last reset.",
        counted(refused, "command")
    );
    let fix = "Raise `maxmemory`, give keys a TTL, or let a cache evict with `allkeys-lru`. Once \
               that is done, CONFIG RESETSTAT clears the count.";
    (refused > 0).then(|| Finding::new(Severity::Error, 0, message, fix))
}

fn no_room(subject: &Subject) -> Option<Finding> {
    let (scan, nodes) = (&subject.keyspace.scan, &subject.keyspace.nodes);
    let caches = subject.patterns().filter(|(_, profile)| profile.role == Role::Cache);
    let cached = caches.map(|(pattern, _)| pattern.keys).sum();
    if cached < FEWEST_CACHE_KEYS.max(scan.keys / 10) {
        return None;
    }
    let (problem, fix) = nodes.iter().find_map(|node| problem_and_fix(node, scan, cached))?;
    let message = format!("The server holds {} and {problem}.", counted(cached, "cache key"));
    Some(Finding::new(Severity::Warning, cached, message, fix))
}

fn problem_and_fix(node: &Node, scan: &Summary, cached: u64) -> Option<(String, &'static str)> {
    let expiring = scan.keys.saturating_sub(scan.no_ttl);
    match (node.maxmemory()?, node.maxmemory_policy()?) {
        (0, _) => Some((
            "has no memory limit, so it grows until the system kills it".to_owned(),
            "Set `maxmemory`, and `maxmemory-policy allkeys-lru` if it holds nothing but cache.",
        )),
        // Where other state is the larger part, refusing to evict is right.
        (_, "noeviction") if cached >= scan.keys / 2 => Some((
            "never evicts, so writes will fail when it is full".to_owned(),
            "Set `maxmemory-policy allkeys-lru`, after moving any sessions, locks and queues to a \
             Redis of their own.",
        )),
        (_, policy) if policy.starts_with("volatile") && expiring <= scan.keys / 10 => {
            let expiring = count(expiring);
            Some((
                format!("evicts only keys with a TTL (`{policy}`), of which there are {expiring}"),
                "Give cache keys a TTL, or set `maxmemory-policy allkeys-lru`.",
            ))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::lint::Severity::{Error, Warning};
    use crate::lint::testing::*;

    #[test]
    fn a_cache_needs_a_limit_and_something_to_evict() {
        let hour = Some(HOUR_MS);
        for (template, ttl, info, expected) in [
            ("cache:#", hour, "maxmemory:0 maxmemory_policy:allkeys-lru", Some((Warning, 50))),
            ("cache:#", hour, "maxmemory:9 maxmemory_policy:noeviction", Some((Warning, 50))),
            ("cache:#", None, "maxmemory:9 maxmemory_policy:volatile-lru", Some((Warning, 50))),
            ("cache:#", hour, "maxmemory:9 maxmemory_policy:volatile-lru", None),
            ("sess:#", hour, "maxmemory:0 maxmemory_policy:noeviction", None),
            ("sess:#", hour, "errorstat_OOM:count=4", Some((Error, 0))),
        ] {
            let found = Case::of(keys(template, 50, ttl)).on(info).verdicts("memory-policy");
            assert_eq!(found, Vec::from_iter(expected), "{template} {info}");
        }
    }
}
