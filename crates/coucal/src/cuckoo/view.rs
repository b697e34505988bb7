//! Lookups in a saved filter, where it lies.

use core::fmt;

use super::Fixed;
use crate::format;
use crate::key::hashing::contains_many;
use crate::params::{supported, to_usize};
use crate::state::{Lookups, Parts, Token};
use crate::{Backend, BuildError, Filter, Key, KeyType, Layout, LoadError, Stable};

/// A read-only [`CuckooFilter`](super::CuckooFilter) over saved bytes or a memory map, at any
/// alignment. It copies nothing and is as fast as the filter itself. [`AnyView`](crate::AnyView) can own its
/// bytes, and opens the other kinds of filter too.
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
        format::verify(bytes).map(|()| view)
    }

    /// Opens the bytes of a file at once, checking the header and the length but not the table.
    ///
    /// This is memory-safe on any bytes, but a damaged table gives wrong answers, lost keys included.
    ///
    /// # Errors
    /// If the header is damaged, foreign, newer or another kind of filter's, or the length is wrong.
    pub fn from_bytes_unverified(bytes: &'a [u8]) -> Result<Self, LoadError> {
        let (header, payload) = format::split(bytes)?;
        Ok(Self { state: Fixed::borrowing(&header, payload)? })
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
        contains_many(&self.state, &Stable, keys, found);
    }

    /// How many copies of a key there seem to be. It may be too high, but never too low.
    pub fn count<K: Key>(&self, key: K) -> usize {
        self.state.count(key.stable_hash(self.seed())) as usize
    }

    /// How many keys the filter holds, counting copies.
    pub fn len(&self) -> usize {
        to_usize(self.state.len())
    }

    /// Whether the filter holds no keys.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many distinct keys are promised to fit. A few more usually do, at a higher error rate.
    pub fn capacity(&self) -> usize {
        to_usize(self.state.capacity())
    }

    /// The size of the table.
    pub fn size_in_bytes(&self) -> usize {
        to_usize(self.state.size_in_bytes())
    }

    /// The share of slots in use, from 0 to 1.
    pub fn load_factor(&self) -> f64 {
        self.state.load_factor()
    }

    /// The false-positive rate that the filter promises while it is within its capacity.
    pub fn false_positive_rate(&self) -> f64 {
        self.state.params().rate
    }

    /// The false-positive rate to expect at the present fill.
    pub fn expected_false_positive_rate(&self) -> f64 {
        self.state.expected_rate()
    }

    /// The seed of the hash.
    #[inline]
    pub fn seed(&self) -> u64 {
        self.state.params().seed
    }

    /// How the command line reads keys for this filter.
    pub fn key_type(&self) -> KeyType {
        self.state.params().key_type
    }

    /// How fingerprints are stored.
    pub fn layout(&self) -> Layout {
        self.state.geometry().shape().layout()
    }

    /// The width of a fingerprint.
    pub fn fingerprint_bits(&self) -> u32 {
        self.state.geometry().bits()
    }

    /// The slots in each bucket.
    pub fn slots_per_bucket(&self) -> u32 {
        self.state.geometry().shape().slots()
    }

    /// The candidate buckets of each key.
    pub fn candidates(&self) -> u32 {
        self.state.geometry().shape().candidates()
    }

    /// The backend that batch lookups run on.
    pub fn backend(&self) -> Backend {
        self.state.searcher.scanner.backend()
    }

    /// Changes the backend. No answer changes.
    ///
    /// # Errors
    /// If this CPU cannot run it.
    pub fn set_backend(&mut self, backend: Backend) -> Result<(), BuildError> {
        supported(backend).map(|backend| self.state.searcher.set_backend(backend))
    }
}

impl fmt::Debug for FilterView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.state.describe("FilterView", f)
    }
}

impl Filter for FilterView<'_> {}

impl Parts<Stable> for FilterView<'_> {
    #[inline(always)]
    fn parts(&self, _: Token) -> (&(impl Lookups + ?Sized), &Stable) {
        (&self.state, &Stable)
    }
}
