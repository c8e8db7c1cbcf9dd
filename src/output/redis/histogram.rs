//! The report of `histogram`, and its charts for other reports.

use serde_json::{Value, json};

use super::{caveats, count, headline, memory, memory_method};
use crate::keyspace::Amount;
use crate::keyspace::histogram::{Bucket, Distribution, Histogram, Measure, PatternDistribution};
use crate::keyspace::timeline::Step;
use crate::output::csv::Rows;
use crate::output::{Bar, Bars, Block, Document, Report};
use crate::units::{self, DAY, HOUR, MINUTE, Seconds};

impl Histogram {
    /// The chart of the whole keyspace or of one pattern, without empty buckets at either end.
    pub fn bars(&self, distribution: &Distribution) -> Bars {
        let buckets = &distribution.buckets;
        let is_used = |bucket: &Bucket| bucket.amount.keys > 0;
        let first = buckets.iter().position(is_used).unwrap_or(0);
        let end = buckets.iter().rposition(is_used).map_or(0, |last| last + 1);
        let labelled = buckets[first..end].iter().map(|it| (label(it), it.amount));
        let without_ttl =
            (distribution.total.keys > 0).then(|| ("no TTL".to_owned(), distribution.without_ttl));
        self.chart("Time left".to_owned(), labelled.chain(without_ttl))
    }

    /// The chart of coming expiries: one bar for each of the timeline's steps.
    pub fn timeline_bars(&self) -> Bars {
        let seconds = self.timeline.step_seconds;
        let clock = match seconds {
            ..MINUTE => "%H:%M:%S",
            MINUTE..HOUR => "%H:%M",
            HOUR..DAY => "%b %d %H:%M",
            _ => "%Y-%m-%d",
        };
        let steps = self.timeline.steps.iter();
        let labelled = steps.map(|step| (step.from.strftime(clock).to_string(), step.amount));
        self.chart("From (UTC)".to_owned(), labelled)
    }

    fn chart(&self, label_title: String, bars: impl Iterator<Item = (String, Amount)>) -> Bars {
        let measure = self.options.measure;
        let bar = |(label, amount): (String, Amount)| Bar {
            label,
            value: amount.get(measure).unwrap_or(0) as f64,
            figure: match measure {
                Measure::Keys => count(&self.scan, amount.keys),
                Measure::Memory => memory(&self.scan, amount),
            },
            mark: None,
        };
        Bars {
            label_title,
            value_title: match measure {
                Measure::Keys => "Keys".to_owned(),
                Measure::Memory => "Est. memory".to_owned(),
            },
            bars: bars.map(bar).collect(),
        }
    }

    fn keys(&self, keys: u64) -> String {
        self.scan.figure(units::counted(keys, "key"))
    }

    fn draw_patterns(&self, document: &mut Document, patterns: &[PatternDistribution]) {
        for each in patterns.iter().take(self.options.top) {
            let keys = self.keys(each.distribution.total.keys);
            document.heading(format!("{}: {keys}", crate::keyspace::code(&each.pattern)));
            document.push(Block::Bars(self.bars(&each.distribution)));
        }
        if let Some(rest @ [_, ..]) = patterns.get(self.options.top..) {
            document.note(format!(
                "Not drawn: {} with {}; `--top {}` draws them all.",
                units::counted(rest.len() as u64, "smaller pattern"),
                self.keys(rest.iter().map(|it| it.distribution.total.keys).sum()),
                patterns.len()
            ));
        }
    }

    fn draw_timeline(&self, document: &mut Document) {
        let timeline = &self.timeline;
        if !timeline.steps.is_empty() {
            let step = Seconds(timeline.step_seconds);
            document.heading(format!("Coming expiries, in steps of {step}"));
            document.push(Block::Bars(self.timeline_bars()));
        }
        let busiest = timeline.busiest_second.filter(|step| step.amount.keys > 1);
        let busiest = busiest.map(|Step { from, amount }| {
            let (time, keys) = (units::time(from), self.keys(amount.keys));
            format!("The busiest second is {time}, with {keys}.")
        });
        let later = (timeline.later.keys > 0)
            .then(|| format!("{} will expire later.", self.keys(timeline.later.keys)));
        let remarks: Vec<_> = busiest.into_iter().chain(later).collect();
        if !remarks.is_empty() {
            document.text(remarks.join(" "));
        }
    }

    fn next_steps(&self, document: &mut Document) {
        document.next_if([
            (
                self.scan.keys == 0,
                "If you expected keys, check the server, the database and `--pattern`.",
            ),
            (
                self.scan.keys > 0 && self.patterns.is_none(),
                "`--by-pattern` shows which keys these are.",
            ),
            (self.timeline.later.keys > 0, "`--horizon` sets how far the timeline looks ahead."),
            (
                self.scan.keys > 0,
                "`ttlscope lint` says whether keys without a TTL, or a peak of expiries, are a \
                 problem.",
            ),
        ]);
    }

    fn bucket_rows(&self, pattern: Option<&str>, distribution: &Distribution) -> Vec<Value> {
        let row = |label: &str, from: Option<u64>, to: Option<u64>, amount: Amount| {
            json!([pattern, label, from, to, amount.keys, amount.bytes(), self.scan.complete])
        };
        (distribution.buckets.iter())
            .map(|it| row(&label(it), Some(it.from_seconds), it.to_seconds, it.amount))
            .chain([row("no TTL", None, None, distribution.without_ttl)])
            .collect()
    }

    fn timeline_rows(&self) -> Rows {
        let timeline = &self.timeline;
        let row = |Step { from, amount }: &Step| {
            json!([from, timeline.step_seconds, amount.keys, amount.bytes(), self.scan.complete])
        };
        Rows {
            header: &["from", "step_seconds", "keys", "estimated_bytes", "complete"],
            rows: timeline.steps.iter().map(row).collect(),
        }
    }
}

impl Report for Histogram {
    fn document(&self) -> Document {
        let median = self.whole.median_ttl_seconds.map(Seconds);
        let median = median.map(|ttl| format!(" Half of those that expire do so within {ttl}."));
        let mut document = Document::new(headline(&self.scan) + &median.unwrap_or_default());
        match &self.patterns {
            _ if self.options.only_timeline => {}
            Some(patterns) => self.draw_patterns(&mut document, patterns),
            None => document.push(Block::Bars(self.bars(&self.whole))),
        }
        self.draw_timeline(&mut document);
        if self.options.measure == Measure::Memory
            && let Some(method) = memory_method(self.whole.total)
        {
            document.note(method);
        }
        caveats(&mut document, &self.scan);
        self.next_steps(&mut document);
        document
    }

    fn rows(&self) -> Rows {
        if self.options.only_timeline {
            return self.timeline_rows();
        }
        let of_each =
            |it: &PatternDistribution| self.bucket_rows(Some(&it.pattern), &it.distribution);
        Rows {
            header: &[
                "pattern",
                "bucket",
                "from_seconds",
                "to_seconds",
                "keys",
                "estimated_bytes",
                "complete",
            ],
            rows: match &self.patterns {
                Some(patterns) => patterns.iter().flat_map(of_each).collect(),
                None => self.bucket_rows(None, &self.whole),
            },
        }
    }
}

fn label(bucket: &Bucket) -> String {
    match (Seconds(bucket.from_seconds), bucket.to_seconds.map(Seconds)) {
        (Seconds(0), Some(to)) => format!("up to {to}"),
        (from, Some(to)) => format!("{from} to {to}"),
        (from, None) => format!("over {from}"),
    }
}
