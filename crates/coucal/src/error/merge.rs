//! Why two filters could not be merged.

use alloc::string::{String, ToString};
use core::error::Error;
use core::fmt::{self, Display};

use coucal_core::error::{NoRoom, OutOfMemory};

use super::InsertError;

/// Why two filters could not be joined. Both are exactly as they were before.
///
/// ```
/// use coucal::{CuckooFilter, MergeError};
///
/// let seeded = |seed| CuckooFilter::builder().capacity(100).seed(seed).build();
/// let error = seeded(1)?.merge(&seeded(2)?).unwrap_err();
/// assert!(matches!(error, MergeError::Mismatch { field: "seed", .. }));
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MergeError {
    /// The filters were built differently.
    Mismatch {
        /// The first field that differs.
        field: &'static str,
        /// Its value in the filter merged into. A seed may be secret, so it is not shown.
        ours: String,
        /// Its value in the other filter.
        theirs: String,
    },
    /// An entry of the other filter was refused.
    Refused(InsertError),
    /// Two growing filters cannot keep their rate as one: their first layers do not match, or tell too few keys apart.
    GrowTo {
        /// A `grow_to` with which they would merge.
        keys: u64,
    },
}

impl fmt::Display for MergeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mismatch { field: "seed", .. } => {
                return f.write_str("the filters differ in seed; build one again with the other's seed");
            }
            Self::Mismatch { field, ours, theirs } => write!(f, "the filters differ in {field} ({ours} and {theirs})"),
            Self::Refused(InsertError::Full) => f.write_str("the keys of both filters do not fit in one"),
            Self::Refused(cause) => return cause.fmt(f),
            Self::GrowTo { keys } => {
                return write!(
                    f,
                    "the filters cannot keep their rate as one; build each with the same grow_to, of {keys} keys or more"
                );
            }
        }?;
        f.write_str("; build shards with the same settings, each with its capacity set to the combined total")
    }
}

impl Error for MergeError {}

impl From<InsertError> for MergeError {
    fn from(cause: InsertError) -> Self {
        Self::Refused(cause)
    }
}

impl From<NoRoom> for MergeError {
    fn from(cause: NoRoom) -> Self {
        Self::Refused(cause.into())
    }
}

impl From<OutOfMemory> for MergeError {
    fn from(error: OutOfMemory) -> Self {
        Self::Refused(error.into())
    }
}

/// Checks that two filters agree on one field.
pub(crate) fn check_same<T: PartialEq + Display>(field: &'static str, ours: T, theirs: T) -> Result<(), MergeError> {
    if ours == theirs {
        return Ok(());
    }
    Err(MergeError::Mismatch { field, ours: ours.to_string(), theirs: theirs.to_string() })
}
