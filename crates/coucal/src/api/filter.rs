//! What every filter and view can answer.

use alloc::vec::Vec;

use super::answers;
use super::iter::Answers;
use super::parts::{Parts, TOKEN};
use crate::key::reading::{self, Reading};
use crate::key::{KeyForms, hashing};
use crate::kinds::params::to_usize;
use crate::kinds::state::Lookups;
use crate::{KeyHasher, KeyType, Stable};

/// Answers that are kept on the stack at a time. The pipeline restarts for each such chunk, so it is large.
const ANSWERS: usize = 4096;

/// Lookups in any filter or view. `H` is its hasher.
///
/// The trait is sealed, so that methods can be added to it.
///
/// ```
/// use coucal::{BloomFilter, CuckooFilter, Filter};
///
/// fn worth_a_query(filter: &impl Filter, id: u64) -> bool {
///     filter.contains(id)
/// }
/// assert!(!worth_a_query(&CuckooFilter::new(100, 0.01)?, 7));
/// assert!(!worth_a_query(&BloomFilter::new(100, 0.01)?, 7));
/// # Ok::<(), coucal::BuildError>(())
/// ```
pub trait Filter<H = Stable>: Parts<H> {
    /// Whether a key may be present. `false` is certain; `true` is wrong at the false-positive rate.
    #[inline(always)]
    fn contains<K>(&self, key: K) -> bool
    where
        H: KeyHasher<K>,
    {
        let (table, labels, hasher) = self.parts(TOKEN);
        match reading::read(labels, hasher, &key) {
            Reading::Hash(hash) => table.contains(hash),
            Reading::Irregular(key) => key.is_in(&|hash| table.contains(hash)),
        }
    }

    /// Sets `found[i]` to whether `keys[i]` may be present. It allocates nothing.
    ///
    /// # Panics
    /// If the two slices differ in length.
    #[inline]
    #[track_caller]
    fn contains_many<K>(&self, keys: &[K], found: &mut [bool])
    where
        H: KeyHasher<K>,
    {
        let (table, labels, hasher) = self.parts(TOKEN);
        hashing::contains_many(table, labels, hasher, keys, found);
    }

    /// Whether each key may be present, in order. It allocates nothing.
    ///
    /// Keys are looked up in batches, so it takes up to 1,024 of them before it yields the first answer.
    ///
    /// ```
    /// use coucal::{CuckooFilter, Filter};
    ///
    /// let banned = CuckooFilter::builder().build_from(&[7u32])?;
    /// let rows = [(7u32, "koel"), (8, "coucal")];
    /// assert!(banned.contains_iter(rows.iter().map(|row| row.0)).eq([true, false]));
    /// # Ok::<(), coucal::BuildError>(())
    /// ```
    fn contains_iter<'a, I: IntoIterator>(&'a self, keys: I) -> impl Iterator<Item = bool>
    where
        H: KeyHasher<I::Item> + 'a,
    {
        Answers::new(self.parts(TOKEN), keys.into_iter())
    }

    /// Appends to `rows` the positions of the keys that may be present, in rising order.
    ///
    /// ```
    /// use coucal::{CuckooFilter, Filter};
    ///
    /// let (ids, mut rows) = (CuckooFilter::builder().build_from(&[20u64, 40])?, Vec::new());
    /// ids.select(&[10u64, 20, 30, 40], &mut rows);
    /// assert_eq!(rows, [1, 3]);
    /// # Ok::<(), coucal::BuildError>(())
    /// ```
    ///
    /// # Panics
    /// If there are more than 2^32 keys.
    #[track_caller]
    fn select<K>(&self, keys: &[K], rows: &mut Vec<u32>)
    where
        H: KeyHasher<K>,
    {
        assert!(keys.len() as u64 <= 1 << 32, "select got {} keys, more than a u32 can number", keys.len());
        let mut found = [[false; 8]; ANSWERS / 8];
        for (chunk, keys) in keys.chunks(ANSWERS).enumerate() {
            answers::append_positions(look_up_in_eights(self, keys, &mut found), (chunk * ANSWERS) as u32, rows);
        }
    }

    /// Sets bit `i % 8` of `bitmap[i / 8]` to whether `keys[i]` may be present, which is the order of Apache
    /// Arrow's bitmaps. The spare bits of the last byte are cleared. It allocates nothing.
    ///
    /// ```
    /// use coucal::{CuckooFilter, Filter};
    ///
    /// let (ids, mut bitmap) = (CuckooFilter::builder().build_from(&[20u64, 40])?, [0]);
    /// ids.contains_bitmap(&[10u64, 20, 30, 40], &mut bitmap);
    /// assert_eq!(bitmap, [0b1010]);
    /// # Ok::<(), coucal::BuildError>(())
    /// ```
    ///
    /// # Panics
    /// If `bitmap` does not have `keys.len().div_ceil(8)` bytes.
    #[track_caller]
    fn contains_bitmap<K>(&self, keys: &[K], bitmap: &mut [u8])
    where
        H: KeyHasher<K>,
    {
        let needed = keys.len().div_ceil(8);
        assert!(bitmap.len() == needed, "{} keys need a bitmap of {needed} bytes, not {}", keys.len(), bitmap.len());
        let mut found = [[false; 8]; ANSWERS / 8];
        for (keys, bytes) in keys.chunks(ANSWERS).zip(bitmap.chunks_mut(ANSWERS / 8)) {
            bytes
                .iter_mut()
                .zip(look_up_in_eights(self, keys, &mut found))
                .for_each(|(byte, &eight)| *byte = answers::pack(eight));
        }
    }

    /// See [`FilterOf::len`](crate::FilterOf::len).
    fn len(&self) -> usize {
        to_usize(self.parts(TOKEN).0.len())
    }

    /// See [`FilterOf::is_empty`](crate::FilterOf::is_empty).
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// See [`FilterOf::capacity`](crate::FilterOf::capacity).
    fn capacity(&self) -> usize {
        to_usize(self.parts(TOKEN).0.capacity())
    }

    /// See [`FilterOf::size_in_bytes`](crate::FilterOf::size_in_bytes).
    fn size_in_bytes(&self) -> usize {
        to_usize(self.parts(TOKEN).0.size_in_bytes())
    }

    /// See [`FilterOf::load_factor`](crate::FilterOf::load_factor).
    fn load_factor(&self) -> f64 {
        self.parts(TOKEN).0.load_and_rate().0
    }

    /// See [`FilterOf::false_positive_rate`](crate::FilterOf::false_positive_rate).
    fn false_positive_rate(&self) -> f64 {
        self.parts(TOKEN).0.params().rate
    }

    /// See [`FilterOf::expected_false_positive_rate`](crate::FilterOf::expected_false_positive_rate).
    fn expected_false_positive_rate(&self) -> f64 {
        self.parts(TOKEN).0.load_and_rate().1
    }

    /// See [`FilterOf::seed`](crate::FilterOf::seed).
    fn seed(&self) -> u64 {
        self.parts(TOKEN).1.parser.seed
    }

    /// See [`FilterOf::key_type`](crate::FilterOf::key_type).
    fn key_type(&self) -> KeyType {
        self.parts(TOKEN).1.parser.key_type
    }

    /// The forms of key that the filter was given.
    #[doc(hidden)]
    fn given(&self) -> KeyForms {
        self.parts(TOKEN).1.given()
    }

    /// What the command line remembers of the filter's lists.
    #[doc(hidden)]
    fn list_flags(&self) -> crate::key::ListFlags {
        self.parts(TOKEN).1.flags()
    }
}

impl<H, F: Filter<H>> Filter<H> for &F {}

/// The answers for up to a chunk of keys, padded with `false` to a multiple of eight.
#[inline]
fn look_up_in_eights<'a, K, H: KeyHasher<K>>(
    filter: &(impl Filter<H> + ?Sized),
    keys: &[K],
    found: &'a mut [[bool; 8]; ANSWERS / 8],
) -> &'a [[bool; 8]] {
    let eights = &mut found[..keys.len().div_ceil(8)];
    let (answers, padding) = eights.as_flattened_mut().split_at_mut(keys.len());
    filter.contains_many(keys, answers);
    padding.fill(false);
    eights
}
