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
//! [`CuckooFilter`] is the one to start with. The README's table says when to take [`BlockedFilter`],
//! [`GrowingFilter`], [`ExpiringFilter`], [`ConcurrentFilter`], [`ConcurrentGrowingFilter`], [`BloomFilter`],
//! [`CountingBloomFilter`] or
//! [`CuckooMap`] instead. Each filter is an alias of [`FilterOf`], and its page lists the methods that it has.
//!
//! [`AnyFilter`] opens a file of any kind, and [`AnyView`] searches one where it lies. The traits [`Filter`] and
//! [`FilterMut`] cover every filter, and add batches from iterators, row numbers and bitmaps. [`Key`] says what
//! can be a key, and how to make a type of your own into one.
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

mod api;
mod format;
#[cfg(all(feature = "std", target_has_atomic = "64"))]
mod guard;
mod key;
pub mod kinds;
pub mod map;
mod patch;
#[cfg(all(feature = "std", target_has_atomic = "64"))]
mod sync;

pub use api::any::{AnyBuilder, AnyFilter, FilterKind};
pub use api::error::{BatchError, BuildError, InsertError, MergeError};
pub use api::{AnyView, BuilderOf, Filter, FilterMut, FilterOf};
pub use coucal_core::geometry::Layout;
pub use coucal_simd::{Backend, ParseBackendError};
pub use format::{FileHeader, LoadError};
#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub use guard::TableGuard;
pub use key::{DEFAULT_SEED, InvalidKey, Key, KeyHasher, KeyType, Prehashed, Stable, TypedHasher};
pub use kinds::aliases::*;
pub use kinds::params::Estimate;
pub use map::CuckooMap;
pub use patch::PatchError;

/// What coucal's own command line and bindings need beyond the public API. It may change in any release.
#[doc(hidden)]
pub mod front_end {
    pub use crate::api::PieceLoader;
    #[cfg(feature = "std")]
    pub use crate::format::file::replace as replace_file;
    pub use crate::key::distinct::sort_distinct;
    pub use crate::key::{KeyForms, KeyParser, ListFlags, Spelling};
    pub use crate::patch::MAGIC as PATCH_MAGIC;
    pub use coucal_core::memory::prefetch;

    /// The time since 1970 by which expiring filters go. It is zero if there is no system clock.
    pub fn system_time() -> core::time::Duration {
        core::time::Duration::from_nanos(crate::kinds::expiring::clock::system::steady().unwrap_or(0))
    }
}

/// Runs the README's example as a test.
#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Readme;
