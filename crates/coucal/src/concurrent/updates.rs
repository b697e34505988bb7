//! Changing a concurrent filter: the scalar engine, run on shared memory under the writers' lock.

use coucal_core::engine;
use coucal_core::mapping::Home;
use coucal_core::packed::Packed;
use coucal_simd::batch::Batch;

use super::memory::Writer;
use super::state::{Paused, Shared};
use crate::cuckoo::Fixed;
use crate::cuckoo::codecs::with_packed_codec;
use crate::error::batch_error;
use crate::state::{Lookups, Updates};
use crate::{BatchError, InsertError, MergeError};

impl Paused<'_> {
    fn insert_home(&mut self, home: Home) -> Result<(), InsertError> {
        let filter = self.filter;
        with_packed_codec!(filter.codec, |codec| engine::insert(codec, &mut Writer(&filter.bits), home))?;
        self.set_len(filter.len() + 1);
        Ok(())
    }

    #[inline(always)]
    fn insert(&mut self, hash: u64) -> Result<(), InsertError> {
        self.insert_home(self.filter.geometry.mapping().home(hash))
    }

    #[inline(always)]
    fn insert_unique(&mut self, hash: u64) -> Result<bool, InsertError> {
        if self.filter.contains(hash) { Ok(false) } else { self.insert(hash).map(|()| true) }
    }

    fn remove(&mut self, hash: u64) -> bool {
        let (filter, home) = (self.filter, self.filter.geometry.mapping().home(hash));
        let removed = with_packed_codec!(filter.codec, |codec| engine::remove(codec, &mut Writer(&filter.bits), home));
        self.set_len(filter.len().saturating_sub(removed.into()));
        removed
    }
}

impl Shared {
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

    /// Inserts are deterministic, so they are first tried on a copy. If all fit there, all fit here.
    pub(super) fn merge(&self, other: &Fixed) -> Result<(), MergeError> {
        let mut paused = self.pause();
        let mut trial = paused.copy()?;
        trial.check_mergeable(other)?;
        let buckets = || (0..self.geometry.buckets()).map(|bucket| bucket as u32);
        let homes = || buckets().flat_map(|bucket| engine::entries(Packed(self.geometry), other.table.bytes(), bucket));
        with_packed_codec!(self.codec, |codec| homes().try_for_each(|home| engine::insert(
            codec,
            trial.table.bytes_mut(),
            home
        )))
        .map_err(InsertError::from)?;
        Ok(homes().try_for_each(|home| paused.insert_home(home))?)
    }
}

impl Updates for &Shared {
    fn insert(&mut self, hash: u64) -> Result<(), InsertError> {
        self.pause().insert(hash)
    }

    fn insert_unique(&mut self, hash: u64) -> Result<bool, InsertError> {
        self.pause().insert_unique(hash)
    }

    fn insert_many(&mut self, batch: Batch<'_>) -> Result<(), BatchError> {
        self.try_each(batch, |paused, _, hash| paused.insert(hash))
    }

    fn insert_unique_many(&mut self, batch: Batch<'_>, stored: &mut [bool]) -> Result<(), BatchError> {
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
        paused.set_len(0);
    }
}
