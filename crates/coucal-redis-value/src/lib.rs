//! What the Redis module keeps under a key, and how that is dumped and loaded in chunks.
//!
//! No server is linked here, so `cargo test` and the fuzzer reach this code with only Rust installed.

mod dump;
#[cfg(feature = "harness")]
pub mod harness;
mod image;
mod item;
mod loading;
mod value;

pub use coucal_core::memory::avoid_huge_pages;
pub use dump::DumpError;
pub use image::{BEGIN, CHUNK_BYTES, Hints};
pub use item::Item;
pub use loading::{ChunkError, Loading};
pub use value::{Value, swap_limits};
