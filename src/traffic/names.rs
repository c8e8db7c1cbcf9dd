//! Small ids for names that recur.

use foldhash::HashMap;

use super::hash;
use super::texts::Strings;

#[derive(Debug, Default)]
pub struct Names {
    /// By the name's hash.
    ids: HashMap<u64, u32>,
    names: Strings,
}

impl Names {
    /// The id of the empty name.
    pub const NONE: u32 = 0;

    #[inline]
    pub fn id(&mut self, name: &str) -> u32 {
        if name.is_empty() {
            return Self::NONE;
        }
        *self.ids.entry(hash(name)).or_insert_with(|| {
            self.names.push(name);
            self.names.len() as u32
        })
    }

    pub fn get(&self, id: u32) -> &str {
        id.checked_sub(1).map_or("", |n| self.names.get(n as usize))
    }

    /// In the order of their ids.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.names.len() as u32 + 1).map(|id| self.get(id))
    }

    /// None yet, with room for as many as these.
    pub fn with_room_of(&self) -> Self {
        let ids = HashMap::with_capacity_and_hasher(self.ids.len(), Default::default());
        Self { ids, names: self.names.with_room_of() }
    }
}
