//! How fast a category's answers change, apart from how much they are merely reworded.

mod grid;
mod mixture;
mod pairs;

use std::ops::Range;

use rayon::prelude::*;
use serde::Serialize;

pub use grid::Curve;

use crate::answers::Answer;
use crate::units::{DAY, HOUR};
use grid::{ByRate, KNOTS, NOISES, RATES};
use mixture::Mixture;
use pairs::Pairs;

const FEWEST_PAIRS: usize = 20;
const MOST_NOISE: f64 = 0.5;
/// The mixture is fitted to the most asked questions, which get the hits.
const QUESTIONS_FITTED: usize = 1_500;
/// A question is a fast one if it is this sure to change this many times as often as the median.
const FAST: (f32, f64) = (0.8, 16.0);
/// The 95th percentile of the normal distribution, and the upper 95% bound on a count of none.
const Z: f64 = 1.645;
const UNSEEN_CHANGES: f64 = 3.0;

/// Why a log cannot tell how long a category's answers last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NoEvidence {
    NoAnswers,
    TooFewPairs,
    /// Most answers differ however short the gap.
    TooNoisy,
}

/// The rates of change of one category's questions.
#[derive(Debug)]
pub struct Freshness {
    /// The odds of each rate for the most asked questions, in their order.
    questions: Vec<ByRate>,
    /// The same for any other question.
    others: Curve,
    /// What to multiply a stale rate by for the ends of its 90% interval.
    bounds: [f64; 2],
    pub change: Change,
}

/// What a report says about the fit. Shares are of repeats.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    /// Pairs of successive answers that were compared.
    pub pairs: usize,
    /// ε: how often two answers seem to differ when nothing has changed.
    pub noise: f64,
    /// The share whose answers differ at any gap, so that their changes cannot be seen.
    pub unreadable: f64,
    /// The median, over repeats, of the mean time between changes.
    pub median_life_seconds: f64,
    /// Its 90% interval. The top is `None` when too few changes were seen to set one.
    pub median_life_interval: (f64, Option<f64>),
    pub mixture: Vec<Band>,
}

/// The share of repeats whose answers change, on average, within a range of times.
#[derive(Clone, Debug, Serialize)]
pub struct Band {
    pub from_seconds: u64,
    pub to_seconds: Option<u64>,
    pub share: f64,
}

/// What is known of one question, most asked first.
pub struct Question {
    pub repeats: f64,
    pub history: Vec<Answer>,
}

impl Freshness {
    /// Fits the answers that were given during `window`.
    pub fn fit(questions: &[Question], window: &Range<i64>) -> Result<Self, NoEvidence> {
        let pairs: Vec<_> = questions
            .par_iter()
            .map(|question| {
                Pairs::of(super::within(&question.history, window, |answer| {
                    answer.time_ms
                }))
            })
            .collect();
        let count = pairs.iter().map(|pairs| pairs.count).sum();
        if count < FEWEST_PAIRS {
            return Err(NoEvidence::TooFewPairs);
        }
        let (fitted, rest) = pairs.split_at(pairs.len().min(QUESTIONS_FITTED));
        let likelihoods: Vec<_> = fitted.par_iter().map(Pairs::likelihood).collect();
        let mixture = Mixture::fit(&likelihoods);
        let odds: Vec<_> = likelihoods
            .par_iter()
            .map(|likelihood| mixture.given(likelihood))
            .chain(
                rest.par_iter()
                    .map(|pairs| mixture.given(&pairs.likelihood())),
            )
            .collect();

        let repeats: f64 = questions.iter().map(|question| question.repeats).sum();
        let mut overall = Mixture {
            noises: [0.0; NOISES.len()],
            rates: [0.0; RATES],
        };
        for (odds, question) in odds.iter().zip(questions) {
            let share = (question.repeats / repeats) as f32;
            grid::add_scaled(&mut overall.noises, &odds.noises, share);
            grid::add_scaled(&mut overall.rates, &odds.rates, share);
        }
        let bounds = bounds(fitted.iter().zip(&odds));
        let change = Change::of(&overall, count, bounds);
        if change.noise > MOST_NOISE {
            return Err(NoEvidence::TooNoisy);
        }
        Ok(Self {
            questions: odds.into_iter().map(|odds| odds.rates).collect(),
            others: Curve::of(&mixture.rates),
            bounds,
            change,
        })
    }

    /// The curve of the n-th most asked question.
    pub fn curve(&self, question: usize) -> Curve {
        self.questions
            .get(question)
            .map_or_else(|| self.others.clone(), Curve::of)
    }

    /// The 90% interval around a stale rate.
    pub fn interval(&self, stale_rate: f64) -> [f64; 2] {
        self.bounds.map(|factor| (stale_rate * factor).min(1.0))
    }

    /// The mean seconds between a question's changes, if it changes far more often than most.
    pub fn fast_life(&self, question: usize) -> Option<f64> {
        let (certainty, factor) = FAST;
        let rates = self.questions.get(question)?;
        let fast = share_with_life(rates, 0.0..self.change.median_life_seconds / factor);
        (fast >= certainty).then(|| median_life(rates))
    }
}

impl Change {
    fn of(overall: &Mixture, pairs: usize, [low, high]: [f64; 2]) -> Self {
        let edges = [Some(0), Some(HOUR), Some(DAY), Some(7 * DAY), None];
        let band = |edges: &[Option<u64>]| {
            let (from_seconds, to_seconds) = (edges[0].unwrap_or(0), edges[1]);
            let lives = from_seconds as f64..to_seconds.map_or(f64::INFINITY, |to| to as f64);
            Band {
                from_seconds,
                to_seconds,
                share: share_with_life(&overall.rates, lives).min(1.0).into(),
            }
        };
        let unreadable = overall
            .noises
            .iter()
            .zip(NOISES)
            .filter(|(_, noise)| f64::from(*noise) > MOST_NOISE);
        let median = median_life(&overall.rates);
        Self {
            pairs,
            noise: overall.mean_noise().into(),
            unreadable: unreadable.map(|(share, _)| f64::from(*share)).sum(),
            median_life_seconds: median.round(),
            median_life_interval: (
                (median / high).round(),
                (low > 0.0).then(|| (median / low).round()),
            ),
            mixture: edges.windows(2).map(band).collect(),
        }
    }
}

fn share_with_life(rates: &ByRate, lives: Range<f64>) -> f32 {
    (0..RATES)
        .filter(|&rate| lives.contains(&grid::life(rate)))
        .map(|rate| rates[rate])
        .sum()
}

/// Each rate of the grid stands for the octave around it.
fn median_life(rates: &ByRate) -> f64 {
    let mut below = 0.0;
    let mut life = grid::life(0);
    loop {
        let share = share_with_life(rates, life..life * 2.0);
        if below + share >= 0.5 || life >= grid::life(RATES - 1) {
            return life * (f64::from((0.5 - below) / share).clamp(0.0, 1.0) - 0.5).exp2();
        }
        below += share;
        life *= 2.0;
    }
}

/// The 90% interval of a factor on every rate, from its Fisher information once the noise is
/// allowed for. Without noise that information is the number of changes seen.
fn bounds<'a>(questions: impl Iterator<Item = (&'a Pairs, &'a Mixture)>) -> [f64; 2] {
    let (mut changes, mut on_rate, mut on_noise, mut on_both) = (0.0, 0.0, 0.0, 0.0);
    for (pairs, odds) in questions {
        let (curve, noise) = (
            Curve::of(&odds.rates).0.map(f64::from),
            f64::from(odds.mean_noise()),
        );
        for at in &pairs.by_gap {
            let (knot, next) = (at.knot, (at.knot + 1).min(KNOTS - 1));
            let (gap, step) = (
                grid::knot_seconds(knot),
                (grid::knot_seconds(next) - grid::knot_seconds(knot)).max(0.5),
            );
            let differ = noise + (1.0 - noise) * curve[knot];
            let by_rate = (1.0 - noise) * gap * (curve[next] - curve[knot]) / step;
            let by_noise = 1.0 - curve[knot];
            let count = f64::from(at.agree + at.differ);
            let weight = count / (differ * (1.0 - differ));
            changes += count * by_rate;
            on_rate += weight * by_rate * by_rate;
            on_noise += weight * by_noise * by_noise;
            on_both += weight * by_rate * by_noise;
        }
    }
    let error = Z / (on_rate - on_both * on_both / on_noise).max(1e-12).sqrt();
    [
        (1.0 - error).max(0.0),
        1.0 + error.hypot(UNSEEN_CHANGES / changes.max(1e-12)),
    ]
}
