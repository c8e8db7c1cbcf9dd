//! The axes of a chart, with round ticks.

use jiff::Timestamp;

use crate::output::Unit;
use crate::units::{DAY, HOUR, MINUTE, count, duration, money, percent};

const MOST_TICKS: f64 = 6.0;
const ROUND_DURATIONS: [u64; 9] =
    [1, 10, MINUTE, 10 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY, 30 * DAY];
const TIME_STEPS: [u64; 9] =
    [1, 10, MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR];

/// Maps values onto one axis.
pub struct Scale {
    unit: Unit,
    low: f64,
    pub high: f64,
    pub ticks: Vec<f64>,
}

impl Scale {
    pub fn new(unit: Unit, values: impl Iterator<Item = f64> + Clone) -> Self {
        let (low, high) = (values.clone().fold(f64::MAX, f64::min), values.fold(0.0, f64::max));
        match unit {
            Unit::Duration => Self::logarithmic(low.max(1.0), high.max(2.0 * low).max(2.0)),
            Unit::Time => Self::by_the_clock(low, high.max(low + 1.0)),
            Unit::Share | Unit::Money | Unit::Count => {
                Self::from_zero(unit, if high > 0.0 { high } else { 1.0 })
            }
        }
    }

    fn logarithmic(low: f64, high: f64) -> Self {
        let round = ROUND_DURATIONS.into_iter().map(|tick| tick as f64);
        let ticks = round.filter(|tick| (low..=high).contains(tick)).collect();
        Self { unit: Unit::Duration, low, high, ticks }
    }

    fn by_the_clock(low: f64, high: f64) -> Self {
        let rough = ((high - low) / MOST_TICKS).ceil() as u64;
        let step = TIME_STEPS.into_iter().find(|&step| step >= rough);
        let step = step.unwrap_or(rough.next_multiple_of(DAY));
        Self { unit: Unit::Time, low, high, ticks: multiples(step as f64, low, high) }
    }

    fn from_zero(unit: Unit, high: f64) -> Self {
        let finest = if unit == Unit::Count { 1.0 } else { 1e-9 };
        let rough = (high / (MOST_TICKS - 1.0)).max(finest);
        let power = 10_f64.powf(rough.log10().floor());
        let step = [power, 2.0 * power, 5.0 * power].into_iter().find(|&step| step >= rough);
        let step = step.unwrap_or(10.0 * power);
        let high = (high / step).ceil() * step;
        Self { unit, low: 0.0, high, ticks: multiples(step, 0.0, high) }
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        let stretch = |value: f64| {
            if self.unit == Unit::Duration { value.ln() } else { value }
        };
        ((stretch(value) - stretch(self.low)) / (stretch(self.high) - stretch(self.low)))
            .clamp(0.0, 1.0)
    }

    pub fn label(&self, value: f64) -> String {
        match self.unit {
            Unit::Duration => duration(value),
            Unit::Share => percent(value),
            Unit::Money => money(value),
            Unit::Count => count(value as u64),
            Unit::Time => {
                let format = match value as u64 {
                    second if second.is_multiple_of(DAY) => "%b %-d",
                    second if second.is_multiple_of(MINUTE) => "%H:%M",
                    _ => "%H:%M:%S",
                };
                Timestamp::from_second(value as i64)
                    .map(|time| time.strftime(format).to_string())
                    .unwrap_or_default()
            }
        }
    }
}

fn multiples(step: f64, low: f64, high: f64) -> Vec<f64> {
    let (first, last) = ((low / step).ceil() as i64, (high / step + 1e-9) as i64);
    (first..=last).map(|n| n as f64 * step).collect()
}
