//! The methods that make and apply patches.

use alloc::vec::Vec;

use super::FilterOf;
use super::access::Plain;
use crate::patch::{self, Digester, HoldsTags};
use crate::{AnyFilter, PatchError};

/// Patches, which bring a copy of a filter up to date in about four bytes for each key that changed.
impl<K: HoldsTags, I, R> FilterOf<Plain<K, I, R>> {
    /// The patch that gives this filter the contents of `newer`, which must have the same settings.
    ///
    /// It needs 8 bytes for each key of each filter while it runs.
    ///
    /// ```
    /// let listed = coucal::CuckooFilter::builder().capacity(1000);
    /// let mut served = listed.clone().build_from(&["ads.example", "track.example"])?;
    /// let patch = served.diff(&listed.build_from(&["ads.example", "spam.example"])?)?;
    /// served.apply(&patch)?;
    /// assert!(served.contains("spam.example") && !served.contains("track.example"));
    /// assert_eq!(served.apply(&patch), Err(coucal::PatchError::AlreadyApplied));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the settings differ, or the memory cannot be had.
    pub fn diff(&self, newer: &Self) -> Result<Vec<u8>, PatchError> {
        patch::diff((&self.state.table, &self.labels), (&newer.state.table, &newer.labels))
    }

    /// Applies a patch, or changes nothing. It needs memory for a second table.
    ///
    /// # Errors
    /// If the patch is damaged, or the filter does not hold what the patch was made from, or the result does not fit.
    pub fn apply(&mut self, patch: &[u8]) -> Result<(), PatchError> {
        patch::apply(&mut self.state.table, &self.labels, patch)
    }

    /// A digest of the settings and the contents, which does not depend on the order of inserts. A patch applies to
    /// the filters that have one certain digest.
    ///
    /// # Errors
    /// If a growing filter cannot have the memory to read a segment.
    pub fn digest(&self) -> Result<u128, PatchError> {
        Ok(Digester::new(&self.state.table, &self.labels).of_table(&self.state.table)?)
    }
}

/// Defines the methods of [`AnyFilter`], given the kinds that have patches.
macro_rules! for_kinds {
    ($($kind:ident),*) => {
        /// Patches, as [`FilterOf::diff`] describes them. Other kinds give [`PatchError::Unsupported`].
        impl AnyFilter {
            /// The patch that gives this filter the contents of `newer`.
            ///
            /// # Errors
            /// Those of [`FilterOf::diff`].
            pub fn diff(&self, newer: &Self) -> Result<Vec<u8>, PatchError> {
                match (self, newer) {
                    $((Self::$kind(old), Self::$kind(new)) => old.diff(new),)*
                    _ if self.kind() != newer.kind() => Err(PatchError::Mismatch { field: "kind" }),
                    _ => Err(PatchError::Unsupported(self.kind())),
                }
            }

            /// Applies a patch, or changes nothing.
            ///
            /// # Errors
            /// Those of [`FilterOf::apply`].
            pub fn apply(&mut self, patch: &[u8]) -> Result<(), PatchError> {
                match self {
                    $(Self::$kind(filter) => filter.apply(patch),)*
                    _ => Err(PatchError::Unsupported(self.kind())),
                }
            }

            /// A digest of the settings and the contents.
            ///
            /// # Errors
            /// Those of [`FilterOf::digest`].
            pub fn digest(&self) -> Result<u128, PatchError> {
                match self {
                    $(Self::$kind(filter) => filter.digest(),)*
                    _ => Err(PatchError::Unsupported(self.kind())),
                }
            }
        }
    };
}
for_kinds!(Cuckoo, Blocked, Growing);
