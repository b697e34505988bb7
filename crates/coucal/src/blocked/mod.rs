//! The filter that reads one cache line a lookup. `coucal_core::blocked` has the table.

mod builder;
mod operations;
mod saving;
mod state;
mod updates;

use core::fmt;

pub use builder::BlockedBuilder;
pub(crate) use state::Blocked;

use crate::params::{supported, to_usize};
use crate::state::{Lookups, Parts, PartsMut, Token, Updates};
use crate::{Backend, BuildError, Filter, FilterMut, KeyType, MergeError, Stable};

/// A fixed-size filter whose lookups usually read one cache line, where a [`CuckooFilter`](crate::CuckooFilter) reads two.
///
/// It takes 17.6 bits a key, 30% more than a `CuckooFilter` at a rate of 0.1%. For that, batch lookups
/// are faster in a filter too large for the CPU's caches, and inserts and removals are faster at any size.
/// Its fingerprints have one width, so it is no smaller at higher rates, and cannot go below 0.05%.
///
/// Its operations, promises and errors are those of a `CuckooFilter`: the capacity is for distinct keys, a
/// key may have eight copies, and a refusal changes nothing. [`AnyView`](crate::AnyView) searches its files in place.
///
/// ```
/// let mut sessions = coucal::BlockedFilter::new(1_000_000, 0.001)?;
/// sessions.insert("s:9f3c")?;
/// assert!(sessions.contains("s:9f3c") && sessions.remove("s:9f3c"));
/// assert!(sessions.size_in_bytes() < 2_200_000);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct BlockedFilter<H = Stable> {
    pub(crate) state: Blocked,
    hasher: H,
}

impl BlockedFilter {
    /// An empty filter for `capacity` distinct keys at this false-positive rate.
    ///
    /// # Errors
    /// If the rate is not from 0.0005 up to 1, or the capacity is too large for a filter or for memory.
    pub fn new(capacity: usize, false_positive_rate: f64) -> Result<Self, BuildError> {
        Self::builder().capacity(capacity).false_positive_rate(false_positive_rate).build()
    }

    pub(crate) fn opened(state: Blocked) -> Self {
        Self { state, hasher: Stable }
    }

    /// Starts a filter with more settings.
    pub fn builder() -> BlockedBuilder {
        BlockedBuilder::default()
    }

    /// Adds a copy of every key in `other`, or changes nothing. It needs memory for a second table.
    ///
    /// Both filters must have the same size, seed and key type. To build a large filter in parts, give
    /// each disjoint shard the same settings, with the combined total as its capacity.
    ///
    /// # Errors
    /// If the filters differ, or the keys do not fit.
    pub fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
        self.state.merge(&other.state)
    }
}

impl<H> BlockedFilter<H> {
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

    /// The size of the table. A saved file is 128 bytes larger.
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

    /// The hasher.
    pub fn hasher(&self) -> &H {
        &self.hasher
    }

    /// Removes every key and keeps the memory.
    pub fn clear(&mut self) {
        self.state.clear();
    }

    /// The backend that batch lookups, inserts and removals run on.
    pub fn backend(&self) -> Backend {
        self.state.backend.backend()
    }

    /// Changes the backend, which is not saved with a filter. No answer or byte changes.
    ///
    /// # Errors
    /// If this CPU cannot run it.
    pub fn set_backend(&mut self, backend: Backend) -> Result<(), BuildError> {
        supported(backend).map(|backend| self.state.backend = backend)
    }
}

/// Filters are equal if they would be saved as the same bytes.
impl PartialEq for BlockedFilter {
    fn eq(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.state, &other.state);
        (ours.params, ours.len, ours.lines.get()) == (theirs.params, theirs.len, theirs.lines.get())
    }
}

impl Eq for BlockedFilter {}

impl<H> fmt::Debug for BlockedFilter<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.state.describe("BlockedFilter", f)
    }
}

impl<H> Filter<H> for BlockedFilter<H> {}

impl<H> Parts<H> for BlockedFilter<H> {
    #[inline(always)]
    fn parts(&self, _: Token) -> (&(impl Lookups + ?Sized), &H) {
        (&self.state, &self.hasher)
    }
}

impl<H> FilterMut<H> for BlockedFilter<H> {}

impl<H> PartsMut<H> for BlockedFilter<H> {
    #[inline(always)]
    fn update<R>(&mut self, _: Token, work: impl FnOnce(&mut dyn Updates, &H) -> R) -> R {
        work(&mut self.state, &self.hasher)
    }
}
