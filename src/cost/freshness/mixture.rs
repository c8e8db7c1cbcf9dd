//! Fits the mix of noises and rates among a category's questions, by expectation-maximisation
//! on a fixed grid. A question's noise and its rate are taken to be independent.

use super::grid::{self, ByKind, ByRate, NOISES, RATES};
use crate::units::DAY;

const ROUNDS: usize = 100;
/// No kind is ever ruled out, so that one question with strong evidence can still claim it.
const FLOOR: f32 = 1e-7;

/// Shares of questions, or the odds for one question. Each array sums to 1.
#[derive(Clone, Debug)]
pub struct Mixture {
    pub noises: [f32; NOISES.len()],
    pub rates: ByRate,
}

impl Mixture {
    pub fn fit(likelihoods: &[ByKind]) -> Self {
        // Change that is faster than every gap looks just like noise. Fast rates start small, so
        // they only gain weight from questions whose answers are seen to hold for a moment.
        let rates = std::array::from_fn(|rate| (grid::life(rate) / DAY as f64).min(1.0) as f32);
        let mut mixture = Self { noises: [1.0; NOISES.len()], rates }.normalised();
        for _ in 0..ROUNDS {
            let mut pull = [[0.0; RATES]; NOISES.len()];
            for likelihood in likelihoods {
                grid::add_scaled(
                    pull.as_flattened_mut(),
                    likelihood.as_flattened(),
                    1.0 / mixture.chance_of(likelihood),
                );
            }
            mixture = mixture.given(&pull);
            mixture
                .noises
                .iter_mut()
                .chain(&mut mixture.rates)
                .for_each(|share| *share = share.max(FLOOR));
        }
        mixture
    }

    /// The odds for a question with this likelihood.
    pub fn given(&self, likelihood: &ByKind) -> Self {
        let by_rate = self.by_rate(likelihood);
        Self {
            noises: std::array::from_fn(|noise| {
                self.noises[noise] * dot(&likelihood[noise], &self.rates)
            }),
            rates: std::array::from_fn(|rate| self.rates[rate] * by_rate[rate]),
        }
        .normalised()
    }

    pub fn mean_noise(&self) -> f32 {
        self.noises.iter().zip(NOISES).map(|(share, noise)| share * noise).sum()
    }

    fn chance_of(&self, likelihood: &ByKind) -> f32 {
        dot(&self.by_rate(likelihood), &self.rates)
    }

    fn by_rate(&self, likelihood: &ByKind) -> ByRate {
        let mut by_rate = [0.0; RATES];
        for (row, share) in likelihood.iter().zip(self.noises) {
            grid::add_scaled(&mut by_rate, row, share);
        }
        by_rate
    }

    fn normalised(mut self) -> Self {
        for shares in [&mut self.noises[..], &mut self.rates[..]] {
            let sum: f32 = shares.iter().sum();
            shares.iter_mut().for_each(|share| *share /= sum);
        }
        self
    }
}

/// Summed in eight lanes, which the compiler may not do to floats unasked.
fn dot(a: &ByRate, b: &ByRate) -> f32 {
    let mut lanes = [0.0; 8];
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        lanes = std::array::from_fn(|n| lanes[n] + a[n] * b[n]);
    }
    lanes.iter().sum()
}
