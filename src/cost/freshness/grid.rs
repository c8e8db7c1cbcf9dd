//! The kinds of question that the mixture chooses among, and what each predicts.
//!
//! Two answers a gap apart differ with probability ε + (1 − ε)·c·(1 − e^(−λ·gap/c)): ε is the
//! rewording noise and λ the rate of change. c is about 1 for a fact that takes ever new values,
//! and ½ for one that flips between two, which is back where it began half of the time.

use std::sync::LazyLock;

/// Mean times between changes: 8 s, doubling up to two years.
const LIVES: usize = 24;
const PLATEAUS: [f64; 2] = [0.995, 0.5];
pub const RATES: usize = LIVES * PLATEAUS.len();
pub const NOISES: [f32; 11] = [0.0005, 0.005, 0.02, 0.05, 0.1, 0.16, 0.24, 0.35, 0.5, 0.7, 0.95];
/// Gaps are tabulated at two knots an octave, from none to four years.
pub const KNOTS: usize = 56;

/// A figure for each rate of change, slowest last.
pub type ByRate = [f32; RATES];
/// A figure for each noise and rate.
pub type ByKind = [ByRate; NOISES.len()];

/// The mean seconds between changes at a rate.
pub fn life(rate: usize) -> f64 {
    8.0 * f64::from(1 << (rate / PLATEAUS.len()))
}

/// The knot at or before a gap, and how far the gap is towards the next one. A float's exponent
/// and first mantissa bit are the knot, which spares every replayed hit a logarithm.
fn locate(gap_ms: f32) -> (usize, f32) {
    let bits = (1.0 + gap_ms * 0.001).to_bits() - 1.0_f32.to_bits();
    (((bits >> 22) as usize).min(KNOTS - 2), (bits & 0x3f_ffff) as f32 / 0x40_0000 as f32)
}

pub fn nearest_knot(gap_ms: i64) -> usize {
    let (knot, towards_next) = locate(gap_ms as f32);
    knot + usize::from(towards_next >= 0.5)
}

pub fn knot_seconds(knot: usize) -> f64 {
    f64::from(f32::from_bits(1.0_f32.to_bits() + ((knot as u32) << 22))) - 1.0
}

/// For each rate, the chance that the answer is another one after each gap.
static CHANGED: LazyLock<[[f32; KNOTS]; RATES]> = LazyLock::new(|| {
    std::array::from_fn(|rate| {
        let plateau = PLATEAUS[rate % PLATEAUS.len()];
        std::array::from_fn(|knot| {
            (-plateau * (-knot_seconds(knot) / life(rate) / plateau).exp_m1()) as f32
        })
    })
});

/// For each gap, the log-probability of an agreeing and of a differing pair.
pub static LOG_CHANCES: LazyLock<Vec<[ByKind; 2]>> = LazyLock::new(|| {
    let table = |knot: usize, chance: fn(f32) -> f32| {
        NOISES.map(|noise| {
            std::array::from_fn(|rate| chance(noise + (1.0 - noise) * CHANGED[rate][knot]).ln())
        })
    };
    (0..KNOTS)
        .map(|knot| [table(knot, |differ| 1.0 - differ), table(knot, |differ| differ)])
        .collect()
});

/// The chance that one question's answer is outdated, by its age.
#[derive(Clone, Debug)]
pub struct Curve {
    chances: [f32; KNOTS],
    pace: f32,
}

impl Curve {
    /// For a question with these odds, were every rate `pace` times as high.
    pub fn of(rates: &ByRate, pace: f64) -> Self {
        let mut curve = [0.0; KNOTS];
        for (&weight, changed) in rates.iter().zip(CHANGED.iter()) {
            add_scaled(&mut curve, changed, weight);
        }
        Self { chances: curve, pace: pace as f32 }
    }

    pub fn at(&self, age_ms: i64) -> f32 {
        let (knot, towards_next) = locate(age_ms as f32 * self.pace);
        self.chances[knot] + (self.chances[knot + 1] - self.chances[knot]) * towards_next
    }

    pub fn at_knot(&self, knot: usize) -> f64 {
        self.chances[knot].into()
    }
}

pub fn add_scaled(sums: &mut [f32], values: &[f32], factor: f32) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value * factor;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_curve_follows_the_exponential_between_knots() {
        let rate = 20;
        let curve = Curve::of(&std::array::from_fn(|n| f32::from(n == rate)), 1.0);
        for seconds in [1, 70, 1_000, 9_000, 1_000_000] {
            let exact = -(-(seconds as f64) / life(rate)).exp_m1();
            assert!(
                (f64::from(curve.at(seconds * 1000)) / exact - 1.0).abs() < 0.015,
                "{seconds} s"
            );
        }
        assert!(curve.at(i64::MAX) <= 1.0);
    }
}
