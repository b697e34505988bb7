//! The fixed-size filter.

mod builder;
mod state;
mod view;

use coucal_core::format::{FilterKind, Header, Load, LoadError, Reader, Save};

pub use builder::CuckooBuilder;
pub(crate) use state::Fixed;
pub use view::FilterView;

use crate::operations::{fixed_getters, key_operations};
use crate::{Backend, BuildError, MergeError, Stable};

/// A cuckoo filter of fixed size: the fastest filter here.
///
/// Capacity and rate are promises: that many distinct keys fit, and at that fill the rate of false
/// positives is at most the one asked for. A key that was inserted and not removed is always found.
///
/// The filter is a multiset, and holds up to eight copies of a key in the default shape. Copies
/// crowd their buckets and void the promise of capacity. If keys repeat, use
/// [`insert_unique`](Self::insert_unique) or a [`GrowingFilter`](crate::GrowingFilter).
///
/// ```
/// let mut sessions = coucal::CuckooFilter::new(1_000_000, 0.001)?;
/// sessions.insert("s:9f3c")?;
/// assert!(sessions.contains("s:9f3c"));
/// assert_eq!((sessions.len(), sessions.capacity()), (1, 1_000_000));
/// assert!(sessions.size_in_bytes() < 1_700_000);
///
/// sessions.clear();
/// assert!(sessions.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct CuckooFilter<H = Stable> {
    pub(crate) state: Fixed,
    pub(crate) hasher: H,
}

impl CuckooFilter {
    /// An empty filter for `capacity` distinct keys at this false-positive rate.
    ///
    /// # Errors
    /// If the rate is not from 2e-9 up to 1, or the capacity is too large for a filter or for memory.
    pub fn new(capacity: usize, false_positive_rate: f64) -> Result<Self, BuildError> {
        Self::builder().capacity(capacity).false_positive_rate(false_positive_rate).build()
    }

    /// Starts a filter with more settings.
    pub fn builder() -> CuckooBuilder {
        CuckooBuilder::default()
    }

    /// Adds a copy of every key in `other`, or changes nothing. It needs memory for a second table.
    ///
    /// Both filters must have the same geometry, seed and key type. To build a large filter in
    /// parts, give each disjoint shard the same settings, with the combined total as its capacity.
    ///
    /// ```
    /// let mut all = coucal::CuckooFilter::new(2000, 0.001)?;
    /// let mut shard = all.clone();
    /// (0..1000).try_for_each(|id| all.insert(id))?;
    /// (1000..2000).try_for_each(|id| shard.insert(id))?;
    /// all.merge(&shard)?;
    /// assert!((0..2000).all(|id| all.contains(id)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the filters differ, or the keys do not fit.
    pub fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
        self.state.merge(&other.state)
    }
}

key_operations!(CuckooFilter, mut);

impl<H> CuckooFilter<H> {
    fixed_getters!();

    /// The size of the table. A saved file is 96 bytes larger.
    pub fn size_in_bytes(&self) -> usize {
        self.state.table.bytes().len()
    }

    /// Removes every key and keeps the memory.
    pub fn clear(&mut self) {
        self.state.clear();
    }

    /// The backend that batch lookups run on. It is [`Backend::Scalar`], whatever was asked for,
    /// unless the filter has four slots per bucket and two candidates.
    pub fn backend(&self) -> Backend {
        self.state.table.backend()
    }

    /// Changes the backend, which is not saved with a filter. No answer changes.
    ///
    /// # Errors
    /// If this CPU cannot run it.
    pub fn set_backend(&mut self, backend: Backend) -> Result<(), BuildError> {
        self.state.table.set_backend(backend)
    }
}

coucal_core::saving_methods!(CuckooFilter, save: |filter| filter, load: CuckooFilter);

#[doc(hidden)]
impl Save for CuckooFilter {
    fn header(&self) -> Header {
        Header::cuckoo(Self::KIND, self.state.terms, self.state.len, self.state.geometry())
    }

    fn payload<E>(&self, sink: &mut impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        sink(self.state.table.bytes())
    }
}

#[doc(hidden)]
impl Load for CuckooFilter {
    const KIND: FilterKind = FilterKind::Cuckoo;

    fn read(header: &Header, payload: &mut Reader<'_>) -> Result<Self, LoadError> {
        let memory = payload.table(header.geometry()?.table_bytes())?;
        Ok(Self { state: Fixed::opened(header, memory)?, hasher: Stable })
    }
}
