//! The portable scalar engine under every `coucal` filter.
//!
//! This crate is an internal of `coucal` and may change in any release. Depend on `coucal`.
#![no_std]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

pub mod bits;
pub mod blocked;
pub mod codec;
pub mod counts;
pub mod engine;
pub mod error;
pub mod eviction;
pub mod geometry;
pub mod interleaved;
pub mod mapping;
#[allow(unsafe_code)]
pub mod memory;
pub mod packed;
pub mod repeats;
pub mod sizing;
pub mod table;
pub mod tags;
pub mod timed;
pub mod unencoded;
pub mod walks;
