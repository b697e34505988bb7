//! What a filter of any kind was built to promise, and how it hashes.

use alloc::string::ToString;
use core::fmt::Display;

use crate::error::{BuildError, MergeError};
use crate::key::KeyType;

/// The false-positive rate of a builder that is not given one.
pub const DEFAULT_RATE: f64 = 0.001;

/// The settings that every kind of filter keeps and saves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Terms {
    /// How many distinct keys fit.
    pub capacity: u64,
    /// The false-positive rate promised at that fill.
    pub rate: f64,
    /// The seed of the hash.
    pub seed: u64,
    /// How the command line reads keys.
    pub key_type: KeyType,
}

impl Terms {
    /// Checks that keys hash alike under both terms, as a merge needs.
    pub fn check_same_keys(&self, other: &Self) -> Result<(), MergeError> {
        check_same("seed", self.seed, other.seed)?;
        check_same("key type", self.key_type, other.key_type)
    }
}

/// The settings that every builder collects.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// The capacity, once it is given.
    pub capacity: Option<usize>,
    /// The rate asked for.
    pub rate: f64,
    /// The seed of the hash.
    pub seed: u64,
    /// How the command line reads keys.
    pub key_type: KeyType,
}

impl Default for Request {
    fn default() -> Self {
        Self { capacity: None, rate: DEFAULT_RATE, seed: 0, key_type: KeyType::Text }
    }
}

impl Request {
    /// The terms asked for, if a capacity was given.
    pub fn terms(self) -> Result<Terms, BuildError> {
        let capacity = self.capacity.ok_or(BuildError::MissingCapacity)? as u64;
        Ok(Terms { capacity, rate: self.rate, seed: self.seed, key_type: self.key_type })
    }
}

/// Checks that `rate` is a probability that the filter can promise.
pub fn check_rate(rate: f64, lowest: f64) -> Result<(), BuildError> {
    if !(rate > 0.0 && rate < 1.0) {
        Err(BuildError::InvalidRate(rate))
    } else if rate < lowest {
        Err(BuildError::RateTooLow { rate, lowest })
    } else {
        Ok(())
    }
}

/// Checks that two filters agree on one field.
pub fn check_same<T: PartialEq + Display>(field: &'static str, ours: T, theirs: T) -> Result<(), MergeError> {
    if ours == theirs {
        return Ok(());
    }
    Err(MergeError::Mismatch { field, ours: ours.to_string(), theirs: theirs.to_string() })
}

/// A count as a `usize`. Only a file from a wider machine can hold one that does not fit.
#[inline]
pub fn to_usize(count: u64) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}

/// Writes the builder methods that fill a field `request: Request`.
#[macro_export]
macro_rules! request_setters {
    () => {
        /// Sets the seed of the hash. The default is 0.
        ///
        /// Choose a secret, random one if an adversary may pick the keys.
        #[must_use]
        pub fn seed(mut self, seed: u64) -> Self {
            self.request.seed = seed;
            self
        }

        /// Notes how the command line should read keys for this filter. The default is text.
        #[must_use]
        pub fn key_type(mut self, key_type: $crate::key::KeyType) -> Self {
            self.request.key_type = key_type;
            self
        }
    };
}

/// Writes the getters that every filter has, given the path to its `Terms` and a method `len`.
#[macro_export]
macro_rules! terms_getters {
    ($($terms:ident).+) => {
        /// Whether the filter holds no keys.
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// The false-positive rate that the filter promises while it is within its capacity.
        pub fn false_positive_rate(&self) -> f64 {
            self.$($terms).+.rate
        }

        /// The seed of the hash.
        pub fn seed(&self) -> u64 {
            self.$($terms).+.seed
        }

        /// How the command line reads keys for this filter.
        pub fn key_type(&self) -> $crate::key::KeyType {
            self.$($terms).+.key_type
        }
    };
}

/// The body of a filter's `Debug::fmt`, which leaves out the table and the seed.
#[macro_export]
macro_rules! debug_filter {
    ($filter:ident, $formatter:ident, $name:ident) => {
        $formatter
            .debug_struct(stringify!($name))
            .field("len", &$filter.len())
            .field("capacity", &$filter.capacity())
            .field("false_positive_rate", &$filter.false_positive_rate())
            .field("size_in_bytes", &$filter.size_in_bytes())
            .finish_non_exhaustive()
    };
}
