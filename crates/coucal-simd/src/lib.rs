//! The backends: SSE2, AVX2, AVX-512, NEON and SIMD128 scans, the batch pipeline, and the choice between them.
//!
//! Each algorithm is written once over a vector of 64-bit lanes, with one key in each lane. A backend
//! supplies only the vector. This crate owns no table and writes to none: it is handed bytes to read.
//!
//! This crate is an internal of `coucal` and may change in any release. Depend on `coucal`.
#![no_std]
// What several scans share is left unused when some are not compiled. With every feature on, these lints do apply.
#![cfg_attr(not(all(feature = "blocked", feature = "expiring", feature = "growing")), allow(dead_code, unused_imports))]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

mod aligned;
#[allow(unsafe_code)]
pub mod ascii;
#[allow(unsafe_code)]
mod backend;
pub mod batch;
#[cfg(feature = "blocked")]
pub mod blocked;
mod compare;
mod cpu;
pub mod hash;
mod hashing;
#[allow(unsafe_code)]
mod lanes;
#[allow(unsafe_code)]
mod locate;
mod pairs;
mod params;
mod pipeline;
mod scan;
#[allow(unsafe_code)]
mod scanner;
#[cfg(feature = "growing")]
pub mod segments;
#[cfg(sse2)]
mod shuffles;
#[cfg(sse2)]
mod single;
#[cfg(test)]
#[allow(unsafe_code)]
mod tests;

pub use aligned::AlignedScan;
pub use backend::{Backend, ParseBackendError, SupportedBackend};
pub use hashing::prefetch_later_keys;
pub use lanes::matching_bytes;
pub use scanner::Scanner;
