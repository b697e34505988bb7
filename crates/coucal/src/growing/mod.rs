//! The filter that grows by adding layers.

mod builder;
mod layer;
mod layers;
mod repack;
mod saved;

use coucal_core::sizing::expected_rate;
use coucal_core::terms::to_usize;

pub use builder::GrowingBuilder;
use layers::{Layers, MOST_LAYERS};

use crate::operations::key_operations;
use crate::{Backend, BuildError, Layout, MergeError, Stable};

/// A cuckoo filter that grows as needed, and keeps its false-positive rate at every size.
///
/// It grows by adding layers, each twice the size of the last. A lookup reads every layer, so a
/// generous first capacity makes it faster and smaller. No mix of inserts and removals of inserted
/// keys loses a key. Repeats of a key are counted, in constant space, and never add a layer.
///
/// Later layers need longer fingerprints. Inserts return [`Full`](crate::InsertError::Full) when
/// the next layer would need more than 32 bits or 2^32 buckets. At rates of 1e-5 and above that is
/// past 16 billion keys. A rate of 1e-6 allows about 20 layers, 1e-7 about 6, and 1e-8 one or two.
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
    state: Layers,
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

    /// Starts a filter with more settings.
    pub fn builder() -> GrowingBuilder {
        GrowingBuilder::default()
    }

    /// Adds a copy of every key in `other`, or changes nothing. It needs memory for a second filter.
    ///
    /// Both must have been built with the same settings. An entry cannot move to a newer layer
    /// without its key, so the entries must fit in the layers that they are in now. Give each
    /// disjoint shard the combined total as its capacity, and they will.
    ///
    /// # Errors
    /// If the filters differ, or the keys do not fit.
    pub fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
        self.state.merge(&other.state)
    }
}

key_operations!(GrowingFilter, mut);

impl<H> GrowingFilter<H> {
    coucal_core::terms_getters!(state.terms);

    /// How many keys the filter holds, counting copies.
    pub fn len(&self) -> usize {
        to_usize(self.state.len)
    }

    /// How many distinct keys fit before the filter next grows.
    pub fn capacity(&self) -> usize {
        to_usize(self.state.layers.iter().map(|layer| layer.capacity).sum())
    }

    /// The share of slots in use, from 0 to 1.
    pub fn load_factor(&self) -> f64 {
        let layers = || self.state.layers.iter();
        let slots: u64 = layers().map(|layer| layer.table.geometry().slots()).sum();
        layers().map(|layer| layer.entries).sum::<u64>() as f64 / slots as f64
    }

    /// The size of all tables, plus 32 bytes for each key whose repeats are counted.
    pub fn size_in_bytes(&self) -> usize {
        to_usize(self.state.size_in_bytes())
    }

    /// The false-positive rate to expect at the present fill.
    pub fn expected_false_positive_rate(&self) -> f64 {
        let rates = self.state.layers.iter().map(|layer| expected_rate(layer.table.geometry(), layer.entries));
        rates.fold(0.0, |any, rate| any + (1.0 - any) * rate)
    }

    /// How many layers there are now.
    pub fn layers(&self) -> usize {
        self.state.layers.len()
    }

    /// How fingerprints are stored.
    pub fn layout(&self) -> Layout {
        self.state.first().geometry().shape().layout()
    }

    /// The ceiling on [`size_in_bytes`](Self::size_in_bytes), if there is one.
    pub fn memory_limit(&self) -> Option<usize> {
        self.state.memory_limit.map(to_usize)
    }

    /// Sets or lifts the ceiling. A filter that is over it keeps its keys, and grows no more.
    pub fn set_memory_limit(&mut self, bytes: Option<usize>) {
        self.state.memory_limit = bytes.map(|bytes| bytes.max(1) as u64);
    }

    /// The ceiling on [`layers`](Self::layers), at most 32.
    pub fn max_layers(&self) -> usize {
        self.state.max_layers.into()
    }

    /// Sets the ceiling on layers, though never below the number there are now.
    pub fn set_max_layers(&mut self, layers: usize) {
        self.state.max_layers = layers.clamp(self.layers(), MOST_LAYERS.into()) as u8;
    }

    /// Moves entries into older layers, and frees the layers that this empties.
    ///
    /// The promised rate holds, and the first layer always stays. The smaller filter is built
    /// beside the old one; if there is no memory for it, nothing changes.
    pub fn shrink_to_fit(&mut self) {
        self.state.shrink_to_fit();
    }

    /// Removes every key, and frees all layers but the first.
    pub fn clear(&mut self) {
        self.state.clear();
    }

    /// The backend that batch lookups run on.
    pub fn backend(&self) -> Backend {
        self.state.first().backend()
    }

    /// Changes the backend, which is not saved with a filter. No answer changes.
    ///
    /// # Errors
    /// If this CPU cannot run it.
    pub fn set_backend(&mut self, backend: Backend) -> Result<(), BuildError> {
        self.state.layers.iter_mut().try_for_each(|layer| layer.table.set_backend(backend))
    }
}

coucal_core::saving_methods!(GrowingFilter, save: |filter| filter, load: GrowingFilter);
