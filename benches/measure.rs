//! Wall time and peak memory of a command.

use std::fmt;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};

#[derive(Clone, Copy, Debug)]
pub struct Measurement {
    pub seconds: f64,
    /// Known on Linux.
    pub peak_bytes: Option<u64>,
}

impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let memory = |bytes| format!("{:.0} MB", bytes as f64 / 1e6);
        let memory = self.peak_bytes.map_or("–".to_owned(), memory);
        write!(f, "{:8.3} s {memory:>8}", self.seconds)
    }
}

/// Runs the command once, without its output. It must exit 0, or 1 as `lint` does on findings.
pub fn once(command: &mut Command) -> anyhow::Result<Measurement> {
    let name = command.get_program().display().to_string();
    command.stdout(Stdio::null()).stderr(Stdio::piped());
    let started = Instant::now();
    let child = (command.spawn()).with_context(|| format!("cannot run {name}"))?;
    let (pid, done) = (child.id(), AtomicBool::new(false));
    let (output, seconds, peak_bytes) = std::thread::scope(|scope| {
        let watcher = scope.spawn(|| {
            let mut peak = None;
            while !done.load(Ordering::Relaxed) {
                peak = peak.max(high_water_mark(pid));
                std::thread::sleep(Duration::from_millis(5));
            }
            peak
        });
        let output = child.wait_with_output();
        let seconds = started.elapsed().as_secs_f64();
        done.store(true, Ordering::Relaxed);
        (output, seconds, watcher.join().ok().flatten())
    });
    let output = output?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    let has_findings = output.status.code() == Some(1) && command.get_args().any(|it| it == "lint");
    ensure!(output.status.success() || has_findings, "{name} failed: {stderr}");
    Ok(Measurement { seconds, peak_bytes })
}

/// The median time and the largest peak of several runs.
pub fn median(runs: usize, command: &mut Command) -> anyhow::Result<Measurement> {
    let mut all = (0..runs).map(|_| once(command)).collect::<Result<Vec<_>, _>>()?;
    all.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    Ok(Measurement {
        seconds: all[runs / 2].seconds,
        peak_bytes: all.iter().filter_map(|run| run.peak_bytes).max(),
    })
}

/// Prints one row of results.
pub fn show(name: &str, measurement: Measurement, remark: &str) {
    println!("  {name:<46}{measurement}  {remark}");
}

fn high_water_mark(pid: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim_end_matches("kB").trim().parse::<u64>().ok()? * 1024)
}
