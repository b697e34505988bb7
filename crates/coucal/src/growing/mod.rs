//! The filter that grows as keys arrive.
//!
//! A filter is a few [layers](layers). Each has an [identity], which fixes its share of the rate, and stores
//! its keys in [segments](placement) that are [rebuilt](resize) one at a time as they fill.

mod batch_insert;
mod builder;
mod contents;
mod identity;
mod layer;
mod layers;
mod merge;
mod operations;
mod pieces;
mod placement;
mod resize;
mod saved;
mod saving;
mod search;
mod segment;
mod settings;
#[cfg(all(feature = "std", target_has_atomic = "64"))]
mod shared;
mod shrink;
mod tag_list;
mod totals;

use core::fmt;

pub use builder::GrowingBuilder;
use identity::MOST_LAYERS;
use layers::Layers;
pub use pieces::GrowingLoader;
pub(crate) use saved::index_saved;
#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub use shared::{ConcurrentGrowingFilter, GrowingSnapshot};

use crate::params::{supported, to_usize};
use crate::state::{Lookups, Parts, PartsMut, Token, Updates};
use crate::{Backend, BuildError, Filter, FilterMut, KeyType, Layout, MergeError, Stable};

/// A cuckoo filter that grows as needed, and keeps its false-positive rate at every size.
///
/// It grows in small steps, so memory follows the keys and no insert takes long. No mix of inserts and
/// removals of inserted keys loses a key. Repeats of a key are counted, and use none of the capacity.
///
/// Past its first capacity it adds a layer, and another each time that it grows 32-fold. A lookup reads
/// every layer. If you can name an upper bound, [`grow_to`](GrowingBuilder::grow_to) keeps it to one.
///
/// Later layers need longer fingerprints, and inserts return [`Full`](crate::InsertError::Full) when those
/// would pass 32 bits. At rates of 1e-5 and above that is past 16 billion keys. At 1e-7 the filter grows
/// to some thousand times its first capacity, and at 1e-8 to about six times; `grow_to` has no such limit.
///
/// ```
/// let mut seen = coucal::GrowingFilter::new(100, 0.001)?;
/// (0..50_000).try_for_each(|id| seen.insert(id))?;
/// assert!(seen.layers() > 1 && seen.expected_false_positive_rate() < 0.001);
///
/// let grown = seen.size_in_bytes();
/// assert!((100..50_000).all(|id| seen.remove(id)));
/// seen.shrink_to_fit();
/// assert!(seen.size_in_bytes() < grown / 100);
/// assert!((0..100).all(|id| seen.contains(id)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct GrowingFilter<H = Stable> {
    pub(crate) state: Layers,
    hasher: H,
}

impl GrowingFilter {
    /// An empty filter with room for `initial_capacity` keys before it first grows.
    ///
    /// # Errors
    /// If the rate is not from 4e-9 up to 1, or the capacity is too large for a filter or for memory.
    pub fn new(initial_capacity: usize, false_positive_rate: f64) -> Result<Self, BuildError> {
        Self::builder().capacity(initial_capacity).false_positive_rate(false_positive_rate).build()
    }

    pub(crate) fn opened(state: Layers) -> Self {
        Self { state, hasher: Stable }
    }

    /// Starts a filter with more settings.
    pub fn builder() -> GrowingBuilder {
        GrowingBuilder::default()
    }

    /// Adds a copy of every key in `other`, or changes nothing. It needs memory for a second filter.
    ///
    /// Both must have been built with the same settings. An entry cannot move to a newer layer
    /// without its key, so the entries must fit in the layers that they are in now. Give each
    /// disjoint shard the combined total as its [`grow_to`](GrowingBuilder::grow_to) or its capacity, and they will.
    ///
    /// # Errors
    /// If the filters differ, or the keys do not fit.
    pub fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
        self.state.merge(&other.state)
    }
}

impl<H> GrowingFilter<H> {
    /// How many keys the filter holds, counting copies.
    pub fn len(&self) -> usize {
        to_usize(self.state.len())
    }

    /// Whether the filter holds no keys.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// About how many distinct keys fit before the filter next grows. In a new filter, at least that many do.
    pub fn capacity(&self) -> usize {
        to_usize(self.state.capacity())
    }

    /// The size of all tables, plus 32 bytes for each key that has more than two copies.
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

    /// The capacity that the filter was built with.
    pub fn initial_capacity(&self) -> usize {
        to_usize(self.state.params().capacity)
    }

    /// The bound that the filter was built with by [`grow_to`](crate::GrowingBuilder::grow_to), if any.
    pub fn grow_to(&self) -> Option<usize> {
        self.state.settings.grow_to.map(to_usize)
    }

    /// How many buckets all tables have together.
    pub fn buckets(&self) -> usize {
        to_usize(self.state.layers.iter().map(|layer| layer.totals.slots / 4).sum())
    }

    /// How many layers there are now.
    pub fn layers(&self) -> usize {
        self.state.layers.len()
    }

    /// How fingerprints are stored.
    pub fn layout(&self) -> Layout {
        self.state.settings.first.geometry.shape().layout()
    }

    /// The ceiling on [`size_in_bytes`](Self::size_in_bytes), if there is one.
    pub fn memory_limit(&self) -> Option<usize> {
        self.state.settings.memory_limit.map(to_usize)
    }

    /// Sets or lifts the ceiling. A filter that is over it keeps its keys, and grows no more.
    pub fn set_memory_limit(&mut self, bytes: Option<usize>) {
        self.state.settings.memory_limit = bytes.map(|bytes| bytes.max(1) as u64);
    }

    /// The ceiling on [`layers`](Self::layers), at most 32. It [bounds the keys](GrowingBuilder::max_layers) too.
    pub fn max_layers(&self) -> usize {
        self.state.settings.max_layers.into()
    }

    /// Sets the ceiling on layers, though never below the number there are now.
    pub fn set_max_layers(&mut self, layers: usize) {
        self.state.settings.max_layers = layers.clamp(self.layers(), MOST_LAYERS.into()) as u8;
    }

    /// Gives back the memory that removals have left unused, and drops layers whose keys fit in older ones.
    ///
    /// The promised rate holds, and room for the first capacity always stays. It takes time in proportion
    /// to what it rebuilds, and next to none if there is nothing to free. A step that cannot get the memory
    /// that it needs is skipped.
    pub fn shrink_to_fit(&mut self) {
        self.state.shrink_to_fit();
    }

    /// Removes every key, and frees all memory but that of the first capacity.
    pub fn clear(&mut self) {
        self.state.clear();
    }

    /// The backend that batch lookups run on.
    pub fn backend(&self) -> Backend {
        self.state.backend.backend()
    }

    /// Changes the backend, which is not saved with a filter. No answer changes.
    ///
    /// # Errors
    /// If this CPU cannot run it.
    pub fn set_backend(&mut self, backend: Backend) -> Result<(), BuildError> {
        supported(backend).map(|backend| self.state.backend = backend)
    }
}

/// Filters are equal if they would be saved as the same bytes.
impl PartialEq for GrowingFilter {
    fn eq(&self, other: &Self) -> bool {
        self.to_bytes() == other.to_bytes()
    }
}

impl Eq for GrowingFilter {}

impl<H> fmt::Debug for GrowingFilter<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.state.describe("GrowingFilter", f)
    }
}

impl<H> Filter<H> for GrowingFilter<H> {}

impl<H> Parts<H> for GrowingFilter<H> {
    #[inline(always)]
    fn parts(&self, _: Token) -> (&(impl Lookups + ?Sized), &H) {
        (&self.state, &self.hasher)
    }
}

impl<H> FilterMut<H> for GrowingFilter<H> {}

impl<H> PartsMut<H> for GrowingFilter<H> {
    #[inline(always)]
    fn update<R>(&mut self, _: Token, work: impl FnOnce(&mut dyn Updates, &H) -> R) -> R {
        work(&mut self.state, &self.hasher)
    }
}
