//! [`CuckooMap`], an exact hash table, with its entries and iterators.

mod builder;
mod entry;
mod iter;
mod methods;
#[cfg(feature = "serde")]
mod serialization;
#[allow(unsafe_code)]
mod slots;
mod table;
mod traits;

pub use builder::MapBuilder;
pub use entry::{Entry, OccupiedEntry, VacantEntry};
pub use iter::{Drain, IntoIter, IntoKeys, IntoValues, Iter, IterMut, Keys, Values, ValuesMut};
pub use methods::CuckooMap;

/// The hasher of a [`CuckooMap`] that is given no other: ahash with random keys.
pub use ahash::RandomState as DefaultHashBuilder;
