//! A fixed-size filter without its hasher: everything that works on hashes.

use coucal_core::batch::Batch;
use coucal_core::engine;
use coucal_core::error::batch_error;
use coucal_core::format::{Header, WRONG_LENGTH};
use coucal_core::geometry::Geometry;
use coucal_core::memory::Words;
use coucal_core::terms::{Terms, check_same};
use coucal_simd::{Memory, Table, with_codec};

use crate::{BatchError, InsertError, LoadError, MergeError};

#[derive(Clone, Copy)]
pub(crate) struct Fixed<M = Words> {
    pub(crate) table: Table<M>,
    pub(crate) terms: Terms,
    /// A forged file can make this disagree with the table, so it saturates at zero.
    pub(crate) len: u64,
}

impl<M: Memory> Fixed<M> {
    /// The filter that a header describes, over its table's bytes.
    pub(crate) fn opened(header: &Header, memory: M) -> Result<Self, LoadError> {
        let geometry = header.geometry()?;
        if header.len > geometry.slots() {
            return Err(LoadError::Damaged("it counts more keys than it has slots"));
        }
        Ok(Self { table: Table::new(geometry, memory).ok_or(WRONG_LENGTH)?, terms: header.terms, len: header.len })
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    pub(crate) fn geometry(&self) -> Geometry {
        self.table.geometry()
    }

    #[inline(always)]
    pub(crate) fn contains(&self, hash: u64) -> bool {
        self.table.contains(hash)
    }

    #[inline(always)]
    pub(crate) fn contains_many(&self, batch: Batch<'_>, found: &mut [bool]) {
        self.table.contains_many(batch, found);
    }

    pub(crate) fn count(&self, hash: u64) -> u64 {
        self.table.count(hash).into()
    }
}

impl Fixed {
    #[inline]
    pub(crate) fn insert(&mut self, hash: u64) -> Result<(), InsertError> {
        self.table.insert(hash)?;
        self.len += 1;
        Ok(())
    }

    #[inline]
    pub(crate) fn insert_unique(&mut self, hash: u64) -> Result<bool, InsertError> {
        if self.contains(hash) { Ok(false) } else { self.insert(hash).map(|()| true) }
    }

    pub(crate) fn insert_many(&mut self, batch: Batch<'_>) -> Result<(), BatchError> {
        let outcome = self.table.insert_many(batch).map_err(batch_error);
        self.len += outcome.map_or_else(|error| error.inserted, |()| batch.len()) as u64;
        outcome
    }

    #[inline]
    pub(crate) fn remove(&mut self, hash: u64) -> bool {
        let removed = self.table.remove(hash);
        self.len = self.len.saturating_sub(removed.into());
        removed
    }

    pub(crate) fn remove_many(&mut self, batch: Batch<'_>) -> usize {
        let removed = self.table.remove_many(batch);
        self.len = self.len.saturating_sub(removed as u64);
        removed
    }

    pub(crate) fn clear(&mut self) {
        self.table.bytes_mut().fill(0);
        self.len = 0;
    }

    pub(crate) fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
        self.terms.check_same_keys(&other.terms)?;
        Self::check_same_geometry(self.geometry(), other.geometry())?;
        if self.len + other.len > self.geometry().slots() {
            return Err(InsertError::Full.into());
        }
        let mut merged = Self { table: self.table.try_clone()?, ..*self };
        let mapping = other.geometry().mapping();
        with_codec!(other.geometry(), |codec| {
            for bucket in 0..other.geometry().buckets() {
                for home in engine::entries(codec, other.table.bytes(), bucket as u32) {
                    merged.insert(mapping.hash_of(home))?;
                }
            }
        });
        *self = merged;
        Ok(())
    }

    pub(crate) fn check_same_geometry(ours: Geometry, theirs: Geometry) -> Result<(), MergeError> {
        check_same("layout", ours.shape().layout(), theirs.shape().layout())?;
        check_same("slots per bucket", ours.shape().slots(), theirs.shape().slots())?;
        check_same("candidates", ours.shape().candidates(), theirs.shape().candidates())?;
        check_same("fingerprint bits", ours.bits(), theirs.bits())?;
        check_same("buckets", ours.buckets(), theirs.buckets())
    }
}
