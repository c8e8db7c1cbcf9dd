//! State that the server may throw away to make room.

use crate::keyspace::Node;
use crate::keyspace::patterns::{Pattern, Role};
use crate::lint::{Finding, Severity, Subject};
use crate::units::{count, counted};

/// What losing a key of this role does.
fn loss(role: Role) -> Option<&'static str> {
    match role {
        Role::Session => Some("logs a user out"),
        Role::Auth => Some("voids a code or token, or lets a revoked or repeated one through"),
        Role::RateLimit => Some("resets a limit"),
        Role::Lock => Some("lets two workers in at once"),
        Role::Queue => Some("loses jobs"),
        _ => None,
    }
}

pub(super) fn check(subject: &Subject) -> Vec<Finding> {
    let evicts = |node: &&Node| {
        node.maxmemory().is_some_and(|limit| limit > 0)
            && node.maxmemory_policy().is_some_and(|policy| policy != "noeviction")
    };
    let nodes = || subject.keyspace.nodes.iter().filter(evicts);
    // `allkeys-…` sorts before `volatile-…`, and reaches more keys.
    let Some(policy) = nodes().filter_map(Node::maxmemory_policy).min() else {
        return Vec::new();
    };
    let evicted = nodes().filter_map(Node::evicted_keys).fold(0, u64::saturating_add);
    let exposed = |pattern: &Pattern| match policy.starts_with("volatile") {
        true => pattern.with_ttl(),
        false => pattern.keys,
    };
    let is_shared = subject.profiles.iter().any(|profile| profile.role == Role::Cache);

    let mut findings = Vec::new();
    let mut queue_libraries = Vec::new();
    for (pattern, profile) in subject.patterns().filter(|(pattern, _)| exposed(pattern) > 0) {
        let Some(loss) = loss(profile.role) else {
            continue;
        };
        // A queue library has dozens of patterns and one remedy.
        let (keys, whose) = match profile.library.filter(|_| profile.role == Role::Queue) {
            Some(library) if queue_libraries.contains(&library) => continue,
            Some(library) => {
                queue_libraries.push(library);
                let same = subject
                    .patterns()
                    .filter(|(_, p)| p.library == Some(library) && p.role == Role::Queue);
                (
                    same.map(|(pattern, _)| exposed(pattern)).fold(0, u64::saturating_add),
                    format!(" of {library}"),
                )
            }
            None => (exposed(pattern), String::new()),
        };
        let what = counted(keys, &format!("{} key", profile.role));
        let mut message =
            format!("`{policy}` can evict {what}{whose}, and losing such a key {loss}.");
        if evicted > 0 {
            message += &format!(" The server is evicting: {} so far.", count(evicted));
        }
        let fix = if is_shared {
            message += " They share its memory with a cache, which grows until it is full.";
            "Move this state to a Redis of its own with `maxmemory-policy noeviction`. Another \
             database on this server would share the same limit."
        } else {
            "Set `maxmemory-policy noeviction`, and alert on memory use."
        };
        findings.push(
            Finding::new(Severity::error_if(evicted > 0), keys, message, fix)
                .about(pattern, profile),
        );
    }
    findings
}

#[cfg(test)]
mod tests {
    use crate::lint::Severity::{Error, Warning};
    use crate::lint::testing::*;

    #[test]
    fn the_policy_and_evictions_decide() {
        let all = [
            keys("sess:#", 9, Some(HOUR_MS)),
            keys("bull:a:#", 4, None),
            keys("bull:a:id", 1, None),
            keys("cache:#", 50, Some(HOUR_MS)),
        ];
        for (info, expected) in [
            ("maxmemory:9 maxmemory_policy:allkeys-lru", vec![(Warning, 9), (Warning, 5)]),
            ("maxmemory:9 maxmemory_policy:volatile-lru evicted_keys:3", vec![(Error, 9)]),
            ("maxmemory:9 maxmemory_policy:noeviction", vec![]),
            ("maxmemory:0 maxmemory_policy:allkeys-lru evicted_keys:3", vec![]),
        ] {
            assert_eq!(
                Case::of(all.concat()).on(info).verdicts("eviction-risk"),
                expected,
                "{info}"
            );
        }
    }
}
