//! The weekly report.

mod actions;
mod deployed;
mod keys;
mod trend;

use serde_json::json;

use super::csv::Rows;
use super::traffic::{key, provenance, recommend, repeats, thresholds};
use super::{Block, Document, Report, lint};
use crate::report::{Action, Task, Weekly};

impl Report for Weekly {
    fn document(&self) -> Document {
        let mut document = Document::new(verdict(self));
        if !self.actions.is_empty() {
            document.heading("What to do");
            document.push(Block::Steps(self.actions.iter().map(actions::words).collect()));
        }
        if let Some(found) = &self.trend {
            trend::section(&mut document, found, &self.metrics);
        }
        if let Some(found) = &self.gap {
            deployed::section(&mut document, &self.deployed, found);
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
            keys::part(&mut document, found);
        }
        next_steps(&mut document, self);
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

fn verdict(weekly: &Weekly) -> String {
    let removes_busters = |action: &Action| matches!(action.task, Task::RemoveBusters { .. });
    let has_busters = weekly.actions.iter().any(removes_busters);
    let of_logs = match &weekly.recommend {
        Some(advice) if advice.total.hits > 0 || !has_busters => Some(recommend::verdict(advice)),
        // Where key busters leave nothing to cache, they are the news.
        _ => weekly.repeats.as_ref().map(repeats::verdict),
    };
    let of_redis = weekly
        .redis
        .as_ref()
        .map(|redis| format!("Redis lint: {}", lint::verdict(&redis.lint).replacen(": ", ", ", 1)));
    Vec::from_iter(of_logs.into_iter().chain(of_redis)).join(" ")
}

fn next_steps(document: &mut Document, weekly: &Weekly) {
    let has_both = weekly.input.is_some() && weekly.redis.is_some();
    document.next_if([
        (!weekly.actions.is_empty(), "Work through \"What to do\", at the top."),
        (weekly.input.is_none(), "Add last week's logs to see what the TTLs should be."),
        (
            weekly.redis.is_none(),
            "Add `--redis URL` to see the deployed TTLs beside the advised ones.",
        ),
        (
            has_both && weekly.deployed.is_empty(),
            "Set `key_pattern` for each category in ttlscope.toml to see its deployed TTL \
             beside the advised one.",
        ),
        (
            weekly.trend.is_none(),
            "Keep this report with `--format json`, and give it to next week's as `--previous`.",
        ),
    ]);
}
