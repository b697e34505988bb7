//! What every filter that can change accepts.

use super::Filter;
use crate::key::hashing::{CHUNK, check_answers, hash, next_batch, with_batch};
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

    /// Inserts the keys of an iterator, in batches.
    ///
    /// ```
    /// use coucal::{CuckooFilter, FilterMut};
    ///
    /// let mut even = CuckooFilter::new(1000, 0.001)?;
    /// even.insert_iter((0..2000).step_by(2))?;
    /// assert_eq!(even.remove_iter((0..100).step_by(2)), 50);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// At the first key that is refused. The error says how many went in. Up to 1,023 later keys may
    /// have been taken from the iterator by then, and those are not inserted.
    fn insert_iter<I: IntoIterator>(&mut self, keys: I) -> Result<(), BatchError>
    where
        H: KeyHasher<I::Item>,
    {
        let (seed, mut keys, mut buffer, mut done) = (self.seed(), keys.into_iter().fuse(), [0; CHUNK], 0);
        self.update(TOKEN, |state, hasher| {
            loop {
                let batch = next_batch(hasher, &mut keys, seed, &mut buffer);
                if batch.is_empty() {
                    return Ok(());
                }
                state.insert_many(batch).map_err(|error| BatchError { inserted: done + error.inserted, ..error })?;
                done += batch.len();
            }
        })
    }

    /// Calls [`insert_unique`](Self::insert_unique) on each key in order, and sets `stored[i]` to whether
    /// `keys[i]` was stored. A key that comes twice is stored the first time.
    ///
    /// ```
    /// use coucal::{FilterMut, GrowingFilter};
    ///
    /// let (mut seen, mut is_new) = (GrowingFilter::new(1000, 0.001)?, [false; 3]);
    /// seen.insert_unique_many(&["koel", "coucal", "koel"], &mut is_new)?;
    /// assert_eq!(is_new, [true, true, false]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// At the first key that is refused. The error's `inserted` is that key's position, and `stored` is set up to there.
    ///
    /// # Panics
    /// If the two slices differ in length.
    #[track_caller]
    fn insert_unique_many<K>(&mut self, keys: &[K], stored: &mut [bool]) -> Result<(), BatchError>
    where
        H: KeyHasher<K>,
    {
        check_answers(keys.len(), stored.len());
        let seed = self.seed();
        self.update(TOKEN, |state, hasher| {
            with_batch(hasher, keys, seed, |batch| state.insert_unique_many(batch, stored))
        })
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

    /// [`remove_many`](Self::remove_many), for the keys of an iterator.
    fn remove_iter<I: IntoIterator>(&mut self, keys: I) -> usize
    where
        H: KeyHasher<I::Item>,
    {
        let (seed, mut keys, mut buffer, mut removed) = (self.seed(), keys.into_iter().fuse(), [0; CHUNK], 0);
        self.update(TOKEN, |state, hasher| {
            loop {
                match next_batch(hasher, &mut keys, seed, &mut buffer) {
                    batch if batch.is_empty() => return removed,
                    batch => removed += state.remove_many(batch),
                }
            }
        })
    }

    /// Removes every key.
    fn clear(&mut self) {
        self.update(TOKEN, |state, _| state.clear());
    }
}
