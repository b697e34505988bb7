//! What the engine can refuse. `coucal` turns these into its public errors, which have the messages.

/// An allocation of this many bytes failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfMemory(pub u64);

/// Why a table did not take a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoRoom {
    /// No slot could be freed.
    Full,
    /// The table holds as many copies of the key as it can.
    TooManyCopies,
    /// There is no memory for a count.
    OutOfMemory,
}

/// Why no table has the dimensions that were asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SizingError {
    /// The capacity is more than a table can hold.
    CapacityTooLarge {
        /// The capacity asked for.
        capacity: u64,
        /// The most that fits.
        largest: u64,
    },
    /// The rate is not strictly between 0 and 1.
    InvalidRate(f64),
    /// The rate is lower than a table can promise.
    RateTooLow {
        /// The rate asked for.
        rate: f64,
        /// The lowest rate supported.
        lowest: f64,
    },
    /// The fingerprint width is out of range.
    FingerprintBits(u32),
    /// The number of slots per bucket is not supported.
    SlotsPerBucket(u32),
    /// The number of candidate buckets is not supported.
    Candidates(u32),
    /// The semi-sorted layout does not have this many slots per bucket.
    SemiSortedSlots(u32),
}
