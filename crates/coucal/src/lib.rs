#![doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[cfg(all(feature = "std", target_has_atomic = "64"))]
mod concurrent;
mod cuckoo;
mod growing;
mod operations;

#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub use concurrent::ConcurrentFilter;
pub use coucal_bloom::{BloomBuilder, BloomFilter, CountingBloomFilter};
pub use coucal_core::error::{BatchError, BuildError, InsertError, MergeError};
pub use coucal_core::format::{FilterKind, LoadError};
pub use coucal_core::geometry::Layout;
pub use coucal_core::hasher::{KeyHasher, Stable};
pub use coucal_core::key::{Key, KeyType, Prehashed};
pub use coucal_map::CuckooMap;
pub use coucal_simd::Backend;
pub use cuckoo::{CuckooBuilder, CuckooFilter, FilterView};
pub use growing::{GrowingBuilder, GrowingFilter};

/// [`CuckooMap`] with its entries and iterators.
pub mod map {
    pub use coucal_map::*;
}
