//! Joining two fixed-size filters.

use alloc::vec::Vec;

use coucal_core::codec::Codec;
use coucal_core::geometry::{Geometry, MAX_SLOTS};
use coucal_core::table::Table;
use coucal_core::walks::Unplaced;

use super::Fixed;
use super::bulk::{place_by_walks, try_extend};
use super::codecs::with_codec;
use crate::params::check_same;
use crate::{InsertError, MergeError};

pub(crate) fn check_same_geometry(ours: Geometry, theirs: Geometry) -> Result<(), MergeError> {
    check_same("layout", ours.shape().layout(), theirs.shape().layout())?;
    check_same("slots per bucket", ours.shape().slots(), theirs.shape().slots())?;
    check_same("candidates", ours.shape().candidates(), theirs.shape().candidates())?;
    check_same("fingerprint bits", ours.bits(), theirs.bits())?;
    check_same("buckets", ours.buckets(), theirs.buckets())
}

/// Fills each bucket of `merged` from the same bucket of both tables, and gives the entries that do not fit.
#[inline(always)]
fn join_buckets(codec: impl Codec, tables: [&Table; 2], merged: &mut Table) -> Result<Vec<Unplaced>, InsertError> {
    const BLOCK: usize = 256;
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

impl Fixed {
    /// Checks that another filter's keys could be added to this one's.
    pub(crate) fn check_mergeable(&self, other: &Self) -> Result<(), MergeError> {
        self.params.check_same_keys(&other.params)?;
        check_same_geometry(self.geometry(), other.geometry())?;
        if self.len + other.len > self.geometry().slots() {
            return Err(InsertError::Full.into());
        }
        Ok(())
    }

    pub(crate) fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
        self.check_mergeable(other)?;
        let (mut merged, mapping) = (Table::zeroed(self.geometry())?, self.geometry().mapping());
        let left_over =
            with_codec!(self.searcher.codec, |codec| join_buckets(codec, [&self.table, &other.table], &mut merged))?;
        let in_other_bucket =
            |entry: Unplaced| Unplaced { bucket: mapping.alternate(entry.bucket, entry.fingerprint, 1), ..entry };
        place_by_walks(&mut merged, &mut left_over.into_iter().map(in_other_bucket))?;
        (self.table, self.len) = (merged, self.len + other.len);
        Ok(())
    }
}
