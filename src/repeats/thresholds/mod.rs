//! What a semantic cache would gain and get wrong at each threshold.

mod judge;

use rayon::prelude::*;
use serde::Serialize;

use self::judge::Judge;
use super::groups::{Repetition, repetition};
use crate::answers::{Answers, Exchange};
use crate::cost::reachable_hit_rate;
use crate::prompts::semantic::{Link, Step};
use crate::traffic::{Paraphrases, Trace, Traffic};
use crate::units::{ratio, significant};

/// The share of all hits that paraphrases may get wrong at the advised threshold.
const WRONG_BUDGET: f64 = 0.01;
const FEWEST_COMPARED: usize = 20;

#[derive(Clone, Debug, Serialize)]
pub struct Thresholds {
    pub model: String,
    /// The threshold behind the `semantic` figures in the rest of the report.
    pub threshold: f64,
    /// The lowest whose wrong hits stay within 1%. `None` if there is none, or no evidence.
    pub advised_threshold: Option<f64>,
    /// Whether enough answers were logged to advise on.
    pub has_evidence: bool,
    /// How often successive answers to one `similar` cluster disagree anyway.
    pub usual_disagreement: Option<f64>,
    pub prompts: usize,
    pub embedded: usize,
    /// Too long for the model, or with tokens that it lacks: these never merge.
    pub unreadable: usize,
    pub sweep: Vec<AtThreshold>,
    /// Merges at the chosen threshold: those whose answers disagree first, then the least alike.
    pub worst_pairs: Vec<Pair>,
}

#[derive(Clone, Debug, Serialize)]
pub struct AtThreshold {
    pub threshold: f64,
    #[serde(flatten)]
    pub repetition: Repetition,
    /// The range of an estimated repeat rate.
    pub repeat_rate_interval: Option<[f64; 2]>,
    /// Within the TTL ceilings.
    pub hit_rate: Option<f64>,
    /// The share of the requests merged as paraphrases whose logged answers disagree.
    pub disagreement: Option<f64>,
    #[serde(skip)]
    is_safe: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Pair {
    pub similarity: f64,
    pub requests: u64,
    pub answers_disagree: Option<bool>,
    pub examples: [Exchange; 2],
}

impl Thresholds {
    pub fn new(
        traffic: &Traffic,
        paraphrases: &Paraphrases,
        answers: &Answers<'_>,
        most: usize,
    ) -> Self {
        let (found, judge) = (&paraphrases.sweep, Judge::new(traffic, paraphrases, answers));
        let sweep: Vec<_> = found
            .steps
            .par_iter()
            .map(|step| AtThreshold::new(paraphrases, &judge, step))
            .collect();
        let has_evidence = sweep.iter().any(|step| step.disagreement.is_some());
        Self {
            model: found.model.clone(),
            threshold: sweep[found.chosen].threshold,
            advised_threshold: lowest_safe(&sweep),
            has_evidence,
            usual_disagreement: judge.usual_disagreement,
            prompts: found.candidates,
            embedded: found.embedded,
            unreadable: found.unreadable,
            worst_pairs: worst_pairs(paraphrases, &judge, most),
            sweep,
        }
    }

    /// The figures at the chosen threshold.
    pub fn chosen(&self) -> Option<&AtThreshold> {
        self.sweep.iter().find(|step| step.threshold == self.threshold)
    }
}

/// The lowest threshold that is safe, as every higher one with evidence is.
fn lowest_safe(sweep: &[AtThreshold]) -> Option<f64> {
    let judged = sweep.iter().rev().skip_while(|step| step.disagreement.is_none());
    judged.take_while(|step| step.is_safe).last().map(|step| step.threshold)
}

/// Each `similar` cluster that joins another, with its link.
fn followers(step: &Step) -> impl Iterator<Item = (u32, Link)> {
    (0..).zip(&step.leaders).filter_map(|(follower, link)| Some((follower, (*link)?)))
}

impl AtThreshold {
    fn new(paraphrases: &Paraphrases, judge: &Judge<'_>, step: &Step) -> Self {
        let (traffic, sizes) = (judge.traffic, &paraphrases.similar.sizes);
        let clusters = paraphrases.clusters(step);
        let (mut merged, mut compared, mut disagreeing, mut pairs) = (0.0, 0.0, 0.0, 0);
        for (follower, link) in followers(step) {
            let requests = f64::from(sizes[follower as usize]);
            merged += requests;
            if let Some(rows) = judge.closest(link.leader, follower) {
                pairs += 1;
                compared += requests;
                disagreeing += requests * f64::from(judge.disagree(rows));
            }
        }
        let disagreement = ratio(disagreeing, compared).filter(|_| pairs >= FEWEST_COMPARED);
        let requests = traffic.answered.len() as f64;
        let wrong_hits =
            disagreement.map(|share| (share - judge.usual_disagreement.unwrap_or(0.0)) * merged);

        let mut repetition = repetition(traffic, &clusters);
        let rate = |merged: f64| 1.0 - (sizes.len() as f64 - merged) / requests;
        if let Some(estimate) = step.estimate {
            repetition.distinct = (sizes.len() as f64 - estimate.merged).round() as u64;
            repetition.repeat_rate = Some(rate(estimate.merged));
        }
        Self {
            threshold: significant(step.threshold.into()),
            repeat_rate_interval: step
                .estimate
                .map(|estimate| [estimate.low, estimate.high].map(rate)),
            hit_rate: reachable_hit_rate(
                traffic,
                &Trace::of_clusters(traffic, traffic.keying, &clusters),
            ),
            is_safe: wrong_hits.is_some_and(|wrong| {
                wrong <= WRONG_BUDGET * (requests - clusters.sizes.len() as f64)
            }),
            repetition,
            disagreement,
        }
    }
}

fn worst_pairs(paraphrases: &Paraphrases, judge: &Judge<'_>, most: usize) -> Vec<Pair> {
    let verdict =
        |follower, link: Link| Some(judge.disagree(judge.closest(link.leader, follower)?));
    let mut merges: Vec<_> =
        followers(&paraphrases.sweep.steps[paraphrases.sweep.chosen]).collect();
    merges.sort_by(|(_, a), (_, b)| a.similarity.total_cmp(&b.similarity));
    merges.sort_by_cached_key(|&(follower, link)| verdict(follower, link) != Some(true));
    let pair = |(follower, link): (u32, Link)| {
        let first_rows = [link.leader, follower].map(|it| paraphrases.representatives[it as usize]);
        let rows = judge.closest(link.leader, follower).unwrap_or(first_rows);
        Pair {
            similarity: significant(link.similarity.into()),
            requests: paraphrases.similar.sizes[follower as usize].into(),
            answers_disagree: verdict(follower, link),
            examples: rows.map(|row| Exchange::of(judge.traffic, row)),
        }
    };
    merges.into_iter().take(most).map(pair).collect()
}
