//! The backends: SSE2, AVX2, AVX-512 and NEON scans, the batch pipeline, and the choice between them.
//!
//! Each algorithm is written once over a vector of 64-bit lanes, with one key in each lane. A backend
//! supplies only the vector. This crate owns no table and writes to none: it is handed bytes to read.
//!
//! This crate is an internal of `coucal` and may change in any release. Depend on `coucal`.
#![no_std]

mod aligned;
#[allow(unsafe_code)]
mod backend;
pub mod batch;
pub mod blocked;
mod compare;
mod cpu;
pub mod hash;
mod hashing;
#[allow(unsafe_code)]
mod lanes;
#[allow(unsafe_code)]
mod locate;
pub mod pairs;
mod params;
mod pipeline;
mod scan;
#[allow(unsafe_code)]
mod scanner;
#[cfg(target_feature = "sse2")]
mod single;

pub use aligned::AlignedScan;
pub use backend::{Backend, SupportedBackend};
pub use scanner::Scanner;
