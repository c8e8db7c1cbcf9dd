//! The weekly report.

mod actions;

use serde_json::json;

use super::Column::{Literal, Number, Text};
use super::csv::Rows;
use super::traffic::{key, provenance, recommend, repeats, thresholds, ttl};
use super::{Block, Document, Report, lint, redis};
use crate::keyspace::{Latency, code};
use crate::report::{Cause, Deployment, Gap, Metrics, Redis, ServerUse, Task, Trend, Weekly};
use crate::units::{count, counted, or_dash, percent};

const HISTOGRAMS: usize = 3;

impl Report for Weekly {
    fn document(&self) -> Document {
        let verdicts = [
            // Where key busters leave nothing to cache, they are the news.
            self.recommend
                .as_ref()
                .filter(|advice| {
                    advice.total.hits > 0
                        || !self
                            .actions
                            .iter()
                            .any(|action| matches!(action.task, Task::RemoveBusters { .. }))
                })
                .map(recommend::verdict)
                .or(self.repeats.as_ref().map(repeats::verdict)),
            self.redis.as_ref().map(|redis| {
                format!("Redis lint: {}", lint::verdict(&redis.lint).replacen(": ", ", ", 1))
            }),
        ];
        let mut document =
            Document::new(verdicts.into_iter().flatten().collect::<Vec<_>>().join(" "));
        if !self.actions.is_empty() {
            document.heading("What to do");
            document.push(Block::Steps(self.actions.iter().map(actions::words).collect()));
        }
        if let Some(found) = &self.trend {
            trend(&mut document, found, &self.metrics);
        }
        if let Some(found) = &self.gap {
            deployed(&mut document, &self.deployed, found);
        }
        if let Some(advice) = &self.recommend {
            document.push(Block::Part("TTLs".to_owned()));
            recommend::summary(&mut document, advice);
            document.note(format!("For a cache keyed by {}.", key(advice.matching)));
            recommend::alternatives(&mut document, advice);
            recommend::categories(&mut document, advice);
            recommend::by_hour(&mut document, advice);
            recommend::extras(&mut document, advice);
        }
        if let Some(found) = &self.repeats {
            document.push(Block::Part("Repeats".to_owned()));
            document.text(repeats::verdict(found));
            repeats::levels(&mut document, found);
            repeats::key_busters(&mut document, found);
            repeats::clusters(&mut document, found);
            repeats::merges(&mut document, &found.merges_to_review);
            thresholds::sweep(&mut document, found);
            provenance(&mut document, &found.input, found.matching, found.sampling);
        }
        if let Some(found) = &self.redis {
            keys(&mut document, found);
        }
        document.push(Block::Next(next_steps(self)));
        document
    }

    fn rows(&self) -> Rows {
        let row = |action| {
            let [what, stake] = actions::words(action);
            json!([what, stake, action.saving_per_month])
        };
        Rows {
            header: &["action", "stake", "saving_per_month"],
            rows: self.actions.iter().map(row).collect(),
        }
    }
}

fn trend(document: &mut Document, trend: &Trend, now: &Metrics) {
    type Figure = fn(&Metrics) -> Option<String>;
    let figures: [(&str, Figure); 8] = [
        ("Hit rate in the logs", |metrics| metrics.logged_hit_rate.map(percent)),
        ("Hit rate in Redis", |metrics| metrics.redis_hit_rate.map(percent)),
        ("Achievable hit rate", |metrics| metrics.achievable_hit_rate.map(percent)),
        ("Repeat rate", |metrics| metrics.repeat_rate.map(percent)),
        ("Requests", |metrics| metrics.requests.map(count)),
        ("Origin calls a day", |metrics| {
            metrics.origin_calls_per_day().map(|calls| count(calls.round() as u64))
        }),
        ("Keys", |metrics| metrics.keys.map(count)),
        ("Keys without a TTL", |metrics| metrics.no_ttl.map(count)),
    ];
    let row = |(name, figure): (&str, Figure)| {
        Some(vec![name.to_owned(), or_dash(figure(&trend.previous), |text| text), figure(now)?])
    };
    document.heading("Since the previous report");
    document.table(
        [Text("Figure"), Number("Before"), Number("Now")],
        figures.into_iter().filter_map(row),
    );
    document.push(Block::List(
        trend.alerts.iter().map(|alert| format!("Alert: {}", actions::alert(*alert))).collect(),
    ));
    if let Some((before, _)) = trend
        .previous
        .server
        .as_ref()
        .zip(now.server.as_ref())
        .filter(|(before, now)| before != now)
    {
        document.note(format!("The previous report was of another address, {before}."));
    }
}

fn deployed(document: &mut Document, deployed: &[Deployment], gap: &Gap) {
    let row = |linked: &Deployment| {
        let found = match (linked.deployed_ttl_seconds, linked.longest_left_seconds) {
            (Some(seconds), _) => format!("about {}", ttl(seconds)),
            _ if linked.keys == 0 => "no keys".to_owned(),
            (None, Some(seconds)) if 2 * linked.no_ttl < linked.keys => {
                format!("at least {}", ttl(seconds.max(1)))
            }
            _ => "no TTL".to_owned(),
        };
        vec![
            linked.category.clone(),
            linked.pattern.clone(),
            count(linked.keys),
            found,
            or_dash(linked.advised_ttl_seconds, ttl),
        ]
    };
    document.heading("Advised against deployed");
    document.table(
        [
            Literal("Category"),
            Literal("Key pattern"),
            Number("Keys"),
            Number("Deployed TTL"),
            Number("Advised TTL"),
        ],
        deployed.iter().map(row),
    );
    let actual = match gap.actual_hit_rate {
        Some(rate) if gap.actual_is_server_wide => format!(
            "Redis counts {} over all of its keys, of which these are only a part",
            percent(rate)
        ),
        Some(rate) => format!("the logs show {}", percent(rate)),
        None => "neither the logs nor Redis tell the actual one".to_owned(),
    };
    let lead = if gap.causes.is_empty() { "" } else { " What costs hits:" };
    document.text(format!(
        "A hit rate of {} is achievable; {actual}.{lead}",
        percent(gap.achievable_hit_rate)
    ));
    let cause = |cause: &Cause| match cause {
        Cause::KeyBuster { buster, hidden_repeat_rate } => format!(
            "The {} hides repeats in up to {} of requests.",
            repeats::buster(*buster),
            percent(*hidden_repeat_rate)
        ),
        Cause::PollutedKeys { pattern, keys } => format!(
            "{} in {} hold a time or an id, and can never be hit.",
            counted(*keys, "key"),
            code(pattern)
        ),
        Cause::ShortTtl { category, lost_hit_rate } => format!(
            "The short TTL of {category} turns {} of requests into misses.",
            percent(*lost_hit_rate)
        ),
        Cause::ExactKey { hit_rate } => {
            format!("A key on the exact text would get at most {}.", percent(*hit_rate))
        }
        Cause::Evictions { keys } => {
            format!("Redis has evicted {} for lack of memory.", counted(*keys, "key"))
        }
        Cause::RefusedWrites { commands } => {
            format!("Redis has refused {} for lack of memory.", counted(*commands, "write"))
        }
    };
    document.push(Block::List(gap.causes.iter().map(cause).collect()));
}

fn keys(document: &mut Document, found: &Redis) {
    let histogram = &found.histogram;
    document.push(Block::Part("Redis".to_owned()));
    redis::caveats(document, &found.lint.scan);
    redis::patterns(document, &found.inventory);
    lint::findings(document, &found.lint);
    if found.lint.scan.keys > 0 {
        document.heading("TTLs of all keys");
        document.push(Block::Bars(histogram.bars(&histogram.whole)));
    }
    for each in histogram.patterns.iter().flatten().take(HISTOGRAMS) {
        document.heading(format!("TTLs of {}", code(&each.pattern)));
        document.push(Block::Bars(histogram.bars(&each.distribution)));
    }
    timeline(document, found);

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
    if !found.servers.is_empty() {
        document.heading("Time inside the server, by its own statistics");
        document.table(
            [
                Literal("Server"),
                Text("Mean read"),
                Text("Mean write"),
                Number("KEYS calls"),
                Number("Evicted"),
            ],
            found.servers.iter().map(row),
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

fn next_steps(weekly: &Weekly) -> Vec<String> {
    let has_both = weekly.input.is_some() && weekly.redis.is_some();
    let steps = [
        (!weekly.actions.is_empty(), "Work through \"What to do\", at the top."),
        (weekly.input.is_none(), "Add last week's logs to see what the TTLs should be."),
        (
            weekly.redis.is_none(),
            "Add `--redis URL` to see the deployed TTLs beside the advised ones.",
        ),
        (
            has_both && weekly.deployed.is_empty(),
            "Set `key_pattern` for each category in ttlscope.toml to see its deployed TTL beside the advised one.",
        ),
        (
            weekly.trend.is_none(),
            "Keep this report with `--format json`, and give it to next week's as `--previous`.",
        ),
    ];
    steps.into_iter().filter(|(applies, _)| *applies).map(|(_, step)| step.to_owned()).collect()
}
