//! The `recommend` report.

use std::collections::BTreeSet;

use serde_json::json;

use super::{
    CATEGORIES_LISTED, NO_PRICES, advice, hours, outcome, provenance, saving, saving_title, ttl,
};
use crate::config::cost::Expiry;
use crate::cost::{Advice, Figures, HotKey, Limit, NoEvidence, Recommendation};
use crate::output::Column::{Literal, Number, Text};
use crate::output::csv::Rows;
use crate::output::{Block, Document, Report};
use crate::units::{UNKNOWN, bytes, count, counted, duration, money, or_dash, percent};

const CATEGORIES_EXPLAINED: usize = 8;

impl Report for Recommendation {
    fn document(&self) -> Document {
        let mut document = Document::new(verdict(self));
        summary(&mut document, self);
        super::repeats::merges(&mut document, &self.merges_to_review);
        cost_model(&mut document, self);
        alternatives(&mut document, self);
        categories(&mut document, self);
        check(&mut document, self);
        extras(&mut document, self);
        provenance(&mut document, &self.input, self.matching, self.sampling);
        next_steps(&mut document, self);
        document
    }

    fn rows(&self) -> Rows {
        let row = |Advice { outcome, reasons }: &Advice| {
            let f = &outcome.figures;
            json!([
                outcome.name,
                f.requests,
                outcome.ttl_seconds,
                outcome.jitter_seconds,
                f.hit_rate,
                f.cost_hit_rate,
                f.stale_rate,
                f.mean_price,
                f.storage_per_request,
                f.cost_per_request,
                f.saving_per_month,
                f.latency_saved_ms,
                outcome.peak_memory_bytes,
                reasons.limited_by
            ])
        };
        Rows {
            header: &[
                "name",
                "requests",
                "ttl_seconds",
                "jitter_seconds",
                "hit_rate",
                "cost_hit_rate",
                "stale_rate",
                "mean_price",
                "storage_per_request",
                "cost_per_request",
                "saving_per_month",
                "latency_saved_ms",
                "peak_memory_bytes",
                "limited_by",
            ],
            rows: self.categories.iter().map(row).collect(),
        }
    }
}

pub fn verdict(advice: &Recommendation) -> String {
    if advice.categories.iter().all(|category| category.outcome.ttl_seconds == 0) {
        let reasons: BTreeSet<_> = advice
            .categories
            .iter()
            .map(|category| match category.reasons.limited_by {
                Limit::Privacy => "answers belong to one user",
                Limit::Freshness => "answers change too fast",
                Limit::Settings => "the settings give it no TTL",
                _ => "too few requests repeat",
            })
            .collect();
        return format!("Do not cache this traffic: {}.", Vec::from_iter(reasons).join(", or "));
    }
    let sliding = if advice.policy.expiry == Expiry::Sliding { ", sliding," } else { "" };
    let outcome = format!("With the advised TTLs{sliding} a cache {}.", outcome(&advice.total));
    [outcome].into_iter().chain(doubts(advice)).collect::<Vec<_>>().join(" ")
}

/// What to look into before the advice is shipped, each in a sentence.
pub fn doubts(advice: &Recommendation) -> impl Iterator<Item = String> {
    let merges = (!advice.merges_to_review.is_empty()).then(|| {
        "This key merges prompts that get different answers: see \"Merges to review\" in the report."
            .to_owned()
    });
    let cached = || advice.categories.iter().filter(|category| category.outcome.ttl_seconds > 0);
    let varying = cached().filter(|category| category.reasons.answers_vary).take(3).map(variation);
    let is_unbounded = advice.policy.expiry == Expiry::Sliding
        && cached().any(|category| category.outcome.figures.stale_rate.is_none());
    let sliding = is_unbounded.then(|| {
        "With sliding expiry a busy entry never expires, and this log cannot show how outdated it \
         gets: drop entries at their category's ceiling, or use fixed expiry."
            .to_owned()
    });
    merges.into_iter().chain(varying).chain(sliding)
}

fn variation(category: &Advice) -> String {
    let which = match category.reasons.varying_questions.first() {
        Some(prompt) => {
            format!("to some questions in {}, such as \"{prompt}\",", category.outcome.name)
        }
        None => format!("in {}", category.outcome.name),
    };
    format!(
        "Answers {which} nearly always differ. If they depend on the user or on earlier turns, a \
         cache would serve wrong ones: map those fields, or list the questions in \
         `[categories.personal]`."
    )
}

pub fn summary(document: &mut Document, advice: &Recommendation) {
    let row = |category: &Advice| {
        let (outcome, figures) = (&category.outcome, &category.outcome.figures);
        vec![
            outcome.name.clone(),
            count(figures.requests),
            ttl(outcome.ttl_seconds),
            or_dash(Some(outcome.jitter_seconds as f64).filter(|&jitter| jitter > 0.0), duration),
            percent(figures.hit_rate),
            or_dash(figures.stale_rate, percent),
            saving(figures),
            advice::limit(category).to_owned(),
        ]
    };
    document.table(
        [
            Literal("Category"),
            Number("Requests"),
            Number("TTL"),
            Number("Jitter"),
            Number("Hits"),
            Number("Stale"),
            Number(saving_title(&advice.total)),
            Text("Limited by"),
        ],
        advice.categories.iter().take(CATEGORIES_LISTED).map(row),
    );
    if advice.categories.len() > CATEGORIES_LISTED {
        document.note(format!(
            "`--format csv` lists all {} categories.",
            count(advice.categories.len() as u64)
        ));
    }
}

fn cost_model(document: &mut Document, advice: &Recommendation) {
    let per_thousand = |usd: Option<f64>| or_dash(usd, |usd| money(usd * 1000.0));
    let row = |name: &str, figures: &Figures, memory: u64| {
        vec![
            name.to_owned(),
            or_dash(figures.cost_hit_rate, |share| format!("{:.1}%", share * 100.0)),
            per_thousand(figures.mean_price),
            per_thousand(Some(figures.storage_per_request)),
            per_thousand(figures.cost_per_request),
            or_dash(figures.latency_saved_ms, |ms| duration(ms / 1000.0)),
            bytes(memory),
        ]
    };
    let each = advice.categories.iter().take(CATEGORIES_LISTED).map(|category| {
        row(&category.outcome.name, &category.outcome.figures, category.outcome.peak_memory_bytes)
    });
    document.heading("Cost per 1,000 requests = (1 − H)·P + S");
    document.table(
        [
            Literal("Category"),
            Number("H"),
            Number("P (no cache)"),
            Number("S"),
            Number("With cache"),
            Number("Latency saved"),
            Number("Peak memory"),
        ],
        each.chain([row("all", &advice.total, advice.peak_memory_bytes)]),
    );
    document.note(format!("H is the share of spend that hits. S prices memory at {} per GiB and month (`--memory-price`). Latency saved is the mean over all requests.", money(advice.memory_price)));
}

pub fn alternatives(document: &mut Document, advice: &Recommendation) {
    let others = &advice.alternatives;
    let has_private =
        advice.categories.iter().any(|category| category.reasons.limited_by == Limit::Privacy);
    let flat =
        if has_private { "flat 30 min (unsafe: shares private answers)" } else { "flat 30 min" };
    let named = [
        ("no cache", Some(&others.no_cache)),
        (flat, Some(&others.flat_30_minutes)),
        ("today's TTLs", others.current.as_ref()),
        ("advised TTLs", Some(&advice.total)),
        ("advised TTLs, exact key", others.exact_key.as_ref()),
    ];
    let row = |(name, figures): (&str, Option<&Figures>)| {
        let figures = figures?;
        Some(vec![
            name.to_owned(),
            percent(figures.hit_rate),
            or_dash(figures.stale_rate, percent),
            or_dash(figures.cost_per_month, money),
            saving(figures),
        ])
    };
    let logged = advice.observed_hit_rate.map(|rate| {
        ["as logged by your cache", &percent(rate), UNKNOWN, UNKNOWN, UNKNOWN]
            .map(String::from)
            .into()
    });
    document.heading("Beside other policies");
    document.table(
        [
            Text("Policy"),
            Number("Hits"),
            Number("Stale"),
            Number("Cost a month"),
            Number(saving_title(&advice.total)),
        ],
        named.into_iter().filter_map(row).chain(logged),
    );
}

pub fn categories(document: &mut Document, advice: &Recommendation) {
    for category in advice.categories.iter().take(CATEGORIES_EXPLAINED) {
        advice::section(document, category);
    }
}

pub fn by_hour(document: &mut Document, advice: &Recommendation) {
    document.heading("Hour by hour, with the advised TTLs");
    document.push(hours::chart(&[("advised", &advice.hours)]));
}

fn check(document: &mut Document, advice: &Recommendation) {
    let row = |category: &Advice| {
        let check = category.reasons.check.as_ref()?;
        let (predicted, replayed) = (check.predicted, check.replayed);
        Some(vec![
            category.outcome.name.clone(),
            ttl(check.ttl_seconds),
            percent(predicted.hit_rate),
            percent(replayed.hit_rate),
            or_dash(predicted.stale_rate, percent),
            or_dash(replayed.stale_rate, percent),
        ])
    };
    let rows: Vec<_> = advice.categories.iter().take(CATEGORIES_LISTED).filter_map(row).collect();
    if !rows.is_empty() {
        document.heading("Check: tuned on the first half of the log, replayed on the second");
        document.table(
            [
                Literal("Category"),
                Number("TTL"),
                Number("Hits predicted"),
                Number("replayed"),
                Number("Stale predicted"),
                Number("replayed"),
            ],
            rows,
        );
    }
}

fn tiers(advice: &Recommendation) -> Option<String> {
    let tiers = advice.tiers.as_ref()?;
    let verdict = if tiers.worthwhile { "worth having" } else { "hardly worth the upkeep" };
    let volume = tiers.requests_per_day.map_or_else(String::new, |calls| {
        format!(" at {} a day", counted(calls.round() as u64, "call"))
    });
    let gain = match tiers.extra_saving_per_month {
        Some(extra) => format!("{} a month", money(extra)),
        None => format!("{} more hits", count(advice.total.hits.saturating_sub(tiers.flat.hits))),
    };
    Some(format!(
        "Tiers are {verdict}{volume}: they gain {gain} over one TTL of {}, the longest that suits \
         every cached category.",
        ttl(tiers.flat_ttl_seconds)
    ))
}

fn negative_caching(advice: &Recommendation) -> Option<String> {
    let negative = advice.negative_caching.as_ref()?;
    let saving = (negative.saving_per_month.filter(|&usd| usd > 0.0))
        .map_or_else(String::new, |usd| format!(" ({} a month)", money(usd)));
    Some(format!(
        "Store empty answers and permanent errors (never a 429 or a timeout) for {}: it would \
         have spared {}{saving}.",
        ttl(negative.ttl_seconds),
        counted(negative.calls_saved, "call")
    ))
}

pub fn extras(document: &mut Document, advice: &Recommendation) {
    let items: Vec<_> = tiers(advice).into_iter().chain(negative_caching(advice)).collect();
    if items.is_empty() && advice.hot_keys.is_empty() {
        return;
    }
    document.heading("Beyond TTLs");
    document.push(Block::List(items));
    let remedy = |key: &HotKey| {
        let single_flight = key
            .single_flight
            .then(|| format!("a single flight saves {}", counted(key.stampede_misses, "call")));
        let refresh = key.refresh_ahead.then(|| {
            format!("refreshing ahead spares {}", counted(key.waits_saved_by_refresh, "wait"))
        });
        single_flight.into_iter().chain(refresh).collect::<Vec<_>>().join("; ")
    };
    document.table(
        [Literal("Hot key"), Number("Requests"), Text("Remedy")],
        advice
            .hot_keys
            .iter()
            .map(|key| vec![key.prompt.clone(), count(key.requests), remedy(key)]),
    );
}

fn next_steps(document: &mut Document, advice: &Recommendation) {
    let any = |holds: fn(&Advice) -> bool| advice.categories.iter().any(holds);
    let is_cached = any(|category| category.outcome.ttl_seconds > 0);
    document.next_if([
        (
            !advice.merges_to_review.is_empty(),
            "Keep the merged prompts above apart, or use `--match exact`.",
        ),
        (
            any(|category| category.reasons.after_split.is_some()),
            "Give the fast-changing questions a category of their own in ttlscope.toml, and run again.",
        ),
        (
            !is_cached && any(|category| category.reasons.limited_by == Limit::Repeats),
            "Run `ttlscope repeats` on the same logs: a timestamp or id in the requests may be hiding repeats.",
        ),
        (
            !is_cached && any(|category| category.reasons.limited_by == Limit::Privacy),
            "Add `--key-by model,context,params,user` to price a cache for each user.",
        ),
        (
            any(|category| {
                category.outcome.ttl_seconds == 0 && category.reasons.limited_by == Limit::Freshness
            }),
            "If you can delete entries whenever their answer changes, set `reliable_invalidation` for the category.",
        ),
        (
            is_cached
                && any(|category| category.reasons.no_evidence == Some(NoEvidence::NoAnswers)),
            "Log the answers too, so that TTLs can follow how often they change.",
        ),
        (advice.total.mean_price.is_none(), NO_PRICES),
        (
            is_cached,
            "Write entries with TTL + random(0, jitter). Add `--export env`, `toml`, `json` or `litellm` for settings to ship, and try changes with `ttlscope simulate`.",
        ),
    ]);
}
