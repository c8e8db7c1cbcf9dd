//! Other clients of the server that is scanned.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::server::Redis;

/// The 99th percentile of a GET sent every millisecond while `work` runs.
pub fn p99<T>(redis: &Redis, work: impl FnOnce() -> T) -> (Duration, T) {
    let (mut link, mut latencies) = (redis.connect(), Vec::new());
    let get = || {
        let started = Instant::now();
        redis::cmd("GET").arg("product:6:detail").exec(&mut link).unwrap();
        latencies.push(started.elapsed());
        std::thread::sleep(Duration::from_millis(1));
    };
    let result = repeat_during(get, work);
    latencies.sort();
    (latencies[latencies.len() * 99 / 100], result)
}

/// Runs `work` while a client reads as fast as it can.
pub fn busy<T>(redis: &Redis, work: impl FnOnce() -> T) -> T {
    let (mut link, mut reads) = (redis.connect(), redis::pipe());
    for n in 0..100 {
        reads.cmd("GET").arg(format!("product:{}:detail", 20 * n + 6));
    }
    repeat_during(|| reads.exec(&mut link).unwrap(), work)
}

fn repeat_during<T>(mut step: impl FnMut() + Send, work: impl FnOnce() -> T) -> T {
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                step();
            }
        });
        let result = work();
        done.store(true, Ordering::Relaxed);
        result
    })
}
