//! Changing a fixed-size filter: the scalar engine, on the table's fastest codec.
//!
//! No backend has writes of its own, which is why all of them leave the same bytes.

use coucal_core::codec::Codec;
use coucal_core::error::NoRoom;
use coucal_core::interleaved::{self, InterleavedSearches};
use coucal_core::{engine, repeats};
use coucal_simd::batch::Batch;

use super::Cuckoo;
use crate::error::{BatchError, InsertError, batch_error};
use crate::table::codecs::{run_updates, with_codec};
use crate::table::{CHUNK, Lookups, Updates};

/// From this size on, a search's reads miss the cache. Builds with debug assertions interleave in small tables too,
/// so that the tests and the fuzzer get there.
const INTERLEAVE_ABOVE_BYTES: usize = if cfg!(debug_assertions) { 200 } else { 4 << 20 };

/// With fewer keys, too few searches overlap to pay for setting them up.
const INTERLEAVE_FROM_KEYS: usize = 16;

/// From this load on, in percent, enough inserts have to search.
const INTERLEAVE_ABOVE_LOAD: u64 = 88;

impl Cuckoo {
    /// Whether inserts gain from [`InterleavedSearches`] once `more` keys have been added.
    fn gains_from_interleaving(&self, more: usize) -> bool {
        let geometry = self.table.geometry();
        self.table.bytes().len() > INTERLEAVE_ABOVE_BYTES
            && geometry.shape().is_standard()
            && !repeats::are_common(geometry.mapping(), &self.counts)
            && self.slots_in_use().saturating_add(more as u64) > geometry.slots() * INTERLEAVE_ABOVE_LOAD / 100
    }

    /// An error comes with the position of the key that was refused.
    fn insert_prefetching(&mut self, batch: Batch<'_>) -> Result<(), (usize, NoRoom)> {
        let (bytes, len, backend) = (self.table.bytes_mut(), &mut self.len, self.searcher.scanner.chosen_backend());
        let counts = &mut self.counts;
        with_codec!(self.searcher.codec, |codec| run_updates(
            codec,
            backend,
            #[inline(always)]
            move || {
                // Local copies stay in registers.
                let (codec, size, mut bytes, len) = (codec, bytes.len(), bytes, len);
                batch.try_each(
                    &mut bytes,
                    size,
                    |bytes, hash| engine::prefetch(codec, *bytes, codec.mapping().home(hash)),
                    |bytes, _, hash| {
                        repeats::insert(codec, *bytes, counts, codec.mapping().home(hash))
                            .map(|()| *len = len.wrapping_add(1))
                    },
                )
            }
        ))
    }

    /// Only the default codec gets a copy of the insert here. Those of the others would take long to compile.
    #[inline(always)]
    fn insert_while_interleaving<C: Codec>(&mut self, codec: C, hash: u64) -> Result<(), InsertError> {
        if !C::IS_DEFAULT {
            return self.insert(hash);
        }
        repeats::insert(codec, self.table.bytes_mut(), &mut self.counts, codec.mapping().home(hash))?;
        self.len = self.len.wrapping_add(1);
        Ok(())
    }

    /// [`insert_prefetching`](Self::insert_prefetching), with the searches of each block of keys run side by side first.
    fn insert_interleaved(&mut self, hashes: &[u64]) -> Result<(), (usize, InsertError)> {
        let mut searches = InterleavedSearches::default();
        let backend = self.searcher.scanner.chosen_backend();
        with_codec!(self.searcher.codec, |codec| run_updates(
            codec,
            backend,
            #[inline(always)]
            || {
                let home = |&hash: &u64| codec.mapping().home(hash);
                let mut counted = 0;
                hashes.iter().take(interleaved::KEYS).for_each(|hash| self.prefetch(*hash));
                for (at, hash) in hashes.iter().enumerate() {
                    let bytes = self.table.bytes_mut();
                    if at % interleaved::KEYS == 0 {
                        counted = self.counts.copies();
                        searches.find_paths(codec, bytes, hashes[at..].iter().map(home));
                    }
                    if let Some(later) = hashes.get(at + interleaved::KEYS) {
                        engine::prefetch(codec, bytes, home(later));
                    }
                    // Counting a copy changes what a single insert would do, so the paths no longer hold after one.
                    let paths_hold =
                        counted == self.counts.copies() && !repeats::are_common(codec.mapping(), &self.counts);
                    if paths_hold && searches.insert(at % interleaved::KEYS, codec, bytes, home(hash)) {
                        self.len = self.len.wrapping_add(1);
                    } else {
                        self.insert_while_interleaving(codec, *hash).map_err(|cause| (at, cause))?;
                    }
                }
                Ok(())
            }
        ))
    }
}

impl Updates for Cuckoo {
    #[inline]
    fn holds(&self, hash: u64) -> bool {
        self.contains(hash)
    }

    #[inline(never)]
    fn insert(&mut self, hash: u64) -> Result<(), InsertError> {
        let (bytes, counts) = (self.table.bytes_mut(), &mut self.counts);
        with_codec!(self.searcher.codec, |codec| repeats::insert(codec, bytes, counts, codec.mapping().home(hash)))?;
        self.len = self.len.wrapping_add(1);
        Ok(())
    }

    fn insert_many(&mut self, batch: Batch<'_>, stored: Option<&mut [bool]>) -> Result<(), BatchError> {
        if let Some(stored) = stored {
            let insert = |filter: &mut Self, at: usize, hash| filter.insert_unique(hash).map(|new| stored[at] = new);
            return batch.try_each(self, self.table.bytes().len(), Self::prefetch, insert).map_err(batch_error);
        } else if batch.len() < INTERLEAVE_FROM_KEYS || !self.gains_from_interleaving(batch.len()) {
            return self.insert_prefetching(batch).map_err(batch_error);
        }
        let mut buffer = [0; CHUNK];
        (0..batch.len()).step_by(CHUNK).try_for_each(|start| {
            let hashes = batch.hashes(start, &mut buffer);
            let outcome = if self.gains_from_interleaving(0) {
                self.insert_interleaved(hashes)
            } else {
                self.insert_prefetching(Batch::Hashes(hashes)).map_err(|(at, cause)| (at, cause.into()))
            };
            outcome.map_err(|(at, cause)| batch_error((start + at, cause)))
        })
    }

    fn remove(&mut self, hash: u64) -> bool {
        let bytes = self.table.bytes_mut();
        let home = self.searcher.geometry.mapping().home(hash);
        let removed = !self.counts.is_empty() && self.counts.take(home.number(), 1) != 0
            || with_codec!(self.searcher.codec, |codec| engine::remove(codec, bytes, codec.mapping().home(hash)));
        self.len = self.len.saturating_sub(removed.into());
        removed
    }

    fn remove_many(&mut self, batch: Batch<'_>) -> usize {
        if !self.counts.is_empty() {
            let mut removed = 0;
            let remove = |filter: &mut Self, _, hash| removed += usize::from(filter.remove(hash));
            batch.each(self, self.table.bytes().len(), Self::prefetch, remove);
            return removed;
        }
        let (bytes, len, backend) = (self.table.bytes_mut(), &mut self.len, self.searcher.scanner.chosen_backend());
        with_codec!(self.searcher.codec, |codec| run_updates(
            codec,
            backend,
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
        self.counts.clear();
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
