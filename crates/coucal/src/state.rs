//! What every kind of filter can do with hashes.
//!
//! A public filter type is a hasher and a *state*. The state implements these traits and knows nothing
//! of key types, so it is compiled once. The items here are `pub` only because the sealed public traits
//! mention them; the module is private.

use core::fmt;

use coucal_simd::SupportedBackend;
use coucal_simd::batch::Batch;

use crate::error::{BatchError, InsertError};
use crate::params::FilterParams;

/// Lookups and statistics.
pub trait Lookups {
    fn params(&self) -> &FilterParams;
    /// Keys held, counting copies.
    fn len(&self) -> u64;
    fn size_in_bytes(&self) -> u64;
    fn load_factor(&self) -> f64;
    fn expected_rate(&self) -> f64;
    fn contains(&self, hash: u64) -> bool;
    /// `found` has one element for each key.
    fn contains_many(&self, batch: &Batch<'_>, found: &mut [bool]);

    fn capacity(&self) -> u64 {
        self.params().capacity
    }

    /// The `Debug` form of a filter, which leaves out the table and the seed.
    fn describe(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(name)
            .field("len", &self.len())
            .field("capacity", &self.capacity())
            .field("false_positive_rate", &self.params().rate)
            .field("size_in_bytes", &self.size_in_bytes())
            .finish_non_exhaustive()
    }
}

/// What a view knows of a saved filter: enough to search its payload, which every call is given again.
pub(crate) trait PayloadIndex: Send + Sync {
    fn contains_in(&self, payload: &[u8], hash: u64) -> bool;
    fn contains_many_in(&self, payload: &[u8], batch: &Batch<'_>, found: &mut [bool]);
    /// The load factor and the expected false-positive rate.
    fn load_and_rate(&self, payload: &[u8]) -> (f64, f64);

    /// The capacity, if it is not the one in the header.
    fn grown_capacity(&self) -> Option<u64> {
        None
    }

    fn set_backend(&mut self, _backend: SupportedBackend) {}
}

/// Changes. A batch hashes its keys with the caller's code, which may panic, so the count of keys must
/// be right after each key and not only at the end.
pub trait Updates {
    fn insert(&mut self, hash: u64) -> Result<(), InsertError>;
    fn insert_unique(&mut self, hash: u64) -> Result<bool, InsertError>;
    fn insert_many(&mut self, batch: Batch<'_>) -> Result<(), BatchError>;
    /// `stored` has one element for each key.
    fn insert_unique_many(&mut self, batch: Batch<'_>, stored: &mut [bool]) -> Result<(), BatchError>;
    fn remove(&mut self, hash: u64) -> bool;
    fn remove_many(&mut self, batch: Batch<'_>) -> usize;
    fn clear(&mut self);
}

/// The methods of a sealed trait's supertrait can be called from other crates. Each therefore takes this
/// type, which only this crate can make.
#[derive(Clone, Copy)]
pub struct Token(());

pub(crate) const TOKEN: Token = Token(());

/// Seals [`Filter`](crate::Filter), and gives its methods the state and the hasher.
pub trait Parts<H> {
    fn parts(&self, _: Token) -> (&(impl Lookups + ?Sized), &H);
}

/// The same for [`FilterMut`](crate::FilterMut).
pub trait PartsMut<H> {
    fn update<R>(&mut self, _: Token, work: impl FnOnce(&mut dyn Updates, &H) -> R) -> R;
}

impl<H, F: Parts<H>> Parts<H> for &F {
    #[inline(always)]
    fn parts(&self, token: Token) -> (&(impl Lookups + ?Sized), &H) {
        F::parts(self, token)
    }
}
