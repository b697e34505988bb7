//! What every kind of filter can do with hashes.
//!
//! A table implements these traits and knows nothing of key types, so it is compiled once. The items here are `pub`
//! only because the sealed public traits mention them; the module is private.

use coucal_simd::SupportedBackend;
use coucal_simd::batch::Batch;

use super::params::FilterParams;
use crate::key::hashing::CHUNK;
use crate::{BatchError, InsertError};

/// Lookups and statistics.
pub trait Lookups {
    fn params(&self) -> &FilterParams;
    /// Keys held, counting copies.
    fn len(&self) -> u64;
    fn size_in_bytes(&self) -> u64;
    /// The load factor and the expected false-positive rate.
    fn load_and_rate(&self) -> (f64, f64);
    fn contains(&self, hash: u64) -> bool;
    /// `found` has one element for each key.
    fn contains_many(&self, batch: &Batch<'_>, found: &mut [bool]);

    fn capacity(&self) -> u64 {
        self.params().capacity
    }
}

/// What a kind that removes keys can also tell.
pub trait CountsCopies {
    fn count(&self, hash: u64) -> u64;
}

/// A kind that has vector code.
pub trait HasBackend {
    fn backend(&self) -> crate::Backend;
}

/// A kind that has somewhere to put any key, even when that breaks its rate.
pub trait NeverRefuses {
    fn add(&mut self, hash: u64);
    fn add_many(&mut self, batch: Batch<'_>);
}

/// What a view knows of a saved filter: enough to search its payload, which every call is given again.
pub trait PayloadIndex: Send + Sync {
    fn contains_in(&self, payload: &[u8], hash: u64) -> bool;
    fn contains_many_in(&self, payload: &[u8], batch: &Batch<'_>, found: &mut [bool]);
    /// The load factor and the expected false-positive rate.
    fn load_and_rate(&self, payload: &[u8]) -> (f64, f64);

    /// The capacity, if it is not the one in the header.
    fn grown_capacity(&self) -> Option<u64> {
        None
    }

    /// The keys that have not expired, in a kind where they do.
    fn live_keys(&self, _payload: &[u8]) -> Option<u64> {
        None
    }

    fn window(&self) -> Option<core::time::Duration> {
        None
    }

    fn set_backend(&mut self, _backend: SupportedBackend) {}
}

/// Changes. A batch hashes its keys with the caller's code, which may panic, so the count of keys must
/// be right after each key and not only at the end.
pub trait Updates {
    /// [`Lookups::contains`], for a change that must look first.
    fn holds(&self, hash: u64) -> bool;
    fn insert(&mut self, hash: u64) -> Result<(), InsertError>;
    fn insert_many(&mut self, batch: Batch<'_>) -> Result<(), BatchError>;
    /// `stored` has one element for each key.
    fn insert_unique_many(&mut self, batch: Batch<'_>, stored: &mut [bool]) -> Result<(), BatchError>;
    fn remove(&mut self, hash: u64) -> bool;
    fn remove_many(&mut self, batch: Batch<'_>) -> usize;
    fn clear(&mut self);

    /// A table that threads share must do this in one step.
    #[inline]
    fn insert_unique(&mut self, hash: u64) -> Result<bool, InsertError> {
        if self.holds(hash) { Ok(false) } else { self.insert(hash).map(|()| true) }
    }

    /// Inserts all of a batch or none of it. A kind that cannot remove must do this in its own way.
    fn insert_all(&mut self, batch: Batch<'_>) -> Result<(), InsertError> {
        self.insert_many(batch).map_err(|error| take_back(self, batch, error))
    }
}

/// Removes the keys of a batch that went in before one was refused, and gives the cause of that.
pub(crate) fn take_back(table: &mut (impl Updates + ?Sized), batch: Batch<'_>, error: BatchError) -> InsertError {
    let mut buffer = [0; CHUNK];
    for start in (0..error.inserted).step_by(CHUNK) {
        table.remove_many(Batch::Hashes(batch.hashes(start, &mut buffer[..CHUNK.min(error.inserted - start)])));
    }
    error.cause
}
