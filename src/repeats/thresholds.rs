//! What a semantic cache would gain and get wrong at each threshold.

use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;

use super::groups::{Repetition, repetition};
use crate::answers::{Answers, Exchange};
use crate::cost::reachable_hit_rate;
use crate::prompts::semantic::Step;
use crate::traffic::{Paraphrases, RowId, Trace, Traffic};
use crate::units::ratio;

/// The share of all hits that paraphrases may get wrong at the advised threshold.
const WRONG_BUDGET: f64 = 0.01;
const FEWEST_COMPARED: usize = 20;
const BASELINE_PAIRS: usize = 5_000;
/// Answers with no facts in common to contradict still disagree if they share under this fraction
/// of the words that answers to one question usually do.
const USUAL_OVERLAP_PART: f64 = 0.5;
/// The usual overlap, where no question was answered twice.
const ASSUMED_OVERLAP: f64 = 0.4;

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

/// Compares the logged answers of `similar` clusters.
struct Judge<'a> {
    traffic: &'a Traffic,
    answers: &'a Answers<'a>,
    /// The requests of each cluster whose answers are at hand, in time order.
    answered: HashMap<u32, Vec<RowId>>,
    least_overlap: f64,
    usual_disagreement: Option<f64>,
}

impl<'a> Judge<'a> {
    fn new(traffic: &'a Traffic, paraphrases: &Paraphrases, answers: &'a Answers<'a>) -> Self {
        let (mut answered, mut successive) = (HashMap::<_, Vec<_>>::default(), Vec::new());
        for (&row, &cluster) in traffic
            .answered
            .iter()
            .zip(&paraphrases.similar.of)
            .filter(|(row, _)| traffic.answer(**row).is_some())
        {
            let rows = answered.entry(cluster).or_default();
            successive.extend(
                rows.last()
                    .filter(|_| rows.len() <= 3 && successive.len() < BASELINE_PAIRS)
                    .map(|&last| [last, row]),
            );
            rows.push(row);
        }
        let mut overlaps: Vec<_> = successive.iter().map(|&rows| answers.overlap(rows)).collect();
        overlaps.sort_by(f64::total_cmp);
        let usual_overlap = overlaps.get(overlaps.len() / 2).copied().unwrap_or(ASSUMED_OVERLAP);
        let mut judge = Self {
            traffic,
            answers,
            answered,
            least_overlap: USUAL_OVERLAP_PART * usual_overlap,
            usual_disagreement: None,
        };
        judge.usual_disagreement = ratio(
            successive.iter().filter(|&&rows| judge.disagree(rows)).count() as f64,
            successive.len() as f64,
        );
        judge
    }

    /// An answer of the leader and the follower's first, as close in time as they come.
    fn closest(&self, leader: u32, follower: u32) -> Option<[RowId; 2]> {
        let time = |row: RowId| self.traffic.call(row).time_ms();
        let (theirs, first) = (self.answered.get(&leader)?, self.answered.get(&follower)?[0]);
        Some([
            theirs[theirs.partition_point(|&row| time(row) <= time(first)).saturating_sub(1)],
            first,
        ])
    }

    fn disagree(&self, rows: [RowId; 2]) -> bool {
        let [a, b] = rows.map(|row| self.answers.facts(row));
        a.zip(b).is_some_and(|(a, b)| a.differ(&b))
            || self.answers.overlap(rows) < self.least_overlap
    }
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
            advised_threshold: sweep
                .iter()
                .rev()
                .skip_while(|step| step.disagreement.is_none())
                .take_while(|step| step.is_safe)
                .last()
                .map(|step| step.threshold),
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

impl AtThreshold {
    fn new(paraphrases: &Paraphrases, judge: &Judge<'_>, step: &Step) -> Self {
        let (traffic, sizes) = (judge.traffic, &paraphrases.similar.sizes);
        let clusters = paraphrases.clusters(step);
        let (mut merged, mut compared, mut disagreeing, mut pairs) = (0.0, 0.0, 0.0, 0);
        for (follower, link) in
            (0..).zip(&step.leaders).filter_map(|(follower, link)| Some((follower, (*link)?)))
        {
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
            threshold: rounded(step.threshold),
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

/// Keeps 0.87 from being written as 0.8700000047683716.
fn rounded(cosine: f32) -> f64 {
    (f64::from(cosine) * 1e4).round() / 1e4
}

fn worst_pairs(paraphrases: &Paraphrases, judge: &Judge<'_>, most: usize) -> Vec<Pair> {
    let links = (0..).zip(&paraphrases.sweep.steps[paraphrases.sweep.chosen].leaders);
    let mut pairs: Vec<_> = links
        .filter_map(|(follower, link)| {
            let link = (*link)?;
            let rows = judge.closest(link.leader, follower);
            let shown = rows.unwrap_or(
                [link.leader, follower]
                    .map(|cluster| paraphrases.representatives[cluster as usize]),
            );
            Some((rows.map(|rows| judge.disagree(rows)), link.similarity, follower, shown))
        })
        .collect();
    pairs.sort_by(|a, b| (b.0 == Some(true)).cmp(&(a.0 == Some(true))).then(a.1.total_cmp(&b.1)));
    let pair = |(answers_disagree, similarity, follower, rows): (_, _, u32, [RowId; 2])| Pair {
        similarity: rounded(similarity),
        requests: paraphrases.similar.sizes[follower as usize].into(),
        answers_disagree,
        examples: rows.map(|row| Exchange::of(judge.traffic, row)),
    };
    pairs.into_iter().take(most).map(pair).collect()
}
