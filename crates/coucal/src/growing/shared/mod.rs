//! The growing filter that many threads share.

mod gate;
mod operations;
mod rebuild;
mod saving;
mod snapshot;
mod state;
mod tree;
mod updates;

use core::fmt;

use coucal_core::error::OutOfMemory;

pub use snapshot::GrowingSnapshot;
use state::SharedLayers;

use super::layers::Layers;
use crate::params::to_usize;
use crate::state::{Lookups, Parts, PartsMut, Token, Updates};
use crate::{BuildError, Filter, FilterMut, GrowingFilter, KeyType, LoadError, MergeError, Stable};

/// A [`GrowingFilter`] whose every operation works through `&self`.
///
/// Lookups never wait. A key whose insert has returned, and which nobody removes, is never missed, even
/// while its part of the filter is being rebuilt. Writers lock only the small segment that they change,
/// so they run side by side, and `insert_unique` is atomic. Saving stops writers only for an instant.
///
/// The layout is always packed. For other settings, build a `GrowingFilter` and convert it with `into`.
/// Files are interchangeable.
///
/// ```
/// let seen = coucal::ConcurrentGrowingFilter::new(100, 0.001)?;
/// std::thread::scope(|threads| {
///     threads.spawn(|| (0..5000).for_each(|id| seen.insert(id).unwrap()));
///     threads.spawn(|| (5000..10_000).for_each(|id| seen.insert(id).unwrap()));
/// });
/// assert!(seen.len() == 10_000 && seen.contains(7));
/// # Ok::<(), coucal::BuildError>(())
/// ```
pub struct ConcurrentGrowingFilter<H = Stable> {
    state: SharedLayers,
    hasher: H,
}

impl ConcurrentGrowingFilter {
    /// An empty filter with room for `initial_capacity` keys before it first grows.
    ///
    /// # Errors
    /// Those of [`GrowingFilter::new`].
    pub fn new(initial_capacity: usize, false_positive_rate: f64) -> Result<Self, BuildError> {
        GrowingFilter::new(initial_capacity, false_positive_rate).map(Self::from)
    }

    fn opened(state: Layers) -> Result<Self, LoadError> {
        Ok(Self { state: SharedLayers::new(state)?, hasher: Stable })
    }

    /// The filter as it is at this instant. It stops writers only for as long as it takes them to finish what they are doing.
    ///
    /// To recover from a crash, save a snapshot together with the position in your log that it matches.
    /// Hold off your own writers while you take both, and let them go on before you save:
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("seen.coucal");
    /// use coucal::ConcurrentGrowingFilter;
    ///
    /// let (seen, log) = (ConcurrentGrowingFilter::new(100, 0.001)?, std::sync::Mutex::new(vec!["koel"]));
    /// seen.insert("koel")?;
    /// let (snapshot, position) = {
    ///     let log = log.lock().unwrap();
    ///     (seen.snapshot(), log.len() as u64)
    /// };
    /// snapshot.save_with_note(&path, &position.to_le_bytes())?;
    ///
    /// let (recovered, note) = ConcurrentGrowingFilter::load_with_note(&path)?;
    /// assert!(recovered.contains("koel") && note == 1u64.to_le_bytes());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn snapshot(&self) -> GrowingSnapshot {
        self.state.snapshot()
    }

    /// Adds a copy of every key in `other` in one step, or changes nothing. [`GrowingFilter::merge`] says which filters can merge.
    ///
    /// It works on copies of both filters. Writers wait meanwhile, and readers go on.
    ///
    /// # Errors
    /// If the filters differ, or the keys do not fit.
    pub fn merge(&self, other: &Self) -> Result<(), MergeError> {
        let theirs = other.state.to_plain()?;
        self.state.rebuild(|ours| ours.merge(&theirs))
    }
}

impl<H> ConcurrentGrowingFilter<H> {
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

    /// How many layers there are now.
    pub fn layers(&self) -> usize {
        self.state.tree.load().layers.len()
    }

    /// The ceiling on [`size_in_bytes`](Self::size_in_bytes), if there is one.
    pub fn memory_limit(&self) -> Option<usize> {
        self.state.settings.memory_limit.map(to_usize)
    }

    /// The ceiling on [`layers`](Self::layers).
    pub fn max_layers(&self) -> usize {
        self.state.settings.max_layers.into()
    }

    /// Gives back memory as [`GrowingFilter::shrink_to_fit`] does, but in a copy of the filter. Writers wait
    /// meanwhile, and readers go on. If there is no memory for the copy, nothing changes.
    pub fn shrink_to_fit(&self) {
        let _unchanged_on_failure = self.state.rebuild::<OutOfMemory>(|plain| {
            plain.shrink_to_fit();
            Ok(())
        });
    }

    /// Removes every key in one step, and frees all memory but that of the first capacity.
    pub fn clear(&self) {
        (&self.state).clear();
    }
}

/// Packed tables are taken over in place. Semi-sorted ones are copied into the packed layout one at a time.
impl<H> From<GrowingFilter<H>> for ConcurrentGrowingFilter<H> {
    fn from(filter: GrowingFilter<H>) -> Self {
        Self {
            state: SharedLayers::new(filter.state).expect("there is memory for packed tables"),
            hasher: filter.hasher,
        }
    }
}

/// The tables are copied, since a snapshot may still hold them.
impl<H> From<ConcurrentGrowingFilter<H>> for GrowingFilter<H> {
    fn from(filter: ConcurrentGrowingFilter<H>) -> Self {
        Self { state: filter.state.to_plain().expect("there is memory for a copy"), hasher: filter.hasher }
    }
}

/// The copy is of one instant. Writers go on while it is made.
impl<H: Clone> Clone for ConcurrentGrowingFilter<H> {
    fn clone(&self) -> Self {
        let copy = self.state.to_plain().and_then(SharedLayers::new);
        Self { state: copy.expect("there is memory for a copy"), hasher: self.hasher.clone() }
    }
}

/// Filters are equal if they would be saved as the same bytes.
impl PartialEq for ConcurrentGrowingFilter {
    fn eq(&self, other: &Self) -> bool {
        core::ptr::eq(self, other) || self.to_bytes() == other.to_bytes()
    }
}

impl Eq for ConcurrentGrowingFilter {}

impl<H> fmt::Debug for ConcurrentGrowingFilter<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.state.describe("ConcurrentGrowingFilter", f)
    }
}

impl<H> Filter<H> for ConcurrentGrowingFilter<H> {}

impl<H> Parts<H> for ConcurrentGrowingFilter<H> {
    #[inline(always)]
    fn parts(&self, _: Token) -> (&(impl Lookups + ?Sized), &H) {
        (&self.state, &self.hasher)
    }
}

impl<H> FilterMut<H> for ConcurrentGrowingFilter<H> {}

impl<H> PartsMut<H> for ConcurrentGrowingFilter<H> {
    #[inline(always)]
    fn update<R>(&mut self, _: Token, work: impl FnOnce(&mut dyn Updates, &H) -> R) -> R {
        work(&mut &self.state, &self.hasher)
    }
}

/// A shared reference can change the filter too.
impl<H> FilterMut<H> for &ConcurrentGrowingFilter<H> {}

impl<H> PartsMut<H> for &ConcurrentGrowingFilter<H> {
    #[inline(always)]
    fn update<R>(&mut self, _: Token, work: impl FnOnce(&mut dyn Updates, &H) -> R) -> R {
        work(&mut &self.state, &self.hasher)
    }
}
