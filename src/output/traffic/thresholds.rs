//! The sweep of a semantic cache's thresholds.

use crate::output::Column::{Literal, Number, Text};
use crate::output::Document;
use crate::repeats::{AtThreshold, Repeats, Thresholds};
use crate::units::{count, money, or_dash, percent};

pub fn sweep(document: &mut Document, repeats: &Repeats) {
    let Some(semantic) = &repeats.semantic else {
        return;
    };
    let row = |step: &AtThreshold| {
        let range = step
            .repeat_rate_interval
            .map(|[low, high]| format!(" ({} to {})", percent(low), percent(high)))
            .unwrap_or_default();
        let roles = [
            (Some(step.threshold) == semantic.advised_threshold, "advised"),
            (step.threshold == semantic.threshold, "used above"),
        ];
        vec![
            format!("{:.2}", step.threshold),
            or_dash(step.repetition.repeat_rate, percent) + &range,
            or_dash(step.hit_rate, percent),
            or_dash(step.repetition.avoidable_spend, money),
            or_dash(step.disagreement, percent),
            roles
                .into_iter()
                .filter(|(is, _)| *is)
                .map(|(_, role)| role)
                .collect::<Vec<_>>()
                .join(", "),
        ]
    };
    document.heading("Would a semantic cache pay?");
    document.text(advice(semantic));
    document.table(
        [
            Number("Threshold"),
            Number("Repeat rate"),
            Number("Hit rate"),
            Number("Avoidable"),
            Number("Answers disagree"),
            Text(""),
        ],
        semantic.sweep.iter().map(row),
    );
    let usual = semantic.usual_disagreement.map(|share| {
        format!("; answers to one and the same question do in {} of pairs", percent(share))
    });
    document.note(format!(
        "The hit rate is within the TTL ceilings. Disagreement is among requests merged as paraphrases{}. {} embedded {} of {} prompts; {} were too long or foreign to it, and never merge.",
        usual.unwrap_or_default(),
        semantic.model,
        count(semantic.embedded as u64),
        count(semantic.prompts as u64),
        count(semantic.unreadable as u64)
    ));
    if !semantic.worst_pairs.is_empty() {
        document.heading("The worst pairs");
        let rows = semantic.worst_pairs.iter().map(|pair| {
            let answers = or_dash(pair.answers_disagree, |disagree| {
                if disagree { "disagree" } else { "agree" }.to_owned()
            });
            vec![
                pair.examples[0].prompt.clone(),
                pair.examples[1].prompt.clone(),
                format!("{:.2}", pair.similarity),
                answers,
            ]
        });
        document.table(
            [
                Literal("The answer to"),
                Literal("would be served for"),
                Number("Cosine"),
                Text("Answers"),
            ],
            rows,
        );
    }
}

fn advice(semantic: &Thresholds) -> String {
    match semantic.advised_threshold {
        Some(threshold) => format!("{threshold:.2} is the lowest threshold at which the logged answers show under 1% of hits to be wrong."),
        None if semantic.has_evidence => "At no threshold do the logged answers show under 1% of hits to be wrong: stay with `--match similar`.".to_owned(),
        None => format!("Too few merged prompts have logged answers to advise by: keep {:.2}, and read the worst pairs.", semantic.threshold),
    }
}
