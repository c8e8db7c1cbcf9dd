//! `lint`, `init` and `explain`.

mod ci;
mod formats;
mod libraries;
mod manual;
mod rules;
mod sarif;

use serde_json::Value;

use crate::support::redis::Redis;
use crate::support::{Folder, Run};

const HOUR_MS: u64 = 3_600_000;

/// A cache with steady traffic, sessions and a queue, on a server that has room for them.
fn healthy() -> Redis {
    let redis = Redis::start();
    let left = |n: u64| Some(60_000 + n * 7919 % 3541 * 1000);
    redis.load((0..1500).map(|n| (format!("product:{n}:price"), left(n))));
    redis
        .load((0..300).map(|n| (format!("sess:{:032x}", u128::MAX / (n + 2)), Some(24 * HOUR_MS))));
    redis.run("RPUSH emails job");
    redis
}

fn lint(folder: &Folder, redis: &Redis, flags: &[&str]) -> Run {
    folder.run(&[&["lint", &redis.url()], flags].concat())
}

/// `error no-ttl user:{int} 12` for each finding.
fn findings(report: &Value) -> Vec<String> {
    let line = |finding: &Value| {
        let words = ["severity", "rule", "pattern"].map(|field| finding[field].as_str().unwrap());
        format!("{} {}", words.join(" "), finding["keys"])
    };
    report["findings"].as_array().unwrap().iter().map(line).collect()
}
