//! Joining two fixed-size filters.

use alloc::vec::Vec;

use coucal_core::codec::Codec;
use coucal_core::error::OutOfMemory;
use coucal_core::geometry::{Geometry, MAX_SLOTS};
use coucal_core::mapping::Home;
use coucal_core::memory::try_extend;
use coucal_core::table::Table;
use coucal_core::walks::Unplaced;

use super::Cuckoo;
use super::bulk::place_by_walks;
use crate::error::{InsertError, MergeError, check_same};
use crate::table::Updates;
use crate::table::codecs::with_codec;

/// Entries that are gathered at a time.
const BLOCK: usize = 256;

pub(super) fn check_same_geometry(ours: Geometry, theirs: Geometry) -> Result<(), MergeError> {
    check_same("layout", ours.shape().layout(), theirs.shape().layout())?;
    check_same("slots per bucket", ours.shape().slots(), theirs.shape().slots())?;
    check_same("candidates", ours.shape().candidates(), theirs.shape().candidates())?;
    check_same("fingerprint bits", ours.bits(), theirs.bits())?;
    check_same("buckets", ours.buckets(), theirs.buckets())
}

/// Fills each bucket of `merged` from the same bucket of both tables, and gives the entries that do not fit.
#[inline(always)]
fn join_buckets(codec: impl Codec, tables: [&Table; 2], merged: &mut Table) -> Result<Vec<Unplaced>, InsertError> {
    let (slots, mut left_over) = (codec.slots(), Vec::new());
    let (mut pending, mut waiting) = ([Unplaced::default(); BLOCK + MAX_SLOTS], 0);
    for bucket in (0..merged.geometry().buckets()).map(|bucket| bucket as u32) {
        // How many entries a bucket has is unpredictable, so every slot is copied and only the counts depend on it.
        let (mut entries, mut count) = ([0; 2 * MAX_SLOTS], 0);
        for table in tables {
            for &fingerprint in &codec.read(table.bytes(), bucket)[..slots] {
                entries[count % (2 * MAX_SLOTS)] = fingerprint;
                count += usize::from(fingerprint != 0);
            }
        }
        codec.fill(merged.bytes_mut(), bucket, &entries[..slots]);
        for (place, &fingerprint) in pending[waiting..].iter_mut().zip(&entries[slots..2 * slots]) {
            *place = Unplaced { bucket, fingerprint };
        }
        waiting += count.saturating_sub(slots);
        if waiting >= BLOCK {
            try_extend(&mut left_over, &pending[..core::mem::take(&mut waiting)])?;
        }
    }
    try_extend(&mut left_over, &pending[..waiting])?;
    Ok(left_over)
}

impl Cuckoo {
    pub(super) fn try_clone(&self) -> Result<Self, OutOfMemory> {
        Ok(Self { table: self.table.try_clone()?, counts: self.counts.try_clone()?, ..*self })
    }

    /// Hands over the tag of each slot in use, a block at a time, until that fails.
    pub(super) fn try_each_entry<E>(&self, take: &mut dyn FnMut(&[Home]) -> Result<(), E>) -> Result<(), E> {
        let (geometry, mapping) = (self.table.geometry(), self.table.geometry().mapping());
        let (mut tags, mut count) = ([Home { group: 0, fingerprint: 0 }; BLOCK + MAX_SLOTS], 0);
        with_codec!(self.searcher.codec, |codec| for bucket in (0..geometry.buckets()).map(|bucket| bucket as u32) {
            // An empty slot is written too, and then written over, which needs no branch.
            for &fingerprint in &codec.read(self.table.bytes(), bucket)[..codec.slots()] {
                tags[count] = mapping.home_of_entry(bucket, fingerprint);
                count += usize::from(fingerprint != 0);
            }
            if count >= BLOCK {
                take(&tags[..core::mem::take(&mut count)])?;
            }
        });
        take(&tags[..count])
    }

    /// The fast way to join two tables, which gives every entry a slot.
    #[inline]
    fn joined_table(&self, other: &Self) -> Result<Table, InsertError> {
        let geometry = self.table.geometry();
        if self.slots_in_use().saturating_add(other.slots_in_use()) > geometry.slots() {
            return Err(InsertError::Full);
        }
        let (mut merged, mapping) = (Table::zeroed(geometry)?, geometry.mapping());
        let left_over =
            with_codec!(self.searcher.codec, |codec| join_buckets(codec, [&self.table, &other.table], &mut merged))?;
        let in_other_bucket =
            |entry: Unplaced| Unplaced { bucket: mapping.alternate(entry.bucket, entry.fingerprint, 1), ..entry };
        place_by_walks(&mut merged, &mut left_over.into_iter().map(in_other_bucket)).map(|()| merged)
    }

    /// A copy in which the other table's entries were inserted one by one, which counts repeats where need be.
    #[inline]
    pub(super) fn with_entries_of(&self, other: &Self) -> Result<Self, InsertError> {
        let (mut merged, mapping) = (self.try_clone()?, self.table.geometry().mapping());
        other.try_each_entry(&mut |tags| tags.iter().try_for_each(|&tag| merged.insert(mapping.hash_of(tag))))?;
        Ok(merged)
    }

    /// Adds the counts of `other`, whose entries this table has been given. `own_len` is what it held before.
    pub(super) fn with_counts_of(mut self, other: &Self, own_len: u64) -> Result<Self, InsertError> {
        self.counts.add_all(other.counts.iter())?;
        Ok(Self { len: own_len.checked_add(other.len).ok_or(InsertError::TooManyCopies)?, ..self })
    }

    #[inline]
    pub(super) fn merged(&self, other: &Self) -> Result<Self, MergeError> {
        check_same_geometry(self.table.geometry(), other.table.geometry())?;
        let merged = match self.joined_table(other) {
            Ok(table) => Self { table, counts: self.counts.try_clone()?, ..*self },
            Err(InsertError::OutOfMemory) => return Err(InsertError::OutOfMemory.into()),
            Err(_) => self.with_entries_of(other)?,
        };
        Ok(merged.with_counts_of(other, self.len)?)
    }
}
