//! Repeat rates and avoidable spend, overall and by category, model or user.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::prompts::Level;
use crate::traffic::{Clusters, RowId, Traffic};
use crate::units::ratio;

/// How much some requests repeat at one level.
#[derive(Clone, Debug, Serialize)]
pub struct Repetition {
    pub distinct: u64,
    /// 1 − distinct / requests.
    pub repeat_rate: Option<f64>,
    /// What the repeats cost over the log, in USD, with logged cache hits priced as misses.
    pub avoidable_spend: Option<f64>,
}

/// The requests of one category, model or user. A repeat may repeat anyone's request.
#[derive(Clone, Debug, Serialize)]
pub struct Group {
    pub name: String,
    pub requests: u64,
    pub spend: Option<f64>,
    pub levels: BTreeMap<Level, Repetition>,
}

/// Requests and what they cost.
#[derive(Clone, Copy, Default)]
pub struct Sum {
    pub requests: f64,
    pub spend: f64,
    has_prices: bool,
}

impl Sum {
    fn of(traffic: &Traffic, row: RowId) -> Self {
        let (weight, price) = (traffic.weight(row), traffic.call(row).price);
        Self {
            requests: weight,
            spend: weight * f64::from(price.unwrap_or(0.0)),
            has_prices: price.is_some(),
        }
    }

    fn add(&mut self, other: Self) {
        self.requests += other.requests;
        self.spend += other.spend;
        self.has_prices |= other.has_prices;
    }

    fn repetition(self, repeats: Self) -> Repetition {
        Repetition {
            distinct: (self.requests - repeats.requests).round() as u64,
            repeat_rate: ratio(repeats.requests, self.requests),
            avoidable_spend: self.has_prices.then_some(repeats.spend),
        }
    }
}

/// The repetition in one clustering of all answered requests.
pub fn repetition(traffic: &Traffic, clusters: &Clusters) -> Repetition {
    let (mut all, mut repeats) = (Sum::default(), Sum::default());
    for (&row, is_repeat) in traffic.answered.iter().zip(clusters.repeats()) {
        let one = Sum::of(traffic, row);
        all.add(one);
        if is_repeat {
            repeats.add(one);
        }
    }
    all.repetition(repeats)
}

/// All requests of a group, and those that first repeat at each level.
#[derive(Clone, Copy, Default)]
struct Sums {
    all: Sum,
    from_level: [Sum; Level::ALL.len()],
}

pub struct Groups<'a> {
    traffic: &'a Traffic,
    levels: &'a [Level],
    /// For each answered request, the strictest level at which it is a repeat.
    repeats_from: Vec<Option<Level>>,
}

impl<'a> Groups<'a> {
    pub fn new(traffic: &'a Traffic, levels: &'a [Level], clusters: &[Clusters]) -> Self {
        let mut repeats_from = vec![None; traffic.answered.len()];
        for (&level, clusters) in levels.iter().zip(clusters) {
            for (from, is_repeat) in repeats_from.iter_mut().zip(clusters.repeats()) {
                *from = from.or(is_repeat.then_some(level));
            }
        }
        Self { traffic, levels, repeats_from }
    }

    pub fn whole(&self) -> Group {
        self.group("", &self.sums(|_| Some(0)).pop().unwrap_or_default())
    }

    /// The `most` groups with the most requests, among those that `name` gives an id.
    pub fn by(&self, name: impl Fn(RowId) -> Option<u32>, most: usize) -> Vec<Group> {
        let sums = self.sums(name);
        let mut ids: Vec<_> = (0..sums.len()).filter(|&id| sums[id].all.requests > 0.0).collect();
        let name = |id: usize| self.traffic.name(id as u32);
        ids.sort_by(|&a, &b| {
            sums[b].all.requests.total_cmp(&sums[a].all.requests).then_with(|| name(a).cmp(name(b)))
        });
        ids.into_iter().take(most).map(|id| self.group(name(id), &sums[id])).collect()
    }

    fn sums(&self, name: impl Fn(RowId) -> Option<u32>) -> Vec<Sums> {
        let mut sums = Vec::new();
        for (&row, from) in self.traffic.answered.iter().zip(&self.repeats_from) {
            let Some(id) = name(row).map(|id| id as usize) else {
                continue;
            };
            if id >= sums.len() {
                sums.resize(id + 1, Sums::default());
            }
            let one = Sum::of(self.traffic, row);
            sums[id].all.add(one);
            if let Some(level) = from {
                sums[id].from_level[*level as usize].add(one);
            }
        }
        sums
    }

    fn group(&self, name: &str, sums: &Sums) -> Group {
        let levels = self.levels.iter().scan(Sum::default(), |repeats, &level| {
            repeats.add(sums.from_level[level as usize]);
            Some((level, sums.all.repetition(*repeats)))
        });
        Group {
            name: name.to_owned(),
            requests: sums.all.requests.round() as u64,
            spend: sums.all.has_prices.then_some(sums.all.spend),
            levels: levels.collect(),
        }
    }
}
