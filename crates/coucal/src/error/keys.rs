//! Why a key could not be inserted or removed.

use core::error::Error;
use core::fmt;

use coucal_core::error::{NoRoom, OutOfMemory};

use crate::filter_kind::FilterKind;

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

/// A key is text that is not of the filter's [`KeyType`](crate::KeyType). The message says what that type needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InvalidKey(pub(crate) Problem);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Problem {
    Integer,
    Address,
    AddressRange,
    LeadingZero,
    Hex,
    Uuid,
}

impl fmt::Display for InvalidKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (key_type, need) = match self.0 {
            Problem::Integer => ("u64", "a whole number from -9223372036854775808 to 18446744073709551615"),
            Problem::Address => ("ip", "an IPv4 or IPv6 address"),
            Problem::AddressRange => ("ip", "one address, and this is a range, which a filter cannot hold"),
            Problem::LeadingZero => ("ip", "an address with no leading zeros, which some programs read as octal"),
            Problem::Hex => ("hex", "an even number of hexadecimal digits"),
            Problem::Uuid => ("uuid", "a UUID"),
        };
        write!(f, "key type {key_type} needs {need}")
    }
}

impl Error for InvalidKey {}

/// An [`AnyFilter`](crate::AnyFilter) was asked to remove a key, and its kind cannot. Nothing has changed.
///
/// ```
/// use coucal::{AnyBuilder, FilterKind};
///
/// let mut filter = AnyBuilder::new(FilterKind::Bloom).capacity(100).build()?;
/// assert_eq!(filter.remove("koel").unwrap_err().kind, FilterKind::Bloom);
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RemoveError {
    /// The kind of the filter.
    pub kind: FilterKind,
}

impl fmt::Display for RemoveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a filter of kind {} cannot remove keys", self.kind)
    }
}

impl Error for RemoveError {}

/// A time is past the year 2554, which is the last that a filter's clock can hold. The clock has not moved.
///
/// ```
/// use std::time::Duration;
///
/// let mut seen = coucal::ExpiringFilter::new(Duration::from_secs(600), 0.001)?;
/// let milliseconds = 1_800_000_000_000;
/// assert!(seen.advance_to(Duration::from_secs(milliseconds)).is_err());
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeError(pub(crate) core::time::Duration);

impl fmt::Display for TimeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the time of {} seconds since 1970 is past the year 2554; is it in a smaller unit?", self.0.as_secs())
    }
}

impl Error for TimeError {}
