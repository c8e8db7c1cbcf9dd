//! How `repeats`, `recommend`, `simulate` and `key` read.

mod advice;
pub mod assignments;
mod curve;
pub mod export;
mod hours;
mod keys;
mod provenance;
pub mod recommend;
pub mod repeats;
mod simulate;
pub mod thresholds;

pub use provenance::provenance;

use crate::cost::Figures;
use crate::prompts::KeyPart;
use crate::traffic::Keying;
use crate::units::{duration, money, or_dash, percent};

/// The most rows in a table of categories.
const CATEGORIES_LISTED: usize = 30;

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
fn outcome(figures: &Figures) -> String {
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
