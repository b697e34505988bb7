//! The classic Bloom filter.

mod saving;

use core::fmt;

use super::{BloomBuilder, Cells};
use crate::key::hashing::{contains_many, with_batch};
use crate::params::to_usize;
use crate::state::{Lookups, Parts, PartsMut, Token, Updates};
use crate::{BuildError, Estimate, Filter, FilterMut, Key, KeyType, MergeError, Stable};

/// A classic Bloom filter. It cannot delete, but it never refuses a key, joins with another by
/// plain OR, and is the smallest filter here at most rates above 1.1%.
///
/// ```
/// let mut birds = coucal::BloomFilter::new(1000, 0.01)?;
/// let mut parasites = birds.clone();
/// birds.insert_many(&["coucal", "koel"]);
/// parasites.insert_many(&["koel", "tick"]);
///
/// let mut either = birds.clone();
/// either.merge(&parasites)?;
/// assert!(either.contains("coucal") && either.contains("tick"));
/// birds.intersect(&parasites)?;
/// assert!(birds.contains("koel") && !birds.contains("coucal"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct BloomFilter {
    pub(crate) state: Cells<1>,
}

impl BloomFilter {
    /// An empty filter for `capacity` distinct keys at this false-positive rate.
    ///
    /// # Errors
    /// If the rate is not from 1e-15 up to 1, or the capacity is too large for it or for memory.
    pub fn new(capacity: usize, false_positive_rate: f64) -> Result<Self, BuildError> {
        Self::builder().capacity(capacity).false_positive_rate(false_positive_rate).build()
    }

    pub(crate) fn opened(state: Cells<1>) -> Self {
        Self { state }
    }

    /// Starts a filter with more settings.
    pub fn builder() -> BloomBuilder<Self> {
        BloomBuilder::default()
    }

    /// Adds a key. It cannot fail: past the capacity, the false-positive rate rises instead.
    #[inline]
    pub fn insert<K: Key>(&mut self, key: K) {
        self.state.add(key.stable_hash(self.seed()));
    }

    /// Adds a key unless it seems to be present, and says whether it was added.
    /// A false positive is not added, so it must never be removed.
    #[inline]
    pub fn insert_unique<K: Key>(&mut self, key: K) -> bool {
        self.state.add_unique(key.stable_hash(self.seed()))
    }

    /// Equivalent to calling [`insert`](Self::insert) on each key, but faster.
    pub fn insert_many<K: Key>(&mut self, keys: &[K]) {
        with_batch(&Stable, keys, self.seed(), |batch| self.state.add_many(batch));
    }

    /// Whether a key may be present. `false` is certain; `true` is wrong at the false-positive rate.
    #[inline]
    pub fn contains<K: Key>(&self, key: K) -> bool {
        self.state.contains(key.stable_hash(self.seed()))
    }

    /// Sets `found[i]` to whether `keys[i]` may be present. It allocates nothing.
    ///
    /// # Panics
    /// If the two slices differ in length.
    #[track_caller]
    pub fn contains_many<K: Key>(&self, keys: &[K], found: &mut [bool]) {
        contains_many(&self.state, &Stable, keys, found);
    }

    /// How many keys the filter holds, counting copies.
    pub fn len(&self) -> usize {
        to_usize(self.state.len())
    }

    /// Whether the filter holds no keys.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many distinct keys fit within the promised rate.
    pub fn capacity(&self) -> usize {
        to_usize(self.state.capacity())
    }

    /// The size of the table. A saved file is 96 bytes larger.
    pub fn size_in_bytes(&self) -> usize {
        to_usize(self.state.size_in_bytes())
    }

    /// The share of cells in use, about a half at capacity. It reads the whole table.
    pub fn load_factor(&self) -> f64 {
        self.state.load_factor()
    }

    /// The false-positive rate that the filter promises while it is within its capacity.
    pub fn false_positive_rate(&self) -> f64 {
        self.state.params().rate
    }

    /// The false-positive rate to expect at the present fill. It reads the whole table.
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

    /// Removes every key and keeps the memory.
    pub fn clear(&mut self) {
        self.state.clear();
    }

    /// Makes this filter the union of both, as if the other's keys had been inserted.
    ///
    /// # Errors
    /// If the filters were built with different settings. Nothing changes then.
    #[doc(alias = "union")]
    pub fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
        self.state.combine(&other.state, |ours, theirs| ours | theirs)?;
        self.state.len = self.state.len.saturating_add(other.state.len);
        Ok(())
    }

    /// Makes this filter the intersection of both: it keeps every key that is in each.
    ///
    /// The false-positive rate is at most that of either, and `len` becomes an upper bound.
    ///
    /// # Errors
    /// If the filters were built with different settings. Nothing changes then.
    #[doc(alias = "intersection")]
    pub fn intersect(&mut self, other: &Self) -> Result<(), MergeError> {
        self.state.combine(&other.state, |ours, theirs| ours & theirs)?;
        self.state.len = self.state.len.min(other.state.len);
        Ok(())
    }
}

impl BloomBuilder<BloomFilter> {
    /// The size and rate of the filter, without building it.
    ///
    /// # Errors
    /// If a setting is missing or out of range.
    pub fn estimate(&self) -> Result<Estimate, BuildError> {
        self.estimate_with_cells_of(1)
    }

    /// Makes the empty filter.
    ///
    /// # Errors
    /// If a setting is missing or out of range, or the memory cannot be had.
    pub fn build(self) -> Result<BloomFilter, BuildError> {
        Cells::new(self.settings.params()?).map(BloomFilter::opened)
    }
}

impl<K: Key> Extend<K> for BloomFilter {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        let _never_refused = self.insert_iter(keys);
    }
}

impl Eq for BloomFilter {}

impl fmt::Debug for BloomFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.state.describe("BloomFilter", f)
    }
}

impl Filter for BloomFilter {}

impl Parts<Stable> for BloomFilter {
    #[inline(always)]
    fn parts(&self, _: Token) -> (&(impl Lookups + ?Sized), &Stable) {
        (&self.state, &Stable)
    }
}

impl FilterMut for BloomFilter {
    fn can_remove(&self) -> bool {
        false
    }
}

impl PartsMut<Stable> for BloomFilter {
    #[inline(always)]
    fn update<R>(&mut self, _: Token, work: impl FnOnce(&mut dyn Updates, &Stable) -> R) -> R {
        work(&mut self.state, &Stable)
    }
}
