//! Bloom and counting Bloom filters. Use them through `coucal`, whose API is the stable one.
#![no_std]

extern crate alloc;

mod bloom;
mod builder;
mod cells;
mod counting;
#[doc(hidden)]
pub mod sizing;

pub use bloom::BloomFilter;
pub use builder::BloomBuilder;
pub use counting::CountingBloomFilter;
