//! Advised against deployed TTLs, and the hit rate within reach against the real one.

use crate::keyspace::code;
use crate::output::Column::{Literal, Number};
use crate::output::traffic::{repeats, ttl};
use crate::output::{Block, Document};
use crate::report::{Cause, Deployment, Gap};
use crate::units::{count, counted, or_dash, percent};

pub fn section(document: &mut Document, deployed: &[Deployment], gap: &Gap) {
    document.heading("Advised against deployed");
    document.table(
        [
            Literal("Category"),
            Literal("Key pattern"),
            Number("Keys"),
            Number("Deployed TTL"),
            Number("Advised TTL"),
        ],
        deployed.iter().map(row),
    );
    let actual = match gap.actual_hit_rate {
        Some(rate) if gap.actual_is_server_wide => format!(
            "Redis counts {} over all of its keys, of which these are only a part",
            percent(rate)
        ),
        Some(rate) => format!("the logs show {}", percent(rate)),
        None => "neither the logs nor Redis tell the actual one".to_owned(),
    };
    let lead = if gap.causes.is_empty() { "" } else { " What costs hits:" };
    document.text(format!(
        "A hit rate of {} is achievable; {actual}.{lead}",
        percent(gap.achievable_hit_rate)
    ));
    document.push(Block::List(gap.causes.iter().map(cause).collect()));
}

fn row(linked: &Deployment) -> Vec<String> {
    let found = match (linked.deployed_ttl_seconds, linked.longest_left_seconds) {
        (Some(seconds), _) => format!("about {}", ttl(seconds)),
        _ if linked.keys == 0 => "no keys".to_owned(),
        (None, Some(seconds)) if 2 * linked.no_ttl < linked.keys => {
            format!("at least {}", ttl(seconds.max(1)))
        }
        _ => "no TTL".to_owned(),
    };
    vec![
        linked.category.clone(),
        linked.pattern.clone(),
        count(linked.keys),
        found,
        or_dash(linked.advised_ttl_seconds, ttl),
    ]
}

fn cause(cause: &Cause) -> String {
    match cause {
        Cause::KeyBuster { buster, hidden_repeat_rate } => format!(
            "The {} hides repeats in up to {} of requests.",
            repeats::buster(*buster),
            percent(*hidden_repeat_rate)
        ),
        Cause::PollutedKeys { pattern, keys } => format!(
            "{} in {} hold a time or an id, and can never be hit.",
            counted(*keys, "key"),
            code(pattern)
        ),
        Cause::ShortTtl { category, lost_hit_rate } => format!(
            "The short TTL of {category} turns {} of requests into misses.",
            percent(*lost_hit_rate)
        ),
        Cause::ExactKey { hit_rate } => {
            format!("A key on the exact text would get at most {}.", percent(*hit_rate))
        }
        Cause::Evictions { keys } => {
            format!("Redis has evicted {} for lack of memory.", counted(*keys, "key"))
        }
        Cause::RefusedWrites { commands } => {
            format!("Redis has refused {} for lack of memory.", counted(*commands, "write"))
        }
    }
}
