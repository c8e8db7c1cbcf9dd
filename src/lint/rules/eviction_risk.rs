//! State that the server may throw away to make room.

use crate::keyspace::Node;
use crate::keyspace::patterns::{Pattern, Profile, Role};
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
    let nodes = || subject.keyspace.nodes.iter().filter(|node| node.may_evict());
    // `allkeys-…` sorts before `volatile-…`, and reaches more keys.
    let Some(policy) = nodes().filter_map(Node::maxmemory_policy).min() else {
        return Vec::new();
    };
    let evicted = nodes().filter_map(Node::evicted_keys).fold(0, u64::saturating_add);
    let is_shared = subject.profiles.iter().any(|profile| profile.role == Role::Cache);

    let finding = |Exposed { pattern, profile, keys }| {
        let what = counted(keys, &format!("{} key", profile.role));
        let whose = queue_library(profile).map(|name| format!(" of {name}")).unwrap_or_default();
        let loss = loss(profile.role)?;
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
        let severity = Severity::error_if(evicted > 0);
        Some(Finding::new(severity, keys, message, fix).about(pattern, profile))
    };
    exposed(subject, policy).into_iter().filter_map(finding).collect()
}

/// The keys of a pattern that a policy can reach.
struct Exposed<'a> {
    pattern: &'a Pattern,
    profile: &'a Profile,
    keys: u64,
}

/// A queue library has dozens of patterns and one remedy, so its largest stands for them all.
fn exposed<'a>(subject: &'a Subject, policy: &str) -> Vec<Exposed<'a>> {
    let mut all: Vec<Exposed> = Vec::new();
    for (pattern, profile) in subject.patterns() {
        let keys = if policy.starts_with("volatile") { pattern.with_ttl() } else { pattern.keys };
        let largest = queue_library(profile)
            .and_then(|name| all.iter_mut().find(|it| queue_library(it.profile) == Some(name)));
        match largest {
            Some(largest) => largest.keys += keys,
            None if keys > 0 => all.push(Exposed { pattern, profile, keys }),
            None => {}
        }
    }
    all
}

fn queue_library(profile: &Profile) -> Option<&'static str> {
    profile.library.filter(|_| profile.role == Role::Queue)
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
