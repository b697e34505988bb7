//! The filter that many threads share.

pub(crate) mod memory;
mod operations;
pub(crate) mod packing;
mod saving;
mod state;
pub(crate) mod sync;
mod updates;

use core::fmt;

use state::Shared;

use crate::cuckoo::Fixed;
use crate::params::to_usize;
use crate::state::{Lookups, Parts, PartsMut, Token, Updates};
use crate::{BuildError, CuckooFilter, Filter, FilterMut, KeyType, Layout, LoadError, MergeError, Stable};

/// A [`CuckooFilter`] whose every operation works through `&self`.
///
/// Readers take no lock and write no shared memory. A key whose insert has returned, and which
/// nobody removes, is never missed, even while it is being moved. Writers share one lock, so writes
/// do not scale with threads; `insert_unique` is atomic. Saving holds that lock while readers go on.
///
/// The layout is always packed, and there is no choice of backend: a vector load may not race with a write.
/// For other settings, build a `CuckooFilter` and convert it with `into`. Files are interchangeable.
///
/// ```
/// use coucal::{ConcurrentFilter, CuckooFilter};
///
/// let filter = ConcurrentFilter::new(10_000, 0.001)?;
/// filter.insert("stays")?;
/// std::thread::scope(|threads| {
///     threads.spawn(|| (0..9000).for_each(|id| filter.insert(id).unwrap()));
///     threads.spawn(|| (0..9000).for_each(|_| assert!(filter.contains("stays"))));
/// });
/// assert_eq!(CuckooFilter::from(filter).len(), 9001);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ConcurrentFilter<H = Stable> {
    state: Shared,
    hasher: H,
}

impl ConcurrentFilter {
    /// An empty filter for `capacity` distinct keys at this false-positive rate.
    ///
    /// # Errors
    /// Those of [`CuckooFilter::new`].
    pub fn new(capacity: usize, false_positive_rate: f64) -> Result<Self, BuildError> {
        CuckooFilter::new(capacity, false_positive_rate).map(Self::from)
    }

    fn opened(state: Fixed) -> Result<Self, LoadError> {
        Ok(Self { state: Shared::new(state)?, hasher: Stable })
    }

    /// Adds a copy of every key in `other`, or changes nothing. It needs memory for two more tables.
    ///
    /// Readers go on meanwhile, and see the keys arrive one by one. [`CuckooFilter::merge`] says which filters can merge.
    ///
    /// ```
    /// let (all, shard) = (coucal::ConcurrentFilter::new(100, 0.001)?, coucal::ConcurrentFilter::new(100, 0.001)?);
    /// shard.insert("coucal")?;
    /// all.merge(&shard)?;
    /// assert!(all.contains("coucal"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the filters differ, or the keys do not fit.
    pub fn merge(&self, other: &Self) -> Result<(), MergeError> {
        // The other filter's lock is released first, so two filters that merge each other cannot deadlock.
        let theirs = other.state.pause().copy()?;
        self.state.merge(&theirs)
    }
}

impl<H> ConcurrentFilter<H> {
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

    /// The size of the table, plus 1 KiB of counters.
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
        self.state.geometry.shape().layout()
    }

    /// The width of a fingerprint.
    pub fn fingerprint_bits(&self) -> u32 {
        self.state.geometry.bits()
    }

    /// The slots in each bucket.
    pub fn slots_per_bucket(&self) -> u32 {
        self.state.geometry.shape().slots()
    }

    /// The candidate buckets of each key.
    pub fn candidates(&self) -> u32 {
        self.state.geometry.shape().candidates()
    }

    /// The hasher.
    pub fn hasher(&self) -> &H {
        &self.hasher
    }

    /// Removes every key and keeps the memory. A lookup during the call may or may not find its key.
    pub fn clear(&self) {
        (&self.state).clear();
    }
}

/// A packed table is taken over in place. A semi-sorted one is copied into the packed layout, and
/// this panics if there is no memory for the copy.
impl<H> From<CuckooFilter<H>> for ConcurrentFilter<H> {
    fn from(filter: CuckooFilter<H>) -> Self {
        Self { state: Shared::new(filter.state).expect("there is memory for a packed table"), hasher: filter.hasher }
    }
}

impl<H> From<ConcurrentFilter<H>> for CuckooFilter<H> {
    fn from(filter: ConcurrentFilter<H>) -> Self {
        Self { state: filter.state.into_fixed(), hasher: filter.hasher }
    }
}

/// The copy is of one instant. Writers wait while it is made.
impl<H: Clone> Clone for ConcurrentFilter<H> {
    fn clone(&self) -> Self {
        let copy = self.state.pause().copy().and_then(Shared::new);
        Self { state: copy.expect("there is memory for a copy"), hasher: self.hasher.clone() }
    }
}

/// Filters are equal if they would be saved as the same bytes.
impl PartialEq for ConcurrentFilter {
    fn eq(&self, other: &Self) -> bool {
        core::ptr::eq(self, other) || self.to_bytes() == other.to_bytes()
    }
}

impl Eq for ConcurrentFilter {}

impl<H> fmt::Debug for ConcurrentFilter<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.state.describe("ConcurrentFilter", f)
    }
}

impl<H> Filter<H> for ConcurrentFilter<H> {}

impl<H> Parts<H> for ConcurrentFilter<H> {
    #[inline(always)]
    fn parts(&self, _: Token) -> (&(impl Lookups + ?Sized), &H) {
        (&self.state, &self.hasher)
    }
}

impl<H> FilterMut<H> for ConcurrentFilter<H> {}

impl<H> PartsMut<H> for ConcurrentFilter<H> {
    #[inline(always)]
    fn update<R>(&mut self, _: Token, work: impl FnOnce(&mut dyn Updates, &H) -> R) -> R {
        work(&mut &self.state, &self.hasher)
    }
}

/// A shared reference can change the filter too.
impl<H> FilterMut<H> for &ConcurrentFilter<H> {}

impl<H> PartsMut<H> for &ConcurrentFilter<H> {
    #[inline(always)]
    fn update<R>(&mut self, _: Token, work: impl FnOnce(&mut dyn Updates, &H) -> R) -> R {
        work(&mut &self.state, &self.hasher)
    }
}
