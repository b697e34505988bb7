//! The settings that every kind of filter has.

use alloc::string::ToString;
use core::fmt::{self, Display};

use coucal_simd::{Backend, SupportedBackend};

use crate::error::{BuildError, MergeError};
use crate::key::KeyType;

/// The false-positive rate of a builder that is not given one.
const DEFAULT_RATE: f64 = 0.001;

/// What a filter was built to promise, and how it hashes. All of it is saved.
#[derive(Clone, Copy, PartialEq)]
pub struct FilterParams {
    /// How many distinct keys were asked to fit.
    pub(crate) capacity: u64,
    /// The false-positive rate promised at that fill.
    pub(crate) rate: f64,
    pub(crate) seed: u64,
    pub(crate) key_type: KeyType,
}

impl FilterParams {
    /// Checks that keys hash alike in both filters, as a merge needs.
    pub(crate) fn check_same_keys(&self, other: &Self) -> Result<(), MergeError> {
        if self.seed != other.seed {
            return Err(MergeError::Mismatch { field: "seed", ours: "hidden".into(), theirs: "hidden".into() });
        }
        check_same("key type", self.key_type, other.key_type)
    }
}

/// The settings that every builder collects.
#[derive(Clone, Copy)]
pub(crate) struct CommonSettings {
    pub(crate) capacity: Option<usize>,
    pub(crate) rate: f64,
    pub(crate) seed: u64,
    pub(crate) key_type: KeyType,
}

impl Default for CommonSettings {
    fn default() -> Self {
        Self { capacity: None, rate: DEFAULT_RATE, seed: 0, key_type: KeyType::Text }
    }
}

/// Leaves out the seed, which may be secret.
impl fmt::Debug for CommonSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings")
            .field("capacity", &self.capacity)
            .field("false_positive_rate", &self.rate)
            .field("key_type", &self.key_type)
            .finish_non_exhaustive()
    }
}

impl CommonSettings {
    pub(crate) fn params(self) -> Result<FilterParams, BuildError> {
        let capacity = self.capacity.ok_or(BuildError::MissingCapacity)? as u64;
        Ok(FilterParams { capacity, rate: self.rate, seed: self.seed, key_type: self.key_type })
    }
}

/// What a builder's filter would be like when filled to its capacity. Working it out allocates nothing.
///
/// ```
/// let estimate = coucal::CuckooFilter::builder().capacity(200_000_000).estimate()?;
/// assert_eq!(estimate.size_in_bytes / 1_000_000, 337);
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The size of the table.
    pub size_in_bytes: u64,
    /// The false-positive rate to expect, which is at most the one asked for.
    pub expected_false_positive_rate: f64,
    /// The places in memory that a lookup of a present key usually reads.
    pub reads_per_lookup: u32,
}

/// Checks that two filters agree on one field.
pub(crate) fn check_same<T: PartialEq + Display>(field: &'static str, ours: T, theirs: T) -> Result<(), MergeError> {
    if ours == theirs {
        return Ok(());
    }
    Err(MergeError::Mismatch { field, ours: ours.to_string(), theirs: theirs.to_string() })
}

/// Checks that this CPU runs a backend.
pub(crate) fn supported(backend: Backend) -> Result<SupportedBackend, BuildError> {
    SupportedBackend::new(backend).map_err(BuildError::BackendUnavailable)
}

/// A count as a `usize`. Only a file from a wider machine can hold one that does not fit.
#[inline]
pub(crate) fn to_usize(count: u64) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}
