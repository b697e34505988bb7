//! Changing a fixed-size filter: the scalar engine, on the table's fastest codec.
//!
//! No backend has writes of its own, which is why all of them leave the same bytes.

use coucal_core::codec::Codec;
use coucal_core::engine;
use coucal_core::error::NoRoom;
use coucal_core::scouts::{self, Scouts};
use coucal_simd::batch::Batch;

use super::Fixed;
use super::codecs::with_codec;
use crate::error::batch_error;
use crate::key::hashing::CHUNK;
use crate::state::{Lookups, Updates};
use crate::{BatchError, InsertError};

/// From this size on, a search's reads miss the cache. Builds with debug assertions scout in small tables too,
/// so that the tests and the fuzzer get there.
const SCOUT_ABOVE_BYTES: usize = if cfg!(debug_assertions) { 200 } else { 4 << 20 };

/// With fewer keys, too few searches overlap to pay for setting up the scouts.
const SCOUT_FROM_KEYS: usize = 16;

/// From this load on, in percent, enough inserts have to search.
const SCOUT_ABOVE_LOAD: u64 = 88;

impl Fixed {
    /// Whether inserts gain from [`Scouts`] once `more` keys have been added.
    fn needs_scouts(&self, more: usize) -> bool {
        let geometry = self.table.geometry();
        self.table.bytes().len() > SCOUT_ABOVE_BYTES
            && geometry.shape().is_standard()
            && self.len.saturating_add(more as u64) > geometry.slots() * SCOUT_ABOVE_LOAD / 100
    }

    /// An error comes with the position of the key that was refused.
    fn insert_prefetching(&mut self, batch: Batch<'_>) -> Result<(), (usize, NoRoom)> {
        let (bytes, len, backend) = (self.table.bytes_mut(), &mut self.len, self.searcher.scanner.chosen_backend());
        with_codec!(self.searcher.codec, |codec| backend.run_scalar(
            #[inline(always)]
            move || {
                // Local copies stay in registers.
                let (codec, size, mut bytes, len) = (codec, bytes.len(), bytes, len);
                batch.try_each(
                    &mut bytes,
                    size,
                    |bytes, hash| engine::prefetch(codec, *bytes, codec.mapping().home(hash)),
                    |bytes, _, hash| engine::insert(codec, *bytes, codec.mapping().home(hash)).map(|()| *len += 1),
                )
            }
        ))
    }

    /// The same, with each block of keys scouted for first.
    fn insert_scouting(&mut self, hashes: &[u64]) -> Result<(), (usize, NoRoom)> {
        let (bytes, mut scouts) = (self.table.bytes_mut(), Scouts::default());
        let backend = self.searcher.scanner.chosen_backend();
        with_codec!(self.searcher.codec, |codec| backend.run_scalar(
            #[inline(always)]
            || {
                let home = |&hash: &u64| codec.mapping().home(hash);
                hashes.iter().take(scouts::KEYS).for_each(|hash| engine::prefetch(codec, bytes, home(hash)));
                for (at, hash) in hashes.iter().enumerate() {
                    if at % scouts::KEYS == 0 {
                        scouts.scout(codec, bytes, hashes[at..].iter().map(home));
                    }
                    if let Some(later) = hashes.get(at + scouts::KEYS) {
                        engine::prefetch(codec, bytes, home(later));
                    }
                    scouts.insert(at % scouts::KEYS, codec, bytes, home(hash)).map_err(|cause| (at, cause))?;
                    self.len += 1;
                }
                Ok(())
            }
        ))
    }
}

impl Updates for Fixed {
    fn insert(&mut self, hash: u64) -> Result<(), InsertError> {
        with_codec!(self.searcher.codec, |codec| engine::insert(
            codec,
            self.table.bytes_mut(),
            codec.mapping().home(hash)
        ))?;
        self.len += 1;
        Ok(())
    }

    #[inline]
    fn insert_unique(&mut self, hash: u64) -> Result<bool, InsertError> {
        if self.contains(hash) { Ok(false) } else { self.insert(hash).map(|()| true) }
    }

    fn insert_many(&mut self, batch: Batch<'_>) -> Result<(), BatchError> {
        if batch.len() < SCOUT_FROM_KEYS || !self.needs_scouts(batch.len()) {
            return self.insert_prefetching(batch).map_err(batch_error);
        }
        let mut buffer = [0; CHUNK];
        (0..batch.len()).step_by(CHUNK).try_for_each(|start| {
            let hashes = batch.hashes(start, &mut buffer);
            let outcome = if self.needs_scouts(0) {
                self.insert_scouting(hashes)
            } else {
                self.insert_prefetching(Batch::Hashes(hashes))
            };
            outcome.map_err(|(at, cause)| batch_error((start + at, cause)))
        })
    }

    fn insert_unique_many(&mut self, batch: Batch<'_>, stored: &mut [bool]) -> Result<(), BatchError> {
        let prefetch = |filter: &Self, hash| {
            with_codec!(filter.searcher.codec, |codec| engine::prefetch(
                codec,
                filter.table.bytes(),
                codec.mapping().home(hash)
            ));
        };
        let insert = |filter: &mut Self, at: usize, hash| filter.insert_unique(hash).map(|new| stored[at] = new);
        batch.try_each(self, self.table.bytes().len(), prefetch, insert).map_err(batch_error)
    }

    fn remove(&mut self, hash: u64) -> bool {
        let bytes = self.table.bytes_mut();
        let removed =
            with_codec!(self.searcher.codec, |codec| engine::remove(codec, bytes, codec.mapping().home(hash)));
        self.len = self.len.saturating_sub(removed.into());
        removed
    }

    fn remove_many(&mut self, batch: Batch<'_>) -> usize {
        let (bytes, len, backend) = (self.table.bytes_mut(), &mut self.len, self.searcher.scanner.chosen_backend());
        with_codec!(self.searcher.codec, |codec| backend.run_scalar(
            #[inline(always)]
            move || {
                let (codec, size, mut bytes, mut removals) = (codec, bytes.len(), bytes, Removals { count: 0, len });
                batch.each(
                    &mut bytes,
                    size,
                    |bytes, hash| engine::prefetch(codec, *bytes, codec.mapping().home(hash)),
                    |bytes, _, hash| {
                        removals.count += usize::from(engine::remove(codec, *bytes, codec.mapping().home(hash)))
                    },
                );
                removals.count
            }
        ))
    }

    fn clear(&mut self) {
        self.table.bytes_mut().fill(0);
        self.len = 0;
    }
}

/// Counts a batch's removals, and takes them off `len` when it is dropped, which happens even if a key's hash panics.
struct Removals<'a> {
    count: usize,
    len: &'a mut u64,
}

impl Drop for Removals<'_> {
    fn drop(&mut self) {
        *self.len = self.len.saturating_sub(self.count as u64);
    }
}
