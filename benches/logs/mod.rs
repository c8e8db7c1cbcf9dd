//! The log commands beside DuckDB, which `python3` must be able to import. `TTLSCOPE_BENCH_LOG`
//! names a plain log of your own to use in place of the generated million requests.

mod inputs;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/cli/support/shop.rs"]
mod shop;

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::measure::{self, Measurement, show};
use inputs::Inputs;

const MILLION: usize = 1_000_000;
const RUNS: usize = 5;

/// Counts exact and normalised repeats, reading only the columns that this needs.
const PEER_QUERY: &str = r"
    WITH calls AS (
        SELECT model, messages[1].content AS system, messages[-1].content AS prompt
        FROM read_json($log, format = 'newline_delimited',
                       columns = {model: 'VARCHAR', messages: 'STRUCT(role VARCHAR, content VARCHAR)[]'}))
    SELECT count(*), count(DISTINCT hash(model, system, prompt)),
           count(DISTINCT hash(model, system,
               trim(regexp_replace(lower(nfc_normalize(prompt)), '[\s?？!.,]+', ' ', 'g'))))
    FROM calls";

const COMMANDS: [&str; 5] = [
    "repeats --match normalized",
    "repeats",
    "recommend",
    "simulate --ttl 30m --jitter 5m",
    "report",
];

struct Bench<'a> {
    binary: &'a Path,
    inputs: Inputs<'a>,
}

/// The main comparison and, if `large`, the same at ten times the size.
pub fn run(binary: &Path, scratch: &Path, large: bool) -> anyhow::Result<()> {
    let bench = Bench { binary, inputs: Inputs(scratch) };
    let own = std::env::var_os("TTLSCOPE_BENCH_LOG").map(PathBuf::from);
    let log = own.map_or_else(|| bench.inputs.week(MILLION), Ok)?;
    println!("\n{}, {:.0} MB", name(&log), megabytes(&log)?);
    let peer = duckdb(&log)?;
    show("DuckDB, without Python's start", peer, "");
    let mut times = Vec::new();
    for command in COMMANDS {
        let took = bench.time(RUNS, command, &log)?;
        show(command, took, &format!("{:.2}x as fast as DuckDB", peer.seconds / took.seconds));
        times.push(took.seconds);
    }
    if large {
        let log = bench.inputs.week(10 * MILLION)?;
        println!("\n{}, {:.0} MB", name(&log), megabytes(&log)?);
        for (command, small) in COMMANDS.into_iter().zip(times).take(3) {
            let took = bench.time(3, command, &log)?;
            show(command, took, &format!("{:.1}x the time of 1M", took.seconds / small));
        }
        show("repeats --sample 5%", bench.time(3, "repeats --sample 5%", &log)?, "");
    }
    Ok(())
}

/// Every format, container and output, small inputs, and extreme traffic.
pub fn variety(binary: &Path, scratch: &Path) -> anyhow::Result<()> {
    let bench = Bench { binary, inputs: Inputs(scratch) };
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
    bench.formats(&fixtures.join("logs"))?;

    println!("\nSmall inputs: the slowest output format of each command");
    for log in ["logs/litellm-spendlogs.csv", "week.jsonl.gz"].map(|name| fixtures.join(name)) {
        for command in &COMMANDS[1..] {
            let each = ["table", "json", "markdown", "csv", "html"]
                .map(|format| bench.time(RUNS, &format!("{command} --format {format}"), &log));
            let slowest = each
                .into_iter()
                .collect::<Result<Vec<_>, _>>()?
                .into_iter()
                .max_by(|a, b| a.seconds.total_cmp(&b.seconds));
            show(command, slowest.expect("there are formats"), &name(&log));
        }
    }
    show("key", bench.time(RUNS, "key", Path::new("你们的退货政策是什么"))?, "");

    println!("\nExtreme traffic through `report`, and against a quarter of it");
    let time_each = |scale| {
        bench
            .inputs
            .extremes(scale)?
            .into_iter()
            .map(|log| Ok((name(&log), bench.time(1, "report", &log)?)))
            .collect::<anyhow::Result<Vec<_>>>()
    };
    for ((_, small), (name, large)) in time_each(1)?.into_iter().zip(time_each(4)?) {
        show(&name, large, &format!("{:.1}x the time", large.seconds / small.seconds));
    }
    Ok(())
}

impl Bench<'_> {
    fn time(&self, runs: usize, command: &str, log: &Path) -> anyhow::Result<Measurement> {
        measure::median(
            runs,
            Command::new(self.binary).args(command.split(' ')).arg(log).env_remove("REDIS_URL"),
        )
    }

    fn formats(&self, samples: &Path) -> anyhow::Result<()> {
        println!("\n`repeats` by format: time per byte of text, against the plain log's");
        let containers = self.inputs.containers()?;
        let plain_size = megabytes(&containers[0])?;
        let plain = self.time(3, "repeats", &containers[0])?.seconds / plain_size;
        let compare = |log: PathBuf| {
            let is_packed = log.extension().is_some_and(|ending| ending == "gz" || ending == "zst");
            let size = if is_packed { plain_size } else { megabytes(&log)? };
            let took = self.time(3, "repeats", &log)?;
            show(&name(&log), took, &format!("{:.2}x", took.seconds / size / plain));
            anyhow::Ok(std::fs::remove_file(log)?)
        };
        containers.into_iter().try_for_each(compare)?;
        let mut samples: Vec<_> = std::fs::read_dir(samples)?
            .map(|entry| Ok(entry?.path()))
            .collect::<anyhow::Result<_>>()?;
        samples.sort();
        samples
            .iter()
            .filter(|sample| sample.is_file())
            .try_for_each(|sample| self.inputs.repeated(sample)?.map_or(Ok(()), compare))
    }
}

fn duckdb(log: &Path) -> anyhow::Result<Measurement> {
    let run = |query: &str| {
        let program = "import duckdb, sys; print(duckdb.execute(sys.argv[1], {'log': sys.argv[2]}).fetchall())";
        measure::median(RUNS, Command::new("python3").args(["-c", program, query]).arg(log))
    };
    let (start, whole) = (run("SELECT $log")?, run(PEER_QUERY)?);
    Ok(Measurement { seconds: whole.seconds - start.seconds, ..whole })
}

fn name(log: &Path) -> String {
    log.file_name().unwrap_or_default().display().to_string()
}

fn megabytes(log: &Path) -> anyhow::Result<f64> {
    Ok(log.metadata()?.len() as f64 / 1e6)
}
