//! When keys will expire, by the clock.

use jiff::Timestamp;
use serde::Serialize;

use super::Amount;
use super::patterns::{Pattern, Tally};
use crate::units::{DAY, HOUR, MINUTE, Seconds};

const MOST_STEPS: u64 = 24;
const STEPS: [u64; 20] = [
    1,
    2,
    5,
    10,
    15,
    30,
    MINUTE,
    2 * MINUTE,
    5 * MINUTE,
    10 * MINUTE,
    15 * MINUTE,
    30 * MINUTE,
    HOUR,
    2 * HOUR,
    6 * HOUR,
    12 * HOUR,
    DAY,
    7 * DAY,
    30 * DAY,
    365 * DAY,
];

#[derive(Clone, Debug, Serialize)]
pub struct Timeline {
    pub step_seconds: u64,
    /// Consecutive stretches of time from the capture on, each starting at a round time.
    pub steps: Vec<Step>,
    /// What expires after the last step.
    pub later: Amount,
    /// The second of the steps in which the most keys expire.
    pub busiest_second: Option<Step>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Step {
    pub from: Timestamp,
    #[serde(flatten)]
    pub amount: Amount,
}

impl Timeline {
    pub fn new(patterns: &[Pattern], captured_at: Timestamp, horizon: Option<Seconds>) -> Self {
        let now = captured_at.as_second();
        let all = Tally::sum(patterns.iter().map(|pattern| &pattern.expiries));
        let span = horizon.map_or_else(|| natural_span(&all, now), |horizon| horizon.0);
        let step = STEPS.into_iter().find(|step| step * MOST_STEPS >= span);
        let step = step.unwrap_or(STEPS[STEPS.len() - 1]);
        let start = now - now.rem_euclid(step as i64);
        let index = |second: i64| second.saturating_sub(start).max(0) as u64 / step;
        let room = step * MOST_STEPS;
        let last = if horizon.is_some() {
            Some(index(now + span.min(room) as i64))
        } else {
            // A natural timeline fills its room, and ends with the last expiry that fits.
            let used = all.iter().map(|(second, _)| index(second));
            used.take_while(|&n| n <= index(now + room as i64)).last()
        };

        let at = |second| Timestamp::from_second(second).unwrap_or(Timestamp::MAX);
        let mut steps: Vec<_> = (0..last.map_or(0, |last| last + 1))
            .map(|n| Step { from: at(start + (n * step) as i64), amount: Amount::default() })
            .collect();
        let busiest = (all.iter())
            .take_while(|&(second, _)| Some(index(second)) <= last)
            .max_by_key(|&(second, keys)| (keys, std::cmp::Reverse(second)))
            .map(|(second, _)| second);
        let (mut later, mut peak) = (Amount::default(), Amount::default());
        for pattern in patterns {
            let size = pattern.expiring_bytes_per_key();
            for (second, keys) in pattern.expiries.iter() {
                let step = steps.get_mut(index(second) as usize);
                *step.map_or(&mut later, |step| &mut step.amount) += Amount::new(keys, size);
                if Some(second) == busiest {
                    peak += Amount::new(keys, size);
                }
            }
        }
        Self {
            step_seconds: step,
            steps,
            later,
            busiest_second: busiest.map(|second| Step { from: at(second), amount: peak }),
        }
    }
}

/// A few times as long as half of the coming day's expiries take, so that long sessions do not
/// squeeze a cache's next hour into one bar. If the day has hardly any, all expiries count.
fn natural_span(expiries: &Tally, now: i64) -> u64 {
    const MEDIANS: u64 = 4;
    const SHORTEST: u64 = 10 * MINUTE;
    let today = expiries.within(..=now + DAY as i64) as f64 / expiries.total() as f64;
    let share = if today >= 0.1 { today } else { 1.0 };
    let until = |share| (expiries.quantile(share).unwrap_or(now) - now).max(0) as u64;
    until(1.0).min((MEDIANS * until(share / 2.0)).max(SHORTEST))
}
