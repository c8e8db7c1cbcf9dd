//! Summaries chosen by hash, which come out the same in any order and can be merged.

/// The `K` smallest distinct items seen.
#[derive(Clone, Debug)]
pub struct Smallest<T, const K: usize>(Vec<T>);

impl<T, const K: usize> Default for Smallest<T, K> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Ord, const K: usize> Smallest<T, K> {
    /// The item that a new one has to beat, once there is no more room.
    pub fn bar(&self) -> Option<&T> {
        self.0.get(K - 1)
    }

    pub fn add(&mut self, item: T) {
        if self.bar().is_some_and(|bar| item >= *bar) {
            return;
        }
        if let Err(place) = self.0.binary_search(&item) {
            // Most samples never get a second item.
            self.0.reserve_exact(usize::from(self.0.is_empty()));
            self.0.truncate(K - 1);
            self.0.insert(place, item);
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|item| self.add(item));
    }

    /// In rising order.
    pub fn items(&self) -> &[T] {
        &self.0
    }
}

/// Counts distinct hashes: exactly up to this many, and with a standard error of 4% beyond.
pub const EXACT_DISTINCT: usize = 512;

pub type Distinct = Smallest<u32, EXACT_DISTINCT>;

impl Distinct {
    /// The k-minimum-values estimate.
    pub fn count(&self) -> u64 {
        match self.bar() {
            None => self.0.len() as u64,
            Some(&bar) => ((EXACT_DISTINCT as u64 - 1) << 32) / u64::from(bar),
        }
    }
}
