//! Semi-sorted buckets: four fingerprints in four bits less than their sum.
//!
//! The order of a bucket's entries carries no information. Sorting them by their low nibble
//! leaves 3,876 states for the four nibbles, which fit in 12 bits instead of 16.
//!
//! This crate is an internal of `coucal` and may change in any release. Depend on `coucal`.
#![no_std]

mod bucket;
pub mod pattern;
mod word;

pub use bucket::{CODE_BITS, SemiSorted};
pub use word::{SemiSortedWord, either_holds};
