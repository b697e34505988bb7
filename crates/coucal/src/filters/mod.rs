//! The public filters, their builders, and the traits that cover them all.
//!
//! Each filter is a struct of its own, over a table from `kinds`. Its file defines it, and names the groups of
//! [`methods`] that it has. The work behind those is in [`lookups`], [`updates`] and [`options`].

mod answers;
#[cfg(feature = "blocked")]
mod blocked;
#[cfg(feature = "bloom")]
mod bloom;
#[cfg(all(feature = "concurrent", target_has_atomic = "64"))]
mod concurrent;
#[cfg(all(feature = "concurrent", feature = "growing", target_has_atomic = "64"))]
mod concurrent_growing;
mod cuckoo;
#[cfg(feature = "expiring")]
mod expiring;
#[cfg(feature = "growing")]
mod growing;
mod iter;
pub(crate) mod lookups;
pub(crate) mod methods;
pub(crate) mod options;
mod traits;
pub(crate) mod updates;

#[cfg(feature = "blocked")]
pub use blocked::*;
#[cfg(feature = "bloom")]
pub use bloom::*;
#[cfg(all(feature = "concurrent", target_has_atomic = "64"))]
pub use concurrent::*;
#[cfg(all(feature = "concurrent", feature = "growing", target_has_atomic = "64"))]
pub use concurrent_growing::*;
pub use cuckoo::*;
#[cfg(feature = "expiring")]
pub use expiring::*;
#[cfg(feature = "growing")]
pub use growing::*;
pub use traits::*;
