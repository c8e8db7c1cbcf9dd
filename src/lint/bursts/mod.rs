//! Finds the short windows in which far more keys expire than around them.
//!
//! It is a scan statistic. A window must hold three times the rate of its busier flank, so steps
//! and daily waves never qualify. Then the split of keys between the window and that flank must
//! be too uneven for chance: a binomial test on batches rather than keys, with Bonferroni's
//! correction for every window that was looked at.

use std::ops::Range;

use jiff::Timestamp;
use statrs::function::beta::checked_beta_reg;

use super::Cluster;
use crate::keyspace::patterns::Tally;
use crate::units::{HOUR, MINUTE};

const WIDTHS: [i64; 9] = [1, 2, 3, 5, 10, 20, 30, 45, 60];
const LEAST_RATIO: f64 = 3.0;
pub const FEWEST_KEYS: u64 = 250;
const LEAST_SHARE: f64 = 0.01;
/// The chance of a false alarm that one keyspace is allowed.
pub const ALPHA: f64 = 0.01;
/// Without other keys to learn from, one request is taken to write this many.
const PRIOR_BATCH: f64 = 50.0;
/// How far around a window batches are measured.
const NEIGHBOURHOOD: i64 = 600;

/// Keys by second, with running totals.
struct Series {
    seconds: Vec<i64>,
    /// One longer than `seconds`.
    totals: Vec<u64>,
}

#[derive(Clone)]
struct Window {
    span: Range<i64>,
    keys: u64,
    ratio: f64,
}

impl Window {
    fn width(&self) -> i64 {
        self.span.end - self.span.start
    }

    fn is_near(&self, other: &Self) -> bool {
        self.span.start <= other.span.end && other.span.start <= self.span.end
    }
}

impl Series {
    fn new(counts: impl Iterator<Item = (i64, u64)>) -> Self {
        let (mut seconds, mut totals, mut total) = (Vec::new(), vec![0], 0);
        for (second, keys) in counts {
            total += keys;
            seconds.push(second);
            totals.push(total);
        }
        Self { seconds, totals }
    }

    fn place(&self, second: i64) -> usize {
        self.seconds.partition_point(|&other| other < second)
    }

    fn keys(&self, span: Range<i64>) -> u64 {
        self.totals[self.place(span.end)] - self.totals[self.place(span.start)]
    }

    /// The windows that are large enough and stand above both flanks.
    fn candidates(&self, width: i64, now: i64, fewest: u64) -> impl Iterator<Item = Window> {
        let (flank, mut end) = ((2 * width).max(30), 0);
        self.seconds.iter().enumerate().filter_map(move |(place, &start)| {
            while self.seconds.get(end).is_some_and(|&second| second < start + width) {
                end += 1;
            }
            let keys = self.totals[end] - self.totals[place];
            // Before now, keys have gone already, and any window would stand out.
            if keys < fewest || start - flank < now {
                return None;
            }
            let span = start..start + width;
            let around = self.keys(start - flank..start).max(self.keys(span.end..span.end + flank));
            let ratio = (keys as f64 / width as f64) / (around.max(1) as f64 / flank as f64);
            (ratio >= LEAST_RATIO).then_some(Window { span, keys, ratio })
        })
    }

    /// How many keys arrive together within `span`: the variance of the count over its mean,
    /// from differences between neighbouring seconds so that trends do not add to it.
    fn batch(&self, span: Range<i64>, without: &[Window]) -> f64 {
        let (mut squares, mut total) = (PRIOR_BATCH * PRIOR_BATCH, PRIOR_BATCH);
        let count = |place: usize| (self.totals[place + 1] - self.totals[place]) as f64;
        let mut skipped = without.iter().map(|window| &window.span).peekable();
        let mut last = (0, 0.0);
        for place in self.place(span.start)..self.place(span.end) {
            let (second, keys) = (self.seconds[place], count(place));
            while skipped.next_if(|span| span.end < second).is_some() {}
            if skipped.peek().is_none_or(|span| second < span.start - 1) {
                let before = if last.0 == second - 1 { last.1 } else { 0.0 };
                squares += keys * (keys - before);
                total += keys;
                last = (second, keys);
            }
        }
        (squares / total).max(1.0)
    }

    /// The chance that the window would hold so many of the batches in it and beside it, on the
    /// side where that is likelier.
    fn chance(&self, window: &Window, now: i64, batch: f64) -> f64 {
        let Range { start, end } = window.span;
        let reach = (5 * window.width()).max(60);
        let sides = [(start - reach).max(now)..start, end..end + reach];
        let chances = sides.map(|side| {
            let share = window.width() as f64 / (window.width() + side.end - side.start) as f64;
            let (inside, outside) = (window.keys as f64 / batch, self.keys(side) as f64 / batch);
            checked_beta_reg(inside, outside + 1.0, share).unwrap_or(1.0)
        });
        chances[0].max(chances[1])
    }
}

/// The clusters among `expiries`, in order of time. `longest_ttl` is of the same keys, in seconds,
/// and `alpha` is the chance of a false alarm that this search may take.
pub fn find(expiries: &Tally, now: i64, longest_ttl: i64, alpha: f64) -> Vec<Cluster> {
    let fewest = FEWEST_KEYS.max((expiries.total() as f64 * LEAST_SHARE) as u64);
    let horizon = now..now + Tally::EXACT_SECONDS as i64 - HOUR as i64;
    let series = Series::new(expiries.iter().filter(|(second, _)| horizon.contains(second)));
    // Keys spread over a fifth of their TTL have jitter already.
    let widths = WIDTHS.into_iter().filter(|width| width * 5 <= longest_ttl);
    let mut windows: Vec<_> =
        widths.flat_map(|width| series.candidates(width, now, fewest)).collect();
    if windows.is_empty() {
        return Vec::new();
    }
    // Largest excess first; a wider window has to add keys, and not only seconds.
    let excess = |window: &Window| window.keys as f64 * (1.0 - 2.0 / window.ratio);
    windows.sort_by(|a, b| excess(b).total_cmp(&excess(a)));
    let peaks = apart(windows.iter().cloned());

    let usual_batch = series.batch(horizon, &peaks);
    let batches: Vec<_> = (peaks.iter())
        .map(|Window { span, .. }| span.start - NEIGHBOURHOOD..span.end + NEIGHBOURHOOD)
        .map(|span| series.batch(span, &peaks).max(usual_batch))
        .collect();
    let looked_at = series.seconds.len() as f64;
    let is_real = |window: &Window| {
        let batch = peaks.iter().position(|peak| peak.is_near(window)).map(|place| batches[place]);
        batch.is_some_and(|batch| series.chance(window, now, batch) * looked_at < alpha)
    };
    let real = apart(windows.into_iter().filter(is_real));
    real.iter().filter_map(|window| cluster(&series, window)).collect()
}

/// Each window that touches none before it, in order of time.
fn apart(windows: impl Iterator<Item = Window>) -> Vec<Window> {
    let mut kept: Vec<Window> = Vec::new();
    for window in windows {
        if !kept.iter().any(|other| other.is_near(&window)) {
            kept.push(window);
        }
    }
    kept.sort_by_key(|window| window.span.start);
    kept
}

/// The window without the seconds at its ends that only hold the usual trickle.
fn cluster(series: &Series, window: &Window) -> Option<Cluster> {
    let mut busy = (window.span.clone()).filter(|&second| {
        series.keys(second..second + 1) * 4 * window.width() as u64 >= window.keys
    });
    let first = busy.next()?;
    let end = busy.next_back().unwrap_or(first) + 1;
    let keys = series.keys(first..end);
    let rate = |keys: u64, seconds: i64| keys as f64 / seconds as f64;
    Some(Cluster {
        at: Timestamp::from_second(first).ok()?,
        seconds: (end - first) as u64,
        keys,
        ratio: window.ratio * rate(keys, end - first) / rate(window.keys, window.width()),
    })
}

/// The time from one cluster to the next, if three or more come at a steady pace.
pub fn period(clusters: &[Cluster]) -> Option<u64> {
    let gaps = || clusters.windows(2).map(|pair| pair[1].at.as_second() - pair[0].at.as_second());
    let shortest = gaps().min().filter(|_| clusters.len() >= 3)? as f64;
    let beats = |gap: i64| (gap as f64 / shortest).round();
    let period = gaps().sum::<i64>() as f64 / gaps().map(beats).sum::<f64>();
    let is_on_beat =
        |gap| beats(gap) <= 3.0 && (gap as f64 - beats(gap) * period).abs() <= 2.0 + period / 20.0;
    gaps().all(is_on_beat).then_some(period.round() as u64)
}

/// The jitter, in seconds, that spreads a cluster of keys with this TTL wider than any window:
/// a sixth of the TTL, and more for a short one.
pub fn jitter(longest_ttl: u64) -> u64 {
    let seconds = (longest_ttl / 6).max(longest_ttl.min(4 * MINUTE));
    seconds.next_multiple_of(if seconds > 2 * HOUR { HOUR } else { MINUTE })
}

#[cfg(test)]
mod tests;
