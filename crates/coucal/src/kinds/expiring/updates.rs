//! Inserts. Each call reads the clock once, and a key goes to the newest table even if an older one has it.

use alloc::vec::Vec;
use core::time::Duration;

use coucal_core::memory::PREFETCH_ABOVE_BYTES;
use coucal_core::timed::MOST_TICKS;
use coucal_simd::batch::Batch;

use super::sizing::USABLE_RATE;
use super::state::Expiring;
use crate::error::{BatchError, InsertError, batch_error};
use crate::table::{Lookups, Updates};

/// Keys of a batch that are hashed at once.
const CHUNK: usize = 512;

/// How many keys ahead a batch prefetches a key's buckets, and then those that its insert may move entries to.
const AHEAD: [usize; 2] = [16, 8];

/// The table that took a key, and the expiry that the key had there before.
type Stored = (usize, u64);

impl Expiring {
    /// Takes up the present time, and gives the expiry of a key that lives for a window.
    #[inline]
    fn begin_insert(&mut self) -> u64 {
        self.advance(self.clock.now());
        self.tick + MOST_TICKS
    }

    #[inline(always)]
    fn store_in(&mut self, index: usize, hash: u64, expiry: u64, renews: bool) -> Option<Stored> {
        let (table, now) = (self.tables.get_mut(index)?, self.tick);
        let with_the_key = self.used_rate.saturating_add(table.cost);
        let old = table.update(hash, with_the_key <= USABLE_RATE, |old| {
            if renews || old == now { old.max(expiry) } else { old }
        })?;
        self.used_rate = if old == now { with_the_key } else { self.used_rate };
        Some((index, old))
    }

    #[inline(always)]
    fn store(&mut self, hash: u64, expiry: u64, renews: bool) -> Result<Stored, InsertError> {
        match self.store_in(self.tables.len().wrapping_sub(1), hash, expiry, renews) {
            Some(stored) => Ok(stored),
            None => self.store_elsewhere(hash, expiry),
        }
    }

    /// The newest table has no room. If there can be no other, older ones may have some again.
    #[cold]
    fn store_elsewhere(&mut self, hash: u64, expiry: u64) -> Result<Stored, InsertError> {
        let cause = self.add_table_for_burst().err().unwrap_or(InsertError::Full);
        (0..self.tables.len()).rev().find_map(|index| self.store_in(index, hash, expiry, true)).ok_or(cause)
    }

    #[inline(always)]
    fn store_if_new(&mut self, hash: u64, expiry: u64) -> Result<bool, InsertError> {
        let older = self.tables.split_last().map_or(&[][..], |(_, older)| older);
        if older.iter().any(|table| table.outline.contains(table.words.bytes(), hash, self.tick)) {
            return Ok(false);
        }
        Ok(self.store(hash, expiry, false)?.1 == self.tick)
    }

    pub(crate) fn insert_for(&mut self, hash: u64, lifetime: Duration) -> Result<(), InsertError> {
        self.begin_insert();
        self.store(hash, self.clock.expiry(lifetime).ok_or(InsertError::LifetimeTooLong)?, true).map(drop)
    }

    /// Calls `insert` with each key's position and hash, and prefetches for the keys that follow.
    #[inline(always)]
    fn each_key(
        &mut self,
        batch: Batch<'_>,
        mut insert: impl FnMut(&mut Self, usize, u64) -> Result<(), InsertError>,
    ) -> Result<(), BatchError> {
        let (mut buffer, backend) = ([0; CHUNK + AHEAD[0]], self.backend);
        (0..batch.len()).step_by(CHUNK).try_for_each(|start| {
            let hashes = backend.hashes(&batch, start, &mut buffer);
            let prefetches = self.table_bytes() > PREFETCH_ABOVE_BYTES as u64;
            if prefetches && start == 0 {
                hashes.iter().take(AHEAD[0]).for_each(|&hash| self.prefetch(hash));
            }
            backend.run_scalar(
                #[inline(always)]
                || {
                    for (at, &hash) in hashes.iter().enumerate().take(CHUNK) {
                        if prefetches && let Some((newest, &later)) = self.tables.last().zip(hashes.get(at + AHEAD[0]))
                        {
                            let (shape, table) = (&newest.outline.shape, newest.words.bytes());
                            shape.prefetch(table, later);
                            shape.prefetch_moves(table, hashes[at + AHEAD[1]], self.tick);
                        }
                        insert(self, start + at, hash).map_err(|cause| batch_error((start + at, cause)))?;
                    }
                    Ok(())
                },
            )
        })
    }
}

impl Updates for Expiring {
    fn holds(&self, hash: u64) -> bool {
        self.contains(hash)
    }

    fn insert(&mut self, hash: u64) -> Result<(), InsertError> {
        let expiry = self.begin_insert();
        self.store(hash, expiry, true).map(drop)
    }

    fn insert_unique(&mut self, hash: u64) -> Result<bool, InsertError> {
        let expiry = self.begin_insert();
        self.store_if_new(hash, expiry)
    }

    fn insert_many(&mut self, batch: Batch<'_>) -> Result<(), BatchError> {
        let expiry = self.begin_insert();
        self.each_key(
            batch,
            #[inline(always)]
            |table, _, hash| table.store(hash, expiry, true).map(drop),
        )
    }

    fn insert_unique_many(&mut self, batch: Batch<'_>, stored: &mut [bool]) -> Result<(), BatchError> {
        let expiry = self.begin_insert();
        self.each_key(
            batch,
            #[inline(always)]
            |table, at, hash| table.store_if_new(hash, expiry).map(|is_new| stored[at] = is_new),
        )
    }

    /// After a refusal, each key that went in gets its old expiry back.
    fn insert_all(&mut self, batch: Batch<'_>) -> Result<(), InsertError> {
        let (expiry, mut before) = (self.begin_insert(), Vec::<(u8, u8)>::new());
        let (tables, too_large_since) = (self.tables.len(), self.too_large_since);
        before.try_reserve_exact(batch.len()).map_err(|_| InsertError::OutOfMemory)?;
        let outcome = self.each_key(batch, |table, _, hash| {
            table.store(hash, expiry, true).map(|(index, old)| before.push((index as u8, (old - table.tick) as u8)))
        });
        outcome.map_err(|error| {
            for (at, &(index, ticks_left)) in before.iter().enumerate().rev() {
                let old = self.tick + u64::from(ticks_left);
                self.tables[usize::from(index)].update(batch.hashes(at, &mut [0])[0], false, |_| old);
            }
            self.tables.truncate(tables);
            self.too_large_since = too_large_since;
            self.count_used_rate();
            error.cause
        })
    }

    /// If there is no memory for a table now, the next insert tries again.
    fn clear(&mut self) {
        self.tables.clear();
        self.used_rate = 0;
        self.add_first_table();
    }
}
