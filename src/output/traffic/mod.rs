//! How `repeats`, `recommend` and `simulate` read.

mod advice;
pub mod export;
mod hours;
pub mod recommend;
pub mod repeats;
mod simulate;
pub mod thresholds;

use std::collections::BTreeSet;

use super::Document;
use crate::cost::Figures;
use crate::logs::Input;
use crate::prompts::KeyPart;
use crate::traffic::{Keying, Sampling};
use crate::units::{count, counted, duration, money, or_dash, percent, time};

/// What to say where there is no money to show.
const NO_PRICES: &str =
    "Give prices with `--price MODEL=IN/OUT` (USD per million tokens) to see money figures.";

/// A saving by the month or, for a log too short to scale up, over the log itself.
fn saving(figures: &Figures) -> String {
    // An entry's memory costs a sliver of a cent, which is not worth a minus sign.
    or_dash(figures.saving_per_month.or(figures.saving), |usd| {
        money(if usd < 0.0 { (usd * 100.0).round() / 100.0 } else { usd })
    })
}

fn period(figures: &Figures) -> &'static str {
    if figures.saving_per_month.is_some() { "a month" } else { "over the log" }
}

fn saving_title(figures: &Figures) -> &'static str {
    if figures.saving.is_some() && figures.saving_per_month.is_none() {
        "Saving"
    } else {
        "Saving a month"
    }
}

/// A TTL, or that there is none.
pub fn ttl(seconds: u64) -> String {
    if seconds == 0 { "not cached".to_owned() } else { duration(seconds as f64) }
}

/// "answers 48% of requests and saves $1,234 a month; 0.6% of hits are stale".
pub fn outcome(figures: &Figures) -> String {
    let mut text = format!("answers {} of requests", percent(figures.hit_rate));
    if figures.saving.is_some() {
        text += &format!(" and saves {} {}", saving(figures), period(figures));
    }
    if let Some(stale_rate) = figures.stale_rate {
        text += &format!("; {} of hits serve an outdated answer", percent(stale_rate));
    }
    text
}

/// "normalized text, model, context and params".
pub fn key(keying: Keying) -> String {
    let mut parts = vec![format!("{} text", keying.level)];
    parts.extend(keying.key_by.parts().iter().map(KeyPart::to_string));
    match parts.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => parts.concat(),
    }
}

/// Says what was read, and what of it the figures leave out.
pub fn provenance(
    document: &mut Document,
    input: &Input,
    keying: Keying,
    sampling: Option<Sampling>,
) {
    let describe =
        |file: &crate::logs::SourceFile| {
            let fields: Vec<_> =
                file.fields
                    .iter()
                    .map(|(role, path)| {
                        if **role == **path { path.to_string() } else { format!("{role} = {path}") }
                    })
                    .collect();
            if fields.is_empty() {
                file.format.to_string()
            } else {
                format!("{}: {}", file.format, fields.join(", "))
            }
        };
    let formats: BTreeSet<_> = input.files.iter().map(describe).collect();
    let source = match &input.files[..] {
        [only] => only.path.clone(),
        files => counted(files.len() as u64, "file"),
    };
    let mut text = format!(
        "Read {} from {source} ({})",
        counted(input.requests, "request"),
        formats.into_iter().take(3).collect::<Vec<_>>().join("; ")
    );
    if let Some((first, last)) = input.first_time.zip(input.last_time) {
        text += &format!(", {} to {}", time(first), time(last));
    }
    text += &format!(". Keyed by {}.", key(keying));
    let left_out = [
        (input.errors, "failed"),
        (input.redacted, "redacted"),
        (input.skipped, "unreadable"),
        (input.duplicates, "logged twice"),
    ];
    let left_out: Vec<_> = left_out
        .into_iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, why)| format!("{} {why}", count(number)))
        .collect();
    if !left_out.is_empty() {
        text += &format!(" Left out: {}.", left_out.join(", "));
    }
    if input.lossy > 0 {
        text += &format!(
            " {} had text or an image cut by the logger, and may seem to repeat.",
            counted(input.lossy, "request")
        );
    }
    if !input.unpriced_models.is_empty() {
        text += &format!(
            " Money figures leave out calls without a price: {}.",
            input.unpriced_models.iter().take(5).cloned().collect::<Vec<_>>().join(", ")
        );
    }
    if let Some(Sampling { rate, margin }) = sampling {
        text += &format!(
            " Estimated from the hottest clusters and {} of the others: the overall rate is within {:.2} points, 19 times in 20.",
            percent(rate),
            margin * 100.0
        );
    }
    document.note(text);
}
