//! Changing a concurrent filter: the scalar engine, run on shared memory under the writers' lock.

use coucal_core::codec::Codec;
use coucal_core::{engine, repeats};
use coucal_simd::batch::Batch;

use super::{Paused, SharedCuckoo};
use crate::error::{BatchError, InsertError, MergeError, batch_error};
use crate::kinds::cuckoo::Cuckoo;
use crate::kinds::cuckoo::merge::check_same_geometry;
use crate::sync::memory::Writer;
use crate::table::codecs::with_packed_codec;
use crate::table::{Lookups, Updates};

impl Paused<'_> {
    fn insert(&mut self, hash: u64) -> Result<(), InsertError> {
        let (filter, home) = (self.filter, self.filter.geometry.mapping().home(hash));
        let bits = &mut Writer(&filter.bits);
        with_packed_codec!(filter.codec, |codec| if !codec.place(bits, home) {
            self.counting(|counts| repeats::insert_in_full_buckets(&codec, bits, counts, home))?;
        });
        self.set_len(filter.len().wrapping_add(1));
        Ok(())
    }

    #[inline(always)]
    fn insert_unique(&mut self, hash: u64) -> Result<bool, InsertError> {
        if self.filter.contains(hash) { Ok(false) } else { self.insert(hash).map(|()| true) }
    }

    fn remove(&mut self, hash: u64) -> bool {
        let (filter, home) = (self.filter, self.filter.geometry.mapping().home(hash));
        let removed = !self.counts.is_empty() && self.counting(|counts| counts.take(home.number(), 1)) != 0
            || with_packed_codec!(filter.codec, |codec| engine::remove(codec, &mut Writer(&filter.bits), home));
        self.set_len(filter.len().saturating_sub(removed.into()));
        removed
    }

    /// Inserts are deterministic, so they are first tried on a copy. If all fit there, all fit here.
    pub(super) fn merge(&mut self, other: &Cuckoo) -> Result<(), MergeError> {
        check_same_geometry(self.filter.geometry, other.table.geometry())?;
        let Cuckoo { counts, len, .. } =
            self.copy()?.with_entries_of(other)?.with_counts_of(other, self.filter.len())?;
        let mapping = self.filter.geometry.mapping();
        other.try_each_entry(&mut |tags| tags.iter().try_for_each(|&tag| self.insert(mapping.hash_of(tag))))?;
        self.counting(|ours| *ours = counts);
        self.set_len(len);
        Ok(())
    }
}

impl SharedCuckoo {
    /// Applies a batch under one hold of the lock.
    #[inline(always)]
    fn try_each(
        &self,
        batch: Batch<'_>,
        apply: impl FnMut(&mut Paused<'_>, usize, u64) -> Result<(), InsertError>,
    ) -> Result<(), BatchError> {
        let prefetch = |_: &Paused<'_>, hash| self.prefetch(hash);
        batch.try_each(&mut self.pause(), self.bits.size_in_bytes(), prefetch, apply).map_err(batch_error)
    }
}

impl Updates for &SharedCuckoo {
    fn holds(&self, hash: u64) -> bool {
        self.contains(hash)
    }

    fn insert(&mut self, hash: u64) -> Result<(), InsertError> {
        self.pause().insert(hash)
    }

    fn insert_unique(&mut self, hash: u64) -> Result<bool, InsertError> {
        self.pause().insert_unique(hash)
    }

    fn insert_many(&mut self, batch: Batch<'_>, stored: Option<&mut [bool]>) -> Result<(), BatchError> {
        let Some(stored) = stored else { return self.try_each(batch, |paused, _, hash| paused.insert(hash)) };
        self.try_each(batch, |paused, at, hash| paused.insert_unique(hash).map(|new| stored[at] = new))
    }

    fn remove(&mut self, hash: u64) -> bool {
        self.pause().remove(hash)
    }

    fn remove_many(&mut self, batch: Batch<'_>) -> usize {
        let mut removed = 0;
        let remove = |paused: &mut Paused<'_>, _, hash| removed += usize::from(paused.remove(hash));
        batch.each(&mut self.pause(), self.bits.size_in_bytes(), |_, hash| self.prefetch(hash), remove);
        removed
    }

    fn clear(&mut self) {
        let mut paused = self.pause();
        Writer(&self.bits).clear();
        paused.counting(|counts| counts.clear());
        paused.set_len(0);
    }
}
