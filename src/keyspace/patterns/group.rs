//! What is kept of the keys that share a shape.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;

use smallvec::SmallVec;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::shape::{self, Lexer, Slot};
use super::sketch::{Distinct, Smallest};

/// Keys sampled with a TTL, and as many without.
const SAMPLED: usize = 16;
/// A longer name is counted but not sampled.
const LONGEST_SAMPLED_NAME: usize = 2048;
const LONGEST_COMMON_START: usize = 24;

/// Groups by their shapes.
pub type Groups = BTreeMap<String, Group>;

/// Adds the group under `shape`, to any that is there.
pub fn join(groups: &mut Groups, shape: String, group: Group) {
    match groups.entry(shape) {
        Entry::Occupied(place) => place.into_mut().merge(group),
        Entry::Vacant(place) => {
            place.insert(group);
        }
    }
}

/// Adds each group as [`join`] does.
pub fn join_all(groups: &mut Groups, more: impl IntoIterator<Item = (String, Group)>) {
    for (shape, group) in more {
        join(groups, shape, group);
    }
}

/// One key as the scan saw it.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    /// Of the name.
    pub hash: u64,
    pub db: u32,
    pub name: &'a [u8],
    pub seen_at_ms: i64,
    pub ttl_ms: Option<u64>,
}

impl Key<'_> {
    /// A copy to keep, unless it cannot beat `bar` or is too long.
    pub fn sampled(&self, bar: Option<&Sampled>) -> Option<Sampled> {
        let is_wanted = bar.is_none_or(|bar| self.hash <= bar.hash);
        (is_wanted && self.name.len() <= LONGEST_SAMPLED_NAME).then(|| Sampled {
            hash: self.hash,
            db: self.db,
            name: self.name.into(),
            seen_at_ms: self.seen_at_ms,
            ttl_ms: self.ttl_ms,
        })
    }
}

/// A key that was kept for its small hash.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sampled {
    hash: u64,
    pub db: u32,
    pub name: Box<[u8]>,
    pub seen_at_ms: i64,
    pub ttl_ms: Option<u64>,
}

/// Every field is the same whatever the order of adding and merging, but for that of `tags`.
#[derive(Debug)]
pub struct Group {
    /// The numbers under which the census logged its keys' TTLs.
    pub tags: Vec<u32>,
    pub keys: u64,
    pub no_ttl: u64,
    pub databases: SmallVec<[u32; 2]>,
    /// The shape that all the keys had before any folding, if it was the same.
    pub only_shape: Option<Box<str>>,
    pub expiring: Smallest<Sampled, SAMPLED>,
    pub persistent: Smallest<Sampled, SAMPLED>,
    /// One for each id slot, in order.
    pub ids: Vec<Id>,
}

/// The values of one id slot.
#[derive(Debug)]
pub struct Id {
    /// What all of them start with.
    pub common_start: SmallVec<[u8; 16]>,
    /// Whether they are all the same.
    pub is_constant: bool,
    /// This and `entries` count only the values that could be times or random.
    pub values: Distinct,
    /// The names without this id and without any time or address.
    pub entries: Distinct,
}

impl Id {
    fn narrow(&mut self, value: &[u8]) {
        self.is_constant = self.is_constant && *self.common_start == *value;
        let shared = self.common_start.iter().zip(value);
        let shared = shared.take_while(|(a, b)| a == b).count();
        self.common_start.truncate(shared);
    }
}

impl Group {
    /// An empty group for keys like `name`, which `lexed` has read, with its first `ids` ids.
    pub fn new(tag: u32, name: &[u8], lexed: &Lexer, ids: usize) -> Self {
        let id = |(_, range): &(Slot, Range<usize>)| Id {
            common_start: (name[range.clone()].iter().copied())
                .take(LONGEST_COMMON_START)
                .collect(),
            is_constant: true,
            values: Distinct::default(),
            entries: Distinct::default(),
        };
        Self {
            tags: vec![tag],
            keys: 0,
            no_ttl: 0,
            databases: SmallVec::new(),
            only_shape: Some(lexed.shape.as_str().into()),
            expiring: Smallest::default(),
            persistent: Smallest::default(),
            ids: lexed.ids.iter().take(ids).map(id).collect(),
        }
    }

    pub fn add(&mut self, key: Key, lexed: &Lexer) {
        self.keys += 1;
        self.no_ttl += u64::from(key.ttl_ms.is_none());
        self.add_database(key.db);
        self.only_shape.take_if(|shape| **shape != *lexed.shape);

        let sample = match key.ttl_ms {
            Some(_) => &mut self.expiring,
            None => &mut self.persistent,
        };
        if let Some(sampled) = key.sampled(sample.bar()) {
            sample.add(sampled);
        }

        for (place, (id, (slot, range))) in self.ids.iter_mut().zip(&lexed.ids).enumerate() {
            let value = &key.name[range.clone()];
            id.narrow(value);
            let is_parameter = *slot == Slot::Int && key.name[..range.start].ends_with(b"=");
            if slot.may_be_volatile() || is_parameter {
                id.values.add(xxh3_64(value) as u32);
                id.entries.add(entry_hash(key.name, &lexed.ids, place));
            }
        }
    }

    fn add_database(&mut self, db: u32) {
        if let Err(place) = self.databases.binary_search(&db) {
            self.databases.insert(place, db);
        }
    }

    /// Takes in a group with the same id slots.
    pub fn merge(&mut self, mut other: Self) {
        self.only_shape.take_if(|shape| Some(&*shape) != other.only_shape.as_ref());
        for (id, other) in self.ids.iter_mut().zip(other.ids.drain(..)) {
            id.narrow(&other.common_start);
            id.is_constant &= other.is_constant;
            id.values.merge(other.values);
            id.entries.merge(other.entries);
        }
        self.adopt(other);
    }

    /// Takes in a group whose ids do not line up with these.
    pub fn adopt(&mut self, other: Self) {
        self.tags.extend(other.tags);
        self.keys += other.keys;
        self.no_ttl += other.no_ttl;
        (other.databases.into_iter()).for_each(|db| self.add_database(db));
        self.expiring.merge(other.expiring);
        self.persistent.merge(other.persistent);
    }

    pub fn sampled(&self) -> impl Iterator<Item = &Sampled> {
        self.expiring.items().iter().chain(self.persistent.items())
    }

    /// How many keys there would be without the time in their names, if they have one.
    pub fn entries(&self, shape: &str) -> u64 {
        let is_time = |(slot, id): &(Slot, &Id)| match slot {
            // Epochs of one day agree in their first digits.
            Slot::Digits => matches!(id.common_start[..], [b'1', b'7'..=b'9', _, ..]),
            slot => matches!(slot, Slot::Time | Slot::Address),
        };
        let time = shape::id_slots(shape).zip(&self.ids).find(is_time);
        time.map_or(self.keys, |(_, id)| id.entries.count().clamp(1, self.keys))
    }

    pub fn mostly_persists(&self) -> bool {
        self.no_ttl * 2 > self.keys
    }
}

/// A hash of the name without its id number `place`, and without any time or address: two
/// faults in one key must not hide each other.
fn entry_hash(name: &[u8], ids: &[(Slot, Range<usize>)], place: usize) -> u32 {
    let (mut hash, mut done) = (0, 0);
    for (other, (slot, range)) in ids.iter().enumerate() {
        let is_volatile = match slot {
            Slot::Digits => range.len() >= 13 && name[range.start] == b'1',
            slot => matches!(slot, Slot::Time | Slot::Address),
        };
        if other == place || is_volatile {
            hash = xxh3_64_with_seed(&name[done..range.start], hash);
            done = range.end;
        }
    }
    xxh3_64_with_seed(&name[done..], hash) as u32
}
