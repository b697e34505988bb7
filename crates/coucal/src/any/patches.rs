//! Patches for a filter of any kind.

use alloc::vec::Vec;

use super::AnyFilter;
use crate::error::PatchError;

/// Defines the methods of [`AnyFilter`], given the kinds that have patches.
macro_rules! for_kinds {
    ($($(#[$gate:meta])? $kind:ident),*) => {
        /// Patches, as [`CuckooFilter::diff`](crate::CuckooFilter::diff) describes them. Other kinds give [`PatchError::Unsupported`].
        #[allow(unreachable_patterns, reason = "the other kinds may not be compiled")]
        impl AnyFilter {
            /// The patch that gives this filter the contents of `newer`.
            ///
            /// # Errors
            /// Those of [`CuckooFilter::diff`](crate::CuckooFilter::diff).
            #[inline]
            pub fn diff(&self, newer: &Self) -> Result<Vec<u8>, PatchError> {
                match (self, newer) {
                    $($(#[$gate])? (Self::$kind(old), Self::$kind(new)) => old.diff(new),)*
                    _ if self.kind() != newer.kind() => Err(PatchError::Mismatch { field: "kind" }),
                    _ => Err(PatchError::Unsupported(self.kind())),
                }
            }

            /// Applies a patch, or changes nothing.
            ///
            /// # Errors
            /// Those of [`CuckooFilter::apply`](crate::CuckooFilter::apply).
            #[inline]
            pub fn apply(&mut self, patch: &[u8]) -> Result<(), PatchError> {
                match self {
                    $($(#[$gate])? Self::$kind(filter) => filter.apply(patch),)*
                    _ => Err(PatchError::Unsupported(self.kind())),
                }
            }

            /// A digest of the settings and the contents.
            ///
            /// # Errors
            /// Those of [`CuckooFilter::digest`](crate::CuckooFilter::digest).
            #[inline]
            pub fn digest(&self) -> Result<u128, PatchError> {
                match self {
                    $($(#[$gate])? Self::$kind(filter) => filter.digest(),)*
                    _ => Err(PatchError::Unsupported(self.kind())),
                }
            }
        }
    };
}
for_kinds! { Cuckoo, #[cfg(feature = "blocked")] Blocked, #[cfg(feature = "growing")] Growing }
