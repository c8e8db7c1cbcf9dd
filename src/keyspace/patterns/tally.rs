//! Keys counted by the second.

use std::fmt::Write;
use std::ops::RangeBounds;

use serde::{Deserialize, Serialize};

use crate::units::{DAY, HOUR, MINUTE};

/// How many keys fall on each second. Stored as the steps from one second to the next, each with
/// its count unless that is one: `"60x3 1 5x2"`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Tally(Vec<(u32, u32)>);

impl Tally {
    /// How far ahead expiries are kept to the second.
    pub const EXACT_SECONDS: u64 = 24 * DAY;

    /// Rounds up to the second within ten minutes, to the minute within two days, then to the hour.
    pub fn round_ttl(seconds: u64) -> u64 {
        let step = match seconds {
            _ if seconds <= 10 * MINUTE => 1,
            _ if seconds <= 2 * DAY => MINUTE,
            _ => HOUR,
        };
        seconds.div_ceil(step).saturating_mul(step)
    }

    /// Counts one key for each item.
    pub fn of(mut seconds: Vec<u32>) -> Self {
        seconds.sort_unstable();
        let runs = seconds.chunk_by(u32::eq);
        let mut counts: Vec<_> = runs.map(|run| (run[0], run.len() as u32)).collect();
        counts.shrink_to_fit();
        Self(counts)
    }

    pub fn sum<'a>(tallies: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut counts: Vec<_> =
            (tallies.into_iter()).flat_map(|tally| tally.0.iter().copied()).collect();
        // The stable sort merges runs that are in order already.
        counts.sort_by_key(|&(second, _)| second);
        counts.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            if same {
                kept.1 = kept.1.saturating_add(next.1);
            }
            same
        });
        Self(counts)
    }

    /// Each second that has keys, with their number, in rising order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (i64, u64)> + '_ {
        (self.0.iter()).map(|&(second, keys)| (second.into(), keys.into()))
    }

    pub fn total(&self) -> u64 {
        self.iter().map(|(_, keys)| keys).sum()
    }

    pub fn within(&self, seconds: impl RangeBounds<i64>) -> u64 {
        let inside = self.iter().filter(|(second, _)| seconds.contains(second));
        inside.map(|(_, keys)| keys).sum()
    }

    pub fn min(&self) -> Option<i64> {
        self.iter().next().map(|(second, _)| second)
    }

    pub fn max(&self) -> Option<i64> {
        self.iter().next_back().map(|(second, _)| second)
    }

    /// The first second by which `share` of the keys have been counted.
    pub fn quantile(&self, share: f64) -> Option<i64> {
        let mut left = self.total() as f64 * share;
        let reached = self.iter().find(|&(_, keys)| {
            left -= keys as f64;
            left <= 0.0
        });
        reached.map(|(second, _)| second)
    }
}

impl From<Tally> for String {
    fn from(tally: Tally) -> Self {
        let (mut text, mut last) = (Self::new(), 0);
        for (second, keys) in tally.0 {
            // Writing to a string cannot fail.
            let _ = match keys {
                1 => write!(text, "{} ", second - last),
                _ => write!(text, "{}x{keys} ", second - last),
            };
            last = second;
        }
        text.pop();
        text
    }
}

impl TryFrom<String> for Tally {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let mut last = 0_u32;
        let read = |item: &str| {
            let (step, keys) = item.split_once('x').unwrap_or((item, "1"));
            last = last.checked_add(step.parse().ok()?)?;
            Some((last, keys.parse().ok().filter(|&keys| keys > 0)?))
        };
        let counts: Option<_> = text.split_ascii_whitespace().map(read).collect();
        counts.map(Self).ok_or("damaged counts of keys by second")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_form_reads_back() {
        let tally = Tally::of(vec![66, 60, 60, 61, 60, 66]);
        assert_eq!(String::from(tally.clone()), "60x3 1 5x2");
        assert_eq!(Tally::try_from("60x3 1 5x2".to_owned()), Ok(tally.clone()));
        assert_eq!((tally.quantile(0.5), tally.within(61..)), (Some(60), 3));
        assert!(Tally::try_from("4294967295 1".to_owned()).is_err());
    }
}
