//! Changing the cells of either Bloom filter.

use coucal_core::memory::prefetch;
use coucal_simd::batch::Batch;

use super::Cells;
use crate::params::check_same;
use crate::state::{Lookups, Updates};
use crate::{BatchError, InsertError, MergeError};

impl<const BITS: u32> Cells<BITS> {
    #[inline(always)]
    fn get(&self, (byte, shift): (usize, u32)) -> u8 {
        self.memory.bytes()[byte] >> shift & Self::FULL
    }

    /// The lowest value among a key's cells.
    pub(super) fn count(&self, hash: u64) -> u8 {
        self.probes(hash).map(|cell| self.get(cell)).min().unwrap_or(0)
    }

    /// Changes each of a key's cells.
    #[inline(always)]
    fn change(&mut self, hash: u64, change: impl Fn(u8) -> u8) {
        for (byte, shift) in self.probes(hash) {
            let old = self.get((byte, shift));
            self.memory.bytes_mut()[byte] ^= (old ^ change(old)) << shift;
        }
    }

    #[inline]
    pub(super) fn add(&mut self, hash: u64) {
        self.change(hash, |cell| (cell + 1).min(Self::FULL));
        self.len = self.len.saturating_add(1);
    }

    #[inline]
    pub(super) fn add_unique(&mut self, hash: u64) -> bool {
        (!self.contains(hash)).then(|| self.add(hash)).is_some()
    }

    pub(super) fn add_many(&mut self, batch: Batch<'_>) {
        self.each(batch, |cells, _, hash| cells.add(hash));
    }

    /// Calls `apply` on each position and hash of a batch, with its cells fetched ahead.
    #[inline(always)]
    fn each(&mut self, batch: Batch<'_>, apply: impl FnMut(&mut Self, usize, u64)) {
        let fetch = |cells: &Self, hash| {
            cells.probes(hash).for_each(|(byte, _)| prefetch(cells.memory.bytes().as_ptr().wrapping_add(byte)));
        };
        batch.each(self, self.memory.bytes().len(), fetch, apply);
    }

    /// Sets each byte from its own value and the other filter's, if the filters match.
    pub(super) fn combine(&mut self, other: &Self, join: impl Fn(u8, u8) -> u8) -> Result<(), MergeError> {
        self.params.check_same_keys(&other.params)?;
        check_same("probes", self.size.probes, other.size.probes)?;
        check_same("cells", self.size.cells, other.size.cells)?;
        for (ours, &theirs) in self.memory.bytes_mut().iter_mut().zip(other.memory.bytes()) {
            *ours = join(*ours, theirs);
        }
        Ok(())
    }
}

impl<const BITS: u32> Updates for Cells<BITS> {
    fn insert(&mut self, hash: u64) -> Result<(), InsertError> {
        self.add(hash);
        Ok(())
    }

    fn insert_unique(&mut self, hash: u64) -> Result<bool, InsertError> {
        Ok(self.add_unique(hash))
    }

    fn insert_many(&mut self, batch: Batch<'_>) -> Result<(), BatchError> {
        self.add_many(batch);
        Ok(())
    }

    fn insert_unique_many(&mut self, batch: Batch<'_>, stored: &mut [bool]) -> Result<(), BatchError> {
        self.each(batch, |cells, at, hash| stored[at] = cells.add_unique(hash));
        Ok(())
    }

    /// Cells of one bit cannot count, so a classic Bloom filter removes nothing.
    fn remove(&mut self, hash: u64) -> bool {
        let removed = BITS > 1 && self.contains(hash);
        if removed {
            self.change(hash, |counter| if counter == Self::FULL { counter } else { counter.saturating_sub(1) });
            self.len = self.len.saturating_sub(1);
        }
        removed
    }

    fn remove_many(&mut self, batch: Batch<'_>) -> usize {
        let mut removed = 0;
        self.each(batch, |cells, _, hash| removed += usize::from(cells.remove(hash)));
        removed
    }

    fn clear(&mut self) {
        self.memory.0.fill(0);
        self.len = 0;
    }
}
