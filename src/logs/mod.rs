//! From the bytes of a log to requests.

mod request;

use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use anyhow::Context;
use indicatif::ProgressBar;
use serde_json::Value;

pub use request::{Call, Digest, Input, Log, Message, Outcome, Request, SourceFile};

/// How logs are read.
#[derive(Debug, Default)]
pub struct ReadOptions {
    /// Dotted paths of extra fields, whose values come back in [`Request::fields`].
    pub fields: Vec<String>,
}

/// Reads the logs at `paths`, and hands `absorb` what the digests make of them, in file order.
pub fn read<D: Digest>(
    paths: &[PathBuf],
    options: &ReadOptions,
    progress: &ProgressBar,
    new_digest: impl Fn() -> D + Sync,
    mut absorb: impl FnMut(D::Batch) + Send,
) -> anyhow::Result<Log> {
    let Log {
        mut input,
        mut calls,
    } = Log::default();
    let mut digest = new_digest();
    for (file, path) in paths.iter().enumerate() {
        let name = path.display().to_string();
        let opened = std::fs::File::open(path).with_context(|| format!("cannot read {name}"))?;
        for (line, text) in BufReader::new(progress.wrap_read(opened))
            .lines()
            .enumerate()
        {
            let record: Value = serde_json::from_str(&text?)?;
            let messages = record["messages"].as_array().into_iter().flatten();
            let mut context: Vec<_> = messages
                .map(|message| Message {
                    role: message["role"].as_str().unwrap_or("user"),
                    text: message["content"].as_str().unwrap_or("").into(),
                })
                .collect();
            let last = context.pop();
            let fields = options
                .fields
                .iter()
                .map(|name| record[name].as_str().map(Into::into));
            digest.add(&Request {
                prompt: record["prompt"]
                    .as_str()
                    .or(last.as_ref().map(|last| &*last.text)),
                context: &context,
                model: record["model"].as_str().unwrap_or(""),
                answer: record["response"].as_str(),
                user: record["user"].as_str(),
                category: record["category"].as_str(),
                fields: &fields.collect::<Vec<_>>(),
                ..Request::default()
            });
            let time: Option<jiff::Timestamp> = record["timestamp"]
                .as_str()
                .and_then(|time| time.parse().ok());
            input.requests += 1;
            input.first_time = input.first_time.into_iter().chain(time).min();
            input.last_time = input.last_time.max(time);
            calls.push(Call {
                time_ms: time.map(|time| time.as_millisecond()),
                latency_ms: record["latency_ms"].as_u64().map(|ms| ms as u32),
                price: record["cost"].as_f64().map(|usd| usd as f32),
                file: file as u32,
                line: line as u32 + 1,
                params_from: calls.len() as u32,
                outcome: match record["status"].as_u64() {
                    Some(429 | 500..) => Outcome::Failed,
                    Some(400..) => Outcome::Refused,
                    _ => Outcome::Answered,
                },
                cache_hit: record["cache_hit"].as_bool(),
                duplicate: false,
            });
        }
        absorb(digest.take_batch());
        input.files.push(SourceFile {
            path: name,
            format: "plain".into(),
            fields: Default::default(),
        });
    }
    Ok(Log { input, calls })
}
