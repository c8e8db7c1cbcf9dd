//! One factor on every rate of a fitted mixture. Its best value corrects for the grid, whose rates
//! are an octave apart, and its standard error gives the interval.

use super::grid::{self, Curve, KNOTS};
use super::mixture::Mixture;
use super::pairs::Pairs;

/// The 95th percentile of the normal distribution, and the upper 95% bound on a count of none.
const Z: f64 = 1.645;
const UNSEEN_CHANGES: f64 = 3.0;
/// The correction is believed by half once this many changes speak for it.
const DOUBT: f64 = 10.0;
/// The grid is never further off than half an octave.
const LARGEST_CORRECTION: f64 = std::f64::consts::LN_2 / 2.0;
/// However many changes were seen, a fit on a grid is no closer than this.
const SMALLEST_ERROR: f64 = 0.08;

#[derive(Clone, Copy, Debug)]
pub struct Pace {
    pub factor: f64,
    /// What to multiply a rate by for the ends of its 90% interval.
    pub bounds: [f64; 2],
}

impl Pace {
    /// One step of Fisher scoring, with the noise allowed for. Without noise, the information is
    /// the number of changes seen.
    pub fn fit<'a>(questions: impl Iterator<Item = (&'a Pairs, &'a Mixture)>) -> Self {
        let (mut changes, mut score, mut noise_score) = (0.0, 0.0, 0.0);
        let (mut on_rate, mut on_noise, mut on_both) = (0.0, 0.0, 0.0);
        for (pairs, odds) in questions {
            let (curve, noise) = (Curve::of(&odds.rates, 1.0), f64::from(odds.mean_noise()));
            for at in &pairs.by_gap {
                let (before, after) = (at.knot.saturating_sub(1), (at.knot + 1).min(KNOTS - 1));
                let slope = (curve.at_knot(after) - curve.at_knot(before))
                    / (grid::knot_seconds(after) - grid::knot_seconds(before));
                let by_rate = (1.0 - noise) * grid::knot_seconds(at.knot) * slope;
                let by_noise = 1.0 - curve.at_knot(at.knot);
                let differ = noise + (1.0 - noise) * curve.at_knot(at.knot);
                let (count, variance) = (f64::from(at.agree + at.differ), differ * (1.0 - differ));
                let surprise = (f64::from(at.differ) - count * differ) / variance;
                changes += count * by_rate;
                score += surprise * by_rate;
                noise_score += surprise * by_noise;
                on_rate += count / variance * by_rate * by_rate;
                on_noise += count / variance * by_noise * by_noise;
                on_both += count / variance * by_rate * by_noise;
            }
        }
        let shared = on_both / on_noise.max(f64::MIN_POSITIVE);
        let information = (on_rate - shared * on_both).max(1e-12);
        let correction = (score - shared * noise_score) / (information + DOUBT);
        let error = (Z / information.sqrt()).hypot(SMALLEST_ERROR);
        Self {
            factor: correction.clamp(-LARGEST_CORRECTION, LARGEST_CORRECTION).exp(),
            bounds: [
                (1.0 - error).max(0.0),
                1.0 + error.hypot(UNSEEN_CHANGES / changes.max(1e-12)),
            ],
        }
    }
}
