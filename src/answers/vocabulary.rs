//! Learns which words are facts. A fact stays from one answer to the next until it changes, so it
//! comes in runs; wording comes and goes at random. The measure is Cohen's kappa between
//! neighbouring answers to one question, pooled over questions.

use foldhash::{HashMap, HashMapExt};
use rayon::prelude::*;

use super::{spread, terms, with_answers};
use crate::traffic::{Arrival, Trace, Traffic};

const QUESTIONS: usize = 400;
const ANSWERS_EACH: usize = 96;
/// How many neighbouring pairs' worth of doubt a word starts with.
const DOUBT: f64 = 6.0;
/// A word that varies in no more questions than this speaks for words that were never seen to.
const RARE: u32 = 3;
const LASTING: f64 = 0.5;
const FIRM: f64 = 0.8;

/// What the log shows about a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// How often neighbouring answers share a term, beyond chance.
#[derive(Clone, Copy, Default)]
struct Runs {
    excess: f64,
    /// The excess if the term came in a single run.
    room: f64,
    questions: u32,
}

impl Runs {
    fn add(&mut self, other: Self) {
        self.excess += other.excess;
        self.room += other.room;
        self.questions += other.questions;
    }

    fn kappa(self, prior: f64) -> f64 {
        (self.excess + DOUBT * prior) / (self.room + DOUBT)
    }
}

impl Vocabulary {
    pub fn learn(traffic: &Traffic, trace: &Trace) -> Self {
        let questions: Vec<_> = trace
            .hottest(QUESTIONS)
            .into_iter()
            .map(with_answers)
            .collect();
        let over_time = pool(traffic, &questions, |answers| {
            spread(answers, ANSWERS_EACH).collect()
        });
        // What belongs to one user flips like wording between users, yet holds for each of them.
        let within_users = pool(traffic, &questions, |answers| {
            by_returning_user(traffic, answers)
        });

        let mut rare = Runs::default();
        let mut rare_terms: Vec<_> = over_time
            .iter()
            .filter(|(_, runs)| runs.questions <= RARE)
            .collect();
        rare_terms.sort_unstable_by_key(|(id, _)| **id);
        rare_terms.into_iter().for_each(|(_, runs)| rare.add(*runs));
        // With nothing to go by, words count: that errs towards shorter TTLs.
        let prior = rare.kappa(1.0);

        let standing = |runs: &Runs| match runs.kappa(0.0) {
            FIRM.. => Some(Standing::Firm),
            LASTING.. => Some(Standing::Lasting),
            _ => (runs.room >= DOUBT && runs.kappa(prior) < LASTING).then_some(Standing::Wording),
        };
        let mut standings: HashMap<_, _> = over_time
            .iter()
            .filter_map(|(id, runs)| Some((*id, standing(runs)?)))
            .collect();
        for (id, _) in within_users
            .iter()
            .filter(|(_, runs)| runs.kappa(0.0) >= LASTING)
        {
            if standings.get(id) != Some(&Standing::Firm) {
                standings.insert(*id, Standing::Lasting);
            }
        }
        Self {
            standings,
            rare_words_last: prior >= LASTING,
        }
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
    let mut by_user: Vec<_> = answers
        .iter()
        .take_while(|_| traffic.has_users())
        .filter_map(|&answer| Some((traffic.user(answer.row)?, answer)))
        .collect();
    by_user.sort_by_key(|(user, _)| *user);
    let returning = by_user
        .chunk_by(|a, b| a.0 == b.0)
        .filter(|answers| answers.len() > 1);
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
) -> HashMap<u32, Runs> {
    let each: Vec<_> = questions
        .par_iter()
        .map(|answers| {
            runs_in(
                order(answers)
                    .iter()
                    .filter_map(|arrival| traffic.answer(arrival.row)),
            )
        })
        .collect();
    let mut pooled = HashMap::<u32, Runs>::new();
    for (id, runs) in each.into_iter().flatten() {
        pooled.entry(id).or_default().add(runs);
    }
    pooled
}

fn runs_in<'t>(answers: impl Iterator<Item = &'t str>) -> Vec<(u32, Runs)> {
    #[derive(Default)]
    struct Seen {
        answers: f64,
        beside_last: f64,
        last: f64,
    }
    let (mut seen, mut total) = (HashMap::<u32, Seen>::new(), 0.0);
    for answer in answers {
        total += 1.0;
        for term in terms::read(answer).0 {
            let seen = seen.entry(term.id).or_default();
            seen.beside_last += f64::from(seen.answers > 0.0 && seen.last + 1.0 == total);
            seen.answers += 1.0;
            seen.last = total;
        }
    }
    let varying = seen
        .into_iter()
        .filter(|(_, seen)| seen.answers > 1.0 && seen.answers < total);
    varying
        .map(|(id, seen)| {
            let by_chance = seen.answers * (seen.answers - 1.0) / total;
            (
                id,
                Runs {
                    excess: seen.beside_last - by_chance,
                    room: seen.answers - 1.0 - by_chance,
                    questions: 1,
                },
            )
        })
        .collect()
}
