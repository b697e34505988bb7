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
//! Most programs need one of three:
//!
//! | You have | Take |
//! |---|---|
//! | a known number of keys | [`CuckooFilter`] |
//! | an unknown number | [`GrowingFilter`] |
//! | keys that matter only for a time | [`ExpiringFilter`] |
//!
//! The README's table says when to take [`BlockedFilter`], [`ConcurrentFilter`], [`ConcurrentGrowingFilter`],
//! [`BloomFilter`], [`CountingBloomFilter`] or [`CuckooMap`] instead. [`AnyFilter`] opens a file of any kind, and
//! [`AnyView`] searches one where it lies.
//!
//! The traits [`Filter`], [`FilterMut`] and [`Remove`] cover every filter, and add batches from iterators, row numbers
//! and bitmaps. [`Key`] says what can be a key, and how to make a type of your own into one.
//!
//! # Features
//!
//! [`CuckooFilter`] needs no feature, so a program that uses only it compiles sooner with
//! `default-features = false, features = ["std"]`. A file of a kind that is not compiled in is refused with the name of
//! the feature that it needs.
//!
//! | Feature | On by default | What it adds |
//! |---|---|---|
//! | `std` | yes | files and streams, threads, huge pages, and the variable `COUCAL_BACKEND` (see [`Backend`]) |
//! | `growing` | yes | [`GrowingFilter`] |
//! | `blocked` | yes | [`BlockedFilter`] |
//! | `expiring` | yes | [`ExpiringFilter`] |
//! | `bloom` | yes | [`BloomFilter`] and [`CountingBloomFilter`] |
//! | `concurrent` | yes | [`ConcurrentFilter`], and with `growing` [`ConcurrentGrowingFilter`] and [`TableGuard`] |
//! | `patch` | yes | `diff`, `apply` and `digest` |
//! | `map` | yes | [`CuckooMap`] |
//! | `serde` | no | `Serialize` and `Deserialize` for the filters and the map |
//! | `uuid` | no | [`Key`] for `uuid::Uuid` |
//!
//! `concurrent` turns on `std`. Everything else needs only `alloc`.
#![no_std]
// What several kinds share is left unused when some are not compiled. With every feature on, these lints do apply.
#![cfg_attr(
    not(all(
        feature = "growing",
        feature = "blocked",
        feature = "expiring",
        feature = "bloom",
        feature = "concurrent",
        feature = "patch",
        target_has_atomic = "64"
    )),
    allow(dead_code, unused_imports, unused_macros)
)]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

// A module imports only those above it. `tests/layers.rs` reads the order from here, and the blank lines keep it.
mod filter_kind;

mod error;

mod table;

mod key;

mod format;

#[cfg(all(feature = "concurrent", target_has_atomic = "64"))]
mod sync;

#[cfg(feature = "patch")]
mod patch;

mod kinds;

mod filters;

mod any;

#[cfg(all(feature = "concurrent", feature = "growing", target_has_atomic = "64"))]
mod guard;

#[cfg(feature = "map")]
pub mod map;

pub use any::{AnyBuilder, AnyFilter, AnyView};
pub use coucal_core::geometry::Layout;
pub use coucal_simd::{Backend, ParseBackendError};
#[cfg(feature = "patch")]
pub use error::PatchError;
pub use error::{BatchError, BuildError, InsertError, InvalidKey, LoadError, MergeError, RemoveError, TimeError};
pub use filter_kind::FilterKind;
pub use filters::*;
pub use format::FileHeader;
#[cfg(all(feature = "concurrent", feature = "growing", target_has_atomic = "64"))]
pub use guard::{Change, TableGuard, TableReader};
pub use key::{DEFAULT_SEED, Hashed, Key, KeyHasher, KeyType, Prehashed, Stable, TypedHasher};
#[cfg(feature = "map")]
pub use map::CuckooMap;
pub use table::Estimate;

/// What coucal's own command line and bindings need beyond the public API. It may change in any release.
#[doc(hidden)]
pub mod front_end {
    #[cfg(feature = "growing")]
    pub use crate::any::pieces::PieceLoader;
    #[cfg(feature = "std")]
    pub use crate::format::file::replace as replace_file;
    pub use crate::key::distinct::sort_distinct;
    pub use crate::key::{KeyForms, KeyParser, ListFlags, Spelling};
    #[cfg(feature = "patch")]
    pub use crate::patch::MAGIC as PATCH_MAGIC;
    pub use coucal_core::memory::prefetch;

    /// The time since 1970 by which expiring filters go. It is zero if there is no system clock.
    #[cfg(feature = "expiring")]
    pub fn system_time() -> core::time::Duration {
        core::time::Duration::from_nanos(crate::kinds::expiring::clock::system::steady().unwrap_or(0))
    }
}

/// Runs the README's example as a test.
#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Readme;
