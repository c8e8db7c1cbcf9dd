//! Repeat rates and avoidable spend, overall and by category, model or user.

use std::cmp::Ordering;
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

    fn and(mut self, other: &Self) -> Self {
        self.all.add(other.all);
        self.from_level.iter_mut().zip(other.from_level).for_each(|(own, other)| own.add(other));
        self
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

/// Sums by the id of a name. Of a million names, few are those of categories or models.
struct Table {
    /// For each id, one more than its index in `sums`, or 0.
    places: Vec<u32>,
    sums: Vec<(u32, Sums)>,
}

impl Table {
    fn new(names: usize) -> Self {
        Self { places: vec![0; names], sums: Vec::new() }
    }

    #[inline]
    fn entry(&mut self, id: u32) -> &mut Sums {
        let place = &mut self.places[id as usize];
        if *place == 0 {
            self.sums.push((id, Sums::default()));
            *place = self.sums.len() as u32;
        }
        &mut self.sums[*place as usize - 1].1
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
        let repeats_from = repeats_from(levels, clusters);
        let users = busiest_users(traffic, most_users);
        let mut tables: [_; 3] = std::array::from_fn(|_| Table::new(traffic.names()));
        for (&row, from) in traffic.answered.iter().zip(repeats_from) {
            let one = Sum::of(traffic, row);
            let user = traffic.user(row).filter(|&user| users[user as usize]);
            for (table, id) in
                tables.iter_mut().zip([Some(traffic.category(row)), traffic.model(row), user])
            {
                if let Some(id) = id {
                    table.entry(id).add(one, from);
                }
            }
        }
        let listed = |table: Table, shown: &dyn Fn(u32) -> String| {
            let mut table = table.sums;
            table.sort_by(|(a, first), (b, second)| {
                busiest_first(traffic, (*a, first.all.requests), (*b, second.all.requests))
            });
            table.into_iter().map(|(id, sums)| sums.group(shown(id), levels)).collect()
        };
        let masked = |id| traffic.shown(traffic.name(id));
        let [categories, models, users] = tables;
        let whole = categories.sums.iter().fold(Sums::default(), |all, (_, sums)| all.and(sums));
        Self {
            whole: whole.group(String::new(), levels),
            categories: listed(categories, &|id| traffic.category_name(id).into_owned()),
            models: listed(models, &masked),
            users: listed(users, &masked),
        }
    }
}

/// For each request, the strictest level at which it is a repeat.
fn repeats_from(levels: &[Level], clusters: &[Clusters]) -> Vec<Option<Level>> {
    let mut repeats_from = vec![None; clusters.first().map_or(0, |clusters| clusters.of.len())];
    for (&level, clusters) in levels.iter().zip(clusters) {
        for (from, is_repeat) in repeats_from.iter_mut().zip(clusters.repeats()) {
            *from = from.or(is_repeat.then_some(level));
        }
    }
    repeats_from
}

/// By a name's id, whether it is one of the `most` users with the most requests.
fn busiest_users(traffic: &Traffic, most: usize) -> Vec<bool> {
    let mut requests = vec![0.0; traffic.names()];
    for &row in traffic.answered.iter().take_while(|_| traffic.has_users()) {
        if let Some(user) = traffic.user(row) {
            requests[user as usize] += traffic.weight(row);
        }
    }
    let mut users: Vec<_> = (0..).zip(requests).filter(|&(_, requests)| requests > 0.0).collect();
    keep_first(&mut users, most, |&a, &b| busiest_first(traffic, a, b));
    let mut is_busiest = vec![false; traffic.names()];
    users.into_iter().for_each(|(user, _)| is_busiest[user as usize] = true);
    is_busiest
}

/// Orders ids with their requests.
fn busiest_first(traffic: &Traffic, a: (u32, f64), b: (u32, f64)) -> Ordering {
    b.1.total_cmp(&a.1).then_with(|| traffic.name(a.0).cmp(traffic.name(b.0)))
}
