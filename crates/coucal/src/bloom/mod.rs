//! The Bloom filter and the counting Bloom filter.

mod builder;
mod cells;
mod classic;
mod counting;
mod sizing;
mod updates;

pub use builder::BloomBuilder;
pub(crate) use cells::Cells;
pub use classic::BloomFilter;
pub use counting::CountingBloomFilter;
