//! The `histogram` command.

use serde_json::{Value, json};

use super::{HOUR_MS, loaded};
use crate::support::Folder;
use crate::support::redis::Redis;

fn total(rows: &Value, field: &str) -> u64 {
    let rows = rows.as_array().unwrap().iter();
    rows.map(|row| row[field].as_u64().unwrap()).sum()
}

/// The end and the keys of each bucket that has any.
fn used(distribution: &Value) -> Value {
    let buckets = distribution["buckets"].as_array().unwrap().iter();
    let used = buckets.filter(|bucket| bucket["keys"] != 0);
    used.map(|bucket| json!([bucket["to_seconds"], bucket["keys"]])).collect()
}

fn shop() -> Redis {
    let redis = Redis::start();
    redis.load((0..400).map(|n| (format!("page:{n}"), Some(HOUR_MS / 2))));
    redis.load((0..50).map(|n| (format!("user:{n}:cart"), Some(48 * HOUR_MS))));
    redis.load((0..7).map(|n| (format!("user:{n}:name"), None)));
    redis.load([("archive", Some(20_000 * HOUR_MS))]);
    redis
}

#[test]
fn counts_add_up_to_the_servers() {
    let redis = shop();
    let report = Folder::new().json(&["histogram", &redis.url(), "--by-pattern"]);
    assert_eq!(used(&report), json!([[1800, 400], [259_200, 50], [null, 1]]));
    assert_eq!(report["scan"]["no_ttl"], 7);
    assert_eq!(report["scan"]["keys"], redis.query::<u64>("DBSIZE"));
    assert_eq!(report["patterns"][0]["pattern"], "page:{int}");
    assert_eq!(used(&report["patterns"][0]), json!([[1800, 400]]));
    assert_eq!(total(&report["patterns"], "keys"), 458);

    let timeline = &report["timeline"];
    assert_eq!(total(&timeline["steps"], "keys"), 400);
    assert_eq!(timeline["later"]["keys"], 51);
}

#[test]
fn one_pattern_is_picked_by_a_glob_or_as_printed() {
    let (redis, folder) = (shop(), Folder::new());
    folder.run(&["scan", &redis.url(), "--save", "saved"]).exits(0);
    for target in [&redis.url(), "saved"] {
        for pattern in ["user:*:cart", "user:{int}:cart"] {
            let report = folder.json(&["histogram", target, "--pattern", pattern]);
            assert_eq!(used(&report), json!([[259_200, 50]]));
            assert_eq!(
                (&report["scan"]["keys"], &report["scan"]["pattern"]),
                (&json!(50), &json!(pattern))
            );
        }
    }
    let part = folder.json(&["histogram", &redis.url(), "--pattern", "page:1?"]);
    assert_eq!(part["scan"]["keys"], 10);
    folder.run(&["histogram", "saved", "--pattern", "page:1?"]).exits(2).says("live server");
}

#[test]
fn memory_follows_the_sizes_of_the_keys() {
    let redis = loaded("", 1000);
    let value = "x".repeat(10_000);
    let set = |n| ["SET", &format!("report:{n}"), &value, "EX", "250"].map(String::from).to_vec();
    redis.pipe((100..200).map(set));
    let each: u64 = redis.query("MEMORY USAGE report:100");
    let report = Folder::new().json(&["histogram", &redis.url(), "--by", "memory"]);
    let estimate = report["buckets"][3]["estimated_bytes"].as_u64().unwrap();
    assert!(estimate.abs_diff(100 * each) < each, "{estimate}");

    let table = Folder::new().run(&["histogram", &redis.url(), "--by", "memory"]).exits(0).stdout;
    let longest = table.lines().max_by_key(|line| line.matches('█').count());
    assert!(table.contains("Est. memory") && longest.unwrap().contains("iB"), "{table}");
}

#[test]
fn a_slow_scan_does_not_smear_an_expiry() {
    let redis = Redis::start();
    let (now, _): (u64, u64) = redis.query("TIME");
    let at = ((now + 600) * 1000 + 100).to_string();
    let set = |n| ["SET", &format!("page:{n}"), "v", "PXAT", &at].map(String::from).to_vec();
    redis.pipe((0..1000).map(set));
    let report = Folder::new().json(&["histogram", &redis.url(), "--max-rate", "400"]);
    let busiest = &report["timeline"]["busiest_second"];
    let expected = jiff::Timestamp::from_second(now as i64 + 600).unwrap();
    assert_eq!(busiest["from"], expected.to_string());
    assert!(busiest["keys"].as_u64().unwrap() > 800, "{busiest}");
}

#[test]
fn an_empty_server_has_an_empty_histogram() {
    let redis = Redis::start();
    let report = Folder::new().json(&["histogram", &redis.url()]);
    assert_eq!((used(&report), &report["timeline"]["steps"]), (json!([]), &json!([])));
    assert!(Folder::new().run(&["histogram", &redis.url()]).exits(0).stdout.contains("0 keys"));
}
