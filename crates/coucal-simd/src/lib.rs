//! Lookups at speed: SSE2, AVX2, AVX-512 and NEON bucket scans, and the choice between them.
//!
//! Each algorithm is written once over a vector of 64-bit lanes, one key to a lane. A backend
//! supplies only the vector. Single lookups run the same code with one lane, or on x86 with
//! one bucket to a lane.
//!
//! This crate is an internal of `coucal` and may change in any release. Depend on `coucal`.
#![no_std]
// A CPU family with no vector backend uses only the one-lane part.
#![cfg_attr(not(any(target_feature = "sse2", target_feature = "neon")), allow(dead_code))]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod aligned;
mod backend;
mod codecs;
mod hash;
#[allow(unsafe_code)]
mod lanes;
#[allow(unsafe_code)]
mod locate;
#[cfg(target_feature = "sse2")]
mod pair;
mod pipeline;
mod plan;
mod scan;
#[allow(unsafe_code)]
mod table;
mod update;

pub use aligned::AlignedScan;
pub use backend::Backend;
pub use codecs::exports;
pub use table::{Memory, Table};
