//! The traits that cover every filter.

use super::answers;
use super::iter::Answers;
use super::methods::*;
use crate::key::hashing::check_answers;
use crate::key::{KeyForms, ListFlags};

/// Answers that are kept on the stack at a time. The pipeline restarts for each such chunk, so it is large.
const ANSWERS: usize = 4096;

/// Lookups in any filter or view. `H` is its hasher.
///
/// A reference, a `Box`, an `Rc` or an `Arc` of a filter is one too. The trait is sealed, so that methods can be added
/// to it.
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
pub trait Filter<H = Stable> {
    #[doc(hidden)]
    fn parts(&self, _: Token) -> (&(impl Lookups + ?Sized), &Labels, &H);

    reading_methods!(H);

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

    /// The forms of key that the filter was given.
    #[doc(hidden)]
    fn given(&self) -> KeyForms {
        self.parts(TOKEN).1.given()
    }

    /// What the command line remembers of the filter's lists.
    #[doc(hidden)]
    fn list_flags(&self) -> ListFlags {
        self.parts(TOKEN).1.flags()
    }
}

macro_rules! pointers_are_filters {
    ($($pointer:ty),*) => {
        $(impl<H, F: Filter<H> + ?Sized> Filter<H> for $pointer {
            #[inline(always)]
            fn parts(&self, token: Token) -> (&(impl Lookups + ?Sized), &Labels, &H) {
                F::parts(self, token)
            }
        })*
    };
}
pointers_are_filters!(&F, &mut F, alloc::boxed::Box<F>, alloc::rc::Rc<F>);
#[cfg(target_has_atomic = "ptr")]
pointers_are_filters!(alloc::sync::Arc<F>);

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

/// Inserts into any filter. `H` is its hasher.
///
/// A `&mut` of a filter has the trait too, and so has a `&` of a filter that threads share. Through this trait, a Bloom
/// filter refuses a new key that would break its rate. The trait is sealed.
///
/// ```
/// use coucal::{ConcurrentFilter, FilterMut, GrowingFilter, InsertError};
///
/// fn add_birds(mut filter: impl FilterMut) -> Result<(), InsertError> {
///     filter.insert_all(&["coucal", "koel"])
/// }
/// let (mut plain, shared) = (GrowingFilter::new(100, 0.01)?, ConcurrentFilter::new(100, 0.01)?);
/// add_birds(&mut plain)?;
/// add_birds(&shared)?;
/// assert!(plain.contains("koel") && shared.contains("koel"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait FilterMut<H = Stable>: Filter<H> {
    #[doc(hidden)]
    fn update<R>(&mut self, _: Token, work: impl FnOnce(&mut dyn Updates, &Labels, &H) -> R) -> R;

    inserting_methods!(&mut);
    clearing_method!(&mut);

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
        updates::insert_all(self, keys)
    }

    /// Inserts the keys of an iterator, in batches.
    ///
    /// ```
    /// use coucal::{CuckooFilter, FilterMut, Remove};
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
            updates::insert_each::<I::Item, H>(table, labels, hasher, keys.into_iter(), None)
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
        self.update(TOKEN, |table, labels, hasher| updates::insert_slice(table, labels, hasher, keys, Some(stored)))
    }

    /// Says what the [`Prehashed`](crate::Prehashed) keys that were just inserted stand for.
    #[doc(hidden)]
    fn record_given(&mut self, forms: KeyForms) {
        self.update(TOKEN, |_, labels, _| labels.record(forms));
    }
}

impl<H, F: FilterMut<H> + ?Sized> FilterMut<H> for &mut F {
    #[inline(always)]
    fn update<R>(&mut self, token: Token, work: impl FnOnce(&mut dyn Updates, &Labels, &H) -> R) -> R {
        F::update(self, token, work)
    }
}

/// Removals, from the filters that can remove keys: all but `BloomFilter` and `ExpiringFilter`. The trait is sealed.
///
/// ```
/// use coucal::{GrowingFilter, InsertError, Remove};
///
/// fn rename(filter: &mut impl Remove, old: &str, new: &str) -> Result<bool, InsertError> {
///     filter.insert(new)?;
///     Ok(filter.remove(old))
/// }
/// let mut birds = GrowingFilter::builder().build_from(&["koel"])?;
/// assert!(rename(&mut birds, "koel", "coucal")?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot promise to remove keys",
    note = "a `BloomFilter` and an `ExpiringFilter` never can; `AnyFilter` has a `remove` of its own, which may fail"
)]
pub trait Remove<H = Stable>: FilterMut<H> {
    #[doc(hidden)]
    fn seal(_: Token);

    removing_methods!(&mut);

    /// [`remove_many`](Self::remove_many), for the keys of an iterator.
    fn remove_iter<I: IntoIterator>(&mut self, keys: I) -> usize
    where
        H: KeyHasher<I::Item>,
    {
        updates::remove_iter(self, keys)
    }
}

impl<H, F: Remove<H> + ?Sized> Remove<H> for &mut F {
    fn seal(_: Token) {}
}
