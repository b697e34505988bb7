//! The kinds of filter that a file can hold.

use core::fmt;

/// The kind of filter in a saved file.
///
/// ```
/// use coucal::{BloomFilter, CuckooFilter, FilterKind, LoadError};
///
/// let error = CuckooFilter::from_bytes(&BloomFilter::new(100, 0.01)?.to_bytes()).unwrap_err();
/// assert!(matches!(error, LoadError::WrongKind { found: FilterKind::Bloom, .. }));
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FilterKind {
    /// Opens as a `CuckooFilter`, a `ConcurrentFilter` or a `FilterView`.
    Cuckoo,
    /// Opens as a `GrowingFilter` or a `ConcurrentGrowingFilter`.
    Growing,
    /// Opens as a `BloomFilter`.
    Bloom,
    /// Opens as a `CountingBloomFilter`.
    CountingBloom,
    /// Opens as a `BlockedFilter`.
    Blocked,
}

impl FilterKind {
    pub(super) const ALL: &[Self] = &[Self::Cuckoo, Self::Growing, Self::Bloom, Self::CountingBloom, Self::Blocked];
}

impl fmt::Display for FilterKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cuckoo => "cuckoo",
            Self::Growing => "growing",
            Self::Bloom => "bloom",
            Self::CountingBloom => "counting-bloom",
            Self::Blocked => "blocked",
        })
    }
}
