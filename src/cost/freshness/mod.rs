//! How fast a category's answers change, apart from how much they are merely reworded.

mod grid;
mod mixture;
mod pace;
mod pairs;

use std::ops::Range;

use rayon::prelude::*;
use serde::Serialize;

pub use grid::Curve;

use crate::answers::Answer;
use crate::units::{DAY, HOUR};
use grid::{ByRate, NOISES, RATES};
use mixture::Mixture;
use pace::Pace;
use pairs::Pairs;

const FEWEST_PAIRS: usize = 20;
const MOST_NOISE: f64 = 0.5;
/// Answers are not shown to last while more repeats than this cannot be read.
const MOST_UNREADABLE: f64 = 0.05;
/// The mixture is fitted to the most asked questions, which get the hits.
const QUESTIONS_FITTED: usize = 1_500;
/// A fast question changes this many times as often as the median one.
const FAST_FACTOR: f64 = 16.0;
/// How sure that must be, or that a question's answers cannot be read.
const CERTAINTY: f32 = 0.8;
/// The ranges of lives, in seconds, by which a report describes the mixture.
const BANDS: [(u64, Option<u64>); 4] =
    [(0, Some(HOUR)), (HOUR, Some(DAY)), (DAY, Some(7 * DAY)), (7 * DAY, None)];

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
    /// The places of those whose answers differ at any gap.
    pub unreadable: Vec<usize>,
    /// The curve of any other question.
    others: Curve,
    pace: Pace,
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
                Pairs::of(super::within(&question.history, window, |answer| answer.time_ms))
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
            .chain(rest.par_iter().map(|pairs| mixture.given(&pairs.likelihood())))
            .collect();

        let repeats: f64 = questions.iter().map(|question| question.repeats).sum();
        let mut overall = Mixture { noises: [0.0; NOISES.len()], rates: [0.0; RATES] };
        for (odds, question) in odds.iter().zip(questions) {
            let share = (question.repeats / repeats) as f32;
            grid::add_scaled(&mut overall.noises, &odds.noises, share);
            grid::add_scaled(&mut overall.rates, &odds.rates, share);
        }
        let pace = Pace::fit(fitted.iter().zip(&odds));
        let is_unreadable = |&n: &usize| noisy(&odds[n]) >= CERTAINTY || pairs[n].never_agree();
        let unreadable: Vec<_> = (0..pairs.len()).filter(is_unreadable).collect();
        let share = unreadable.iter().map(|&n| questions[n].repeats).sum::<f64>() / repeats;
        let mut change = Change::of(&overall, count, pace);
        change.unreadable = change.unreadable.max(share);
        if change.noise > MOST_NOISE {
            return Err(NoEvidence::TooNoisy);
        }
        Ok(Self {
            unreadable,
            questions: odds.into_iter().map(|odds| odds.rates).collect(),
            others: Curve::of(&mixture.rates, pace.factor),
            pace,
            change,
        })
    }

    /// Whether the changes of nearly all repeats can be seen.
    pub fn is_readable(&self) -> bool {
        self.change.unreadable <= MOST_UNREADABLE
    }

    /// The curve of the n-th most asked question, if its changes can be seen.
    pub fn curve(&self, question: usize) -> Option<Curve> {
        let own = |rates| Curve::of(rates, self.pace.factor);
        let curve = || self.questions.get(question).map_or_else(|| self.others.clone(), own);
        self.unreadable.binary_search(&question).is_err().then(curve)
    }

    /// The 90% interval around a stale rate.
    pub fn interval(&self, stale_rate: f64) -> [f64; 2] {
        self.pace.bounds.map(|factor| (stale_rate * factor).min(1.0))
    }

    /// The mean seconds between a question's changes, if it changes far more often than most.
    pub fn fast_life(&self, question: usize) -> Option<f64> {
        let rates = self.questions.get(question)?;
        let fast = share_with_life(rates, 0.0..self.change.median_life_seconds / FAST_FACTOR);
        (fast >= CERTAINTY).then(|| median_life(rates) / self.pace.factor)
    }
}

impl Change {
    fn of(overall: &Mixture, pairs: usize, pace: Pace) -> Self {
        let [low, high] = pace.bounds;
        let band = |(from_seconds, to_seconds): (u64, Option<u64>)| {
            let lives = from_seconds as f64..to_seconds.map_or(f64::INFINITY, |to| to as f64);
            let share = share_with_life(&overall.rates, lives).min(1.0).into();
            Band { from_seconds, to_seconds, share }
        };
        let median = median_life(&overall.rates) / pace.factor;
        Self {
            pairs,
            noise: overall.mean_noise().into(),
            unreadable: noisy(overall).into(),
            median_life_seconds: median.round(),
            median_life_interval: (
                (median / high).round(),
                (low > 0.0).then(|| (median / low).round()),
            ),
            mixture: BANDS.map(band).into(),
        }
    }
}

/// The odds that answers differ at any gap.
fn noisy(odds: &Mixture) -> f32 {
    let noisy = odds.noises.iter().zip(NOISES).filter(|(_, noise)| f64::from(*noise) > MOST_NOISE);
    noisy.map(|(share, _)| share).sum()
}

fn share_with_life(rates: &ByRate, lives: Range<f64>) -> f32 {
    (0..RATES).filter(|&rate| lives.contains(&grid::life(rate))).map(|rate| rates[rate]).sum()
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
