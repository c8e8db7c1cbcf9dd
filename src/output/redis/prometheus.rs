//! A scan in Prometheus's text format, for a textfile collector.

use std::collections::BTreeMap;

use crate::keyspace::Amount;
use crate::keyspace::inventory::Inventory;
use crate::output::escape;

/// However large `--top` is: every pattern is three series in somebody's database.
const MOST_PATTERNS: usize = 200;
const LONGEST_LABEL: usize = 120;

pub fn render(inventory: &Inventory) -> String {
    let Inventory { scan, whole, .. } = inventory;
    let mut scope = vec![label("server", &scan.server)];
    scope.extend(scan.pattern.iter().map(|glob| label("match", glob)));
    let mut page = Page { text: String::new(), scope };
    let captured_at = scan.captured_at.as_second().max(0) as u64;
    page.single("scan_complete", "1 if the scan saw every key.", scan.complete.into());
    page.single("scan_timestamp_seconds", "When the scan began.", captured_at);

    // A partial count gets a series of its own, so that it never reads as a fall in the real one.
    if !scan.complete {
        page.scope.push(label("partial", "true"));
    }
    page.single("keys", "Keys.", scan.keys);
    page.single("keys_without_ttl", "Keys that never expire.", scan.no_ttl);
    let cumulative = whole.buckets.iter().scan(0, |sum, bucket| {
        *sum += bucket.amount.keys;
        let edge = bucket.to_seconds.map_or("+Inf".to_owned(), |to| to.to_string());
        Some((vec![label("seconds", &edge)], *sum))
    });
    page.gauge("keys_expiring_within", "Keys with at most this long left.", cumulative);

    let patterns = by_pattern(inventory);
    let each = |figure: fn(Amount, u64) -> Option<u64>| {
        let series = patterns.iter();
        series.filter_map(move |(labels, &(all, no_ttl))| {
            Some((labels.clone(), figure(all, no_ttl)?))
        })
    };
    page.gauge("pattern_keys", "Keys of a pattern.", each(|all, _| Some(all.keys)));
    page.gauge(
        "pattern_keys_without_ttl",
        "Keys of a pattern that never expire.",
        each(|_, no_ttl| Some(no_ttl)),
    );
    page.gauge(
        "pattern_estimated_bytes",
        "Memory of a pattern, estimated from a sample.",
        each(|all, _| all.bytes()),
    );
    page.text
}

/// Keys and keys without a TTL, by labels. Patterns whose labels come out alike are summed, since
/// one repeated series makes the collector drop the file.
fn by_pattern(inventory: &Inventory) -> BTreeMap<Vec<String>, (Amount, u64)> {
    let mut sums: BTreeMap<_, (Amount, u64)> = BTreeMap::new();
    for (rank, row) in inventory.patterns.iter().enumerate() {
        let labels = if rank < inventory.top.min(MOST_PATTERNS) {
            vec![label("pattern", &row.pattern), label("role", &row.role.to_string())]
        } else {
            vec![label("pattern", "(other)"), label("role", "(other)")]
        };
        let (all, no_ttl) = sums.entry(labels).or_default();
        *all += row.amount;
        *no_ttl += row.no_ttl;
    }
    sums
}

struct Page {
    text: String,
    /// The labels of every series.
    scope: Vec<String>,
}

impl Page {
    fn single(&mut self, name: &str, help: &str, value: u64) {
        self.gauge(name, help, [(Vec::new(), value)].into_iter());
    }

    fn gauge(&mut self, name: &str, help: &str, series: impl Iterator<Item = (Vec<String>, u64)>) {
        self.text += &format!("# HELP ttlscope_{name} {help}\n# TYPE ttlscope_{name} gauge\n");
        for (labels, value) in series {
            let labels = [self.scope.clone(), labels].concat().join(",");
            self.text += &format!("ttlscope_{name}{{{labels}}} {value}\n");
        }
    }
}

fn label(name: &str, value: &str) -> String {
    let short: String = escape::controls(value).chars().take(LONGEST_LABEL).collect();
    let quoted = escape::ci_commands(&short).replace('\\', "\\\\").replace('"', "\\\"");
    format!("{name}=\"{quoted}\"")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_label_stays_one_quoted_string() {
        assert_eq!(super::label("p", "a\"}\n\\##[x"), r###"p="a\"}\\n\\##\\[x""###);
    }
}
