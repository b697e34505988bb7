//! A concurrent filter without its hasher: the engine, run on shared memory.

use core::sync::atomic::Ordering::Relaxed;
use std::sync::PoisonError;
#[cfg(not(loom))]
use std::sync::{Mutex, MutexGuard};

use coucal_core::batch::Batch;
use coucal_core::engine;
use coucal_core::error::batch_error;
use coucal_core::geometry::Geometry;
use coucal_core::packed::{Packed, PackedWord};
use coucal_core::terms::Terms;
use coucal_simd::{AlignedScan, Table};
#[cfg(loom)]
use loom::sync::{Mutex, MutexGuard};

use super::memory::{AtomicU64, SharedBits, Writer};
use crate::cuckoo::Fixed;
use crate::{BatchError, InsertError};

/// What writers change, kept off the cache lines that every lookup reads.
#[repr(align(128))]
struct Ledger {
    lock: Mutex<()>,
    len: AtomicU64,
}

pub(super) struct Shared {
    pub(super) bits: SharedBits,
    pub(super) terms: Terms,
    /// Always packed: rewriting a semi-sorted bucket moves entries that a reader may be after.
    geometry: Geometry,
    word_codec: Option<PackedWord>,
    scan: AlignedScan,
    ledger: Ledger,
}

/// Evaluates `$body` with `$codec` bound to the filter's codec.
macro_rules! with_packed {
    ($shared:expr, |$codec:ident| $body:expr) => {
        if let Some($codec) = $shared.word_codec {
            $body
        } else {
            let $codec = Packed($shared.geometry);
            $body
        }
    };
}

impl Shared {
    pub(super) fn new(Fixed { table, terms, len }: Fixed) -> Self {
        let table = table.into_packed();
        let geometry = table.geometry();
        let ledger = Ledger { lock: Mutex::new(()), len: AtomicU64::new(len) };
        Self {
            bits: SharedBits::new(table.into_words()),
            terms,
            geometry,
            word_codec: PackedWord::new(geometry),
            scan: AlignedScan::new(geometry),
            ledger,
        }
    }

    pub(super) fn into_fixed(self) -> Fixed {
        let len = self.len();
        let table = Table::new(self.geometry, self.bits.into_words()).expect("the table keeps its length");
        Fixed { table, terms: self.terms, len }
    }

    pub(super) fn geometry(&self) -> Geometry {
        self.geometry
    }

    pub(super) fn len(&self) -> u64 {
        self.ledger.len.load(Relaxed)
    }

    /// Keeps other writers out. Only a caller's hasher or stream can panic under the lock, and
    /// they run between whole operations, so a poisoned lock guards a sound table.
    pub(super) fn lock(&self) -> MutexGuard<'_, ()> {
        self.ledger.lock.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline(always)]
    fn insert_locked(&self, _: &MutexGuard<'_, ()>, hash: u64) -> Result<(), InsertError> {
        with_packed!(self, |codec| engine::insert(codec, &mut Writer(&self.bits), hash))?;
        self.ledger.len.store(self.len() + 1, Relaxed);
        Ok(())
    }

    #[inline(always)]
    fn remove_locked(&self, _: &MutexGuard<'_, ()>, hash: u64) -> bool {
        let removed = with_packed!(self, |codec| engine::remove(codec, &mut Writer(&self.bits), hash));
        self.ledger.len.store(self.len().saturating_sub(removed.into()), Relaxed);
        removed
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        with_packed!(self, |codec| engine::prefetch(codec, &self.bits, hash));
    }

    pub(super) fn insert(&self, hash: u64) -> Result<(), InsertError> {
        self.insert_locked(&self.lock(), hash)
    }

    pub(super) fn insert_unique(&self, hash: u64) -> Result<bool, InsertError> {
        let guard = self.lock();
        if self.contains(hash) { Ok(false) } else { self.insert_locked(&guard, hash).map(|()| true) }
    }

    pub(super) fn insert_many(&self, batch: Batch<'_>) -> Result<(), BatchError> {
        let insert = |guard: &mut _, _, hash| self.insert_locked(guard, hash);
        batch
            .try_each(&mut self.lock(), self.bits.size_in_bytes(), |_, hash| self.prefetch(hash), insert)
            .map_err(batch_error)
    }

    pub(super) fn remove(&self, hash: u64) -> bool {
        self.remove_locked(&self.lock(), hash)
    }

    pub(super) fn remove_many(&self, batch: Batch<'_>) -> usize {
        let mut removed = 0;
        let remove = |guard: &mut _, _, hash| removed += usize::from(self.remove_locked(guard, hash));
        batch.each(&mut self.lock(), self.bits.size_in_bytes(), |_, hash| self.prefetch(hash), remove);
        removed
    }

    pub(super) fn clear(&self) {
        let _guard = self.lock();
        Writer(&self.bits).clear();
        self.ledger.len.store(0, Relaxed);
    }

    #[inline(always)]
    pub(super) fn contains(&self, hash: u64) -> bool {
        // Hits and misses take the same branch, so a mix of them costs no mispredictions.
        let load = |fingerprint, at: [usize; 2]| {
            let pairs = self.bits.pairs();
            let (words, undisturbed) = self.bits.watch(fingerprint, || [pairs(at[0]), pairs(at[1])]);
            undisturbed.then_some(words)
        };
        self.scan.contains(hash, load).unwrap_or_else(|| self.contains_slowly(hash))
    }

    #[cold]
    fn contains_slowly(&self, hash: u64) -> bool {
        let (codec, fingerprint) = (Packed(self.geometry), self.geometry.mapping().home(hash).fingerprint);
        loop {
            let (found, undisturbed) = self.bits.watch(fingerprint, || engine::contains(codec, &self.bits, hash));
            if found || undisturbed {
                return found;
            }
        }
    }

    pub(super) fn contains_many(&self, batch: Batch<'_>, mut found: &mut [bool]) {
        let bytes = self.bits.size_in_bytes();
        batch.each(&mut found, bytes, |_, hash| self.prefetch(hash), |found, at, hash| found[at] = self.contains(hash));
    }

    pub(super) fn count(&self, hash: u64) -> u64 {
        let (codec, fingerprint) = (Packed(self.geometry), self.geometry.mapping().home(hash).fingerprint);
        loop {
            if let (count, true) = self.bits.watch(fingerprint, || engine::count(codec, &self.bits, hash)) {
                return count.into();
            }
        }
    }
}
