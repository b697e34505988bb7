//! What every filter that can change accepts.

use core::borrow::Borrow;
use core::convert::Infallible;

use coucal_simd::batch::Batch;

use super::Filter;
use super::parts::{PartsMut, TOKEN};
use crate::key::hashing::{check_answers, each_run, with_batch};
use crate::key::reading::{self, Reading, Run};
use crate::key::{KeyForms, Labels, ListFlags};
use crate::kinds::state::Updates;
use crate::{BatchError, InsertError, KeyHasher, Stable};

/// Changes to any filter. `H` is its hasher.
///
/// The trait is sealed. The filters that threads share also implement it for `&` references. Through this trait, a
/// Bloom filter refuses a new key that would break its rate, and a [`BloomFilter`](crate::BloomFilter)
/// [removes nothing](Self::can_remove).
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
    /// If there is no room for it, or it is text that is not of the filter's key type. The filter is then unchanged.
    #[inline(always)]
    fn insert<K>(&mut self, key: K) -> Result<(), InsertError>
    where
        H: KeyHasher<K>,
    {
        self.update(
            TOKEN,
            #[inline(always)]
            |table, labels, hasher| match reading::read(labels, hasher, &key) {
                Reading::Hash(hash) => table.insert(hash).map(|()| labels.record(reading::forms(hasher, [&key]))),
                Reading::Irregular(key) => key.insert(table, labels),
            },
        )
    }

    /// Stores a key unless it seems to be present, and says whether it was stored.
    ///
    /// A false positive is not stored, so it has no copy of its own, and **removing it would lose the key that it
    /// collided with.** Use [`insert`](Self::insert) for keys that you will remove.
    ///
    /// # Errors
    /// Those of [`insert`](Self::insert).
    #[inline]
    fn insert_unique<K>(&mut self, key: K) -> Result<bool, InsertError>
    where
        H: KeyHasher<K>,
    {
        self.update(TOKEN, |table, labels, hasher| match reading::read(labels, hasher, &key) {
            Reading::Hash(hash) => table.insert_unique(hash).inspect(|_| labels.record(reading::forms(hasher, [&key]))),
            Reading::Irregular(key) => key.insert_unique(table, labels),
        })
    }

    /// Equivalent to calling [`insert`](Self::insert) on each key in order, but faster.
    ///
    /// # Errors
    /// At the first key that is refused. The error says how many went in.
    fn insert_many<K>(&mut self, keys: &[K]) -> Result<(), BatchError>
    where
        H: KeyHasher<K>,
    {
        self.update(TOKEN, |table, labels, hasher| insert_slice(table, labels, hasher, keys, None))
    }

    /// Inserts all of the keys, or none of them.
    ///
    /// ```
    /// use coucal::{BloomFilter, FilterMut};
    ///
    /// let mut small = BloomFilter::new(100, 0.001)?;
    /// assert!(small.insert_all(&Vec::from_iter(0..5000)).is_err() && small.is_empty());
    /// # Ok::<(), coucal::BuildError>(())
    /// ```
    ///
    /// # Errors
    /// If any key is refused. The filter then holds the keys that it held before.
    fn insert_all<K>(&mut self, keys: &[K]) -> Result<(), InsertError>
    where
        H: KeyHasher<K>,
    {
        self.update(TOKEN, |table, labels, hasher| {
            let seed = labels.parser.seed;
            match reading::hashes_to_store(labels, hasher, keys)? {
                Some(parsed) => with_batch(&Stable, &parsed, seed, |batch| table.insert_all(batch)),
                None => with_batch(hasher, keys, seed, |batch| table.insert_all(batch)),
            }
            .map(|()| labels.record(reading::forms(hasher, keys)))
        })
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
        self.update(TOKEN, |table, labels, hasher| {
            insert_each::<I::Item, H>(table, labels, hasher, keys.into_iter(), None)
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
        self.update(TOKEN, |table, labels, hasher| insert_slice(table, labels, hasher, keys, Some(stored)))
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
        self.update(
            TOKEN,
            #[inline(always)]
            |table, labels, hasher| match reading::read(labels, hasher, &key) {
                Reading::Hash(hash) => table.remove(hash),
                Reading::Irregular(key) => key.remove(table),
            },
        )
    }

    /// Calls [`remove`](Self::remove), whose warning applies, on each key, and says how many were removed.
    fn remove_many<K>(&mut self, keys: &[K]) -> usize
    where
        H: KeyHasher<K>,
    {
        self.update(TOKEN, |table, labels, hasher| match reading::needs_reading(labels, hasher, keys) {
            true => remove_each::<K, H>(table, labels, hasher, keys.iter()),
            false => with_batch(hasher, keys, labels.parser.seed, |batch| table.remove_many(batch)),
        })
    }

    /// [`remove_many`](Self::remove_many), for the keys of an iterator.
    fn remove_iter<I: IntoIterator>(&mut self, keys: I) -> usize
    where
        H: KeyHasher<I::Item>,
    {
        self.update(TOKEN, |table, labels, hasher| remove_each::<I::Item, H>(table, labels, hasher, keys.into_iter()))
    }

    /// Removes every key.
    fn clear(&mut self) {
        // In this order, a key that another thread inserts meanwhile and that stays is recorded.
        self.update(TOKEN, |table, labels, _| {
            labels.set_history(KeyForms::NONE, ListFlags::default());
            table.clear();
        });
    }

    /// Says what the [`Prehashed`](crate::Prehashed) keys that were just inserted stand for.
    #[doc(hidden)]
    fn record_given(&mut self, forms: KeyForms) {
        self.update(TOKEN, |_, labels, _| labels.record(forms));
    }
}

/// Inserts a batch: with `stored`, only the keys that seem new. The batch starts at `start` in that slice.
fn insert_batch(
    table: &mut dyn Updates,
    batch: Batch<'_>,
    start: usize,
    stored: Option<&mut [bool]>,
) -> Result<(), BatchError> {
    match stored {
        Some(stored) => table.insert_unique_many(batch, &mut stored[start..][..batch.len()]),
        None => table.insert_many(batch),
    }
}

#[inline]
fn insert_slice<K, H: KeyHasher<K>>(
    table: &mut dyn Updates,
    labels: &Labels,
    hasher: &H,
    keys: &[K],
    stored: Option<&mut [bool]>,
) -> Result<(), BatchError> {
    if reading::needs_reading(labels, hasher, keys) {
        return insert_each::<K, H>(table, labels, hasher, keys.iter(), stored);
    }
    let outcome = with_batch(hasher, keys, labels.parser.seed, |batch| insert_batch(table, batch, 0, stored));
    labels.record(reading::forms(hasher, &keys[..outcome.map_or_else(|error| error.inserted, |()| keys.len())]));
    outcome
}

#[inline(never)]
fn insert_each<K, H: KeyHasher<K>>(
    table: &mut dyn Updates,
    labels: &Labels,
    hasher: &H,
    keys: impl Iterator<Item: Borrow<K>>,
    mut stored: Option<&mut [bool]>,
) -> Result<(), BatchError> {
    each_run::<K, H, _>(labels, hasher, keys, |start, run, forms| {
        let outcome = match (run, stored.as_deref_mut()) {
            (Run::Batch(batch), stored) => insert_batch(table, batch, start, stored),
            (Run::Irregular(key), Some(stored)) => {
                key.insert_unique(table, labels).map(|is_new| stored[start] = is_new).map_err(BatchError::at_start)
            }
            (Run::Irregular(key), None) => key.insert(table, labels).map_err(BatchError::at_start),
        };
        if !matches!(outcome, Err(BatchError { inserted: 0, .. })) {
            labels.record(forms);
        }
        outcome.map_err(|error| BatchError { inserted: start + error.inserted, ..error })
    })
}

#[inline(never)]
fn remove_each<K, H: KeyHasher<K>>(
    table: &mut dyn Updates,
    labels: &Labels,
    hasher: &H,
    keys: impl Iterator<Item: Borrow<K>>,
) -> usize {
    let mut removed = 0;
    let Ok(()) = each_run::<K, H, Infallible>(labels, hasher, keys, |_, run, _| {
        removed += match run {
            Run::Batch(batch) => table.remove_many(batch),
            Run::Irregular(key) => key.remove(table).into(),
        };
        Ok(())
    });
    removed
}
