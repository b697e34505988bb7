//! What the Redis module keeps under a key, and how that is dumped and loaded in chunks.
//!
//! No server is linked here, so `cargo test` and the fuzzer reach this code with only Rust installed.

mod dump;
mod loading;
mod value;

pub use dump::{BEGIN, CHUNK_BYTES, DumpError};
pub use loading::{ChunkError, Loading};
pub use value::{Hints, Value};
