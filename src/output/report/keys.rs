//! The part of the report that comes from Redis.

use crate::keyspace::{Latency, code};
use crate::output::Column::{Literal, Number, Text};
use crate::output::traffic::ttl;
use crate::output::{Block, Document, lint, redis};
use crate::report::{Redis, ServerUse};
use crate::units::{count, or_dash};

const HISTOGRAMS: usize = 3;

pub fn part(document: &mut Document, found: &Redis) {
    let histogram = &found.histogram;
    document.push(Block::Part("Redis".to_owned()));
    redis::caveats(document, &found.lint.scan);
    redis::patterns(document, &found.inventory);
    lint::findings(document, &found.lint);
    document.push(Block::List(found.lint.warnings.clone()));
    if found.lint.scan.keys > 0 {
        document.heading("TTLs of all keys");
        document.push(Block::Bars(histogram.bars(&histogram.whole)));
    }
    for each in histogram.patterns.iter().flatten().take(HISTOGRAMS) {
        document.heading(format!("TTLs of {}", code(&each.pattern)));
        document.push(Block::Bars(histogram.bars(&each.distribution)));
    }
    timeline(document, found);
    servers(document, &found.servers);
}

fn servers(document: &mut Document, servers: &[ServerUse]) {
    let latency = |latency: Option<Latency>| {
        or_dash(latency, |latency| {
            let tail = latency
                .main_command_p99_microseconds
                .map(|p99| format!(", {} p99 {p99:.0} µs", latency.main_command.to_uppercase()));
            format!("{:.1} µs{}", latency.mean_microseconds, tail.unwrap_or_default())
        })
    };
    let row = |server: &ServerUse| {
        vec![
            server.address.clone(),
            latency(server.read),
            latency(server.write),
            or_dash(server.keys_calls, count),
            or_dash(server.evicted_keys, count),
        ]
    };
    if !servers.is_empty() {
        document.heading("Time inside the server, by its own statistics");
        document.table(
            [
                Literal("Server"),
                Text("Mean read"),
                Text("Mean write"),
                Number("KEYS calls"),
                Number("Evicted"),
            ],
            servers.iter().map(row),
        );
    }
}

fn timeline(document: &mut Document, found: &Redis) {
    let (timeline, mut chart) = (&found.histogram.timeline, found.histogram.timeline_bars());
    let clusters: Vec<_> =
        found.lint.findings.iter().flat_map(|finding| &finding.clusters).collect();
    for (bar, step) in chart.bars.iter_mut().zip(&timeline.steps) {
        let seconds = step.from.as_second()..step.from.as_second() + timeline.step_seconds as i64;
        let largest = clusters
            .iter()
            .filter(|cluster| seconds.contains(&cluster.at.as_second()))
            .max_by_key(|cluster| cluster.keys);
        bar.mark = largest.map(|cluster| format!("cluster of {}", count(cluster.keys)));
    }
    if !chart.bars.is_empty() {
        document.heading(format!("Coming expiries, in steps of {}", ttl(timeline.step_seconds)));
        document.push(Block::Bars(chart));
    }
}
