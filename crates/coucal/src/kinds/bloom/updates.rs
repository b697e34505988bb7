//! Changing the cells of either Bloom filter.

use coucal_simd::batch::Batch;

use super::cells::{Cells, in_use};
use super::state::BloomTable;
use crate::error::{BatchError, InsertError, MergeError, batch_error, check_same};
use crate::table::{Lookups, Updates, take_back};

/// A cell's byte, and its shift in that byte.
type Cell = (usize, u32);

impl<const BITS: u32> BloomTable<BITS> {
    const FULL: u8 = Cells::<BITS>::FULL;

    fn number((byte, shift): Cell) -> u64 {
        (8 * byte as u64 + u64::from(shift)) / u64::from(BITS)
    }

    #[inline(always)]
    fn get(&self, (byte, shift): Cell) -> u8 {
        self.cells.memory.bytes()[byte] >> shift & Self::FULL
    }

    #[inline(always)]
    fn set(&mut self, (byte, shift): Cell, old: u8, new: u8) {
        self.cells.memory.bytes_mut()[byte] ^= (old ^ new) << shift;
    }

    pub(super) fn is_full(&self, number: u64) -> bool {
        let bit = number * u64::from(BITS);
        self.get(((bit / 8) as usize, bit as u32 % 8)) == Self::FULL
    }

    /// A counter's whole value, unless it is stuck.
    fn value(&self, cell: Cell) -> Option<u64> {
        match self.get(cell) {
            value if value < Self::FULL => Some(value.into()),
            _ => Some(self.overflow.get(Self::number(cell)))
                .filter(|&past| past != 0)?
                .checked_add(u64::from(Self::FULL) - 1),
        }
    }

    /// Counts one more in a counter that was 14 or full. If that fails, the counter is stuck from then on.
    #[inline(never)]
    fn overflow(&mut self, cell: Cell, was_full: bool) {
        let number = Self::number(cell);
        let counted = if was_full { self.overflow.add_if_counted(number, 1) } else { self.overflow.add(number, 1) };
        if counted.is_err() {
            self.overflow.take(number, u64::MAX);
        }
    }

    /// Whether `more` cells in use would break the rate. The capacity always fits, even if its keys are unlucky.
    #[inline(always)]
    fn would_overfill(&self, more_keys: u64, more_cells: u64) -> bool {
        self.in_use.saturating_add(more_cells) > self.most_in_use
            && self.len.saturating_add(more_keys) > self.params.capacity
    }

    /// Calls `apply` on each position and hash of a batch, with its cells fetched ahead.
    #[inline(always)]
    fn try_each(
        &mut self,
        batch: Batch<'_>,
        apply: impl FnMut(&mut Self, usize, u64) -> Result<(), InsertError>,
    ) -> Result<(), BatchError> {
        let fetch = |table: &Self, hash| table.cells.prefetch(hash);
        batch.try_each(self, self.cells.memory.bytes().len(), fetch, apply).map_err(batch_error)
    }

    fn check_same_size(&self, other: &Self) -> Result<(), MergeError> {
        check_same("probes", self.cells.size.probes, other.cells.size.probes)?;
        check_same("cells", self.cells.size.cells, other.cells.size.cells)
    }

    pub(super) fn add_table(&mut self, other: &Self) -> Result<(), MergeError> {
        self.check_same_size(other)?;
        let words = self.cells.memory.0.iter().zip(&other.cells.memory.0);
        let joined: u64 = words.map(|(ours, theirs)| in_use::<BITS>(ours | theirs)).sum();
        if joined > self.in_use && self.would_overfill(other.len, joined - self.in_use) {
            return Err(InsertError::Full.into());
        }
        if BITS == 1 {
            self.cells.memory.0.iter_mut().zip(&other.cells.memory.0).for_each(|(ours, theirs)| *ours |= theirs);
        } else {
            self.add_counters(other)?;
        }
        (self.in_use, self.len) = (joined, self.len.saturating_add(other.len));
        Ok(())
    }

    /// The sums that do not fit are worked out first, since only that can fail.
    fn add_counters(&mut self, other: &Self) -> Result<(), MergeError> {
        let cells = || (0..other.cells.memory.bytes().len()).flat_map(|byte| [(byte, 0), (byte, BITS)]);
        let mut overflow = self.overflow.emptied();
        for cell in cells().filter(|&cell| self.get(cell) + other.get(cell) >= Self::FULL) {
            if let Some(sum) =
                self.value(cell).zip(other.value(cell)).and_then(|(ours, theirs)| ours.checked_add(theirs))
            {
                overflow.add(Self::number(cell), sum - (u64::from(Self::FULL) - 1))?;
            }
        }
        cells().for_each(|cell| self.set(cell, self.get(cell), (self.get(cell) + other.get(cell)).min(Self::FULL)));
        self.overflow = overflow;
        Ok(())
    }
}

impl BloomTable<1> {
    pub(crate) fn intersect(&mut self, other: &Self) -> Result<(), MergeError> {
        self.check_same_size(other)?;
        self.cells.memory.0.iter_mut().zip(&other.cells.memory.0).for_each(|(ours, theirs)| *ours &= theirs);
        (self.in_use, self.len) = (self.cells.in_use(), self.len.min(other.len));
        Ok(())
    }
}

impl BloomTable<4> {
    /// The lowest of the key's counters. A stuck one tells only that there were 15 copies once.
    pub(crate) fn count(&self, hash: u64) -> u64 {
        self.cells.probes(hash).filter_map(|cell| self.value(cell)).min().unwrap_or(Self::FULL.into())
    }
}

impl<const BITS: u32> BloomTable<BITS> {
    #[inline]
    pub(crate) fn add(&mut self, hash: u64) {
        let mut newly_used = 0;
        for cell in self.cells.probes(hash) {
            let old = self.get(cell);
            self.set(cell, old, (old + 1).min(Self::FULL));
            newly_used += u64::from(old == 0);
            if BITS > 1 && old >= Self::FULL - 1 {
                self.overflow(cell, old == Self::FULL);
            }
        }
        (self.in_use, self.len) = (self.in_use + newly_used, self.len.saturating_add(1));
    }

    pub(crate) fn add_many(&mut self, batch: Batch<'_>) {
        let _never_refused = self.try_each(batch, |table, _, hash| {
            table.add(hash);
            Ok(())
        });
    }
}

impl<const BITS: u32> Updates for BloomTable<BITS> {
    #[inline]
    fn holds(&self, hash: u64) -> bool {
        self.contains(hash)
    }

    /// A key that sets no new cell, as a repeat does, is never refused.
    #[inline]
    fn insert(&mut self, hash: u64) -> Result<(), InsertError> {
        if self.would_overfill(1, self.cells.size.probes.into()) {
            let unused = self.cells.probes(hash).filter(|&cell| self.get(cell) == 0).count() as u64;
            if unused != 0 && self.would_overfill(1, unused) {
                return Err(InsertError::Full);
            }
        }
        self.add(hash);
        Ok(())
    }

    fn insert_many(&mut self, batch: Batch<'_>, stored: Option<&mut [bool]>) -> Result<(), BatchError> {
        let Some(stored) = stored else { return self.try_each(batch, |table, _, hash| table.insert(hash)) };
        self.try_each(batch, |table, at, hash| table.insert_unique(hash).map(|is_new| stored[at] = is_new))
    }

    /// Cells of one bit cannot be cleared again, so a batch that might not fit goes into a copy.
    fn insert_all(&mut self, batch: Batch<'_>) -> Result<(), InsertError> {
        let might_overfill = |table: &Self, new_keys: u64| {
            table.would_overfill(batch.len() as u64, new_keys.saturating_mul(table.cells.size.probes.into()))
        };
        if BITS == 1 && might_overfill(self, batch.len() as u64) {
            let mut new_keys = 0;
            self.try_each(batch, |table, _, hash| {
                new_keys += u64::from(!table.contains(hash));
                Ok(())
            })
            .map_err(|error| error.cause)?;
            if new_keys != 0 && might_overfill(self, new_keys) {
                let cells = Cells { memory: self.cells.memory.try_clone()?, ..self.cells };
                let mut copy = Self { cells, overflow: self.overflow.emptied(), ..*self };
                return copy.insert_many(batch, None).map(|()| *self = copy).map_err(|error| error.cause);
            }
        }
        self.insert_many(batch, None).map_err(|error| take_back(self, batch, error))
    }

    /// Cells of one bit cannot count, so a classic Bloom filter removes nothing.
    fn remove(&mut self, hash: u64) -> bool {
        if BITS == 1 || !self.contains(hash) {
            return false;
        }
        for cell in self.cells.probes(hash) {
            let old = self.get(cell);
            // A full counter comes down only with the last of its count.
            if old != 0 && (old < Self::FULL || self.overflow.take(Self::number(cell), 1) == 1) {
                self.set(cell, old, old - 1);
                self.in_use -= u64::from(old == 1);
            }
        }
        self.len = self.len.saturating_sub(1);
        true
    }

    fn remove_many(&mut self, batch: Batch<'_>) -> usize {
        let mut removed = 0;
        let _never_refused = self.try_each(batch, |table, _, hash| {
            removed += usize::from(table.remove(hash));
            Ok(())
        });
        removed
    }

    fn clear(&mut self) {
        self.cells.memory.0.fill(0);
        (self.overflow, self.in_use, self.len) = (self.overflow.emptied(), 0, 0);
    }
}
