//! A scan saved to a file. Every later release must open it, so the types here are the format:
//! add optional fields, and change nothing else without a new version.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::patterns::Pattern;
use super::{Keyspace, Node, Summary};
use crate::units;

const VERSION: u32 = 1;
const MOST_BYTES: u64 = 256 << 20;
/// More than any Redis holds, and few enough that no sum overflows.
const MOST_KEYS: u64 = 1 << 44;
const REMEDY: &str = "make one with `ttlscope scan URL --save FILE`";

#[derive(Deserialize)]
struct Header {
    ttlscope_snapshot: Option<u32>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    ttlscope_snapshot: u32,
    server: String,
    databases: Vec<u32>,
    pattern: Option<String>,
    single_node: bool,
    captured_at: Timestamp,
    finished_at: Timestamp,
    /// Empty if the scan was complete.
    incomplete_because: Vec<String>,
    not_checked: Vec<String>,
    nodes: Vec<StoredNode>,
    /// By a hash of the queue's name, which may hold a secret.
    queue_lengths: BTreeMap<String, u64>,
    patterns: Vec<Pattern>,
}

#[derive(Serialize, Deserialize)]
struct StoredNode {
    address: String,
    /// Fields of INFO, as the server worded them.
    info: BTreeMap<String, String>,
}

/// The snapshot of a keyspace, to be written as JSON. Names in it are masked, even if the keyspace's are not.
pub fn of(keyspace: &Keyspace) -> impl Serialize {
    let Keyspace { scan, nodes, patterns, queue_lengths } = keyspace.clone();
    Stored {
        ttlscope_snapshot: VERSION,
        server: scan.server,
        databases: scan.databases,
        pattern: scan.pattern,
        single_node: scan.single_node,
        captured_at: scan.captured_at,
        finished_at: scan.finished_at,
        incomplete_because: scan.incomplete_because,
        not_checked: scan.not_checked,
        nodes: (nodes.into_iter())
            .map(|Node { address, info }| StoredNode { address, info })
            .collect(),
        queue_lengths: (queue_lengths.into_iter())
            .map(|(name, length)| (queue_id(&name), length))
            .collect(),
        patterns,
    }
}

/// Opens a snapshot, with the lengths that it has of these queues.
pub fn open(path: &Path, queues: &[String]) -> anyhow::Result<Keyspace> {
    let stored = read(path).with_context(|| format!("cannot open {}", path.display()))?;
    let mut scan = Summary {
        server: stored.server,
        databases: stored.databases,
        pattern: stored.pattern,
        single_node: stored.single_node,
        captured_at: stored.captured_at,
        finished_at: stored.finished_at,
        complete: stored.incomplete_because.is_empty(),
        incomplete_because: stored.incomplete_because,
        not_checked: stored.not_checked,
        ..Summary::default()
    };
    scan.count(&stored.patterns);
    let length = |name: &String| Some((name.clone(), *stored.queue_lengths.get(&queue_id(name))?));
    let queue_lengths = queues.iter().filter_map(length).collect();
    Ok(Keyspace {
        scan,
        nodes: (stored.nodes.into_iter())
            .map(|StoredNode { address, info }| Node { address, info })
            .collect(),
        patterns: stored.patterns,
        queue_lengths,
    })
}

fn queue_id(name: &str) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(name.as_bytes()))
}

fn read(path: &Path) -> anyhow::Result<Stored> {
    let mut bytes = Vec::new();
    encoding_rs_io::DecodeReaderBytesBuilder::new()
        .strip_bom(true)
        .build(std::fs::File::open(path)?)
        .take(MOST_BYTES)
        .read_to_end(&mut bytes)?;
    ensure!(
        !bytes.starts_with(b"REDIS") && !bytes.starts_with(b"VALKEY"),
        "it is an RDB file; load it into a server, and scan that"
    );
    ensure!(
        (bytes.len() as u64) < MOST_BYTES,
        "no snapshot is as large as {}; {REMEDY}",
        units::bytes(MOST_BYTES)
    );
    // serde's messages quote what they found, which in another kind of file may be a secret.
    let damaged = |error: serde_json::Error| {
        let (line, column) = (error.line(), error.column());
        anyhow::anyhow!(
            "it is not a snapshot, or is damaged at line {line}, column {column}; {REMEDY}"
        )
    };
    let header: Header = serde_json::from_slice(&bytes).map_err(damaged)?;
    let stored: Stored = match header.ttlscope_snapshot {
        Some(VERSION) => serde_json::from_slice(&bytes).map_err(damaged)?,
        Some(other) => bail!("it is a version {other} snapshot, which needs a newer ttlscope"),
        None => bail!("it is not a snapshot (nor is a JSON report); {REMEDY}"),
    };
    ensure!(adds_up(&stored.patterns), "its counts do not add up; {REMEDY}");
    Ok(stored)
}

fn adds_up(patterns: &[Pattern]) -> bool {
    let is_whole = |pattern: &Pattern| {
        [&pattern.ttls, &pattern.expiries].iter().all(|tally| {
            let expiring: u128 = tally.iter().map(|(_, keys)| u128::from(keys)).sum();
            expiring + u128::from(pattern.no_ttl) == u128::from(pattern.keys)
        })
    };
    let keys: u128 = patterns.iter().map(|it| u128::from(it.keys)).sum();
    keys <= MOST_KEYS.into() && patterns.iter().all(is_whole)
}
