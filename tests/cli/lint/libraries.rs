//! The keys that real libraries wrote, against the labels in `fixtures/keyspaces/expected.json`.

use std::collections::BTreeSet;

use regex::Regex;

use super::*;
use crate::support::fixture;

fn read(name: &str) -> String {
    std::fs::read_to_string(fixture("keyspaces").join(name)).unwrap()
}

/// Loads a listing with dummy values. Epochs in names move forward with the clock.
fn load(redis: &Redis, library: &str) {
    let listing = read(&format!("{library}.jsonl"));
    let mut rows = listing.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let captured = rows.next().unwrap()["captured_at_ms"].as_i64().unwrap();
    let shift = jiff::Timestamp::now().as_millisecond() - captured;
    let epoch = Regex::new(r"\b\d{13}\b").unwrap();
    redis.pipe(rows.flat_map(|row| {
        let moved =
            |found: &regex::Captures| (found[0].parse::<i64>().unwrap() + shift).to_string();
        let key = epoch.replace_all(row["key"].as_str().unwrap(), moved);
        let create = match row["type"].as_str().unwrap() {
            "string" => "SET KEY v",
            "hash" => "HSET KEY f v",
            "list" => "RPUSH KEY v",
            "set" => "SADD KEY v",
            "zset" => "ZADD KEY 1 v",
            _ => "XADD KEY * f v",
        };
        let expire = (row["pttl"] != -1).then(|| format!("PEXPIRE KEY {}", row["pttl"]));
        let words =
            |command: &str| command.split(' ').map(|word| word.replace("KEY", &key)).collect();
        [Some(create), expire.as_deref()].into_iter().flatten().map(words).collect::<Vec<_>>()
    }));
}

/// Checks the server, which holds these labelled patterns and nothing else.
fn judge(redis: &Redis, labels: &[&Value], name: &str) {
    let folder = Folder::new();
    let scan = folder.json(&["scan", &redis.url()]);
    let patterns = scan["patterns"].as_array().unwrap();
    let texts: Vec<_> = patterns.iter().map(|pattern| &pattern["pattern"]).collect();
    assert!(
        patterns.len() <= 2 * labels.len() && labels.len() <= 2 * patterns.len(),
        "{name}: {texts:?}"
    );
    // Unlike keys in one pattern, or a wrong guess, would move keys from one role to another.
    for role in ["cache", "session", "rate-limit", "lock", "job-result"] {
        let keys = |list: &mut dyn Iterator<Item = &Value>| -> u64 {
            list.filter(|one| one["role"] == role).map(|one| one["keys"].as_u64().unwrap()).sum()
        };
        assert_eq!(keys(&mut patterns.iter()), keys(&mut labels.iter().copied()), "{name}: {role}");
    }

    let mut expected = Vec::new();
    for label in labels {
        let leak = (label["class"] == "leak").then_some("no-ttl");
        let pollution = label["polluted_by"].as_str().map(|_| "timestamp-in-key");
        expected.extend(
            leak.into_iter().chain(pollution).map(|rule| format!("error {rule} {}", label["keys"])),
        );
    }
    let report = lint(&folder, redis, &["--format", "json"]).json();
    let judged = BTreeSet::from(["no-ttl", "timestamp-in-key", "random-in-key", "ttl-too-long"]);
    let mut found: Vec<_> = (report["findings"].as_array().unwrap().iter())
        .map(|f| (f["severity"].as_str().unwrap(), f["rule"].as_str().unwrap(), &f["keys"]))
        .filter(|(_, rule, _)| judged.contains(rule))
        .map(|(severity, rule, keys)| format!("{severity} {rule} {keys}"))
        .collect();
    found.sort();
    expected.sort();
    assert_eq!(found, expected, "{name}: {:?}", findings(&report));
}

#[test]
fn every_labelled_fault_is_found_and_nothing_else_alone_and_together() {
    let expected: Value = serde_json::from_str(&read("expected.json")).unwrap();
    let libraries = expected["libraries"].as_object().unwrap();
    let labels = |library: &'_ str| libraries[library]["patterns"].as_array().unwrap().iter();
    let redis = Redis::start();
    for library in libraries.keys() {
        load(&redis, library);
        judge(&redis, &labels(library).collect::<Vec<_>>(), library);
        redis.run("FLUSHALL");
    }
    libraries.keys().for_each(|library| load(&redis, library));
    let all: Vec<_> = libraries.keys().flat_map(|library| labels(library)).collect();
    judge(&redis, &all, "all");
}
