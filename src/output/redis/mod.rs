//! Reports about a Redis's keys.

mod histogram;
mod inventory;
mod prometheus;

pub use inventory::patterns;

use super::{Block, Document, Render};
use crate::keyspace::inventory::Inventory;
use crate::keyspace::{Amount, Summary};
use crate::units;

/// The formats that monitoring systems read.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum MetricsFormat {
    Prometheus,
}

impl Render<Inventory> for MetricsFormat {
    fn render(&self, inventory: &Inventory) -> anyhow::Result<String> {
        match self {
            Self::Prometheus => Ok(prometheus::render(inventory)),
        }
    }
}

/// Adds why the scan is incomplete, and what it could not check.
pub fn caveats(document: &mut Document, scan: &Summary) {
    if !scan.complete {
        document.heading("The scan is incomplete, so every count is a lower bound (≥)");
        document.push(Block::List(scan.incomplete_because.clone()));
    }
    if !scan.not_checked.is_empty() {
        document.heading("Not checked");
        document.push(Block::List(scan.not_checked.clone()));
    }
}

/// `12,000 keys in redis://… at …; 40 (0.33%) have no TTL.`
fn headline(scan: &Summary) -> String {
    let subject = scan.subject();
    let keys = units::counted(scan.keys, "key");
    let no_ttl = match (scan.no_ttl, units::ratio(scan.no_ttl as f64, scan.keys as f64)) {
        (_, None) => String::new(),
        (0, _) => " All of them have a TTL.".to_owned(),
        (no_ttl, Some(share)) => format!(
            " {} of them ({}) {} no TTL.",
            units::count(no_ttl),
            units::percent(share),
            if no_ttl == 1 { "has" } else { "have" }
        ),
    };
    if scan.complete {
        format!("{subject} holds {keys}.{no_ttl}")
    } else {
        format!("An incomplete scan of {subject} saw {keys}.{no_ttl}")
    }
}

fn count(scan: &Summary, keys: u64) -> String {
    scan.figure(units::count(keys))
}

fn memory(scan: &Summary, amount: Amount) -> String {
    units::or_dash(amount.bytes(), |bytes| scan.figure(units::bytes(bytes)))
}

/// How sizes were found, if any were.
fn memory_method(total: Amount) -> Option<String> {
    total.bytes().filter(|_| total.keys > 0)?;
    let method = "Memory is estimated from a sample of each pattern's keys";
    Some(match total.unsized_keys {
        0 => format!("{method}."),
        keys => {
            format!("{method}, and leaves out {} of unknown size.", units::counted(keys, "key"))
        }
    })
}
