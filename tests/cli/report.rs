//! `report`, live and from the fixtures, and its page in a real browser.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::redis::Redis;
use crate::support::shop::Shop;
use crate::support::{Folder, fixture};
use crate::traffic::{folder_with, number};

fn tasks(report: &Value) -> Vec<&str> {
    report["actions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|action| action["task"].as_str().unwrap())
        .collect()
}

/// Entries of each category, written evenly over the last `ttl` seconds.
fn deploy(redis: &Redis, prefix: &str, ttl: u64) {
    let mut rng = fastrand::Rng::with_seed(ttl);
    redis.load(
        (1..=200).map(|n| {
            (format!("{prefix}:{:032x}", rng.u128(..)), Some(ttl * 1000 * (n + 20) / 220))
        }),
    );
}

#[test]
fn keys_under_the_configured_prefix_are_linked_to_their_category() {
    let folder =
        folder_with(Shop { requests: 500, ..Shop::default() }.visits().map(|visit| visit.record));
    folder.write("ttlscope.toml", "[matching]\nkey_prefix = \"shop:v3\"\n");
    let redis = Redis::start();
    deploy(&redis, "shop:v3:guide", 1_800);
    deploy(&redis, "llm:v1:factual", 1_800);
    let report = folder.json(&["report", "log.jsonl", "--redis", &redis.url()]);
    let patterns: Vec<_> =
        report["deployed"].as_array().unwrap().iter().map(|linked| &linked["pattern"]).collect();
    assert_eq!(patterns, ["shop:v3:guide:*"]);
}

#[test]
fn advised_and_deployed_ttls_stand_side_by_side_and_risks_come_before_savings() {
    let folder =
        folder_with(Shop { stamped: 0.2, ..Shop::default() }.visits().map(|visit| visit.record));
    folder.write("ttlscope.toml", "[categories.realtime]\nkey_pattern = \"stock:*\"\n");
    let redis = Redis::start();
    deploy(&redis, "llm:v1:factual", 1_800);
    deploy(&redis, "stock", 7_200);
    redis.query::<Vec<String>>("KEYS nothing");
    redis.pipe((0..200).map(|n| vec!["GET".to_owned(), format!("absent:{n}")]));

    let report = folder.json(&["report", "log.jsonl", "--redis", &redis.url()]);
    let deployed: Vec<_> = report["deployed"]
        .as_array()
        .unwrap()
        .iter()
        .map(|linked| json!([linked["category"], linked["keys"], linked["deployed_ttl_seconds"]]))
        .collect();
    assert_eq!(json!(deployed), json!([["factual", 200, 1_800], ["realtime", 200, 7_200]]));
    assert!(number(&report["deployed"][0]["advised_ttl_seconds"]) >= 21_600.0);
    assert_eq!(tasks(&report)[0], "shorten_ttl");
    assert_eq!(report["actions"][0]["category"], "realtime");
    for task in ["set_ttls", "remove_busters", "replace_keys_command"] {
        assert!(tasks(&report).contains(&task), "{:?}", tasks(&report));
    }
    let causes: Vec<_> =
        report["gap"]["causes"].as_array().unwrap().iter().map(|cause| &cause["cause"]).collect();
    assert_eq!(causes, ["key_buster", "short_ttl"]);
    assert_eq!(
        [&report["gap"]["actual_hit_rate"], &report["redis"]["servers"][0]["read"]["calls"]]
            .map(number),
        [0.0, 200.0]
    );
    assert_eq!([&report["input"]["requests"], &report["scan"]["keys"]], [12_000, 400]);
}

#[test]
fn savings_leave_out_private_repeats_and_what_a_cache_already_saves() {
    let stamped = (0..200).map(|n| {
        let messages = json!([{"role": "system", "content": format!("Now: {}", 1_796_601_600 + n * 60)}, {"role": "user", "content": "What is my balance?"}]);
        json!({"timestamp": 1_796_601_600 + n * 60, "cost": 1, "messages": messages})
    });
    assert_eq!(tasks(&folder_with(stamped).json(&["report", "log.jsonl"])), [""; 0]);

    let cached = (0..400).map(|n| json!({"timestamp": 1_796_601_600 + n * 60, "cost": 1, "prompt": "How do I pay?", "cache_hit": n % 2 == 1}));
    let report = folder_with(cached).json(&["report", "log.jsonl"]);
    let share = number(&report["actions"][0]["saving_per_month"])
        / number(&report["recommend"]["total"]["saving_per_month"]);
    assert!((0.45..0.5).contains(&share), "{share}");
}

#[test]
fn either_source_works_alone_and_neither_is_an_error() {
    let (folder, snapshot) = (folder_with([json!({"prompt": "hello"})]), fixture("keyspace.json"));
    for format in ["table", "markdown", "html", "csv"] {
        folder.run(&["report", "log.jsonl", "--format", format]).exits(0);
        folder.run(&["report", "--redis", snapshot.to_str().unwrap(), "--format", format]).exits(0);
    }
    let report = folder.json(&["report", "--redis", snapshot.to_str().unwrap()]);
    assert_eq!((&report["input"], tasks(&report)[0]), (&Value::Null, "fix"));
    folder.run(&["report"]).exits(2).says("nothing to report on");
    folder.run(&["report", "log.jsonl", "--previous", "log.jsonl"]).exits(2).says("is not what");
}

#[test]
fn an_incomplete_scan_is_the_first_thing_to_mend_and_exits_3() {
    let redis = Redis::start();
    redis.load((0..5_000).map(|n| (format!("cache:{n}"), Some(60_000))));
    let report = Folder::new()
        .run(&["report", "--redis", &redis.url(), "--max-keys", "600", "--format", "json"])
        .exits(3)
        .json();
    assert_eq!((tasks(&report)[0], &report["metrics"]["keys"]), ("complete_scan", &Value::Null));
}

#[test]
fn the_trend_raises_each_alert_and_stays_quiet_on_a_like_week() {
    let week = |requests: u32, hits: u32| {
        (0..requests).map(move |n| json!({"timestamp": 1_796_601_600 + n * 500_000 / requests, "prompt": "hello", "cache_hit": n % 10 < hits}))
    };
    let alerts = |folder: &Folder, redis: &Redis, previous: &str| {
        let report =
            folder.json(&["report", "log.jsonl", "--redis", &redis.url(), "--previous", previous]);
        report["trend"]["alerts"]
            .as_array()
            .unwrap()
            .iter()
            .map(|alert| alert["alert"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let (before, redis) = (folder_with(week(200, 6)), Redis::start());
    redis.load((0..50).map(|n| (format!("user:{n}"), None)));
    before
        .run(&[
            "report",
            "log.jsonl",
            "--redis",
            &redis.url(),
            "--format",
            "json",
            "--output",
            "last.json",
        ])
        .exits(0);
    let last = before.path("last.json");
    assert_eq!(alerts(&folder_with(week(210, 6)), &redis, last.to_str().unwrap()), [""; 0]);

    redis.load((50..80).map(|n| (format!("user:{n}"), None)));
    assert_eq!(
        alerts(&folder_with(week(200, 3)), &redis, last.to_str().unwrap()),
        ["low_hit_rate", "hit_rate_sliding", "origin_calls_up", "keys_without_ttl_growing"]
    );
}

#[test]
fn a_version_1_report_is_still_read_whole() {
    let path = fixture("reports/v1.json");
    let stored: Value = serde_json::from_str(&std::fs::read_to_string(&path).unwrap()).unwrap();
    let report = folder_with([json!({"prompt": "hello"})]).json(&[
        "report",
        "log.jsonl",
        "--previous",
        path.to_str().unwrap(),
    ]);
    for (name, value) in stored["metrics"].as_object().unwrap() {
        assert_eq!(&report["trend"]["previous"][name], value, "{name}");
    }
}

/// The page may run no script of its own, so a frame around it does the measuring.
const PROBE: &str = r#"<iframe src="page.html" style="width: 360px; height: 640px; border: 0" onload="
    const page = this.contentDocument, all = selector => [...page.querySelectorAll(selector)];
    document.body.textContent = 'RESULT' + JSON.stringify({
        overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
        loaded: this.contentWindow.performance.getEntriesByType('resource').length,
        injected: all('script, img, a, [onerror]').length,
        shows_text: page.body.textContent.includes('img src=x onerror=alert(1)'),
        drawn: all('polyline').filter(line => line.getBBox().width > 100).length,
        paper: this.contentWindow.getComputedStyle(page.body).backgroundColor,
    }) + 'RESULT'"></iframe>"#;

#[test]
fn the_page_fits_a_phone_loads_nothing_and_keeps_prompts_as_text() {
    let hostile = (0..300).map(|n| json!({"timestamp": 1_796_000_000 + n * 600, "cost": 1, "category": "</td><a href=x>", "prompt": "</code><img src=x onerror=alert(1)>"}));
    let folder = folder_with(
        Shop { requests: 3_000, ..Shop::default() }
            .visits()
            .map(|visit| visit.record)
            .chain(hostile),
    );
    folder
        .run(&[
            "report",
            "log.jsonl",
            "--redis",
            fixture("keyspace.json").to_str().unwrap(),
            "--format",
            "html",
            "--output",
            "page.html",
        ])
        .exits(0);
    let probe = folder.write("probe.html", PROBE);

    for (scheme, paper) in [(1, "rgb(255, 255, 255)"), (0, "rgb(18, 22, 29)")] {
        let browser = std::env::var("TTLSCOPE_TEST_CHROMIUM").unwrap_or("chromium".to_owned());
        let mut chromium = Command::new(browser);
        chromium
            .args("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --allow-file-access-from-files --dump-dom".split(' '))
            .arg(format!("--blink-settings=preferredColorScheme={scheme}"))
            .arg(format!("--user-data-dir={}", folder.path("profile").display()));
        // Chromium refuses to start as root with its sandbox on.
        if Command::new("id").arg("-u").output().unwrap().stdout == b"0\n" {
            chromium.arg("--no-sandbox");
        }
        let output = chromium.arg(&probe).output().expect("tests/run installs Chromium");
        let dom = String::from_utf8_lossy(&output.stdout);
        let result = dom
            .split("RESULT")
            .nth(1)
            .unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr)));
        let mut result: Value = serde_json::from_str(result).unwrap();
        assert!(number(&result["drawn"].take()) >= 8.0);
        assert_eq!(
            result,
            json!({"overflow": 0, "loaded": 0, "injected": 0, "shows_text": true, "drawn": null, "paper": paper})
        );
    }
}
