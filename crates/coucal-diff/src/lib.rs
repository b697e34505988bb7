//! The differential harness. Each target turns any bytes into a scenario, and panics on a wrong result.
//!
//! `cargo test` feeds the targets seeded random bytes, and `fuzz/` feeds them libFuzzer's.

mod input;
mod model;
pub mod reference;
mod targets;

pub use targets::{chunks::chunks, codec::codec, files::files, growth::growth};
pub use targets::{kernels::kernels, map::map, operations::operations};
