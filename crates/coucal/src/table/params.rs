//! The settings that every kind of filter has.

use coucal_simd::{Backend, SupportedBackend};

use crate::error::BuildError;
use coucal_core::geometry::Layout;

/// The false-positive rate of a builder that is not given one.
const DEFAULT_RATE: f64 = 0.001;

/// What a filter was built to promise. Both are saved.
#[derive(Clone, Copy, PartialEq)]
pub struct FilterParams {
    /// How many keys were asked to fit.
    pub(crate) capacity: u64,
    /// The false-positive rate promised at that fill.
    pub(crate) rate: f64,
}

/// What a builder collects for its table. A kind reads those that apply to it, and `None` asks for its default.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    pub(crate) capacity: Option<usize>,
    pub(crate) false_positive_rate: Option<f64>,
    pub(crate) backend: Option<Backend>,
    pub(crate) layout: Option<Layout>,
    pub(crate) fingerprint_bits: Option<u32>,
    pub(crate) slots_per_bucket: Option<u32>,
    pub(crate) candidates: Option<u32>,
    pub(crate) grow_to: Option<u64>,
    pub(crate) memory_limit: Option<u64>,
    pub(crate) max_keys: Option<u64>,
    pub(crate) window: Option<core::time::Duration>,
    pub(crate) has_manual_clock: bool,
    /// Whether the seed differs from the default.
    pub(crate) has_other_seed: bool,
}

impl Settings {
    pub(crate) fn params(&self) -> Result<FilterParams, BuildError> {
        let capacity = self.capacity.ok_or(BuildError::MissingCapacity)? as u64;
        Ok(FilterParams { capacity, rate: self.false_positive_rate.unwrap_or(DEFAULT_RATE) })
    }

    pub(crate) fn check_memory_limit(&self, needed: u64) -> Result<(), BuildError> {
        let too_low = self.memory_limit.filter(|&limit| limit < needed);
        too_low.map_or(Ok(()), |limit| Err(BuildError::MemoryLimit { needed, limit }))
    }

    pub(crate) fn backend(&self) -> Result<SupportedBackend, BuildError> {
        self.backend.map_or_else(|| Ok(SupportedBackend::detect()), supported)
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

/// Checks that this CPU runs a backend.
pub(crate) fn supported(backend: Backend) -> Result<SupportedBackend, BuildError> {
    SupportedBackend::new(backend).map_err(BuildError::BackendUnavailable)
}

/// A count as a `usize`. Only a file from a wider machine can hold one that does not fit.
#[inline]
pub(crate) fn to_usize(count: u64) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}

/// A limit as a table keeps it. It is never zero, which in a file means no limit.
pub(crate) fn stored_limit(limit: usize) -> u64 {
    limit.max(1) as u64
}
