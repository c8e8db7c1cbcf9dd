//! Some keys, and the memory that they are estimated to take.

use std::iter::Sum;
use std::ops::AddAssign;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::histogram::Measure;
use super::patterns::Pattern;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Amount {
    pub keys: u64,
    /// Keys of patterns whose sample gave no size. The estimate leaves them out.
    pub unsized_keys: u64,
    bytes: f64,
}

impl Amount {
    pub fn new(keys: u64, bytes_per_key: Option<f64>) -> Self {
        Self {
            keys,
            unsized_keys: bytes_per_key.map_or(keys, |_| 0),
            bytes: keys as f64 * bytes_per_key.unwrap_or(0.0),
        }
    }

    pub fn of(pattern: &Pattern) -> Self {
        let expiring = Self::new(pattern.ttls.total(), pattern.expiring_bytes_per_key());
        [expiring, Self::without_ttl(pattern)].into_iter().sum()
    }

    pub fn without_ttl(pattern: &Pattern) -> Self {
        let each = |bytes| crate::units::ratio(bytes as f64, pattern.no_ttl as f64);
        Self::new(pattern.no_ttl, pattern.no_ttl_bytes().and_then(each))
    }

    /// `None` if there are keys and no size is known for any.
    pub fn bytes(&self) -> Option<u64> {
        (self.keys == 0 || self.unsized_keys < self.keys).then(|| self.bytes.round() as u64)
    }

    pub fn get(&self, measure: Measure) -> Option<u64> {
        match measure {
            Measure::Keys => Some(self.keys),
            Measure::Memory => self.bytes(),
        }
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        self.keys += other.keys;
        self.unsized_keys += other.unsized_keys;
        self.bytes += other.bytes;
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        let mut sum = Self::default();
        amounts.for_each(|amount| sum += amount);
        sum
    }
}

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Amount", 2)?;
        fields.serialize_field("keys", &self.keys)?;
        fields.serialize_field("estimated_bytes", &self.bytes())?;
        fields.end()
    }
}
