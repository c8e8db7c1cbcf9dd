//! One category's advice in words.

use super::{curve, ttl};
use crate::cost::{Advice, Change, Figures, Limit, NoEvidence, Point};
use crate::output::Column::{Literal, Number};
use crate::output::Document;
use crate::units::{DAY, HOUR, MINUTE, count, counted, money, percent};

/// No log is long enough to tell longer lives apart.
const LONGEST_STATED_LIFE: f64 = 120.0 * DAY as f64;

/// A word or two for a table.
pub fn limit(advice: &Advice) -> &'static str {
    match advice.reasons.limited_by {
        Limit::Freshness => "freshness",
        Limit::Ceiling => "ceiling",
        Limit::LogSpan => "short log",
        Limit::Evidence if advice.reasons.no_evidence == Some(NoEvidence::TooNoisy) => {
            "answers vary"
        }
        Limit::Evidence if advice.reasons.no_evidence.is_some() => "no evidence",
        Limit::Evidence => "thin evidence",
        Limit::Saving => "no more to save",
        Limit::Repeats => "too few repeats",
        Limit::Privacy => "one user's data",
        Limit::Settings => "settings",
    }
}

pub fn section(document: &mut Document, advice: &Advice) {
    let (outcome, reasons) = (&advice.outcome, &advice.reasons);
    let is_cached = outcome.ttl_seconds > 0;
    let decision = if is_cached { ttl(outcome.ttl_seconds) } else { "do not cache".to_owned() };
    document.heading(format!("{}: {decision}", outcome.name));
    let change = reasons.change.as_ref().filter(|_| {
        !matches!(reasons.limited_by, Limit::Privacy | Limit::Repeats | Limit::Settings)
    });
    let sentences = [
        Some(why(advice)),
        change.map(evidence),
        hidden_cache(advice),
        is_cached.then(|| comparison(advice)),
    ];
    document.text(sentences.into_iter().flatten().collect::<Vec<_>>().join(" "));
    if is_cached {
        document.push(curve::chart(advice));
    }
    if is_private_by_evidence(advice) && !reasons.per_user_questions.is_empty() {
        document.text(
            "These questions show it. If they are the only such, add keywords for them to \
             `[categories.personal]` and run again: the rest can then be cached.",
        );
        let rows = reasons.per_user_questions.iter().map(|prompt| vec![prompt.clone()]);
        document.table([Literal("Prompt")], rows);
    }
    if !reasons.fast_changing.is_empty() {
        fast_questions(document, advice);
    }
}

/// A category that is private by its kind has no starting TTL in a shared cache.
fn is_private_by_evidence(advice: &Advice) -> bool {
    advice.reasons.limited_by == Limit::Privacy && advice.reasons.starting_ttl_seconds > 0
}

fn fast_questions(document: &mut Document, advice: &Advice) {
    let mut text = "These questions change far more often than the rest.".to_owned();
    if let Some(split) = &advice.reasons.after_split {
        let gain = gain(advice, split);
        text += &format!(" With a category of their own, the rest could have {gain}.");
    }
    document.text(text);
    let rows = (advice.reasons.fast_changing.iter())
        .map(|fast| vec![fast.prompt.clone(), count(fast.requests), rough(fast.life_seconds)]);
    document.table([Literal("Prompt"), Number("Requests"), Number("Changes every")], rows);
}

/// "2 d, for 61% hits and $120 a month more".
fn gain(advice: &Advice, point: &Point) -> String {
    let more = point
        .saving_per_month
        .zip(advice.outcome.figures.saving_per_month)
        .map(|(then, now)| format!(" and {} a month more", money(then - now)));
    format!(
        "{}, for {} hits{}",
        ttl(point.ttl_seconds),
        percent(point.hit_rate),
        more.unwrap_or_default()
    )
}

fn why(advice: &Advice) -> String {
    let (outcome, reasons) = (&advice.outcome, &advice.reasons);
    let budget = percent(outcome.stale_budget);
    match reasons.limited_by {
        Limit::Freshness if outcome.ttl_seconds == 0 => {
            format!(
                "Answers change so fast that no TTL gets hits within the {budget} stale budget."
            )
        }
        Limit::Freshness => {
            let interval = reasons.stale_rate_interval.map_or_else(String::new, |[low, high]| {
                format!(" (this one gives {} to {})", percent(low), percent(high))
            });
            format!("A longer TTL risks more than {budget} stale hits{interval}.")
        }
        Limit::Ceiling => {
            let raised = reasons.above_ceiling.as_ref().map_or_else(String::new, |point| {
                format!(" Raising it would allow {}.", gain(advice, point))
            });
            let ceiling = ttl(reasons.ceiling_seconds);
            format!("The ceiling of {ceiling}, jitter included, holds it.{raised}")
        }
        Limit::LogSpan => {
            "The log is too short to speak for a longer TTL: it must span three times as long."
                .to_owned()
        }
        Limit::Evidence => lack_of_evidence(advice, &budget),
        Limit::Saving => "A longer TTL would save under 1% more.".to_owned(),
        Limit::Repeats => "Too few requests repeat soon enough for a cache to pay.".to_owned(),
        Limit::Privacy => {
            let cause = if is_private_by_evidence(advice) {
                "Different users get different answers to one question"
            } else {
                "These ask about the user's own data"
            };
            format!(
                "{cause}, so a shared entry would hand one user another's. \
                 `--key-by model,context,params,user` prices a cache for each user."
            )
        }
        Limit::Settings => "The settings give it no TTL.".to_owned(),
    }
}

fn lack_of_evidence(advice: &Advice, budget: &str) -> String {
    let outcome = &advice.outcome;
    let seems_stale = outcome.figures.stale_rate.is_some_and(|stale| stale > outcome.stale_budget);
    let starting = |cause: &str| format!("This is the starting value: {cause}.");
    match advice.reasons.no_evidence {
        Some(NoEvidence::NoAnswers) => {
            starting("the log holds no answers, so it cannot show how long they last")
        }
        Some(NoEvidence::TooFewPairs) => {
            starting("too few questions were answered twice to show how long answers last")
        }
        Some(NoEvidence::TooNoisy) => {
            starting("most answers differ however short the gap, so real change cannot be seen")
        }
        None if seems_stale => format!(
            "This is the starting value. It may already pass the {budget} stale budget, but the \
             evidence is too thin to be sure."
        ),
        None => format!(
            "The evidence is too thin to show that a longer TTL stays within the {budget} stale \
             budget."
        ),
    }
}

/// An estimate, to two digits of its largest unit.
fn rough(seconds: f64) -> String {
    let units = [(DAY, "d"), (HOUR, "h"), (MINUTE, "min")];
    let (unit, name) =
        units.into_iter().find(|&(unit, _)| seconds >= unit as f64).unwrap_or((1, "s"));
    let amount = seconds / unit as f64;
    format!(
        "{} {name}",
        if amount < 10.0 { (amount * 10.0).round() / 10.0 } else { amount.round() }
    )
}

fn evidence(change: &Change) -> String {
    let life = match change.median_life_interval {
        (low, Some(high)) if change.median_life_seconds <= LONGEST_STATED_LIFE => format!(
            "A typical answer changes every {} ({} to {})",
            rough(change.median_life_seconds),
            rough(low),
            rough(high)
        ),
        (low, _) => format!(
            "Few changes were seen: a typical answer lasts at least {}",
            rough(low.min(LONGEST_STATED_LIFE))
        ),
    };
    let mut text = format!(
        "{life}, by {} of answers with {} rewording noise.",
        counted(change.pairs as u64, "pair"),
        percent(change.noise)
    );
    let quick = change
        .mixture
        .iter()
        .filter(|band| band.to_seconds.is_some_and(|to| to <= DAY))
        .map(|band| band.share)
        .sum::<f64>();
    if quick >= 0.02 && change.median_life_seconds > 4.0 * DAY as f64 {
        text += &format!(" For {} of repeats it changes within a day.", percent(quick));
    }
    if change.unreadable >= 0.05 {
        text +=
            &format!(" For {} of repeats, answers differ at any gap.", percent(change.unreadable));
    }
    text
}

fn hidden_cache(advice: &Advice) -> Option<String> {
    let hidden = advice.reasons.hidden_ttl_seconds?;
    Some(format!(
        "No question recurs within {}, so the log seems to hold only the misses of a cache: real hit rates will be higher than these.",
        rough(hidden as f64)
    ))
}

fn comparison(advice: &Advice) -> String {
    let alternatives = &advice.reasons.alternatives;
    let named = [
        (
            "with no cache",
            Some(&alternatives.no_cache).filter(|figures| figures.cost_per_month.is_some()),
        ),
        ("at a flat 30 min", Some(&alternatives.flat_30_minutes)),
        ("at today's TTL", alternatives.current.as_ref()),
        ("as advised", Some(&advice.outcome.figures)),
        ("with an exact key", alternatives.exact_key.as_ref()),
    ];
    let is_priced = advice.outcome.figures.cost_per_month.is_some();
    let figure =
        |figures: &Figures| figures.cost_per_month.map_or_else(|| percent(figures.hit_rate), money);
    let parts: Vec<_> = named
        .into_iter()
        .filter_map(|(name, figures)| Some(format!("{} {name}", figure(figures?))))
        .collect();
    format!("{}: {}.", if is_priced { "Cost a month" } else { "Hit rate" }, parts.join(", "))
}
