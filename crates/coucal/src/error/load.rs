//! Why a saved filter could not be opened.

use core::error::Error;
use core::fmt;

use coucal_core::error::OutOfMemory;

use crate::filter_kind::FilterKind;

/// The newest format version that this release reads.
pub(crate) const NEWEST_VERSION: u16 = 3;

pub(crate) const WRONG_LENGTH: LoadError = LoadError::Damaged("its length does not match its geometry");
pub(crate) const IMPOSSIBLE_GEOMETRY: LoadError = LoadError::Damaged("its geometry is impossible");

/// Why a saved filter could not be opened.
///
/// ```
/// use coucal::{CuckooFilter, LoadError};
///
/// let bytes = CuckooFilter::new(100, 0.01)?.to_bytes();
/// assert!(matches!(CuckooFilter::from_bytes(&bytes[..100]), Err(LoadError::Truncated)));
/// assert!(matches!(CuckooFilter::from_bytes(b"a list of keys"), Err(LoadError::NotAFilter)));
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub enum LoadError {
    /// The bytes are some other kind of file.
    NotAFilter,
    /// The file ends too soon.
    Truncated,
    /// The file was changed after it was written. The text says what is wrong.
    Damaged(&'static str),
    /// The file is sound, but uses a version, kind, hash, key type or flag from a later release.
    Newer {
        /// The header field that this release does not know.
        field: &'static str,
        /// Its value.
        value: u16,
    },
    /// The file holds another kind of filter.
    WrongKind {
        /// The kind that the file holds.
        found: FilterKind,
        /// The kind that was asked for.
        expected: FilterKind,
    },
    /// The file holds a kind of filter that this build of coucal leaves out.
    MissingFeature {
        /// The Cargo feature that compiles that kind.
        feature: &'static str,
    },
    /// The allocator refused the table.
    OutOfMemory {
        /// The size of the table.
        bytes: u64,
    },
    /// Reading failed.
    #[cfg(feature = "std")]
    Io(std::io::Error),
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAFilter => f.write_str("not a coucal filter file"),
            Self::Truncated => f.write_str("the filter file is damaged: it is cut short"),
            Self::Damaged(what) => write!(f, "the filter file is damaged: {what}"),
            Self::Newer { field, value } => write!(
                f,
                "the filter file is from a newer coucal ({field} {value}); this one reads up to format {NEWEST_VERSION}, so upgrade it"
            ),
            Self::WrongKind { found, expected } => {
                write!(f, "the file holds a {found} filter, not a {expected} filter")
            }
            Self::MissingFeature { feature } => {
                write!(f, "the file holds a kind of filter that needs coucal's Cargo feature `{feature}`; turn it on")
            }
            Self::OutOfMemory { bytes } => write!(f, "could not allocate {bytes} bytes of memory"),
            #[cfg(feature = "std")]
            Self::Io(error) => error.fmt(f),
        }
    }
}

impl Error for LoadError {}

impl From<OutOfMemory> for LoadError {
    fn from(OutOfMemory(bytes): OutOfMemory) -> Self {
        Self::OutOfMemory { bytes }
    }
}

#[cfg(feature = "std")]
impl From<std::io::Error> for LoadError {
    fn from(error: std::io::Error) -> Self {
        if error.kind() == std::io::ErrorKind::UnexpectedEof { Self::Truncated } else { Self::Io(error) }
    }
}
