//! What `scan` reports.

use std::collections::HashSet;

use serde_json::json;

use super::{HOUR_MS, calls, loaded, saw_all, saw_some, scan};
use crate::support::Folder;
use crate::support::redis::Redis;

#[test]
fn each_pattern_has_its_counts_role_type_and_size() {
    let redis = Redis::start();
    redis.load((10_000..30_000).map(|n| (format!("cache:page:{n}"), Some(HOUR_MS))));
    redis.pipe(
        (100..140).map(|n| ["HSET", &format!("session:{n}"), "f", "v"].map(String::from).into()),
    );
    let each: u64 = redis.query("MEMORY USAGE session:100");
    let report = scan(&[&redis.url()]).exits(0).json();
    let fields = |n: usize| {
        let pattern = &report["patterns"][n];
        json!(["pattern", "keys", "no_ttl", "role", "type"].map(|field| &pattern[field]))
    };
    assert_eq!(fields(0), json!(["cache:page:{int}", 20_000, 0, "cache", "string"]));
    assert_eq!(fields(1), json!(["session:{int}", 40, 40, "session", "hash"]));
    assert_eq!(report["patterns"][1]["estimated_bytes"], 40 * each);
    assert_eq!(report["patterns"][1]["median_ttl_seconds"], json!(null));
    assert_eq!(report["scan"]["server"], redis.url());
    assert!(calls(&redis, "type") < 5000, "types are sampled");
}

#[test]
fn metrics_are_bounded_distinct_and_add_up() {
    let redis = loaded("", 100);
    let long = "section:".repeat(20);
    for name in ["north", "south", "a\"b\\c"] {
        redis.load((0..20).map(|n| (format!("{long}{name}:{n}"), None)));
    }
    for (top, series) in [("1", 2), ("25", 2), ("0", 1)] {
        let args = ["scan", &redis.url(), "--format", "prometheus", "--top", top];
        let text = Folder::new().run(&args).exits(0).stdout;
        let samples = text.lines().filter(|line| !line.starts_with('#'));
        let samples: Vec<_> = samples.map(|line| line.rsplit_once(' ').unwrap()).collect();
        let names: HashSet<_> = samples.iter().map(|(name, _)| name).collect();
        assert_eq!(names.len(), samples.len(), "{text}");
        let keys = samples.iter().filter(|(name, _)| name.starts_with("ttlscope_pattern_keys{"));
        let keys: Vec<u64> = keys.map(|(_, value)| value.parse().unwrap()).collect();
        assert_eq!((keys.len(), keys.iter().sum()), (series, 160), "{text}");
    }
}

#[test]
fn hashes_whose_fields_expire_are_pointed_out() {
    let redis = loaded("", 0);
    redis.run("HSET visits today 1");
    // Redis before 7.4 has no such hashes.
    let mut expire = redis::cmd("HEXPIRE");
    let has_them =
        expire.arg(&["visits", "600", "FIELDS", "1", "today"]).exec(&mut redis.connect()).is_ok();
    let report = saw_all(scan(&[&redis.url()]), 1);
    let remark = "fields that expire in 1 of the hashes";
    assert_eq!(report["scan"]["not_checked"].to_string().contains(remark), has_them);
}

#[test]
fn a_queue_that_cannot_be_measured_is_not_passed() {
    let redis = loaded("user audit on >pw ~* +@all -llen", 30);
    redis.pipe([vec!["RPUSH", "mail", "a", "b", "c"]]);
    let folder = Folder::new();
    folder.write("ttlscope.toml", "[lint.queues]\nmail = 2\nabsent = 2\n");
    let args = ["scan", &redis.url(), "--format=json", "--save=saved", "--user=audit", "-apw"];
    saw_some(folder.run(&args), "add +llen");

    folder.run(&args[..4]).exits(0);
    let queues = ["absent", "mail", "unsaved"].map(String::from);
    let saved = ttlscope::keyspace::snapshot::open(&folder.path("saved"), &queues).unwrap();
    assert_eq!(json!(saved.queue_lengths), json!({"absent": 0, "mail": 3}));
    folder.write("ttlscope.toml", "[lint.queues]\nunsaved = 2\n");
    let verdict = folder.run(&["lint", "saved", "--fail-on", "never"]).exits(3).stdout;
    assert!(verdict.starts_with("Incomplete") && verdict.contains("`unsaved`"), "{verdict}");
}
