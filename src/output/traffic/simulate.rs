//! The `simulate` report.

use serde_json::json;

use super::{
    CATEGORIES_LISTED, NO_PRICES, hours, key, outcome, provenance, saving, saving_title, ttl,
};
use crate::cost::{CategoryTrial, Hour, Peak, Simulation, Trial};
use crate::output::Column::{Literal, Number, Text};
use crate::output::csv::Rows;
use crate::output::{Block, Document, Report};
use crate::units::{bytes, count, counted, duration, money, or_dash, percent, time};

impl Report for Simulation {
    fn document(&self) -> Document {
        let mut document = Document::new(verdict(self));
        side_by_side(&mut document, self);
        if self.trials().any(|trial| trial.refused_hits > 0) {
            document.note(
                "Permanent errors are in no other figure here; JSON has what absorbing them saves.",
            );
        }
        for trial in self.trials() {
            by_category(&mut document, trial);
        }
        document.heading(format!("Hour by hour: {}", self.first.policy.name));
        let runs: Vec<_> = self.trials().map(|it| (&*it.policy.name, &*it.hours)).collect();
        document.push(hours::chart(&runs));
        if let Some((second, minute)) = self.first.peak_second.zip(self.first.peak_minute) {
            document.text(format!(
                "The origin's busiest second was {} and its busiest minute began at {}.",
                time(second.start),
                time(minute.start)
            ));
        }
        provenance(&mut document, &self.input, self.first.matching, self.sampling);
        document.push(Block::Next(next_steps(self)));
        document
    }

    fn rows(&self) -> Rows {
        let row = |trial: &Trial, hour: &Hour| {
            json!([
                trial.policy.name,
                hour.start,
                hour.requests,
                hour.hits,
                hour.hit_rate,
                hour.origin_calls
            ])
        };
        Rows {
            header: &["policy", "hour", "requests", "hits", "hit_rate", "origin_calls"],
            rows: self
                .trials()
                .flat_map(|trial| trial.hours.iter().map(move |hour| row(trial, hour)))
                .collect(),
        }
    }
}

fn verdict(simulation: &Simulation) -> String {
    let mut sentences: Vec<_> = simulation
        .trials()
        .map(|trial| format!("With {} a cache {}.", trial.policy.name, outcome(&trial.total)))
        .collect();
    sentences.extend(
        simulation
            .observed_hit_rate
            .map(|rate| format!("The log itself shows {} hits.", percent(rate))),
    );
    if simulation.trials().any(|trial| trial.leaking_hits > 0) {
        sentences.push("Some of these hits could hand one user another's answer.".to_owned());
    }
    sentences.join(" ")
}

fn side_by_side(document: &mut Document, simulation: &Simulation) {
    let calls = |peak: Option<Peak>| or_dash(peak, |peak| count(peak.origin_calls));
    let service = |trial: &Trial| {
        let total = &trial.total;
        vec![
            trial.policy.name.clone(),
            count(total.hits),
            percent(total.hit_rate),
            or_dash(total.stale_hits, |hits| count(hits.round() as u64)),
            bytes(trial.peak_memory_bytes),
            or_dash(total.cost_per_month, money),
            saving(total),
        ]
    };
    let origin = |trial: &Trial| {
        vec![
            trial.policy.name.clone(),
            count(trial.total.origin_calls),
            count(trial.total.stampede_misses),
            calls(trial.peak_second),
            calls(trial.peak_minute),
            count(trial.refused_hits),
        ]
    };
    document.table(
        [
            Text("Policy"),
            Number("Hits"),
            Number("Hit rate"),
            Number("Stale hits"),
            Number("Peak memory"),
            Number("Cost a month"),
            Number(saving_title(&simulation.first.total)),
        ],
        simulation.trials().map(service),
    );
    document.table(
        [
            Text("Policy"),
            Number("Origin calls"),
            Number("Stampede misses"),
            Number("Peak second"),
            Number("Peak minute"),
            Number("Errors absorbed"),
        ],
        simulation.trials().map(origin),
    );
}

fn by_category(document: &mut Document, trial: &Trial) {
    let row = |category: &CategoryTrial| {
        let figures = &category.figures;
        vec![
            category.name.clone(),
            count(figures.requests),
            ttl(category.ttl_seconds),
            duration(category.jitter_seconds as f64),
            percent(figures.hit_rate),
            or_dash(figures.stale_rate, percent),
            saving(figures),
        ]
    };
    document.heading(format!("{}, keyed by {}", trial.policy.name, key(trial.matching)));
    document.table(
        [
            Literal("Category"),
            Number("Requests"),
            Number("TTL"),
            Number("Jitter"),
            Number("Hits"),
            Number("Stale"),
            Number(saving_title(&trial.total)),
        ],
        trial.categories.iter().take(CATEGORIES_LISTED).map(row),
    );
    if trial.categories.len() > CATEGORIES_LISTED {
        let all = count(trial.categories.len() as u64);
        document.note(format!("`--format json` lists all {all} categories."));
    }
}

fn leak(trial: &Trial) -> Option<String> {
    let leaking = trial.categories.iter().filter(|category| category.leaking_hits > 0);
    let names: Vec<_> = leaking.map(|category| category.name.as_str()).collect();
    (!names.is_empty()).then(|| {
        format!(
            "Do not ship {} as it is: {} in {} could hand one user another's answer. Give those \
             a TTL of 0, or key them by user.",
            trial.policy.name,
            counted(trial.leaking_hits, "hit"),
            names.join(", ")
        )
    })
}

fn staleness(trial: &Trial) -> Option<String> {
    let too_stale = trial.categories.iter().filter_map(|category| {
        let rate = category.figures.stale_rate.filter(|&rate| rate > category.stale_budget)?;
        Some(format!("{} in {}", percent(rate), category.name))
    });
    let too_stale: Vec<_> = too_stale.take(5).collect();
    let name = &trial.policy.name;
    (!too_stale.is_empty()).then(|| {
        format!("Shorten {name}: its stale hits pass the budget, at {}.", too_stale.join(", "))
    })
}

fn next_steps(simulation: &Simulation) -> Vec<String> {
    let mut steps: Vec<_> = simulation.trials().filter_map(leak).collect();
    steps.extend(simulation.trials().filter_map(staleness));
    let total = &simulation.first.total;
    if total.stampede_misses * 100 > total.origin_calls {
        steps.push("Try `--single-flight`: many calls were made while another for the same key was under way.".to_owned());
    }
    if total.mean_price.is_none() {
        steps.push(NO_PRICES.to_owned());
    }
    steps.push("Repeat `--ttl` or `--policy` to compare policies, or see what a restart does with `--flush-at TIME`. `--format csv` lists every hour.".to_owned());
    steps
}
