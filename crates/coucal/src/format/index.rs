//! What a view keeps of a saved filter.

use alloc::boxed::Box;

use coucal_simd::SupportedBackend;
use coucal_simd::batch::Batch;

/// What a view knows of a saved filter: enough to search its payload, which every call is given again.
pub trait PayloadIndex: BoxedClone + Send + Sync {
    fn contains_in(&self, payload: &[u8], hash: u64) -> bool;
    fn contains_many_in(&self, payload: &[u8], batch: &Batch<'_>, found: &mut [bool]);
    fn prefetch_in(&self, payload: &[u8], hash: u64);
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

/// Lets a boxed index be cloned.
pub trait BoxedClone {
    fn boxed_clone(&self) -> Box<dyn PayloadIndex>;
}

impl<T: PayloadIndex + Clone + 'static> BoxedClone for T {
    fn boxed_clone(&self) -> Box<dyn PayloadIndex> {
        Box::new(self.clone())
    }
}

impl Clone for Box<dyn PayloadIndex> {
    fn clone(&self) -> Self {
        self.boxed_clone()
    }
}
