//! Why a patch could not be made or applied.

use core::fmt;

use coucal_core::error::OutOfMemory;

use super::{InsertError, MergeError};
use crate::filter_kind::FilterKind;

/// Why a patch could not be made or applied. The filter is unchanged.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PatchError {
    /// This kind of filter has no patches.
    Unsupported(FilterKind),
    /// The two filters were built differently.
    Mismatch {
        /// The first setting that differs.
        field: &'static str,
    },
    /// The bytes are some other kind of file.
    NotAPatch,
    /// The patch was changed after it was made. The text says what is wrong.
    Damaged(&'static str),
    /// A view was asked for its digest, and its bytes are not those of a sound filter.
    DamagedFilter,
    /// The patch is sound, but from a later release.
    Newer,
    /// The filter already holds what the patch would leave.
    AlreadyApplied,
    /// The filter does not hold what the patch was made from.
    OtherContents,
    /// There is no room or memory for the result.
    Refused(InsertError),
}

impl fmt::Display for PatchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsupported(kind) => {
                write!(f, "patches are for cuckoo, blocked and growing filters, not {kind} ones")
            }
            Self::Mismatch { field } => write!(f, "the filters differ in {field}, and a patch needs the same settings"),
            Self::NotAPatch => f.write_str("not a coucal patch"),
            Self::Damaged(what) => write!(f, "the patch is damaged: {what}"),
            Self::DamagedFilter => f.write_str("the filter file is damaged, so it has no digest"),
            Self::Newer => f.write_str("the patch is from a newer coucal; upgrade this one"),
            Self::AlreadyApplied => f.write_str("the patch has been applied to this filter already"),
            Self::OtherContents => f.write_str(
                "the patch was made from other contents: it is for another filter, or out of order, or the filter \
                 has been changed",
            ),
            Self::Refused(cause) => cause.fmt(f),
        }
    }
}

impl core::error::Error for PatchError {}

impl From<InsertError> for PatchError {
    fn from(cause: InsertError) -> Self {
        Self::Refused(cause)
    }
}

impl From<OutOfMemory> for PatchError {
    fn from(error: OutOfMemory) -> Self {
        Self::Refused(error.into())
    }
}

/// Settings are compared as for a merge.
impl From<MergeError> for PatchError {
    fn from(error: MergeError) -> Self {
        match error {
            MergeError::Mismatch { field, .. } => Self::Mismatch { field },
            MergeError::GrowTo { .. } => Self::Mismatch { field: "grow_to" },
            MergeError::Refused(cause) => Self::Refused(cause),
        }
    }
}
