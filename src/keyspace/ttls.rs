//! TTLs counted on buckets that people think in.

use serde::{Deserialize, Serialize};

use crate::units::{DAY, HOUR, MINUTE};

/// Where each bucket ends, in seconds. A bucket includes its end, so that keys set to 30 minutes
/// stand under "30 min". Snapshots store counts in this order: a change needs a new version.
pub const EDGES: [u64; 15] = [
    10,
    30,
    MINUTE,
    5 * MINUTE,
    10 * MINUTE,
    30 * MINUTE,
    HOUR,
    3 * HOUR,
    6 * HOUR,
    12 * HOUR,
    DAY,
    3 * DAY,
    7 * DAY,
    30 * DAY,
    365 * DAY,
];

/// How many keys had how long left when they were read. The last bucket has no end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TtlCounts(pub [u64; EDGES.len() + 1]);

impl TtlCounts {
    pub fn bucket_of(ttl_ms: u64) -> u8 {
        EDGES.partition_point(|edge| edge * 1000 < ttl_ms) as u8
    }

    pub fn add(&mut self, ttl_ms: u64) {
        self.add_to(Self::bucket_of(ttl_ms), 1);
    }

    pub fn add_to(&mut self, bucket: u8, keys: u64) {
        self.0[usize::from(bucket)] += keys;
    }

    pub fn merge(&mut self, other: &Self) {
        for (sum, keys) in self.0.iter_mut().zip(other.0) {
            *sum += keys;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bucket_includes_its_end() {
        let buckets = [0, 10_000, 10_001, 1_800_000, u64::MAX].map(TtlCounts::bucket_of);
        assert_eq!(buckets, [0, 0, 1, 5, 15]);
    }
}
