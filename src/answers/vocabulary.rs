//! Learns which words are facts. A fact stays from one answer to the next until it changes, so it
//! comes in runs; wording comes and goes at random. The measure is Cohen's kappa between
//! neighbouring answers to one question, pooled over questions.

use foldhash::{HashMap, HashMapExt};
use rayon::prelude::*;

use super::terms::{self, Kind, Term};
use super::{spread, texts, with_answers};
use crate::traffic::{Arrival, Trace, Traffic};

const QUESTIONS: usize = 300;
const ANSWERS_EACH: usize = 96;
/// How many neighbouring pairs' worth of doubt a word starts with.
const DOUBT: f64 = 6.0;
/// A word that varies in no more questions than this speaks for words that were never seen to.
const RARE: u32 = 3;
/// Runs must lie this many standard deviations beyond chance, since thousands of words are tried.
const SIGNIFICANT: f64 = 3.5;
/// This fraction of a question's gaps count as short: even a fast fact holds across them.
const SHORT_PART: usize = 3;
/// The kappa across short gaps of a lasting word, and of a firm one.
const LASTING: f64 = 0.45;
const FIRM: f64 = 0.75;

/// What the log shows about a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Wording,
    Lasting,
    /// So steady that its coming or going alone is a change.
    Firm,
}

#[derive(Debug, Default)]
pub struct Vocabulary {
    standings: HashMap<u32, Standing>,
    rare_words_last: bool,
}

/// How often neighbouring answers agree on a term, beyond chance.
#[derive(Clone, Copy, Default)]
struct Runs {
    /// Neighbours that both have it, less those that would by chance.
    excess: f64,
    /// The excess if the term came in a single run.
    room: f64,
    /// How often it came or went across a short gap, and how often it would by chance.
    flips: f64,
    chance_flips: f64,
    questions: u32,
}

impl Runs {
    fn add(&mut self, other: Self) {
        self.excess += other.excess;
        self.room += other.room;
        self.flips += other.flips;
        self.chance_flips += other.chance_flips;
        self.questions += other.questions;
    }

    fn kappa(self, prior: f64) -> f64 {
        (self.excess + DOUBT * prior) / (self.room + DOUBT)
    }

    /// `prior` is the kappa of a word that nothing is known about.
    fn standing(self, prior: f64) -> Option<Standing> {
        let comes_in_runs = self.excess >= SIGNIFICANT * (self.room / 2.0).sqrt();
        match (self.chance_flips - self.flips) / (self.chance_flips + 0.5) {
            FIRM.. if comes_in_runs => Some(Standing::Firm),
            LASTING.. if comes_in_runs => Some(Standing::Lasting),
            _ => (self.room >= DOUBT && self.kappa(prior) < LASTING).then_some(Standing::Wording),
        }
    }
}

impl Vocabulary {
    pub fn learn(traffic: &Traffic, trace: &Trace) -> Self {
        let questions: Vec<_> = trace.hottest(QUESTIONS).into_iter().map(with_answers).collect();
        let over_time =
            pool(traffic, &questions, |answers| spread(answers, ANSWERS_EACH).collect());
        // What belongs to one user flips like wording between users, yet holds for each of them.
        let within_users = pool(traffic, &questions, |answers| by_returning_user(traffic, answers));

        let mut rare = Runs::default();
        let mut rare_terms: Vec<_> = over_time
            .iter()
            .filter(|(term, runs)| term.kind != Kind::Pairing && runs.questions <= RARE)
            .collect();
        rare_terms.sort_unstable_by_key(|(term, _)| **term);
        rare_terms.into_iter().for_each(|(_, runs)| rare.add(*runs));
        // With nothing to go by, words count: that errs towards shorter TTLs.
        let prior = rare.kappa(1.0);

        let of_users = within_users
            .iter()
            .filter(|(_, runs)| runs.kappa(0.0) >= LASTING)
            .map(|(term, _)| (term.id, Standing::Lasting));
        let mut standings = HashMap::new();
        for (id, standing) in over_time
            .iter()
            .filter_map(|(term, runs)| Some((term.id, runs.standing(prior)?)))
            .chain(of_users)
        {
            let best = standings.entry(id).or_insert(standing);
            *best = standing.max(*best);
        }
        Self { standings, rare_words_last: prior >= LASTING }
    }

    pub fn standing(&self, id: u32) -> Option<Standing> {
        self.standings.get(&id).copied()
    }

    /// Whether a word without a standing of its own counts as a fact.
    pub fn rare_words_last(&self) -> bool {
        self.rare_words_last
    }
}

/// The answers of users who asked more than once, each user's together.
fn by_returning_user<'t>(traffic: &Traffic, answers: &[&'t Arrival]) -> Vec<&'t Arrival> {
    let answers = answers.iter().take_while(|_| traffic.has_users());
    let mut by_user: Vec<_> =
        answers.filter_map(|&answer| Some((traffic.user(answer.row)?, answer))).collect();
    by_user.sort_by_key(|(user, _)| *user);
    let returning = by_user.chunk_by(|a, b| a.0 == b.0).filter(|answers| answers.len() > 1);
    returning
        .flat_map(|answers| answers.iter().take(8))
        .map(|(_, answer)| *answer)
        .take(ANSWERS_EACH)
        .collect()
}

fn pool<'t>(
    traffic: &Traffic,
    questions: &[Vec<&'t Arrival>],
    order: impl Fn(&[&'t Arrival]) -> Vec<&'t Arrival> + Sync,
) -> HashMap<Term, Runs> {
    let each: Vec<_> =
        questions.par_iter().map(|answers| runs_in(traffic, &order(answers))).collect();
    let mut pooled = HashMap::<Term, Runs>::new();
    for (term, runs) in each.into_iter().flatten() {
        pooled.entry(term).or_default().add(runs);
    }
    pooled
}

fn runs_in(traffic: &Traffic, answers: &[&Arrival]) -> Vec<(Term, Runs)> {
    // Bit n of a mask stands for the n-th answer, or for the gap after it.
    let answers = &answers[..answers.len().min(u128::BITS as usize - 1)];
    let mut gaps: Vec<_> =
        answers.windows(2).map(|pair| pair[1].time_ms - pair[0].time_ms).zip(0..).collect();
    gaps.sort_unstable();
    let short = gaps
        .iter()
        .take(gaps.len().div_ceil(SHORT_PART))
        .fold(0_u128, |mask, (_, n)| mask | 1_u128 << n);

    let mut seen = HashMap::<Term, u128>::new();
    for (n, text) in
        texts(traffic, answers.iter().map(|arrival| arrival.row)).into_iter().enumerate()
    {
        for term in terms::read(text).0 {
            *seen.entry(term).or_default() |= 1 << n;
        }
    }
    let (total, count) = (answers.len() as f64, |mask: u128| f64::from(mask.count_ones()));
    let varying =
        seen.into_iter().filter(|&(_, mask)| count(mask) > 1.0 && count(mask) < total - 1.0);
    let runs = |mask: u128| {
        let with = count(mask);
        let by_chance = with * (with - 1.0) / total;
        Runs {
            excess: count(mask & mask >> 1) - by_chance,
            room: with - 1.0 - by_chance,
            flips: count((mask ^ mask >> 1) & short),
            chance_flips: count(short) * 2.0 * with * (total - with) / (total * (total - 1.0)),
            questions: 1,
        }
    };
    varying.map(|(term, mask)| (term, runs(mask))).collect()
}
