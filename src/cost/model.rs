//! A trace together with what its answers show, ready to try TTLs on.

use std::ops::Range;

use anyhow::ensure;
use rayon::prelude::*;

use super::figures::{Scale, Tally};
use super::freshness::{Curve, Freshness, NoEvidence, Question};
use super::policy::Tier;
use super::replay::{Event, Rule, replay};
use super::{ALWAYS, within};
use crate::answers::{Answers, Facts, QUESTIONS_SPLIT, Split};
use crate::config::cost::{CostSettings, Expiry};
use crate::traffic::{Arrival, Key, Keying, Lane, Trace, Traffic};

/// Bounds on the answers that are compared in one category.
const QUESTIONS_READ: usize = 3_000;
const ANSWERS_READ: usize = 384;
/// Keys are summed in blocks of a fixed size, so that no sum depends on the number of threads.
const BLOCK: usize = 256;

/// Traffic under one kind of cache key.
pub struct Model<'a> {
    pub(super) traffic: &'a Traffic,
    pub(super) settings: &'a CostSettings,
    pub(super) trace: Trace,
    /// The calls that failed for good.
    pub(super) refusals: Trace,
    /// One for each lane.
    pub(super) evidence: Vec<Evidence>,
    pub(super) answers: Answers<'a>,
}

/// What the answers of one category show.
pub(super) struct Evidence {
    pub questions: Vec<Question>,
    pub freshness: Result<Freshness, NoEvidence>,
    /// Different users get different answers to one question.
    pub per_user: bool,
    /// The ranks of the questions that show so by themselves.
    pub per_user_questions: Vec<usize>,
}

impl<'a> Model<'a> {
    /// Fails if no request can be replayed.
    pub fn new(
        traffic: &'a Traffic,
        keying: Keying,
        settings: &'a CostSettings,
    ) -> anyhow::Result<Self> {
        ensure!(
            !traffic.answered.is_empty(),
            "no request in the logs both succeeded and shows its prompt, so there is nothing to replay"
        );
        ensure!(
            traffic.has_times(),
            "no request in the logs has a time of day, and TTLs depend on when requests arrive; map the log's time field, or use `repeats`, which needs none"
        );
        traffic.check(keying)?;
        Ok(Self::of_trace(traffic, Trace::new(traffic, keying), settings))
    }

    pub(super) fn of_trace(traffic: &'a Traffic, trace: Trace, settings: &'a CostSettings) -> Self {
        let answers = Answers::learn(traffic, &trace);
        let evidence =
            trace.lanes.par_iter().map(|lane| Evidence::of(traffic, &answers, lane)).collect();
        let refusals = Trace::of_refusals(traffic, trace.keying);
        Self { traffic, settings, trace, refusals, evidence, answers }
    }

    pub(super) fn scale(&self) -> Scale {
        Scale { span_seconds: self.traffic.span_seconds, memory_price: self.settings.memory_price }
    }

    pub(super) fn lanes(&self) -> impl IndexedParallelIterator<Item = (&Lane, &Evidence)> {
        self.trace.lanes.par_iter().zip(&self.evidence)
    }

    /// Replays a lane under one rule, key by key, and shows `watch` every event with its key.
    pub(super) fn run(
        &self,
        lane: &Lane,
        freshness: Option<&Freshness>,
        rule: &Rule<'_>,
        mut watch: impl FnMut(&Key<'_>, &Arrival, Event),
    ) -> Tally {
        let mut sum = Tally::default();
        for key in lane.keys() {
            let (curve, mut tally) = (curve_of(freshness, &key), Tally::of(key.arrivals));
            replay(
                key.arrivals,
                &salted(rule, &key),
                self.changes(key.arrivals),
                |arrival, event| {
                    tally.record(arrival, event, curve.as_ref());
                    watch(&key, arrival, event);
                },
            );
            sum.add(&tally, key.weight);
        }
        sum
    }

    /// Whether the answer changed between one fetch and the next. A fetch whose own answer is
    /// unknown is taken to get the latest that is known.
    fn changes(&self, arrivals: &[Arrival]) -> impl FnMut(usize) -> Option<bool> {
        let (mut last, mut seen) = (None::<Facts>, 0);
        move |fetch| {
            let since_last = &arrivals[std::mem::replace(&mut seen, fetch + 1)..=fetch];
            let facts = since_last
                .iter()
                .rev()
                .filter(|_| arrivals.len() > 1)
                .find_map(|arrival| self.answers.facts(arrival.row))?;
            last.replace(facts.clone()).map(|last| last.differ(&facts))
        }
    }
}

impl Evidence {
    /// Whether many answers differ however short the gap, as they do if they depend on something
    /// that the log leaves out.
    pub fn varies(&self) -> bool {
        match &self.freshness {
            Ok(freshness) => !freshness.is_readable(),
            Err(cause) => *cause == NoEvidence::TooNoisy,
        }
    }

    fn of(traffic: &Traffic, answers: &Answers<'_>, lane: &Lane) -> Self {
        let keys: Vec<_> = lane.repeated().take(QUESTIONS_READ).collect();
        let question = |key: &Key<'_>| Question {
            repeats: key.weight * (key.arrivals.len() - 1) as f64,
            history: answers.history(key.arrivals, ANSWERS_READ),
        };
        let questions: Vec<_> = keys.par_iter().map(question).collect();
        let splits: Vec<_> = keys
            .par_iter()
            .take(if traffic.has_users() { QUESTIONS_SPLIT } else { 0 })
            .map(|key| Split::test(answers, key.arrivals, |row| traffic.user(row)))
            .collect();
        let per_user = Split::verdict(&splits);
        Self {
            freshness: if traffic.has_answers() {
                Freshness::fit(&questions, &ALWAYS)
            } else {
                Err(NoEvidence::NoAnswers)
            },
            per_user: per_user.is_some(),
            per_user_questions: per_user.unwrap_or_default(),
            questions,
        }
    }
}

fn curve_of(freshness: Option<&Freshness>, key: &Key<'_>) -> Option<Curve> {
    freshness.filter(|_| key.arrivals.len() > 1)?.curve(key.rank)
}

/// Keys that are written in the same millisecond must still draw different jitter.
fn salted<'r>(rule: &Rule<'r>, key: &Key<'_>) -> Rule<'r> {
    Rule { seed: rule.seed ^ key.salt, ..*rule }
}

/// One key's requests in `window`, replayed from an empty cache under each rule, added to `sums`.
pub(super) fn sweep_key(
    key: &Key<'_>,
    window: &Range<i64>,
    freshness: Option<&Freshness>,
    rules: &[Rule<'_>],
    sums: &mut [Tally],
) {
    let arrivals = within(key.arrivals, window, |arrival| arrival.time_ms);
    let (curve, uncached) = (curve_of(freshness, key), Tally::of(arrivals));
    let bytes: f64 = arrivals.iter().map(|arrival| f64::from(arrival.bytes)).sum();
    let gaps = arrivals
        .windows(2)
        .map(|pair| pair[1].time_ms - pair[0].time_ms - i64::from(pair[0].latency_ms));
    let shortest_gap = if arrivals.iter().any(|arrival| arrival.is_negative) {
        0
    } else {
        gaps.min().unwrap_or(i64::MAX)
    };
    for (rule, sum) in rules.iter().zip(sums) {
        let mut tally = uncached;
        if rule.ttl > 0 && rule.ttl + rule.jitter <= shortest_gap {
            // So it is under most rules for most keys, which spares their replay.
            tally = unused(uncached, bytes, rule);
        } else {
            replay(
                arrivals,
                &salted(rule, key),
                |_| None,
                |arrival, event| tally.record(arrival, event, curve.as_ref()),
            );
        }
        sum.add(&tally, key.weight);
    }
}

/// The same for a whole lane, with one tally for each rule.
pub(super) fn sweep(
    lane: &Lane,
    window: &Range<i64>,
    freshness: Option<&Freshness>,
    rules: &[Rule<'_>],
) -> Vec<Tally> {
    let keys = lane.repeated().count();
    let block = |block: usize| {
        let mut sums = vec![Tally::default(); rules.len()];
        for rank in block * BLOCK..keys.min((block + 1) * BLOCK) {
            sweep_key(&lane.key(rank), window, freshness, rules, &mut sums);
        }
        sums
    };
    let blocks: Vec<_> = (0..keys.div_ceil(BLOCK)).into_par_iter().map(block).collect();
    // A key that is asked for once only takes up memory, so all of those are priced together.
    let (mut lone, mut bytes) = (Tally::default(), 0.0);
    for key in (keys..lane.keys().len())
        .map(|rank| lane.key(rank))
        .filter(|key| window.contains(&key.arrivals[0].time_ms))
    {
        lone.add(&Tally::of(key.arrivals), key.weight);
        bytes +=
            key.weight * f64::from(key.arrivals[0].bytes) * f64::from(!key.arrivals[0].is_negative);
    }
    let total = |(n, rule): (usize, _)| {
        blocks.iter().map(|sums: &Vec<Tally>| sums[n]).chain([unused(lone, bytes, rule)]).sum()
    };
    rules.iter().enumerate().map(total).collect()
}

/// A whole lane under one rule, had the cache been keyed on the exact text.
pub(super) fn sweep_by_wording(traffic: &Traffic, lane: &Lane, rule: &Rule<'_>) -> Tally {
    let block = |start| {
        let keys = lane.by_wording(traffic, start..start + BLOCK);
        sweep(&keys, &ALWAYS, None, std::slice::from_ref(rule))[0]
    };
    let starts = (0..lane.keys().len()).into_par_iter().step_by(BLOCK);
    starts.map(block).collect::<Vec<_>>().into_iter().sum()
}

/// The tally of requests whose entries, of `bytes` in all, expire without a hit.
fn unused(uncached: Tally, bytes: f64, rule: &Rule<'_>) -> Tally {
    let life = if rule.ttl > 0 { rule.ttl + rule.jitter / 2 } else { 0 };
    Tally { byte_ms: bytes * life as f64, ..uncached }
}

/// The hit rate with every category at its ceiling: the most that advised TTLs can reach.
pub fn reachable_hit_rate(traffic: &Traffic, trace: &Trace) -> Option<f64> {
    let at_ceiling = |lane: &Lane| {
        sweep(lane, &ALWAYS, None, &[Tier::new(lane.profile.ceiling, 0).rule(Expiry::Fixed)])[0]
    };
    traffic.has_times().then(|| trace.lanes.iter().map(at_ceiling).sum::<Tally>().hit_rate())
}
