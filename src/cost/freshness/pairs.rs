//! The evidence about one question: how often its answers differ, by the gap between them.

use super::FEWEST_PAIRS;
use super::grid::{self, ByKind, KNOTS, LOG_CHANCES, NOISES, RATES};
use crate::answers::Answer;

/// Neighbours are compared, then every sixth answer, every thirty-sixth, and so on.
const STRIDE: usize = 6;
/// Answers that are drawn anew each time may still agree in this many pairs, or this share of them.
const CHANCE_AGREEMENT: (f32, f32) = (2.5, 0.2);
/// A kind this many nats behind the best is as good as impossible, and tiny floats are slow.
const HOPELESS: f32 = 25.0;

#[derive(Debug)]
pub struct Pairs {
    /// How many pairs of neighbours there are.
    pub count: usize,
    pub by_gap: Vec<AtGap>,
    /// What one pair counts for.
    weight: f32,
}

/// Weighted counts of the pairs near one knot.
#[derive(Debug)]
pub struct AtGap {
    pub knot: usize,
    pub agree: f32,
    pub differ: f32,
}

impl Pairs {
    pub fn of(history: &[Answer]) -> Self {
        let strides = std::iter::successors(Some(1), |stride| Some(stride * STRIDE))
            .take_while(|&stride| stride < history.len());
        // Each stride sees every change once, so together they may only weigh as much as one.
        let weight = 1.0 / strides.clone().count() as f32;
        let mut counts = [[0.0; 2]; KNOTS];
        for stride in strides {
            let picked = history.iter().step_by(stride);
            for (before, after) in picked.clone().zip(picked.skip(1)) {
                counts[grid::nearest_knot(after.time_ms - before.time_ms)]
                    [usize::from(before.facts.differ(&after.facts))] += weight;
            }
        }
        let by_gap = counts.into_iter().enumerate().map(|(knot, [agree, differ])| AtGap {
            knot,
            agree,
            differ,
        });
        Self {
            count: history.len().saturating_sub(1),
            weight,
            by_gap: by_gap.filter(|at| at.agree + at.differ > 0.0).collect(),
        }
    }

    /// Whether answers differ even across the shortest gaps, where a changing fact would hold.
    pub fn never_agree(&self) -> bool {
        let mut up_to_each_gap = self.by_gap.iter().scan((0.0, 0.0), |(agree, pairs), at| {
            (*agree, *pairs) = (*agree + at.agree, *pairs + at.agree + at.differ);
            Some((*agree, *pairs))
        });
        let (most_pairs, most_share) = CHANCE_AGREEMENT;
        let is_chance = |(agree, pairs): (f32, f32)| {
            agree <= (most_pairs * self.weight).max(most_share * pairs)
        };
        self.count >= FEWEST_PAIRS && up_to_each_gap.all(is_chance)
    }

    /// How likely these pairs are for each kind of question, as a share of the likeliest.
    pub fn likelihood(&self) -> ByKind {
        let mut table = [[0.0; RATES]; NOISES.len()];
        let cells = table.as_flattened_mut();
        for at in &self.by_gap {
            for (chances, count) in LOG_CHANCES[at.knot]
                .iter()
                .zip([at.agree, at.differ])
                .filter(|(_, count)| *count > 0.0)
            {
                grid::add_scaled(cells, chances.as_flattened(), count);
            }
        }
        let best = cells
            .iter()
            .copied()
            .fold(f32::MIN, |best, cell| if cell > best { cell } else { best });
        for cell in cells {
            *cell = if *cell < best - HOPELESS { 0.0 } else { (*cell - best).exp() };
        }
        table
    }
}
