use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::judge::truth;
use super::{assert_near, call, category, folder_with, number, shop_folder};
use crate::support::redis::Redis;
use crate::support::shop::Shop;
use crate::support::{Folder, Run};

fn simulate(folder: &Folder, flags: &str) -> Value {
    folder.json(&format!("simulate log.jsonl {flags}").split(' ').collect::<Vec<_>>())
}

#[test]
fn hits_equal_those_of_a_cache_that_knows_the_questions() {
    let shop = Shop { requests: 5_000, ..Shop::default() };
    let (visits, report) = (
        shop.visits().collect::<Vec<_>>(),
        simulate(&shop_folder(shop), "--match similar --ttl 2h,realtime=90s"),
    );
    for (name, ttl) in [("factual", 7_200.0), ("guide", 7_200.0), ("realtime", 90.0)] {
        assert_eq!(number(&category(&report, name)["hits"]), truth(&visits, name, ttl).0, "{name}");
    }
    let by_hour = |field: &str| {
        report["hours"].as_array().unwrap().iter().map(|hour| number(&hour[field])).sum::<f64>()
    };
    assert_eq!(
        [by_hour("requests"), by_hour("hits"), by_hour("origin_calls")],
        ["requests", "hits", "origin_calls"].map(|field| number(&report["total"][field]))
    );
    assert_eq!(report["leaking_hits"], category(&report, "personal")["hits"]);
}

/// The trace is logged at the times of the server's clock, so a slow machine only changes the trace.
#[test]
fn a_real_redis_agrees_with_the_simulator() {
    let redis = Redis::start();
    let mut connection = ::redis::Client::open(redis.url()).unwrap().get_connection().unwrap();
    let (mut calls, mut hits, mut written) = (Vec::new(), 0, HashMap::new());
    let mut rng = fastrand::Rng::with_seed(3);
    while calls.len() < 70 {
        std::thread::sleep(Duration::from_millis(rng.u64(10..70)));
        let key = format!("question {}", rng.u8(..3));
        let ((seconds, micros), stored): ((i64, i64), Option<String>) = ::redis::pipe()
            .atomic()
            .cmd("TIME")
            .cmd("SET")
            .arg(&[&key, "answer", "NX", "PX", "1000"])
            .query(&mut connection)
            .unwrap();
        let ms = seconds * 1000 + micros / 1000;
        // Within a moment of an expiry, the clock that Redis caches may still decide either way.
        if written.get(&key).is_some_and(|written: &i64| (ms - written - 1000).abs() < 25) {
            redis::cmd("DEL").arg(&key).exec(&mut connection).unwrap();
            written.remove(&key);
            std::thread::sleep(Duration::from_millis(50));
            continue;
        }
        calls.push(json!({"timestamp": ms, "prompt": key}));
        match stored {
            Some(_) => drop(written.insert(key, ms)),
            None => hits += 1,
        }
    }
    assert!(hits > 0 && hits < 67, "entries must both serve and expire");
    assert_eq!(simulate(&folder_with(calls), "--ttl 1s")["total"]["hits"], hits);
}

#[test]
fn every_option_does_what_it_says() {
    let calls = [0.0, 0.5, 55.0, 58.0, 100.0, 130.0]
        .map(|second| call(second, "How do I pay", json!({"latency_ms": 1000, "cost": 1.0})));
    let folder = folder_with(calls);
    for (flags, hits, origin_calls, stampedes) in [
        ("--ttl 60", 3, 3, 1),
        ("--ttl 0", 0, 6, 0),
        ("--ttl 60 --sliding", 4, 2, 1),
        ("--ttl 60 --single-flight", 3, 2, 0),
        ("--ttl 60 --refresh-ahead", 3, 4, 1),
        ("--ttl 60 --flush-at 2026-12-07T00:00:56Z", 2, 4, 1),
        ("--ttl 60 --flush-at 2026-12-07T08:00:56 --time-zone +08:00", 2, 4, 1),
    ] {
        let total = &simulate(&folder, flags)["total"];
        assert_eq!(
            [&total["hits"], &total["origin_calls"], &total["stampede_misses"]],
            [hits, origin_calls, stampedes],
            "{flags}"
        );
        assert_near(&total["saving"], f64::from(6 - origin_calls), 1e-6);
    }
    let report = simulate(&folder, "--ttl 60");
    assert_eq!(
        [
            &report["peak_second"]["origin_calls"],
            &report["peak_minute"]["origin_calls"],
            &report["peak_memory_bytes"]
        ],
        [2, 2, 1200]
    );
}

#[test]
fn an_adaptive_ttl_gains_hits_where_answers_hold_and_sheds_stale_ones_where_not() {
    let folder = shop_folder(Shop { requests: 5_000, ..Shop::default() });
    let (fixed, adaptive) =
        (simulate(&folder, "--ttl 30m"), simulate(&folder, "--ttl 30m --adaptive"));
    let figure = |report, name, field| number(&category(report, name)[field]);
    assert!(figure(&adaptive, "factual", "hits") > 1.5 * figure(&fixed, "factual", "hits"));
    assert!(figure(&adaptive, "realtime", "stale_hits") < figure(&fixed, "realtime", "stale_hits"));
}

#[test]
fn results_depend_on_the_seed_and_not_on_threads_or_order() {
    let shop = Shop { requests: 4_000, stamped: 0.2, ..Shop::default() };
    let folder = shop_folder(shop);
    for args in [
        &["simulate", "log.jsonl", "--ttl", "10m", "--jitter", "10m"][..],
        &["recommend", "log.jsonl"],
        &["repeats", "log.jsonl"],
    ] {
        let on = |threads| {
            Run::from(
                folder
                    .command(args)
                    .args(["--format", "json"])
                    .env("RAYON_NUM_THREADS", threads)
                    .output()
                    .unwrap(),
            )
            .exits(0)
            .stdout
        };
        assert_eq!(on("1"), on("5"), "{args:?}");
    }
    let hits = |folder, flags| simulate(folder, flags)["total"]["hits"].clone();
    let reversed =
        folder_with(shop.visits().map(|visit| visit.record).collect::<Vec<_>>().into_iter().rev());
    assert_eq!(hits(&folder, "--ttl 10m --jitter 10m"), hits(&reversed, "--ttl 10m --jitter 10m"));
    assert_ne!(
        hits(&folder, "--ttl 10m --jitter 10m"),
        hits(&folder, "--ttl 10m --jitter 10m --seed 1")
    );
}

#[test]
fn mistakes_are_named() {
    let folder = folder_with([call(0, "hello", json!({})), call(9, "hello", json!({}))]);
    let run = |flags: &str| {
        folder.run(&format!("simulate log.jsonl {flags}").trim().split(' ').collect::<Vec<_>>())
    };
    run("").exits(2).says("--ttl");
    run("--ttl soon").exits(2).says("not a duration");
    run("--ttl 1m --flush-at 2020-01-01T00:00Z").exits(2).says("outside the logs");
    run("--ttl 1m,factaul=1h").exits(0).says("no request is in category `factaul`");
    run("--ttl 1m --output log.jsonl").exits(2).says("will not be overwritten");
    folder.write("p.toml", "ttl = 60\ntll = 5\n");
    run("--policy p.toml").exits(2).says("p.toml, line 2");
    folder.write("p.toml", "version = 2\nttl = 60\n");
    run("--policy p.toml").exits(2).says("upgrade ttlscope");
}
