//! The settings of a map.

use core::marker::PhantomData;

use crate::error::BuildError;
use ahash::RandomState;

use super::CuckooMap;
use super::table::Table;

/// The settings of a [`CuckooMap`].
///
/// ```
/// let mut map = coucal::CuckooMap::builder().capacity(10_000).candidates(4).build()?;
/// map.extend((0..map.capacity()).map(|id| (id, id)));
/// assert!(map.load_factor() > 0.99);
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[derive(Clone, Debug)]
pub struct MapBuilder<K, V, S = RandomState> {
    capacity: usize,
    candidates: u32,
    hasher: S,
    entries: PhantomData<fn() -> (K, V)>,
}

impl<K, V> Default for MapBuilder<K, V> {
    fn default() -> Self {
        Self { capacity: 0, candidates: 2, hasher: RandomState::new(), entries: PhantomData }
    }
}

impl<K, V, S> MapBuilder<K, V, S> {
    /// Sets how many entries fit before the map first grows. The default is none.
    #[must_use]
    pub fn capacity(mut self, capacity: usize) -> Self {
        self.capacity = capacity;
        self
    }

    /// Sets the candidate buckets per key. The default, 2, is faster; 4 fills more of the table.
    #[must_use]
    pub fn candidates(mut self, candidates: u32) -> Self {
        self.candidates = candidates;
        self
    }

    /// Sets the hasher. The default is ahash with random keys.
    pub fn hasher<T>(self, hasher: T) -> MapBuilder<K, V, T> {
        MapBuilder { capacity: self.capacity, candidates: self.candidates, hasher, entries: PhantomData }
    }

    /// Makes the empty map.
    ///
    /// # Errors
    /// If the candidates are not 2 or 4, or the memory cannot be had.
    pub fn build(self) -> Result<CuckooMap<K, V, S>, BuildError> {
        if ![2, 4].contains(&self.candidates) {
            return Err(BuildError::Candidates(self.candidates));
        }
        Ok(CuckooMap { table: Table::with_capacity(self.capacity, self.candidates)?, hasher: self.hasher })
    }
}
