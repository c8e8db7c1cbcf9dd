//! The report of `scan`.

use serde_json::json;

use super::{caveats, count, headline, memory, memory_method};
use crate::keyspace::inventory::{Inventory, NodeRow, PatternRow};
use crate::keyspace::{Amount, Summary};
use crate::output::Column::{Literal, Number, Text};
use crate::output::csv::Rows;
use crate::output::{Block, Document, Report};
use crate::units::{self, or_dash};

/// About what a server uses with no keys at all.
const SERVER_OVERHEAD: u64 = 4 << 20;

impl Report for Inventory {
    fn document(&self) -> Document {
        let scan = &self.scan;
        let mut document = Document::new(headline(scan));
        patterns(&mut document, self);
        document.table(
            [
                Literal("Node"),
                Text("Version"),
                Number("Used memory"),
                Number("Limit"),
                Text("Eviction policy"),
                Number("Evicted keys"),
            ],
            self.nodes.iter().map(node_cells),
        );
        caveats(&mut document, scan);

        let mut next = Vec::new();
        if self.patterns.len() > self.top {
            next.push(format!("`--top {}` lists every pattern.", self.patterns.len()));
        }
        next.push(if scan.keys == 0 {
            "If you expected keys, check the server, the database and `--pattern`.".to_owned()
        } else {
            "`ttlscope lint` says which of these keys are a problem, and `ttlscope histogram` when \
             they expire."
                .to_owned()
        });
        document.push(Block::Next(next));
        document
    }

    fn rows(&self) -> Rows {
        let row = |row: &PatternRow| {
            json!([
                row.pattern,
                row.role,
                row.key_type,
                row.amount.keys,
                row.no_ttl,
                row.min_ttl_seconds,
                row.median_ttl_seconds,
                row.max_ttl_seconds,
                row.amount.bytes(),
                self.scan.complete,
            ])
        };
        Rows {
            header: &[
                "pattern",
                "role",
                "type",
                "keys",
                "no_ttl",
                "min_ttl_seconds",
                "median_ttl_seconds",
                "max_ttl_seconds",
                "estimated_bytes",
                "complete",
            ],
            rows: self.patterns.iter().map(row).collect(),
        }
    }
}

/// Adds the table of the largest patterns.
pub fn patterns(document: &mut Document, inventory: &Inventory) {
    let scan = &inventory.scan;
    let (named, rest) = inventory.patterns.split_at(inventory.top.min(inventory.patterns.len()));
    let rows = named.iter().map(|row| pattern_cells(scan, row));
    document.table(
        [
            Literal("Pattern"),
            Text("Role"),
            Text("Type"),
            Number("Keys"),
            Number("No TTL"),
            Number("Median TTL"),
            Number("Est. memory"),
        ],
        rows.chain((!rest.is_empty()).then(|| rest_cells(scan, rest))),
    );
    if let Some(method) = memory_method(inventory.whole.total) {
        let total = memory(scan, inventory.whole.total);
        let used: u64 = inventory.nodes.iter().filter_map(|node| node.used_memory).sum();
        let counted = inventory.whole.total.bytes().unwrap_or(0);
        let doubt = if scan.is_whole() && used > 2 * counted + SERVER_OVERHEAD {
            format!(
                " The server uses {}, so a few very large keys may have escaped the sample.",
                units::bytes(used)
            )
        } else {
            String::new()
        };
        document.note(format!("{method} The keys take about {total} in all.{doubt}"));
    }
}

fn pattern_cells(scan: &Summary, row: &PatternRow) -> Vec<String> {
    vec![
        row.pattern.clone(),
        row.role.to_string(),
        or_dash(row.key_type.clone(), String::from),
        count(scan, row.amount.keys),
        count(scan, row.no_ttl),
        or_dash(row.median_ttl_seconds, |ttl| units::duration(ttl as f64)),
        memory(scan, row.amount),
    ]
}

fn rest_cells(scan: &Summary, rest: &[PatternRow]) -> Vec<String> {
    let amount: Amount = rest.iter().map(|row| row.amount).sum();
    vec![
        format!("({})", units::counted(rest.len() as u64, "more pattern")),
        String::new(),
        String::new(),
        count(scan, amount.keys),
        count(scan, rest.iter().map(|row| row.no_ttl).sum()),
        String::new(),
        memory(scan, amount),
    ]
}

fn node_cells(node: &NodeRow) -> Vec<String> {
    let limit = |bytes| match bytes {
        0 => "none".to_owned(),
        _ => units::bytes(bytes),
    };
    vec![
        node.address.clone(),
        or_dash(node.version.clone(), String::from),
        or_dash(node.used_memory, units::bytes),
        or_dash(node.maxmemory, limit),
        or_dash(node.maxmemory_policy.clone(), String::from),
        or_dash(node.evicted_keys, units::count),
    ]
}
