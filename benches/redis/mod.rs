//! The Redis commands beside `redis-cli --memkeys`. `TTLSCOPE_TEST_REDIS` chooses the server, and
//! the redis-cli next to it is the peer; `--count` needs version 8.

mod keys;
mod neighbour;
mod proxy;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/cli/support/redis.rs"]
mod server;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::measure::{self, Measurement, show};
use server::Redis;

const MILLION: u64 = 1_000_000;
const RUNS: usize = 3;

struct Bench<'a> {
    binary: &'a Path,
    scratch: &'a Path,
}

pub fn run(binary: &Path, scratch: &Path, large: bool) -> anyhow::Result<()> {
    let bench = Bench { binary, scratch };
    let mixed = keys::server(MILLION, keys::mixed);
    let version = mixed.info("redis_version").unwrap_or_default();
    println!("\n1M mixed keys in Redis {version}");
    let (lint, server_seconds) = bench.against_the_peer(&mixed)?;
    bench.every_command(&mixed)?;
    bench.beside_other_clients(&mixed, server_seconds)?;
    drop(mixed);

    let shapeless = keys::server(MILLION, keys::shapeless);
    let small = measure::median(RUNS, &mut bench.ttlscope(&["lint", &shapeless.url()]))?;
    show("lint, 1M keys of a shape each", small, "");
    drop(shapeless);
    if large {
        println!("\n10M keys");
        let kinds =
            [("mixed", keys::mixed as keys::Maker, lint), ("a shape each", keys::shapeless, small)];
        for (name, make, small) in kinds {
            let redis = keys::server(10 * MILLION, make);
            let large = measure::once(&mut bench.ttlscope(&["lint", &redis.url()]))?;
            let growth = format!("{:.1}x the time of 1M", large.seconds / small.seconds);
            show(&format!("lint, {name}"), large, &growth);
        }
    }
    Ok(())
}

impl Bench<'_> {
    fn ttlscope(&self, args: &[&str]) -> Command {
        let mut command = Command::new(self.binary);
        command.args(args).current_dir(self.scratch);
        command
    }

    /// Gives the time of `lint` on loopback, and the CPU that the server spends on one.
    fn against_the_peer(&self, redis: &Redis) -> anyhow::Result<(Measurement, f64)> {
        let before = main_thread_seconds(redis);
        let near = measure::median(RUNS, &mut self.ttlscope(&["lint", &redis.url()]))?;
        let server_seconds = (main_thread_seconds(redis) - before) / RUNS as f64;
        compare("", near, redis.port, RUNS);

        let port = proxy::start(redis.port, Duration::from_millis(2))?;
        let far = measure::once(&mut self.ttlscope(&["lint", &format!("127.0.0.1:{port}")]))?;
        compare(", 2 ms away", far, port, 1);
        Ok((near, server_seconds))
    }

    fn every_command(&self, redis: &Redis) -> anyhow::Result<()> {
        let url = redis.url();
        let save = measure::once(&mut self.ttlscope(&["scan", &url, "--save", "snapshot.json"]))?;
        show("scan --save", save, "");
        for (source, target) in [("live", url.as_str()), ("snapshot", "snapshot.json")] {
            for args in [
                &["scan"][..],
                &["histogram", "--by-pattern"],
                &["lint"],
                &["report", "--format=html", "--redis"],
            ] {
                let took = measure::once(self.ttlscope(args).arg(target))?;
                show(&format!("{}, {source}", args[0]), took, "");
            }
        }
        Ok(())
    }

    fn beside_other_clients(&self, redis: &Redis, server_seconds: f64) -> anyhow::Result<()> {
        let lint = || measure::once(&mut self.ttlscope(&["lint", &redis.url()]));
        let (alone, ()) = neighbour::p99(redis, || std::thread::sleep(Duration::from_secs(2)));
        let (shared, took) = neighbour::p99(redis, lint);
        let effect = format!("its p99 goes from {alone:.2?} to {shared:.2?}");
        show("lint, beside a light client", took?, &effect);

        let took = neighbour::busy(redis, lint)?;
        let share = 100.0 * server_seconds / took.seconds;
        show("lint, on a busy server", took, &format!("{share:.0}% of the main thread"));
        Ok(())
    }
}

fn compare(place: &str, lint: Measurement, port: u16, runs: usize) {
    let server = std::env::var_os("TTLSCOPE_TEST_REDIS").map(PathBuf::from);
    let mut peer = Command::new(server.unwrap_or_default().with_file_name("redis-cli"));
    peer.args(["-h", "127.0.0.1", "-p", &port.to_string(), "--memkeys", "--count", "1000"]);
    let name = format!("lint{place}");
    match measure::median(runs, &mut peer) {
        Ok(peer) => {
            show(&name, lint, &format!("{:.1}x as fast", peer.seconds / lint.seconds));
            show(&format!("redis-cli --memkeys --count 1000{place}"), peer, "");
        }
        Err(error) => show(&name, lint, &format!("no peer: {error:#}")),
    }
}

fn main_thread_seconds(redis: &Redis) -> f64 {
    let seconds = |kind| redis.info(&format!("used_cpu_{kind}_main_thread"))?.parse::<f64>().ok();
    ["sys", "user"].into_iter().filter_map(seconds).sum()
}
