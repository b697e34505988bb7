//! The fixed-size filter.

mod builder;
mod bulk;
pub(crate) mod codecs;
pub(crate) mod merge;
mod operations;
mod saving;
pub(crate) mod search;
mod state;
mod updates;
mod view;

use core::fmt;

pub use builder::CuckooBuilder;
pub(crate) use state::Fixed;
pub use view::FilterView;

use crate::params::{supported, to_usize};
use crate::state::{Lookups, Parts, PartsMut, Token, Updates};
use crate::{Backend, BuildError, Filter, FilterMut, KeyType, Layout, MergeError, Stable};

/// A cuckoo filter of fixed size: the fastest filter here.
///
/// Capacity and rate are promises: that many distinct keys fit, and at that fill the rate of false
/// positives is at most the one asked for. A key that was inserted and not removed is always found.
///
/// The filter is a multiset, and holds up to eight copies of a key in the default shape. Copies crowd
/// their buckets, so the capacity is only promised for distinct keys. With two copies of every key, a
/// large filter is full at about 90% of its capacity, and with four copies at about 30%. If keys repeat, use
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

    pub(crate) fn opened(state: Fixed) -> Self {
        Self { state, hasher: Stable }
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

impl<H> CuckooFilter<H> {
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

    /// The size of the table. A saved file is 96 bytes larger.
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

    /// The hasher.
    pub fn hasher(&self) -> &H {
        &self.hasher
    }

    /// Removes every key and keeps the memory.
    pub fn clear(&mut self) {
        self.state.clear();
    }

    /// The backend that batch lookups run on. It is [`Backend::Scalar`], whatever was asked for,
    /// unless the filter has four slots per bucket and two candidates.
    pub fn backend(&self) -> Backend {
        self.state.searcher.scanner.backend()
    }

    /// Changes the backend, which is not saved with a filter. No answer changes.
    ///
    /// # Errors
    /// If this CPU cannot run it.
    pub fn set_backend(&mut self, backend: Backend) -> Result<(), BuildError> {
        supported(backend).map(|backend| self.state.searcher.set_backend(backend))
    }
}

/// Filters are equal if they would be saved as the same bytes.
impl PartialEq for CuckooFilter {
    fn eq(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.state, &other.state);
        (ours.params, ours.len, &ours.table) == (theirs.params, theirs.len, &theirs.table)
    }
}

impl Eq for CuckooFilter {}

impl<H> fmt::Debug for CuckooFilter<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.state.describe("CuckooFilter", f)
    }
}

impl<H> Filter<H> for CuckooFilter<H> {}

impl<H> Parts<H> for CuckooFilter<H> {
    #[inline(always)]
    fn parts(&self, _: Token) -> (&(impl Lookups + ?Sized), &H) {
        (&self.state, &self.hasher)
    }
}

impl<H> FilterMut<H> for CuckooFilter<H> {}

impl<H> PartsMut<H> for CuckooFilter<H> {
    #[inline(always)]
    fn update<R>(&mut self, _: Token, work: impl FnOnce(&mut dyn Updates, &H) -> R) -> R {
        work(&mut self.state, &self.hasher)
    }
}
