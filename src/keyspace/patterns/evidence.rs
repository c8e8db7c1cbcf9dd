//! Measures what the rules need in order to tell a fault in a key from its identity.

use serde::{Deserialize, Serialize};

use super::group::Group;
use super::shape::{self, Slot};
use super::slots::Filled;
use crate::text;

/// Fewer keys than this show nothing.
const FEWEST_KEYS: u64 = 3;

/// A placeholder that may hold a time or something random.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    pub slot: Slot,
    /// The pattern's text before it.
    pub before: String,
    /// How many different values it has.
    pub values: u64,
    /// How many keys would be left without it.
    pub entries: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock: Option<Clock>,
}

/// The times that a placeholder holds in a sample of the keys.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    /// How long before the scan they lie, at the median. Negative in the future.
    pub age_ms: i64,
    /// How far apart they lie: the interquartile range.
    pub spread_ms: i64,
    /// The same for the span from each to its key's expiry, which is the TTL that was set if the
    /// time is that of the write.
    pub lifetime_spread_ms: Option<i64>,
    /// The largest step of which they are all multiples.
    pub step_ms: i64,
}

impl Variable {
    /// Whether the counts are exact, and not estimates within a few percent.
    pub fn is_exact(&self) -> bool {
        self.entries < super::sketch::EXACT_DISTINCT as u64
    }
}

pub fn variables(shape: &str, group: &Group, sample: &[Filled]) -> Vec<Variable> {
    if group.keys < FEWEST_KEYS {
        return Vec::new();
    }
    let slots = (shape.char_indices()).filter_map(|(at, sign)| Some((at, Slot::of(sign)?)));
    let ids = slots.enumerate().filter(|(_, (_, slot))| slot.is_id());
    let measured = ids.zip(&group.ids).filter_map(|((place, (at, slot)), id)| {
        let may_pollute = match slot {
            Slot::Int => id.values.count() * 2 > group.keys && id.entries.count() * 2 < group.keys,
            slot => slot.may_be_volatile(),
        };
        let has_time = matches!(slot, Slot::Epoch | Slot::Time | Slot::Uuid | Slot::Ulid);
        may_pollute.then(|| Variable {
            slot,
            before: shape::text(&shape[..at]),
            values: id.values.count().min(group.keys),
            entries: id.entries.count().min(group.keys),
            clock: has_time.then(|| clock(sample, place)).flatten(),
        })
    });
    measured.collect()
}

fn clock(sample: &[Filled], place: usize) -> Option<Clock> {
    let read = |(key, values): &Filled| {
        let time = text::instant_ms(str::from_utf8(values[place].1).ok()?)?;
        let age = key.seen_at_ms.saturating_sub(time);
        let lifetime = key.ttl_ms.map(|ttl| age.saturating_add_unsigned(ttl));
        Some((time, age, lifetime))
    };
    let times: Vec<_> = sample.iter().filter_map(read).collect();
    if times.len() * 4 < sample.len() * 3 {
        return None;
    }
    let spread = |[low, _, high]: [i64; 3]| high.saturating_sub(low);
    Some(Clock {
        age_ms: quartiles(times.iter().map(|time| time.1))?[1],
        spread_ms: spread(quartiles(times.iter().map(|time| time.0))?),
        lifetime_spread_ms: quartiles(times.iter().filter_map(|time| time.2)).map(spread),
        step_ms: times.iter().fold(0, |step, time| gcd(step, time.0.abs())),
    })
}

fn quartiles(numbers: impl Iterator<Item = i64>) -> Option<[i64; 3]> {
    let mut sorted: Vec<_> = numbers.collect();
    sorted.sort_unstable();
    (!sorted.is_empty()).then(|| [1, 2, 3].map(|quarter| sorted[sorted.len() * quarter / 4]))
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
