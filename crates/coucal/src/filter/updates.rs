//! What every filter that can change accepts.

use super::Filter;
use crate::key::hashing::{hash, with_batch};
use crate::state::{PartsMut, TOKEN};
use crate::{BatchError, InsertError, KeyHasher, Stable};

/// Changes to any filter. `H` is its hasher.
///
/// The trait is sealed. The filters that threads share also implement it for `&` references. A Bloom
/// filter never refuses a key, and a [`BloomFilter`](crate::BloomFilter) [cannot remove](Self::can_remove) one.
///
/// ```
/// use coucal::{ConcurrentFilter, FilterMut, GrowingFilter, InsertError};
///
/// fn rename(filter: &mut impl FilterMut, old: &str, new: &str) -> Result<bool, InsertError> {
///     filter.insert(new)?;
///     Ok(filter.remove(old))
/// }
/// assert!(!rename(&mut GrowingFilter::new(100, 0.01)?, "koel", "coucal")?);
/// let shared = ConcurrentFilter::new(100, 0.01)?;
/// assert!(!rename(&mut &shared, "koel", "coucal")?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait FilterMut<H = Stable>: Filter<H> + PartsMut<H> {
    /// Stores one more copy of a key.
    ///
    /// # Errors
    /// If there is no room for it. The filter is then unchanged.
    #[inline]
    fn insert<K>(&mut self, key: K) -> Result<(), InsertError>
    where
        H: KeyHasher<K>,
    {
        let seed = self.seed();
        self.update(TOKEN, |state, hasher| state.insert(hash(hasher, &key, seed)))
    }

    /// Stores a key unless it seems to be present, and says whether it was stored.
    /// **Never remove a key that was not stored.**
    ///
    /// # Errors
    /// If there is no room for it. The filter is then unchanged.
    #[inline]
    fn insert_unique<K>(&mut self, key: K) -> Result<bool, InsertError>
    where
        H: KeyHasher<K>,
    {
        let seed = self.seed();
        self.update(TOKEN, |state, hasher| state.insert_unique(hash(hasher, &key, seed)))
    }

    /// Equivalent to calling [`insert`](Self::insert) on each key in order, but faster.
    ///
    /// # Errors
    /// At the first key that is refused. The error says how many went in.
    fn insert_many<K>(&mut self, keys: &[K]) -> Result<(), BatchError>
    where
        H: KeyHasher<K>,
    {
        let seed = self.seed();
        self.update(TOKEN, |state, hasher| with_batch(hasher, keys, seed, |batch| state.insert_many(batch)))
    }

    /// Whether this kind of filter can remove keys. If not, every removal removes nothing and says so.
    fn can_remove(&self) -> bool {
        true
    }

    /// Removes one copy of a key, and says whether it did.
    ///
    /// **Only remove keys that you inserted, and no more often than you inserted them.** Any other key
    /// may be a false positive, and removing it loses the key that it collides with.
    #[inline]
    fn remove<K>(&mut self, key: K) -> bool
    where
        H: KeyHasher<K>,
    {
        let seed = self.seed();
        self.update(TOKEN, |state, hasher| state.remove(hash(hasher, &key, seed)))
    }

    /// Calls [`remove`](Self::remove), whose warning applies, on each key, and says how many were removed.
    fn remove_many<K>(&mut self, keys: &[K]) -> usize
    where
        H: KeyHasher<K>,
    {
        let seed = self.seed();
        self.update(TOKEN, |state, hasher| with_batch(hasher, keys, seed, |batch| state.remove_many(batch)))
    }

    /// Removes every key.
    fn clear(&mut self) {
        self.update(TOKEN, |state, _| state.clear());
    }
}
