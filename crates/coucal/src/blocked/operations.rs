//! The operations of a [`BlockedFilter`] on keys. They hash, and leave the rest to code that is compiled once for all key types.

use super::BlockedFilter;
use crate::key::hashing::{contains_many, hash, with_batch};
use crate::params::to_usize;
use crate::state::{Lookups, Updates};
use crate::{BatchError, InsertError, KeyHasher};

impl<H> BlockedFilter<H> {
    /// Stores one more copy of a key.
    ///
    /// ```
    /// let mut filter = coucal::BlockedFilter::new(1000, 0.001)?;
    /// filter.insert("coucal")?;
    /// filter.insert("coucal")?;
    /// assert_eq!(filter.count("coucal"), 2);
    /// assert!(filter.remove("coucal"));
    /// assert!(filter.contains("coucal"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If there is no room for it. The filter is then unchanged.
    #[inline]
    pub fn insert<K>(&mut self, key: K) -> Result<(), InsertError>
    where
        H: KeyHasher<K>,
    {
        let hash = hash(&self.hasher, &key, self.seed());
        self.state.insert(hash)
    }

    /// Stores a key unless it seems to be present, and says whether it was stored.
    ///
    /// A false positive is not stored, so it has no copy of its own. **Removing such a key loses the
    /// key that it collided with.** Use [`insert`](Self::insert) for keys that you will remove.
    ///
    /// # Errors
    /// If there is no room for it. The filter is then unchanged.
    #[inline]
    pub fn insert_unique<K>(&mut self, key: K) -> Result<bool, InsertError>
    where
        H: KeyHasher<K>,
    {
        let hash = hash(&self.hasher, &key, self.seed());
        self.state.insert_unique(hash)
    }

    /// Equivalent to calling [`insert`](Self::insert) on each key in order, but faster.
    ///
    /// # Errors
    /// At the first key that is refused. The error says how many went in.
    pub fn insert_many<K>(&mut self, keys: &[K]) -> Result<(), BatchError>
    where
        H: KeyHasher<K>,
    {
        with_batch(&self.hasher, keys, self.seed(), |batch| self.state.insert_many(batch))
    }

    /// Removes one copy of a key, and says whether there seemed to be one.
    ///
    /// **Only remove keys that you inserted, and no more often than you inserted them.** Any other key
    /// may be a false positive, and removing it loses the key that it collides with.
    #[inline]
    pub fn remove<K>(&mut self, key: K) -> bool
    where
        H: KeyHasher<K>,
    {
        let hash = hash(&self.hasher, &key, self.seed());
        self.state.remove(hash)
    }

    /// Calls [`remove`](Self::remove), whose warning applies, on each key, and says how many were removed.
    pub fn remove_many<K>(&mut self, keys: &[K]) -> usize
    where
        H: KeyHasher<K>,
    {
        with_batch(&self.hasher, keys, self.seed(), |batch| self.state.remove_many(batch))
    }

    /// Whether a key may be present. `false` is certain; `true` is wrong at the false-positive rate.
    #[inline(always)]
    pub fn contains<K>(&self, key: K) -> bool
    where
        H: KeyHasher<K>,
    {
        self.state.contains(hash(&self.hasher, &key, self.seed()))
    }

    /// Sets `found[i]` to whether `keys[i]` may be present. This is the fast way to look up more than a
    /// few keys, and it allocates nothing. [`Filter`](crate::Filter) has other forms of input and output.
    ///
    /// ```
    /// let mut filter = coucal::BlockedFilter::new(1000, 0.001)?;
    /// filter.insert_many(&[1u64, 3])?;
    /// let mut found = [false; 3];
    /// filter.contains_many(&[1u64, 2, 3], &mut found);
    /// assert_eq!(found, [true, false, true]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    /// If the two slices differ in length.
    #[inline]
    #[track_caller]
    pub fn contains_many<K>(&self, keys: &[K], found: &mut [bool])
    where
        H: KeyHasher<K>,
    {
        contains_many(&self.state, &self.hasher, keys, found);
    }

    /// How many copies of a key there seem to be. It may be too high, but never too low.
    pub fn count<K>(&self, key: K) -> usize
    where
        H: KeyHasher<K>,
    {
        to_usize(self.state.count(hash(&self.hasher, &key, self.seed())))
    }
}
