//! Remembers the work done for recent hashes, in a fixed amount of memory.

const SLOTS: usize = 1 << 15;

/// Each hash has one slot that it may take.
pub struct Memo<T> {
    /// Small enough to stay in the processor's cache, so that a miss never waits for `values`.
    tags: Vec<Tag>,
    values: Vec<(u64, T)>,
}

#[derive(Clone, Copy, Default)]
struct Tag {
    /// The top of the hash.
    mark: u8,
    /// Each use lets a value keep its slot against one other, so one-offs do not push it out.
    uses: u8,
}

impl<T: Copy + Default> Default for Memo<T> {
    fn default() -> Self {
        // No slot starts with a hash that could lead to it.
        let values = (0..SLOTS as u64).map(|slot| (!slot, T::default())).collect();
        Self { tags: vec![Tag::default(); SLOTS], values }
    }
}

impl<T: Copy> Memo<T> {
    #[inline]
    pub fn get_or(&mut self, hash: u64, work: impl FnOnce() -> T) -> T {
        let (slot, mark) = (hash as usize % SLOTS, (hash >> 56) as u8);
        let tag = &mut self.tags[slot];
        if tag.mark == mark && self.values[slot].0 == hash {
            tag.uses = tag.uses.saturating_add(1);
            return self.values[slot].1;
        }
        let value = work();
        match tag.uses {
            0 => (tag.mark, self.values[slot]) = (mark, (hash, value)),
            _ => tag.uses -= 1,
        }
        value
    }
}
