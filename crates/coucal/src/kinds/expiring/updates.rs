//! Inserts. Each call reads the clock once, and a key goes to the newest table even if an older one has it.

use alloc::vec::Vec;
use core::ops::Range;
use core::time::Duration;

use coucal_core::memory::stays_in_cache;
use coucal_core::timed::{AHEAD, MOST_TICKS};
use coucal_simd::batch::Batch;

use super::sizing::USABLE_RATE;
use super::state::Expiring;
use crate::error::{BatchError, InsertError, batch_error};
use crate::table::{Lookups, Updates, to_usize};

/// Keys of a batch that are hashed at once.
const CHUNK: usize = 512;

/// The table that took a key, and the expiry that the key had there before.
type Stored = (usize, u64);

type Record<'a> = Option<&'a mut dyn FnMut(usize, Stored)>;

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
    #[inline(never)]
    fn store_elsewhere(&mut self, hash: u64, expiry: u64) -> Result<Stored, InsertError> {
        let cause = self.add_larger_table().err().unwrap_or(InsertError::Full);
        (0..self.tables.len()).rev().find_map(|index| self.store_in(index, hash, expiry, true)).ok_or(cause)
    }

    #[inline(always)]
    fn is_in_older_table(&self, hash: u64) -> bool {
        let older = self.tables.split_last().map_or(&[][..], |(_, older)| older);
        older.iter().any(|table| table.outline.contains(table.words.bytes(), hash, self.tick))
    }

    pub(crate) fn insert_for(&mut self, hash: u64, lifetime: Duration) -> Result<(), InsertError> {
        self.begin_insert();
        self.store(hash, self.clock.expiry(lifetime).ok_or(InsertError::LifetimeTooLong)?, true).map(drop)
    }

    /// Adds the first of `count` keys to the newest table for as long as they are new to it, and says how many were.
    #[inline(always)]
    fn add_while_new(&mut self, hashes: &[u64], count: usize, prefetches: bool) -> usize {
        let Some(newest) = self.tables.last_mut() else { return 0 };
        let has_room = newest.live + count as u64 <= newest.outline.most_live
            && self.used_rate.saturating_add(newest.cost.saturating_mul(count as u64)) <= USABLE_RATE;
        let added = if has_room { newest.add_while_new(hashes, count, prefetches) } else { 0 };
        self.used_rate += added as u64 * newest.cost;
        added
    }

    /// Inserts a batch for a window. Unless it `renews`, it leaves out the keys that seem present. `record` gets the
    /// position of each key, with an old expiry that is the present tick if the key was new.
    #[inline(never)]
    fn insert_batch(&mut self, batch: Batch<'_>, renews: bool, mut record: Record<'_>) -> Result<(), BatchError> {
        let mut record = |positions: Range<usize>, stored| {
            record.iter_mut().for_each(|record| positions.clone().for_each(|at| record(at, stored)));
        };
        let (mut buffer, backend, expiry) = ([0; CHUNK + AHEAD[0]], self.backend, self.tick + MOST_TICKS);
        (0..batch.len()).step_by(CHUNK).try_for_each(|start| {
            let hashes = backend.hashes(&batch, start, &mut buffer);
            let (count, prefetches) = (hashes.len().min(CHUNK), !stays_in_cache(to_usize(self.table_bytes())));
            if prefetches && start == 0 {
                hashes.iter().take(AHEAD[0]).for_each(|&hash| self.prefetch(hash));
            }
            backend.run_scalar(
                #[inline(always)]
                || {
                    // Where keys repeat, the quick way for new ones would mostly be tried in vain.
                    let (mut at, mut last_was_new) = (0, true);
                    while at < count {
                        if last_was_new && (renews || self.tables.len() == 1) {
                            let added = self.add_while_new(&hashes[at..], count - at, prefetches);
                            record(start + at..start + at + added, (self.tables.len().wrapping_sub(1), self.tick));
                            at += added;
                        }
                        let Some(&hash) = hashes[..count].get(at) else { break };
                        hashes.get(at + AHEAD[0]).filter(|_| prefetches).inspect(|&&later| self.prefetch(later));
                        if !renews && self.is_in_older_table(hash) {
                            record(start + at..start + at + 1, (0, expiry));
                        } else {
                            let stored =
                                self.store(hash, expiry, renews).map_err(|cause| batch_error((start + at, cause)))?;
                            last_was_new = stored.1 == self.tick;
                            record(start + at..start + at + 1, stored);
                        }
                        at += 1;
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
        Ok(!self.is_in_older_table(hash) && self.store(hash, expiry, false)?.1 == self.tick)
    }

    fn insert_many(&mut self, batch: Batch<'_>, stored: Option<&mut [bool]>) -> Result<(), BatchError> {
        let now = self.begin_insert() - MOST_TICKS;
        let Some(stored) = stored else { return self.insert_batch(batch, true, None) };
        self.insert_batch(batch, false, Some(&mut |at, (_, old)| stored[at] = old == now))
    }

    /// After a refusal, each key that went in gets its old expiry back.
    fn insert_all(&mut self, batch: Batch<'_>) -> Result<(), InsertError> {
        let (now, mut before) = (self.begin_insert() - MOST_TICKS, Vec::<(u8, u8)>::new());
        let (tables, too_large_since) = (self.tables.len(), self.too_large_since);
        before.try_reserve_exact(batch.len()).map_err(|_| InsertError::OutOfMemory)?;
        let mut record = |_, (index, old): Stored| before.push((index as u8, (old - now) as u8));
        self.insert_batch(batch, true, Some(&mut record)).map_err(|error| {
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

    fn clear(&mut self) {
        self.start_again();
    }
}
