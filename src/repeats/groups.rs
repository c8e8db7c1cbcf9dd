//! Repeat rates and avoidable spend, overall and by category, model or user.

use std::collections::BTreeMap;

use serde::Serialize;
use strum::VariantArray;

use super::keep_first;
use crate::prompts::Level;
use crate::traffic::{Clusters, RowId, Traffic};
use crate::units::{ratio, significant};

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
        let (weight, price) = (traffic.weight(row), traffic.call(row).price());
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
            avoidable_spend: self.has_prices.then(|| significant(repeats.spend)),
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
    /// The last is for those that never do, which spares a branch.
    from_level: [Sum; Level::VARIANTS.len() + 1],
}

impl Sums {
    #[inline]
    fn add(&mut self, one: Sum, repeats_from: Option<Level>) {
        self.all.add(one);
        self.from_level[repeats_from.map_or(Level::VARIANTS.len(), |level| level as usize)]
            .add(one);
    }

    fn group(&self, name: String, levels: &[Level]) -> Group {
        let levels = levels.iter().scan(Sum::default(), |repeats, &level| {
            repeats.add(self.from_level[level as usize]);
            Some((level, self.all.repetition(*repeats)))
        });
        Group {
            name,
            requests: self.all.requests.round() as u64,
            spend: self.all.has_prices.then(|| significant(self.all.spend)),
            levels: levels.collect(),
        }
    }
}

/// The busiest first.
pub struct Groups {
    pub whole: Group,
    pub categories: Vec<Group>,
    pub models: Vec<Group>,
    pub users: Vec<Group>,
}

impl Groups {
    /// `clusters` holds those of each of `levels`.
    pub fn new(
        traffic: &Traffic,
        levels: &[Level],
        clusters: &[Clusters],
        most_users: usize,
    ) -> Self {
        // For each request, the strictest level at which it is a repeat.
        let mut repeats_from = vec![None; traffic.answered.len()];
        for (&level, clusters) in levels.iter().zip(clusters) {
            for (from, is_repeat) in repeats_from.iter_mut().zip(clusters.repeats()) {
                *from = from.or(is_repeat.then_some(level));
            }
        }
        let (mut whole, mut by_name) = (Sums::default(), [const { Vec::new() }; 3]);
        for (&row, from) in traffic.answered.iter().zip(repeats_from) {
            let one = Sum::of(traffic, row);
            whole.add(one, from);
            let ids = [Some(traffic.category(row)), traffic.model(row), traffic.user(row)];
            for (sums, id) in by_name.iter_mut().zip(ids) {
                let Some(id) = id.map(|id| id as usize) else { continue };
                if id >= sums.len() {
                    sums.resize(id + 1, Sums::default());
                }
                sums[id].add(one, from);
            }
        }
        let [categories, models, users] = by_name;
        let busiest = |sums: &[Sums], most: usize, shown: &dyn Fn(u32) -> String| {
            let name = |id: usize| traffic.name(id as u32);
            let mut ids: Vec<_> =
                (0..sums.len()).filter(|&id| sums[id].all.requests > 0.0).collect();
            let busiest_first = |&a: &usize, &b: &usize| {
                sums[b]
                    .all
                    .requests
                    .total_cmp(&sums[a].all.requests)
                    .then_with(|| name(a).cmp(name(b)))
            };
            keep_first(&mut ids, most, busiest_first);
            ids.into_iter().map(|id| sums[id].group(shown(id as u32), levels)).collect::<Vec<_>>()
        };
        let masked = |id| traffic.shown(traffic.name(id));
        let category = |id| traffic.category_name(id).into_owned();
        Self {
            whole: whole.group(String::new(), levels),
            categories: busiest(&categories, usize::MAX, &category),
            models: busiest(&models, usize::MAX, &masked),
            users: busiest(&users, most_users, &masked),
        }
    }
}
