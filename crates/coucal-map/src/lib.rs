//! An exact cuckoo hash table. Use it through `coucal`, whose API is the stable one.
#![no_std]

extern crate alloc;

mod builder;
mod entry;
mod iter;
mod map;
#[allow(unsafe_code)]
mod slots;
mod table;
mod traits;

pub use builder::MapBuilder;
pub use entry::{Entry, OccupiedEntry, VacantEntry};
pub use iter::{Drain, IntoIter, IntoKeys, IntoValues, Iter, IterMut, Keys, Values, ValuesMut};
pub use map::CuckooMap;
