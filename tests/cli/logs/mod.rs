//! Reading logs. Most tests call the library, to see each request as it was read.

mod bad_input;
mod bodies;
mod duplicates;
mod flags;
mod formats;
mod prices;
mod properties;
mod saved;
mod stencils;

use std::collections::HashSet;
use std::path::PathBuf;

use indicatif::ProgressBar;
use serde_json::Value;
use ttlscope::logs::{self, Call, Digest, Input, Outcome, ReadOptions, Request};

use crate::support::Folder;

/// A request that owns its text.
#[derive(Clone, Debug, Default, PartialEq)]
struct Seen {
    prompt: Option<String>,
    context: Vec<String>,
    params: String,
    model: String,
    answer: Option<String>,
    user: Option<String>,
    category: Option<String>,
    fields: Vec<Option<String>>,
}

#[derive(Default)]
struct Collect(Vec<Seen>);

impl Digest for Collect {
    type Batch = Vec<Seen>;

    fn add(&mut self, request: &Request<'_>) -> bool {
        self.0.push(Seen {
            prompt: request.prompt.map(Into::into),
            context: request
                .context
                .iter()
                .map(|turn| format!("{}: {}", turn.role, turn.text))
                .collect(),
            params: request.params.into(),
            model: request.model.into(),
            answer: request.answer.map(Into::into),
            user: request.user.map(Into::into),
            category: request.category.map(Into::into),
            fields: request.fields.iter().map(|field| field.map(Into::into)).collect(),
        });
        true
    }

    fn take_batch(&mut self) -> Vec<Seen> {
        std::mem::take(&mut self.0)
    }
}

/// A log without the records that count nowhere, and with each hit's parameters filled in.
#[derive(Debug)]
struct Read {
    input: Input,
    requests: Vec<Seen>,
    calls: Vec<Call>,
}

impl Read {
    fn prompts(&self) -> Vec<&str> {
        self.requests.iter().map(|request| request.prompt.as_deref().unwrap_or("<none>")).collect()
    }

    fn each<T>(&self, part: impl Fn(&Call) -> T) -> Vec<T> {
        self.calls.iter().map(part).collect()
    }

    fn distinct(&self) -> usize {
        let answered = self
            .requests
            .iter()
            .zip(&self.calls)
            .filter(|(_, call)| call.outcome == Outcome::Answered);
        let keys = answered
            .filter_map(|(seen, _)| Some((&seen.model, &seen.context, seen.prompt.as_ref()?)));
        keys.collect::<HashSet<_>>().len()
    }

    /// Asserts that the same calls were read, wherever in their files they stood.
    #[track_caller]
    fn equals(&self, other: &Self, label: &str) {
        let numbers = |call: &Call| {
            (call.time_ms(), call.latency_ms, call.price(), call.outcome, call.cache_hit)
        };
        assert_eq!(self.requests, other.requests, "{label}");
        assert_eq!(self.each(numbers), other.each(numbers), "{label}");
        let tokens = |input: &Input| (input.input_tokens, input.output_tokens);
        assert_eq!(tokens(&self.input), tokens(&other.input), "{label}");
    }
}

fn read_paths(paths: &[PathBuf], options: &ReadOptions) -> anyhow::Result<Read> {
    let mut all = Vec::new();
    let log = logs::read(paths, options, &ProgressBar::hidden(), Collect::default, |batch| {
        all.extend(batch)
    })?;
    assert_eq!(all.len(), log.calls.len());
    let counted = all.iter().zip(log.calls).zip(0..).filter(|((_, call), _)| !call.duplicate);
    let with_params = |((seen, call), index): ((&Seen, Call), u32)| {
        let params = all[*log.params_from.get(&index).unwrap_or(&index) as usize].params.clone();
        (Seen { params, ..seen.clone() }, call)
    };
    let (requests, calls) = counted.map(with_params).unzip();
    Ok(Read { input: log.input, requests, calls })
}

/// Reads files with these contents, named `0.log`, `1.log` and so on.
fn read_with(contents: &[impl AsRef<[u8]>], options: &ReadOptions) -> anyhow::Result<Read> {
    let folder = Folder::new();
    let write = |(index, content)| folder.write(&format!("{index}.log"), content);
    read_paths(&contents.iter().enumerate().map(write).collect::<Vec<_>>(), options)
}

#[track_caller]
fn read(content: impl AsRef<[u8]>) -> Read {
    read_with(&[content], &ReadOptions::default()).unwrap()
}

#[track_caller]
fn refusal(content: impl AsRef<[u8]>) -> String {
    format!("{:#}", read_with(&[content], &ReadOptions::default()).unwrap_err())
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn sample(name: &str) -> String {
    std::fs::read_to_string(crate::support::fixture("logs").join(name)).unwrap()
}

fn sample_records(name: &str) -> Vec<Value> {
    sample(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
