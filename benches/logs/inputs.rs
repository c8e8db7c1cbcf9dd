//! The logs that the benchmark reads.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::shop::Shop;

/// About how large the logs in other formats and shapes are.
const BYTES: usize = 200_000_000;

pub struct Inputs<'a>(pub &'a Path);

impl Inputs<'_> {
    fn write(
        &self,
        name: &str,
        fill: impl FnOnce(&mut dyn Write) -> anyhow::Result<()>,
    ) -> anyhow::Result<PathBuf> {
        let path = self.0.join(name);
        let mut out = BufWriter::new(File::create(&path)?);
        fill(&mut out)?;
        // Or the kernel would write it out while a command is being timed.
        out.into_inner()?.sync_all()?;
        Ok(path)
    }

    fn lines(
        &self,
        name: &str,
        mut records: impl Iterator<Item = Value>,
    ) -> anyhow::Result<PathBuf> {
        self.write(name, |out| Ok(records.try_for_each(|record| writeln!(out, "{record}"))?))
    }

    pub fn week(&self, requests: usize) -> anyhow::Result<PathBuf> {
        self.lines(&format!("week-{requests}.jsonl"), records(requests))
    }

    /// One week in each container, plain JSON Lines first.
    pub fn containers(&self) -> anyhow::Result<Vec<PathBuf>> {
        let requests = BYTES / 600;
        let plain = self.week(requests)?;
        let array = self.write("array.json", |out| {
            for (n, record) in records(requests).enumerate() {
                write!(out, "{}{record}", if n == 0 { '[' } else { ',' })?;
            }
            Ok(write!(out, "]")?)
        })?;
        let table = self.write("week.csv", |out| {
            let mut table = csv::Writer::from_writer(out);
            for (n, record) in records(requests).enumerate() {
                let fields = record.as_object().into_iter().flatten();
                if n == 0 {
                    table.write_record(fields.clone().map(|(name, _)| name))?;
                }
                table.write_record(fields.map(|(_, value)| {
                    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
                }))?;
            }
            Ok(table.flush()?)
        })?;
        let gzip = self.write("week.jsonl.gz", |out| {
            let mut packed = flate2::write::GzEncoder::new(out, flate2::Compression::default());
            std::io::copy(&mut File::open(&plain)?, &mut packed)?;
            Ok(packed.try_finish()?)
        })?;
        let zstd = self.write("week.jsonl.zst", |out| {
            Ok(zstd::stream::copy_encode(File::open(&plain)?, out, 3)?)
        })?;
        Ok(vec![plain, array, table, gzip, zstd])
    }

    /// A sample of some format, many times over. Each copy has ids of its own, so that none is
    /// dropped as a duplicate. `None` for a sample that cannot be repeated line by line.
    pub fn repeated(&self, sample: &Path) -> anyhow::Result<Option<PathBuf>> {
        let name = sample.file_name().unwrap_or_default().display().to_string();
        if name.ends_with(".json") || name.ends_with(".md") {
            return Ok(None);
        }
        let text = std::fs::read_to_string(sample)?;
        let (header, body) = text.split_at(if name.ends_with(".csv") {
            text.find('\n').map_or(0, |end| end + 1)
        } else {
            0
        });
        let id = regex::Regex::new(r"\b[0-9a-f]{8,}\b")?;
        let ids: Vec<_> = id
            .find_iter(body)
            .filter(|id| id.as_str().contains(char::is_alphabetic))
            .map(|id| id.start())
            .collect();
        let mut body = body.as_bytes().to_vec();
        self.write(&name, |out| {
            out.write_all(header.as_bytes())?;
            for copy in 0..BYTES / body.len() {
                let mark = format!("f{copy:04x}");
                ids.iter()
                    .for_each(|&at| body[at..at + mark.len()].copy_from_slice(mark.as_bytes()));
                out.write_all(&body)?;
            }
            Ok(())
        })
        .map(Some)
    }

    /// Traffic that defeats one shortcut each, in a smaller and a four times larger size.
    pub fn extremes(&self, scale: usize) -> anyhow::Result<Vec<PathBuf>> {
        let mut rng = fastrand::Rng::with_seed(1);
        let vocabulary: Vec<String> =
            (0..20_000).map(|_| (0..rng.usize(2..10)).map(|_| rng.lowercase()).collect()).collect();
        let mut words = |count: usize| {
            (0..count)
                .map(|_| vocabulary[rng.usize(..vocabulary.len())].as_str())
                .collect::<Vec<_>>()
                .join(" ")
        };
        let call = |n: usize, prompt: String| json!({"timestamp": 1_796_601_600.0 + n as f64 / 4.0, "prompt": prompt, "response": format!("It is {}.", n / 9_000), "cost": 0.01});
        Ok(vec![
            self.lines("100-KB-prompts.jsonl", (0..500 * scale).map(|n| call(n, words(15_400))))?,
            self.lines("all-distinct.jsonl", (0..250_000 * scale).map(|n| call(n, words(20))))?,
            self.lines(
                "one-cluster.jsonl",
                (0..250_000 * scale).map(|n| call(n, "How do I pay?".to_owned())),
            )?,
        ])
    }
}

fn records(requests: usize) -> impl Iterator<Item = Value> {
    Shop { requests, ..Shop::default() }.visits().map(|visit| visit.record)
}
