//! The `repeats` report.

use serde_json::json;

use super::{NO_PRICES, provenance};
use crate::answers::Merge;
use crate::output::Column::{Literal, Number, Text};
use crate::output::csv::Rows;
use crate::output::{Bar, Bars, Block, Document, Report};
use crate::prompts::Level;
use crate::repeats::{Cluster, Group, KeyBuster, Repeats, Repetition, Verdict};
use crate::traffic::{Buster, BusterKind, Place};
use crate::units::{count, counted, money, or_dash, percent};

const HARDLY_ANY: f64 = 0.01;
/// How many more requests must repeat by their prompt alone for that to be worth a word.
const HIDDEN_BY_CONTEXT: f64 = 0.1;
const GROUPS_SHOWN: usize = 10;
const OTHER_WORDINGS_SHOWN: usize = 2;

impl Report for Repeats {
    fn document(&self) -> Document {
        let mut document = Document::new(verdict(self));
        levels(&mut document, self);
        key_busters(&mut document, self);
        for (title, groups) in
            [("Category", &self.categories), ("Model", &self.models), ("User", &self.users)]
        {
            by_group(&mut document, self, title, groups);
        }
        clusters(&mut document, self);
        merges(&mut document, &self.merges_to_review);
        failing(&mut document, self);
        super::thresholds::sweep(&mut document, self);
        provenance(&mut document, &self.input, self.matching, self.sampling);
        document.push(Block::Next(next_steps(self)));
        document
    }

    fn rows(&self) -> Rows {
        let row = |c: &Cluster| {
            json!([
                c.id,
                c.prompt,
                c.category,
                c.requests,
                c.distinct_wordings,
                c.users,
                c.avoidable_spend,
                c.answer_change_rate
            ])
        };
        Rows {
            header: &[
                "cluster",
                "prompt",
                "category",
                "requests",
                "wordings",
                "users",
                "avoidable_spend",
                "answer_change_rate",
            ],
            rows: self.clusters.iter().map(row).collect(),
        }
    }
}

pub fn verdict(repeats: &Repeats) -> String {
    let Some((verdict, rate)) = repeats.verdict.zip(repeats.chosen().repeat_rate) else {
        return "No request both succeeded and shows its prompt, so repeats cannot be measured."
            .to_owned();
    };
    let mut text = match repeats.sampling {
        Some(_) => format!("About {} of requests repeat an earlier one", percent(rate)),
        None => format!(
            "{} of {} repeat an earlier one",
            percent(rate),
            counted(repeats.clustered, "request")
        ),
    };
    let freed = repeats
        .key_busters
        .first()
        .map(|buster| buster.repeat_rate_without_all)
        .filter(|&freed| Verdict::of(freed) != verdict);
    text += &match (freed, verdict) {
        (Some(freed), _) => {
            format!(", but {} would without the volatile text in them.", percent(freed))
        }
        (None, Verdict::HardlyWorthIt) => ", so a cache is hardly worth having.".to_owned(),
        (None, _) if repeats.reachable_hit_rate.is_some_and(|reachable| reachable < HARDLY_ANY) => {
            ", but they are private or come too far apart to be cached.".to_owned()
        }
        (None, Verdict::Worthwhile) => ", so a cache is worth having.".to_owned(),
        (None, Verdict::Needed) => ", so a cache is needed.".to_owned(),
    };
    if repeats.same_user_repeat_rate.is_some_and(|same| 2.0 * same > rate) {
        text += " Most repeats are a user's own retries.";
    }
    if let Some(reachable) = repeats.reachable_hit_rate {
        text += &format!(" Within the TTL ceilings, at most {} would hit", percent(reachable));
        text += &repeats.observed_hit_rate.map_or_else(
            || ".".to_owned(),
            |observed| format!("; the log shows {} today.", percent(observed)),
        );
    }
    text
}

pub fn levels(document: &mut Document, repeats: &Repeats) {
    let bar = |(level, figures): (&Level, &Repetition)| {
        let rate = figures.repeat_rate?;
        let spend =
            figures.avoidable_spend.map(|spend| format!(", {}", money(spend))).unwrap_or_default();
        Some(Bar {
            label: format!("{level} ({} distinct)", count(figures.distinct)),
            value: rate,
            figure: percent(rate) + &spend,
            mark: None,
        })
    };
    let value_title = if repeats.chosen().avoidable_spend.is_some() {
        "Repeat rate, avoidable spend"
    } else {
        "Repeat rate"
    };
    document.push(Block::Bars(Bars {
        label_title: "Matching".to_owned(),
        value_title: value_title.to_owned(),
        bars: repeats.levels.iter().filter_map(bar).collect(),
    }));
    if let Some((same, others)) = repeats.same_user_repeat_rate.zip(repeats.cross_user_repeat_rate)
    {
        document.text(format!(
            "{} of requests repeat the same user's own; {} repeat only other users'.",
            percent(same),
            percent(others)
        ));
    }
}

/// "timestamp in the system prompt".
pub fn buster(Buster { kind, place }: Buster) -> String {
    let kind = match kind {
        BusterKind::Timestamp => "timestamp",
        BusterKind::Date => "date",
        BusterKind::RequestId => "request id",
        BusterKind::MemoryAddress => "memory address",
    };
    let place = match place {
        Place::SystemPrompt => "system prompt",
        Place::History => "history",
        Place::Message => "message",
        Place::Params => "parameters",
    };
    format!("{kind} in the {place}")
}

pub fn key_busters(document: &mut Document, repeats: &Repeats) {
    let Some(first) = repeats.key_busters.first() else {
        return;
    };
    document.heading("Key busters");
    let row = |found: &KeyBuster| {
        vec![
            buster(found.buster),
            found.example.clone(),
            count(found.requests),
            percent(found.repeat_rate_without),
            or_dash(found.extra_avoidable_spend, money),
        ]
    };
    let all = vec![
        "all of them".to_owned(),
        String::new(),
        String::new(),
        percent(first.repeat_rate_without_all),
        or_dash(first.extra_avoidable_spend_without_all, money),
    ];
    document.table(
        [
            Text("Volatile text"),
            Literal("Example"),
            Number("Requests"),
            Number("Repeats without"),
            Number("More avoidable"),
        ],
        repeats.key_busters.iter().map(row).chain((repeats.key_busters.len() > 1).then_some(all)),
    );
}

fn by_group(document: &mut Document, repeats: &Repeats, title: &'static str, groups: &[Group]) {
    if groups.len() < 2 {
        return;
    }
    let levels = repeats.levels.keys().map(|level| Number(level.into()));
    let row = |group: &Group| {
        let rates = group.levels.values().map(|figures| or_dash(figures.repeat_rate, percent));
        let spend = or_dash(group.levels[&repeats.matching.level].avoidable_spend, money);
        [group.name.clone(), count(group.requests)]
            .into_iter()
            .chain(rates)
            .chain([spend])
            .collect()
    };
    document.heading(format!("Repeat rate by {}", title.to_lowercase()));
    document.table(
        [Literal(title), Number("Requests")]
            .into_iter()
            .chain(levels)
            .chain([Number("Avoidable")])
            .collect::<Vec<_>>(),
        groups.iter().take(GROUPS_SHOWN).map(row),
    );
}

pub fn clusters(document: &mut Document, repeats: &Repeats) {
    if repeats.clusters.is_empty() {
        return;
    }
    let mut rows = Vec::new();
    for cluster in &repeats.clusters {
        let changed = cluster.answer_change_rate.map(|_| {
            format!("{} of {}", count(cluster.answers_changed), count(cluster.answers_compared))
        });
        rows.push(vec![
            cluster.prompt.clone(),
            cluster.category.clone(),
            count(cluster.requests),
            or_dash(cluster.avoidable_spend, money),
            or_dash(changed, |text| text),
        ]);
        let others = cluster.wordings.iter().skip(1).take(OTHER_WORDINGS_SHOWN);
        rows.extend(others.map(|wording| {
            let mut row = vec![String::new(); 5];
            row[0] = format!("  ≈ {}", wording.prompt);
            row
        }));
    }
    document.heading("Top clusters");
    document.table(
        [
            Literal("Prompt, and other wordings"),
            Text("Category"),
            Number("Requests"),
            Number("Avoidable"),
            Number("Answer changed"),
        ],
        rows,
    );
}

pub fn merges(document: &mut Document, merges: &[Merge]) {
    if merges.is_empty() {
        return;
    }
    document.heading("Merges to review");
    document.text("These wordings share a cluster but get different answers, beyond rewording and change over time.");
    let rows = merges.iter().flat_map(|merge| {
        let sizes = [count(merge.requests), String::new()];
        merge.examples.iter().zip(sizes).map(|(example, size)| {
            vec![size, example.prompt.clone(), example.answer.clone().unwrap_or_default()]
        })
    });
    document.table([Number("Requests"), Literal("Prompt"), Literal("Answer")], rows);
}

fn failing(document: &mut Document, repeats: &Repeats) {
    if repeats.failing.is_empty() {
        return;
    }
    document.heading("Prompts that keep failing");
    let rows = repeats.failing.iter().map(|it| vec![it.prompt.clone(), count(it.requests)]);
    document.table([Literal("Prompt"), Number("Permanent errors")], rows);
}

fn next_steps(repeats: &Repeats) -> Vec<String> {
    let mut steps = Vec::new();
    if repeats.clustered == 0 {
        return vec!["Turn on prompt logging in your gateway, and export again.".to_owned()];
    }
    for found in &repeats.key_busters {
        steps.push(format!(
            "Keep the {} out of the request, or at least out of the cache key.",
            buster(found.buster)
        ));
    }
    let is_hidden = |alone: &f64| {
        repeats.key_busters.is_empty()
            && alone - repeats.chosen().repeat_rate.unwrap_or(0.0) >= HIDDEN_BY_CONTEXT
    };
    if let Some(alone) = repeats.prompt_only_repeat_rate.filter(is_hidden) {
        steps.push(format!(
            "By their prompts alone, {} of requests repeat. See whether what differs beside the \
             prompt (system prompt, history, parameters, model) really changes the answer.",
            percent(alone)
        ));
    }
    if !repeats.merges_to_review.is_empty() {
        steps.push(format!(
            "Read the merges above before you key a cache on {} text.",
            repeats.matching.level
        ));
    }
    if !repeats.keyword_candidates.is_empty() {
        let words: Vec<_> =
            repeats.keyword_candidates.iter().map(|keyword| keyword.word.as_str()).collect();
        steps.push(format!("Repeats in no category often hold these words, which could be keywords in ttlscope.toml: {}.", words.join(", ")));
    }
    if repeats.chosen().avoidable_spend.is_none() {
        steps.push(NO_PRICES.to_owned());
    }
    steps.push(match repeats.reachable_hit_rate {
        None => {
            "Export the logs with times to see how many repeats come soon enough to hit.".to_owned()
        }
        Some(_) => {
            "Run `ttlscope recommend` on the same logs for a TTL for each category.".to_owned()
        }
    });
    steps
}
