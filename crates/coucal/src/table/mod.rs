//! The traits of a table, which knows only hashes, and what all tables share.
//!
//! A table knows nothing of key types, so it is compiled once. The items here are `pub` only because hidden methods of
//! the public traits mention them; the module is private.

pub(crate) mod codecs;
mod params;
mod threads;

use coucal_core::geometry::Layout;
use coucal_simd::SupportedBackend;
use coucal_simd::batch::Batch;

pub use self::params::*;
pub use self::threads::Threads;
use crate::error::{BatchError, InsertError};

/// Hashes that pass through a buffer on the stack at a time. The pipeline restarts for each chunk, so it is not small.
pub(crate) const CHUNK: usize = 1024;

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
    /// Starts loading all that [`contains`](Self::contains) may read.
    fn prefetch(&self, hash: u64);
    /// Whether a few keys are best looked up singly: the table stays in the cache, and a call has no fixed cost to share.
    fn is_faster_key_by_key(&self) -> bool;

    fn capacity(&self) -> u64 {
        self.params().capacity
    }
}

/// Changes. A batch hashes its keys with the caller's code, which may panic, so the count of keys must
/// be right after each key and not only at the end.
pub trait Updates {
    /// [`Lookups::contains`], for a change that must look first.
    fn holds(&self, hash: u64) -> bool;
    fn insert(&mut self, hash: u64) -> Result<(), InsertError>;
    /// With `stored`, which has one element for each key, it leaves out the keys that seem present and marks the others.
    fn insert_many(&mut self, batch: Batch<'_>, stored: Option<&mut [bool]>) -> Result<(), BatchError>;
    fn clear(&mut self);

    /// A kind that cannot remove leaves out this method and the next. No public method calls them on such a kind.
    fn remove(&mut self, _hash: u64) -> bool {
        false
    }

    fn remove_many(&mut self, _batch: Batch<'_>) -> usize {
        0
    }

    /// A table that threads share must do this in one step.
    #[inline]
    fn insert_unique(&mut self, hash: u64) -> Result<bool, InsertError> {
        if self.holds(hash) { Ok(false) } else { self.insert(hash).map(|()| true) }
    }

    /// Inserts all of a batch or none of it. A kind that cannot remove must do this in its own way.
    fn insert_all(&mut self, batch: Batch<'_>) -> Result<(), InsertError> {
        self.insert_many(batch, None).map_err(|error| take_back(self, batch, error))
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

/// What only some kinds can report.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Details {
    pub layout: Option<Layout>,
    pub fingerprint_bits: Option<u32>,
    pub layers: Option<usize>,
    pub buckets: Option<usize>,
    pub grow_to: Option<usize>,
    pub memory_limit: Option<usize>,
    pub window: Option<core::time::Duration>,
    pub has_manual_clock: bool,
}

/// A table that one thread changes at a time, as it is used without knowing its kind.
pub trait Table: Lookups + Updates {
    fn details(&self) -> Details {
        Details::default()
    }

    /// A kind that has no vector code ignores it.
    fn set_backend(&mut self, _backend: SupportedBackend) {}

    fn shrink_to_fit(&mut self) {}
}

/// The numbers below `count`, in an order whose every prefix is spread evenly over them.
///
/// In table order, tags would fill one end of a table while the rest is empty.
pub(crate) fn scattered(count: usize) -> impl Iterator<Item = usize> {
    let bits = count.next_power_of_two().trailing_zeros();
    (0..1usize << bits).map(move |at| at.reverse_bits().unbounded_shr(usize::BITS - bits)).filter(move |&at| at < count)
}
