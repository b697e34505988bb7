//! Why a filter could not be built, filled or merged.

use alloc::string::String;
use core::error::Error;
use core::fmt;

use coucal_core::error::{NoRoom, OutOfMemory, SizingError};

use crate::{FilterKind, InvalidKey};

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

/// Why a key was refused. The filter is exactly as it was before.
///
/// ```
/// use coucal::{CuckooFilter, InsertError};
///
/// let mut filter = CuckooFilter::new(1000, 0.001)?;
/// let refusal = (0..2000).find_map(|id| filter.insert(id).err());
/// assert_eq!(refusal, Some(InsertError::Full));
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InsertError {
    /// There is no room for a new key within the filter's rate, and the filter cannot grow.
    Full,
    /// The key's count of copies would pass 2^64.
    TooManyCopies,
    /// A growing filter would pass its memory limit.
    MemoryLimit,
    /// The memory that the filter needed to grow could not be allocated.
    OutOfMemory,
    /// The key is text that is not of the filter's key type.
    InvalidKey(InvalidKey),
    /// A key was to live for longer than an expiring filter's window.
    LifetimeTooLong,
}

impl fmt::Display for InsertError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Full => {
                "the filter is full; remove keys, or rebuild it with a larger capacity or as a growing filter"
            }
            Self::TooManyCopies => "the filter cannot count any more copies of this key",
            Self::InvalidKey(cause) => return cause.fmt(f),
            Self::LifetimeTooLong => "a key's lifetime cannot be longer than the filter's window",
            Self::MemoryLimit => "the filter has reached its memory limit; remove keys or raise the limit",
            Self::OutOfMemory => "could not allocate memory for the filter to grow",
        })
    }
}

impl Error for InsertError {}

impl From<OutOfMemory> for InsertError {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

impl From<InvalidKey> for InsertError {
    fn from(cause: InvalidKey) -> Self {
        Self::InvalidKey(cause)
    }
}

impl From<NoRoom> for InsertError {
    fn from(cause: NoRoom) -> Self {
        match cause {
            NoRoom::Full => Self::Full,
            NoRoom::TooManyCopies => Self::TooManyCopies,
            NoRoom::OutOfMemory => Self::OutOfMemory,
        }
    }
}

/// Where a batch of inserts stopped. The keys before that point are in; the rest are not.
///
/// ```
/// let mut filter = coucal::CuckooFilter::new(100, 0.001)?;
/// let keys: Vec<u64> = (0..1000).collect();
/// let error = filter.insert_many(&keys).unwrap_err();
/// assert_eq!(filter.len(), error.inserted);
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BatchError {
    /// How many keys went in, which is also the position of the refused key.
    pub inserted: usize,
    /// Why that key was refused.
    pub cause: InsertError,
}

impl BatchError {
    pub(crate) fn at_start(cause: InsertError) -> Self {
        Self { inserted: 0, cause }
    }
}

/// Makes a [`BatchError`] from the error of `Batch::try_each`.
pub(crate) fn batch_error((inserted, cause): (usize, impl Into<InsertError>)) -> BatchError {
    BatchError { inserted, cause: cause.into() }
}

impl fmt::Display for BatchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "stopped after {} keys: {}", self.inserted, self.cause)
    }
}

impl Error for BatchError {}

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
