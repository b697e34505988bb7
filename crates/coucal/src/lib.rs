#![doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod any;
mod blocked;
mod bloom;
#[cfg(all(feature = "std", target_has_atomic = "64"))]
mod concurrent;
mod cuckoo;
mod error;
mod filter;
mod format;
mod growing;
mod key;
pub mod map;
mod params;
mod state;

pub use any::{AnyFilter, AnyView};
pub use blocked::{BlockedBuilder, BlockedFilter};
pub use bloom::{BloomBuilder, BloomFilter, CountingBloomFilter};
#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub use concurrent::ConcurrentFilter;
pub use coucal_core::geometry::Layout;
pub use coucal_simd::{Backend, ParseBackendError};
pub use cuckoo::{CuckooBuilder, CuckooFilter, FilterView};
pub use error::{BatchError, BuildError, InsertError, MergeError};
pub use filter::{Filter, FilterMut};
pub use format::{FileHeader, FilterKind, LoadError};
#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub use growing::{ConcurrentGrowingFilter, GrowingSnapshot};
pub use growing::{GrowingBuilder, GrowingFilter, GrowingLoader};
pub use key::{Key, KeyHasher, KeyType, Prehashed, Stable, TypedHasher};
pub use map::CuckooMap;
pub use params::Estimate;
