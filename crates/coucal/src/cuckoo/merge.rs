//! Joining two fixed-size filters.

use coucal_core::engine;
use coucal_core::geometry::Geometry;

use super::Fixed;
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

impl Fixed {
    /// Checks that another filter's keys could be added to `len` keys in a filter with these settings.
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
        let mut merged = self.table.try_clone()?;
        with_codec!(self.searcher.codec, |codec| {
            for bucket in 0..other.geometry().buckets() {
                for home in engine::entries(codec, other.table.bytes(), bucket as u32) {
                    engine::insert(codec, merged.bytes_mut(), home).map_err(InsertError::from)?;
                }
            }
        });
        (self.table, self.len) = (merged, self.len + other.len);
        Ok(())
    }
}
