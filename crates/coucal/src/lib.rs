//! Cuckoo filters: approximate sets that can also delete.
//!
//! A filter answers "is this key in the set?" in a couple of bytes a key. "No" is always right. "Yes" is
//! wrong at a *false-positive rate* that you choose. Answers and saved bytes are the same on every CPU.
//!
//! ```
//! use coucal::CuckooFilter;
//!
//! let mut sessions = CuckooFilter::new(1_000_000, 0.001)?; // a capacity and a false-positive rate
//! sessions.insert("s:9f3c")?;
//! assert!(sessions.contains("s:9f3c"));
//!
//! // A batch is several times as fast as one key at a time.
//! let mut found = [false; 2];
//! sessions.contains_many(&["s:9f3c", "s:0000"], &mut found);
//! assert_eq!(found, [true, false]);
//!
//! assert!(sessions.remove("s:9f3c"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! **Only remove keys that you inserted.** Removing any other can lose the key that it collides with.
//!
//! # Which type
//!
//! | You need | Use |
//! |---|---|
//! | a filter for a known number of keys | [`CuckooFilter`] |
//! | the fastest lookups in a filter far larger than the CPU's cache | [`BlockedFilter`] |
//! | no limit on keys, or many repeats of a key | [`GrowingFilter`] |
//! | to share one between threads while it changes | [`ConcurrentFilter`] or [`ConcurrentGrowingFilter`] |
//! | lookups in saved bytes or a memory map | [`AnyView`] or [`FilterView`] |
//! | to open a file of any kind | [`AnyFilter`] |
//! | no deletion, or inserts that never fail | [`BloomFilter`] or [`CountingBloomFilter`] |
//! | exact answers, or values | [`CuckooMap`] |
//!
//! The traits [`Filter`] and [`FilterMut`] cover every filter, and add batches from iterators, row numbers
//! and bitmaps. [`Key`] says what can be a key, and how to make a type of your own into one.
//!
//! # Features
//!
//! | Feature | What it adds |
//! |---|---|
//! | `std` (default) | files and streams, threads, huge pages, and the variable `COUCAL_BACKEND` (see [`Backend`]) |
//! | `serde` | `Serialize` and `Deserialize` for the filters and the map |
//! | `uuid` | [`Key`] for `uuid::Uuid` |
//!
//! Without `std`, the library needs only `alloc`.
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

/// Runs the README's example as a test.
#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Readme;
