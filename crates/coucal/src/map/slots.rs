//! A row of optional values at one byte of overhead each. A slot holds a value exactly when its
//! tag is not zero; every `unsafe` block here rests on that.

use alloc::vec::Vec;
use core::hint::select_unpredictable;
use core::iter::Zip;
use core::mem::MaybeUninit;
use core::num::{NonZeroU8, NonZeroU32};
use core::slice;

use coucal_core::error::OutOfMemory;
use coucal_core::memory::advise_huge_pages;
use coucal_simd::matching_bytes;

/// A bucket's tags make one word.
pub(crate) const BUCKET_SLOTS: usize = 8;

pub(crate) struct Slots<T> {
    tags: Vec<u8>,
    /// As long as `tags`.
    values: Vec<MaybeUninit<T>>,
}

impl<T> Slots<T> {
    pub(crate) const fn new() -> Self {
        Self { tags: Vec::new(), values: Vec::new() }
    }

    /// Appends empty slots.
    pub(crate) fn extend(&mut self, count: usize) -> Result<(), OutOfMemory> {
        let refused = |_| OutOfMemory((count as u64).saturating_mul(size_of::<T>() as u64 + 1));
        self.values.try_reserve_exact(count).map_err(refused)?;
        self.tags.try_reserve_exact(count).map_err(refused)?;
        advise_huge_pages(&self.values);
        advise_huge_pages(&self.tags);
        self.tags.resize(self.tags.len() + count, 0);
        self.values.resize_with(self.tags.len(), MaybeUninit::uninit);
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn tags(&self) -> &[u8] {
        &self.tags
    }

    pub(crate) fn size_in_bytes(&self) -> usize {
        self.tags.capacity() + self.values.capacity() * size_of::<T>()
    }

    #[inline(always)]
    pub(crate) fn get(&self, at: usize) -> Option<&T> {
        // SAFETY: the slot exists and is tagged.
        (*self.tags.get(at)? != 0).then(|| unsafe { self.values.get_unchecked(at).assume_init_ref() })
    }

    /// The first slot of two buckets that has this tag. One vector comparison covers both, and no
    /// branch depends on which bucket it is, since that is a coin toss.
    #[inline(always)]
    pub(crate) fn first_tagged(&self, [near, far]: [usize; 2], tag: u8) -> Option<(usize, &T)> {
        let buckets = self.tags.as_chunks::<BUCKET_SLOTS>().0;
        let words = [*buckets.get(near)?, *buckets.get(far)?].map(u64::from_ne_bytes);
        let lane = NonZeroU32::new(matching_bytes(words, tag.max(1)))?.trailing_zeros() as usize;
        let at = select_unpredictable(lane < BUCKET_SLOTS, near, far) * BUCKET_SLOTS + lane % BUCKET_SLOTS;
        // SAFETY: both buckets exist, and this slot's tag equals one that is not zero.
        Some((at, unsafe { self.values.get_unchecked(at).assume_init_ref() }))
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self, at: usize) -> Option<&mut T> {
        // SAFETY: the slot is tagged.
        (*self.tags.get(at)? != 0).then(|| unsafe { self.values[at].assume_init_mut() })
    }

    /// Fills a slot, which should be empty: a value there would leak.
    #[inline]
    pub(crate) fn put(&mut self, at: usize, tag: NonZeroU8, value: T) {
        debug_assert_eq!(self.tags[at], 0);
        self.values[at].write(value);
        self.tags[at] = tag.get();
    }

    #[inline]
    pub(crate) fn take(&mut self, at: usize) -> Option<T> {
        // SAFETY: the slot was tagged and is no longer, so its value is read only once.
        (core::mem::take(&mut self.tags[at]) != 0).then(|| unsafe { self.values[at].assume_init_read() })
    }

    #[inline]
    pub(crate) fn swap(&mut self, a: usize, b: usize) {
        self.tags.swap(a, b);
        self.values.swap(a, b);
    }

    pub(crate) fn iter(&self) -> Refs<'_, T> {
        Refs(self.tags.iter().zip(&self.values))
    }

    pub(crate) fn iter_mut(&mut self) -> Muts<'_, T> {
        Muts(self.tags.iter().zip(&mut self.values))
    }
}

impl<T> Drop for Slots<T> {
    fn drop(&mut self) {
        if core::mem::needs_drop::<T>() {
            (0..self.tags.len()).for_each(|at| drop(self.take(at)));
        }
    }
}

pub(crate) struct Refs<'a, T>(Zip<slice::Iter<'a, u8>, slice::Iter<'a, MaybeUninit<T>>>);

impl<T> Clone for Refs<'_, T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<'a, T> Iterator for Refs<'a, T> {
    type Item = &'a T;

    #[inline]
    fn next(&mut self) -> Option<&'a T> {
        // SAFETY: the slot is tagged.
        self.0.find(|(tag, _)| **tag != 0).map(|(_, value)| unsafe { value.assume_init_ref() })
    }
}

pub(crate) struct Muts<'a, T>(Zip<slice::Iter<'a, u8>, slice::IterMut<'a, MaybeUninit<T>>>);

impl<'a, T> Iterator for Muts<'a, T> {
    type Item = &'a mut T;

    #[inline]
    fn next(&mut self) -> Option<&'a mut T> {
        // SAFETY: the slot is tagged.
        self.0.find(|(tag, _)| **tag != 0).map(|(_, value)| unsafe { value.assume_init_mut() })
    }
}
