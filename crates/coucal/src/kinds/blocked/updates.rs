//! Changing a blocked filter.

use coucal_core::blocked::TableMut;
use coucal_core::error::NoRoom;
use coucal_simd::batch::Batch;

use super::jobs::{BatchJob, Change, Insert, Remove, SingleJob};
use super::state::{Blocked, tags_bound};
use crate::error::{BatchError, InsertError, batch_error};
use crate::table::{Lookups, Updates};

/// Keys that are hashed at a time.
pub(super) const CHUNK: usize = 512;

fn count_true(changed: &[bool]) -> usize {
    changed.iter().filter(|&&changed| changed).count()
}

impl Blocked {
    #[inline]
    fn change(&mut self, change: impl Change, hashes: &[u64], changed: &mut [bool]) -> Result<(), (usize, NoRoom)> {
        let is_crowded = self.slots_in_use() > self.mapping().slots() / 4 * 3;
        let (mapping, lines, counts) = (self.scanner.mapping(), self.lines.get_mut(), &mut self.counts);
        self.scanner.run(BatchJob {
            table: TableMut { codec: (), mapping, lines, counts },
            change,
            hashes,
            changed,
            is_crowded,
        })
    }

    #[inline(always)]
    fn change_one(&mut self, change: impl Change, hash: u64) -> Result<bool, NoRoom> {
        let fetches_ahead = self.len > self.fetch_ahead_above;
        let (mapping, lines, counts) = (self.scanner.mapping(), self.lines.get_mut(), &mut self.counts);
        self.scanner.run(SingleJob {
            table: TableMut { codec: (), mapping, lines, counts },
            change,
            hash,
            fetches_ahead,
        })
    }

    /// How many more inserts are sure to keep the rate.
    #[inline]
    fn room(&self) -> u64 {
        self.most_tags.saturating_sub(tags_bound(self.mapping(), self.slots_in_use(), self.counts.tags()))
    }

    /// Inserts some hashes, and sets which of them it stored.
    #[inline]
    pub(super) fn insert_each(
        &mut self,
        insert: Insert,
        hashes: &[u64],
        stored: &mut [bool],
    ) -> Result<(), (usize, NoRoom)> {
        let mut start = 0;
        while start < hashes.len() {
            let room = self.room();
            if room == 0 && !self.contains(hashes[start]) {
                return Err((start, NoRoom::Full));
            }
            let end = start + room.clamp(1, (hashes.len() - start) as u64) as usize;
            let outcome = self.change(insert, &hashes[start..end], &mut stored[start..end]);
            let done = outcome.map_or_else(|(at, _)| start + at, |()| end);
            self.len = self.len.wrapping_add(count_true(&stored[start..done]) as u64);
            start = outcome.map(|()| end).map_err(|(_, cause)| (done, cause))?;
        }
        Ok(())
    }

    #[inline]
    fn remove_each(&mut self, hashes: &[u64], removed: &mut [bool]) -> usize {
        let _never_refused = self.change(Remove, hashes, removed);
        let count = count_true(&removed[..hashes.len()]);
        self.len = self.len.saturating_sub(count as u64);
        count
    }
}

impl Updates for Blocked {
    fn insert(&mut self, hash: u64) -> Result<(), InsertError> {
        if self.len >= self.most_tags && self.room() == 0 && !self.contains(hash) {
            return Err(InsertError::Full);
        }
        self.change_one(Insert { unique: false }, hash)?;
        self.len = self.len.wrapping_add(1);
        Ok(())
    }

    #[inline]
    fn holds(&self, hash: u64) -> bool {
        self.contains(hash)
    }

    fn insert_many(&mut self, batch: Batch<'_>, mut stored: Option<&mut [bool]>) -> Result<(), BatchError> {
        let (buffer, unread) = (&mut [0; CHUNK], &mut [false; CHUNK]);
        (0..batch.len()).step_by(CHUNK).try_for_each(|start| {
            let (hashes, insert) =
                (self.scanner.backend().hashes(&batch, start, buffer), Insert { unique: stored.is_some() });
            let stored = stored.as_mut().map_or(&mut unread[..], |stored| &mut stored[start..]);
            self.insert_each(insert, hashes, stored).map_err(|(at, cause)| batch_error((start + at, cause)))
        })
    }

    fn remove(&mut self, hash: u64) -> bool {
        let removed = self.change_one(Remove, hash) == Ok(true);
        self.len = self.len.saturating_sub(removed.into());
        removed
    }

    fn remove_many(&mut self, batch: Batch<'_>) -> usize {
        let (buffer, removed, backend) = (&mut [0; CHUNK], &mut [false; CHUNK], self.scanner.backend());
        (0..batch.len())
            .step_by(CHUNK)
            .map(|start| self.remove_each(backend.hashes(&batch, start, buffer), removed))
            .sum()
    }

    fn clear(&mut self) {
        self.lines.get_mut().fill([0; 64]);
        self.counts.clear();
        self.len = 0;
    }
}
