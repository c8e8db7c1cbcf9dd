//! `scan` and `histogram`, against real servers.

mod access;
mod cluster;
mod failures;
mod histogram;
mod reports;
mod safety;
mod sentinel;
mod snapshots;
mod tls;

use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::support::redis::{Redis, wait_until};
use crate::support::{Folder, Run, ttlscope};

const HOUR_MS: u64 = 3_600_000;

/// `item:0` and so on; one in ten has no TTL.
fn items(keys: u64) -> impl Iterator<Item = (String, Option<u64>)> {
    (0..keys).map(|n| (format!("item:{n}"), (n % 10 > 0).then_some(HOUR_MS + n)))
}

fn loaded(config: &str, keys: u64) -> Redis {
    let redis = Redis::with(config);
    redis.load(items(keys));
    redis
}

/// `scan` with a JSON report.
fn scan(args: &[&str]) -> Run {
    Folder::new().run(&[&["scan", "--format", "json"], args].concat())
}

/// Asserts that a scan was complete and saw this many of [`items`].
#[track_caller]
fn saw_all(run: Run, keys: u64) -> Value {
    let report = run.exits(0).json();
    let scan = &report["scan"];
    let counts = (scan["keys"].as_u64(), scan["no_ttl"].as_u64());
    assert_eq!(counts, (Some(keys), Some(keys.div_ceil(10))), "{scan:#}");
    assert_eq!(scan["complete"], true);
    report
}

/// Asserts that a scan was marked incomplete for this reason, and gives the keys that it saw.
#[track_caller]
fn saw_some(run: Run, reason: &str) -> u64 {
    let report = run.exits(3).says(reason).json();
    assert_eq!(report["scan"]["complete"], false);
    assert!(report["scan"]["incomplete_because"].to_string().contains(reason));
    report["scan"]["keys"].as_u64().unwrap()
}

fn calls(redis: &Redis, command: &str) -> u64 {
    let stats = redis.info(&format!("cmdstat_{command}"));
    let calls = |stats: String| stats.split(['=', ',']).nth(1).unwrap().parse().unwrap();
    stats.map_or(0, calls)
}

fn signal(pid: u32, name: &str) {
    let kill = Command::new("sh").args(["-c", &format!("kill -s {name} {pid}")]).status();
    assert!(kill.unwrap().success());
}

/// A scan that is frozen part of the way through, for as long as the test needs.
struct Paused(Option<Child>, #[expect(dead_code, reason = "the scan runs in it")] Folder);

impl Paused {
    /// Starts a slow scan, and freezes it once it has read some pages from `watched`.
    fn scan(args: &[&str], watched: &Redis) -> Self {
        let (folder, template) = (Folder::new(), ttlscope());
        let mut command = Command::new(template.get_program());
        for (name, _) in template.get_envs() {
            command.env_remove(name);
        }
        command
            .args(["scan", "--format", "json", "--max-rate", "2000"])
            .args(args)
            .current_dir(folder.path(""))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let paused = Self(Some(command.spawn().unwrap()), folder);
        wait_until("the scan is under way", || calls(watched, "scan") >= 5);
        paused.signal("STOP");
        paused
    }

    fn signal(&self, name: &str) {
        signal(self.0.as_ref().unwrap().id(), name);
    }

    fn finish(mut self) -> Run {
        self.signal("CONT");
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Paused {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}
