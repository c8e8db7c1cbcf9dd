//! The clusters whose repeats cost the most.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::keep_first;
use crate::answers::Answers;
use crate::traffic::{Clusters, RowId, Traffic};
use crate::units::{ratio, significant};

const WORDINGS_SHOWN: usize = 5;
const ANSWERS_COMPARED: usize = 512;

#[derive(Clone, Debug, Serialize)]
pub struct Cluster {
    /// Its number in `--assignments`.
    pub id: u32,
    /// Its commonest wording or, in brackets, why that is not shown.
    pub prompt: String,
    pub category: String,
    pub requests: u64,
    pub users: Option<u64>,
    pub avoidable_spend: Option<f64>,
    pub distinct_wordings: u64,
    /// The commonest first.
    pub wordings: Vec<Wording>,
    /// Pairs of successive answers that were compared, and those whose facts differed.
    pub answers_compared: u64,
    pub answers_changed: u64,
    pub answer_change_rate: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Wording {
    pub prompt: String,
    pub requests: u64,
}

/// A cluster that is yet to be described.
pub struct Costly {
    id: u32,
    rows: Vec<RowId>,
    avoidable: f64,
}

/// By avoidable spend, then by size.
pub fn costliest(traffic: &Traffic, clusters: &Clusters, most: usize) -> Vec<Costly> {
    let members =
        || traffic.answered.iter().copied().zip(clusters.of.iter().map(|&id| id as usize));
    let mut avoidable = vec![0.0; clusters.sizes.len()];
    for ((row, id), is_repeat) in members().zip(clusters.repeats()) {
        avoidable[id] += f64::from(traffic.call(row).price().unwrap_or(0.0)) * f64::from(is_repeat);
    }
    let mut top: Vec<_> = (0..avoidable.len()).filter(|&id| clusters.sizes[id] > 1).collect();
    let costliest_first = |&a: &usize, &b: &usize| {
        let by_size = clusters.sizes[b].cmp(&clusters.sizes[a]);
        avoidable[b].total_cmp(&avoidable[a]).then(by_size).then(a.cmp(&b))
    };
    keep_first(&mut top, most, costliest_first);

    let mut is_top = vec![false; avoidable.len()];
    top.iter().for_each(|&id| is_top[id] = true);
    let mut rows = HashMap::<usize, Vec<RowId>>::default();
    for (row, id) in members().filter(|&(_, id)| is_top[id]) {
        rows.entry(id).or_default().push(row);
    }
    let costly = |id: usize| Costly {
        id: id as u32,
        rows: rows.remove(&id).unwrap_or_default(),
        avoidable: avoidable[id],
    };
    top.into_iter().map(costly).collect()
}

pub fn describe(traffic: &Traffic, answers: &Answers<'_>, costly: &Costly) -> Cluster {
    let &Costly { id, ref rows, avoidable } = costly;
    let arrivals = &traffic.arrivals(rows);
    let mut by_wording = HashMap::default();
    for arrival in arrivals {
        by_wording.entry(traffic.wording(arrival.row)).or_insert((0_u64, arrival.row)).0 += 1;
    }
    let mut wordings: Vec<_> = by_wording.into_values().collect();
    wordings.sort_by_key(|&(requests, first)| (Reverse(requests), first));
    let shown = wordings
        .iter()
        .take(WORDINGS_SHOWN)
        .filter_map(|&(requests, row)| Some(Wording { prompt: traffic.prompt(row)?, requests }));
    let shown: Vec<_> = shown.collect();

    let history = answers.history(arrivals, ANSWERS_COMPARED);
    // One odd answer between two that agree is noise, so a change must show from a step further too.
    let differ = |before: usize, after: usize| {
        history[before].facts.differ(&history[after.min(history.len() - 1)].facts)
    };
    let changed = (1..history.len())
        .filter(|&n| differ(n - 1, n) && differ(n.saturating_sub(2), n) && differ(n - 1, n + 1))
        .count();
    let compared = history.len().saturating_sub(1);
    let users: HashSet<_> =
        arrivals.iter().filter_map(|arrival| traffic.user(arrival.row)).collect();
    Cluster {
        id,
        prompt: shown
            .first()
            .map_or_else(|| traffic.prompt_of(arrivals), |wording| wording.prompt.clone()),
        category: traffic.category_name(traffic.category(wordings[0].1)).into_owned(),
        requests: arrivals.len() as u64,
        users: (!users.is_empty()).then_some(users.len() as u64),
        avoidable_spend: arrivals
            .iter()
            .any(|arrival| arrival.price.is_some())
            .then(|| significant(avoidable)),
        distinct_wordings: wordings.len() as u64,
        wordings: shown,
        answers_compared: compared as u64,
        answers_changed: changed as u64,
        answer_change_rate: ratio(changed as f64, compared as f64),
    }
}
