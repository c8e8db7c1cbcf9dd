//! Which node holds which keys.

use crate::keyspace::Address;

pub const SLOTS: usize = 16_384;

/// A deployment at one moment. Outside a cluster, one shard holds every slot.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub shards: Vec<Shard>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Shard {
    pub primary: Address,
    /// The node to scan: the primary, or a replica of it.
    pub source: Address,
    /// For each slot, whether the shard owns it or is taking it over.
    pub holds: Vec<bool>,
}

impl Layout {
    pub fn single(primary: Address, replica: Option<Address>) -> Self {
        let shard = Shard {
            source: replica.unwrap_or_else(|| primary.clone()),
            primary,
            holds: vec![true; SLOTS],
        };
        Self { shards: vec![shard] }
    }

    /// The nodes to scan for a slot's keys: two while it is being moved.
    pub fn holders(&self, slot: usize) -> impl Iterator<Item = &Address> + Clone {
        let shards = self.shards.iter().filter(move |shard| shard.holds[slot]);
        shards.map(|shard| &shard.source)
    }

    pub fn includes(&self, slot: usize, node: &Address) -> bool {
        self.holders(slot).any(|holder| holder == node)
    }
}

/// The hash slot of a key, by its `{tag}` if it has one.
pub fn slot_of(key: &[u8]) -> usize {
    let tag = memchr::memchr(b'{', key).and_then(|open| {
        let rest = &key[open + 1..];
        Some(&rest[..memchr::memchr(b'}', rest)?]).filter(|tag| !tag.is_empty())
    });
    usize::from(crc16::State::<crc16::XMODEM>::calculate(tag.unwrap_or(key))) % SLOTS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_are_those_of_the_cluster_specification() {
        assert_eq!(slot_of(b"123456789"), 0x31c3);
        assert_eq!(slot_of(b"a{123456789}{b}"), 0x31c3);
        assert_eq!(slot_of(b"foo{{bar}}zap"), slot_of(b"{bar"));
        assert_ne!(slot_of(b"a{}b"), slot_of(b"c{}d"));
    }
}
