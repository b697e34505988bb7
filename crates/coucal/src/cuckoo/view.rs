//! Lookups in a saved filter, where it lies.

use core::fmt;

use coucal_core::batch::check_answers;
use coucal_core::format::{self, FilterKind};
use coucal_core::hasher::Hashing;

use super::Fixed;
use crate::operations::fixed_getters;
use crate::{Backend, BuildError, Key, LoadError, Stable};

/// A read-only [`CuckooFilter`](super::CuckooFilter) over saved bytes or a memory map, at any
/// alignment. It copies nothing and is as fast as the filter itself.
///
/// ```
/// use coucal::{CuckooFilter, FilterView};
///
/// let mut filter = CuckooFilter::new(1000, 0.001)?;
/// filter.insert("coucal")?;
/// let bytes = filter.to_bytes();
/// assert!(FilterView::from_bytes(&bytes)?.contains("coucal"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct FilterView<'a> {
    state: Fixed<&'a [u8]>,
}

impl<'a> FilterView<'a> {
    /// Opens the bytes of a file, and reads them all once to verify their checksum.
    ///
    /// # Errors
    /// If the bytes are damaged, cut short, foreign, newer or another kind of filter.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, LoadError> {
        let view = Self::from_bytes_unverified(bytes)?;
        let (envelope, payload) = format::split(bytes)?;
        envelope.verify(payload).map(|()| view)
    }

    /// Opens the bytes of a file at once, checking the header and the length but not the table.
    ///
    /// This is memory-safe on any bytes, but a damaged table gives wrong answers, lost keys included.
    ///
    /// # Errors
    /// If the header is damaged, foreign, newer or another kind of filter's, or the length is wrong.
    pub fn from_bytes_unverified(bytes: &'a [u8]) -> Result<Self, LoadError> {
        let (envelope, payload) = format::split(bytes)?;
        envelope.header.expect_kind(FilterKind::Cuckoo)?;
        Ok(Self { state: Fixed::opened(&envelope.header, payload)? })
    }

    /// Whether a key may be present. `false` is certain; `true` is wrong at the false-positive rate.
    #[inline(always)]
    pub fn contains<K: Key>(&self, key: K) -> bool {
        self.state.contains(key.stable_hash(self.seed()))
    }

    /// Sets `found[i]` to whether `keys[i]` may be present. It allocates nothing.
    ///
    /// # Panics
    /// If the two slices differ in length.
    #[inline]
    #[track_caller]
    pub fn contains_many<K: Key>(&self, keys: &[K], found: &mut [bool]) {
        check_answers(keys.len(), found.len());
        Stable.with_batch(keys, self.seed(), |batch| self.state.contains_many(batch, found));
    }

    /// How many copies of a key there seem to be. It may be too high, but never too low.
    pub fn count<K: Key>(&self, key: K) -> usize {
        self.state.count(key.stable_hash(self.seed())) as usize
    }

    fixed_getters!();

    /// The size of the table.
    pub fn size_in_bytes(&self) -> usize {
        self.state.table.bytes().len()
    }

    /// The backend that batch lookups run on.
    pub fn backend(&self) -> Backend {
        self.state.table.backend()
    }

    /// Changes the backend. No answer changes.
    ///
    /// # Errors
    /// If this CPU cannot run it.
    pub fn set_backend(&mut self, backend: Backend) -> Result<(), BuildError> {
        self.state.table.set_backend(backend)
    }
}

impl fmt::Debug for FilterView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        coucal_core::debug_filter!(self, f, FilterView)
    }
}
