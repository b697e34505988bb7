//! Why a filter could not be built.

use core::error::Error;
use core::fmt;

use coucal_core::error::{OutOfMemory, SizingError};

use super::InsertError;
use crate::filter_kind::FilterKind;

/// Why a filter could not be made as asked.
///
/// ```
/// use coucal::{BuildError, CuckooFilter};
///
/// let error = CuckooFilter::new(1000, 1e-11).unwrap_err();
/// assert!(matches!(error, BuildError::RateTooLow { .. }));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum BuildError {
    /// The builder was given no capacity.
    MissingCapacity,
    /// The capacity is more than one filter can hold.
    CapacityTooLarge {
        /// The capacity asked for.
        capacity: u64,
        /// The most that these settings allow.
        largest: u64,
    },
    /// The false-positive rate is not strictly between 0 and 1.
    InvalidRate(f64),
    /// The false-positive rate is lower than this kind of filter can promise.
    RateTooLow {
        /// The rate asked for.
        rate: f64,
        /// The lowest rate supported.
        lowest: f64,
    },
    /// The fingerprint width is not from 4 to 32 bits.
    FingerprintBits(u32),
    /// The number of slots per bucket is not 2, 4 or 8.
    SlotsPerBucket(u32),
    /// The number of candidate buckets is not 2 or 4.
    Candidates(u32),
    /// The semi-sorted layout was asked for with this many slots per bucket, not 4.
    SemiSortedSlots(u32),
    /// This CPU cannot run the backend of this name.
    BackendUnavailable(&'static str),
    /// The empty filter would already be over its memory limit.
    MemoryLimit {
        /// The bytes that the capacity needs.
        needed: u64,
        /// The limit, in bytes.
        limit: u64,
    },
    /// The allocator refused the table.
    OutOfMemory {
        /// The size of the table.
        bytes: u64,
    },
    /// `build_from` was given more distinct keys than the capacity.
    TooManyKeys {
        /// The number of distinct keys.
        keys: u64,
        /// The capacity asked for.
        capacity: u64,
    },
    /// `build_from` was given keys that crowd into the same few buckets.
    KeysCollide,
    /// The false-positive rate is lower than a `BlockedFilter` can promise.
    RateTooLowForBlocked {
        /// The rate asked for.
        rate: f64,
        /// The lowest rate that it supports.
        lowest: f64,
    },
    /// `build_from` was given a key that the filter refused.
    Refused(InsertError),
    /// An `AnyBuilder` was given a setting that its kind lacks.
    Unsupported {
        /// The kind of filter.
        kind: FilterKind,
        /// The builder's method.
        setting: &'static str,
    },
    /// A key type was declared for a filter with a `BuildHasher`, which cannot tell what is text.
    KeyTypeWithHasher,
    /// The builder of an expiring filter was not given a window.
    MissingWindow,
    /// The window is not between a microsecond and 100 years.
    Window(core::time::Duration),
    /// This target, or a build without `std`, cannot read the time.
    NoSystemClock,
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::MissingCapacity => f.write_str("no capacity was given; call .capacity(n) on the builder"),
            Self::CapacityTooLarge { capacity, largest } => {
                write!(f, "capacity {capacity} is too large; the most with these settings is {largest}")
            }
            Self::InvalidRate(rate) => write!(f, "false-positive rate {rate} is not between 0 and 1; 0.001 means 0.1%"),
            Self::RateTooLow { rate, lowest } => {
                write!(f, "false-positive rate {rate:e} is too low; the lowest supported is {lowest:e}")
            }
            Self::FingerprintBits(bits) => write!(f, "fingerprint bits must be from 4 to 32, not {bits}"),
            Self::SlotsPerBucket(slots) => write!(f, "slots per bucket must be 2, 4 or 8, not {slots}"),
            Self::Candidates(candidates) => write!(f, "candidates must be 2 or 4, not {candidates}"),
            Self::SemiSortedSlots(slots) => write!(f, "the semi-sorted layout needs 4 slots per bucket, not {slots}"),
            Self::BackendUnavailable(name) => {
                write!(f, "this CPU cannot run the {name} backend; choose one of Backend::available()")
            }
            Self::MemoryLimit { needed, limit } => {
                write!(f, "this capacity needs {needed} bytes, more than the memory limit of {limit}")
            }
            Self::RateTooLowForBlocked { rate, lowest } => {
                write!(
                    f,
                    "false-positive rate {rate:e} is too low for a blocked filter in this layout, whose lowest is {lowest:e}; use a CuckooFilter"
                )
            }
            Self::TooManyKeys { keys, capacity } => {
                write!(
                    f,
                    "there are {keys} distinct keys, more than the capacity of {capacity}; raise it or leave it out"
                )
            }
            Self::Refused(cause) => cause.fmt(f),
            Self::Unsupported { kind, setting } => {
                write!(f, "a filter of kind {kind} has no setting {setting}; leave it out")
            }
            Self::KeyTypeWithHasher => f.write_str("a key type needs the default hasher; leave out one of the two"),
            Self::MissingWindow => f.write_str("an expiring filter needs a window, which is how long a key lives"),
            Self::Window(window) => write!(f, "the window must be from a microsecond to 100 years, not {window:?}"),
            Self::NoSystemClock => f.write_str("there is no system clock here; call .manual_clock() on the builder"),
            Self::KeysCollide => f.write_str(
                "the keys collide under this seed; choose another, and check that any Prehashed keys are good hashes",
            ),
            Self::OutOfMemory { bytes } => {
                write!(f, "could not allocate {bytes} bytes of memory; lower the capacity or raise the rate")
            }
        }
    }
}

impl Error for BuildError {}

impl From<OutOfMemory> for BuildError {
    fn from(OutOfMemory(bytes): OutOfMemory) -> Self {
        Self::OutOfMemory { bytes }
    }
}

impl From<SizingError> for BuildError {
    fn from(error: SizingError) -> Self {
        match error {
            SizingError::CapacityTooLarge { capacity, largest } => Self::CapacityTooLarge { capacity, largest },
            SizingError::InvalidRate(rate) => Self::InvalidRate(rate),
            SizingError::RateTooLow { rate, lowest } => Self::RateTooLow { rate, lowest },
            SizingError::FingerprintBits(bits) => Self::FingerprintBits(bits),
            SizingError::SlotsPerBucket(slots) => Self::SlotsPerBucket(slots),
            SizingError::Candidates(candidates) => Self::Candidates(candidates),
            SizingError::SemiSortedSlots(slots) => Self::SemiSortedSlots(slots),
        }
    }
}
