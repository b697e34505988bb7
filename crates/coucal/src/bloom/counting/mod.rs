//! The Bloom filter that can delete.

mod saving;

use core::fmt;

use super::{BloomBuilder, Cells};
use crate::key::hashing::{contains_many, with_batch};
use crate::params::to_usize;
use crate::state::{Lookups, Parts, PartsMut, Token, Updates};
use crate::{BuildError, Estimate, Filter, FilterMut, Key, KeyType, MergeError, Stable};

const FULL: u8 = Cells::<4>::FULL;

/// A Bloom filter with a 4-bit counter in place of each bit. It deletes and never refuses a key,
/// at four times the size of a [`BloomFilter`](crate::BloomFilter).
///
/// A counter that reaches 15 stays there for good, so that no key is lost. **Keys that come many times
/// therefore wear the filter out**: their counters stick, and the false-positive rate climbs for as long
/// as the filter is in use. [`expected_false_positive_rate`](Self::expected_false_positive_rate) shows
/// how far it has gone. A [`GrowingFilter`](crate::GrowingFilter) counts repeats exactly.
///
/// ```
/// let mut filter = coucal::CountingBloomFilter::new(1000, 0.01)?;
/// filter.insert_many(&["coucal", "coucal", "koel"]);
/// assert_eq!(filter.count("coucal"), 2);
/// assert!(filter.remove("koel"));
/// assert!(!filter.contains("koel"));
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct CountingBloomFilter {
    pub(crate) state: Cells<4>,
}

impl CountingBloomFilter {
    /// An empty filter for `capacity` distinct keys at this false-positive rate.
    ///
    /// # Errors
    /// If the rate is not from 1e-15 up to 1, or the capacity is too large for it or for memory.
    pub fn new(capacity: usize, false_positive_rate: f64) -> Result<Self, BuildError> {
        Self::builder().capacity(capacity).false_positive_rate(false_positive_rate).build()
    }

    pub(crate) fn opened(state: Cells<4>) -> Self {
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

    /// Removes one copy of a key, and says whether there seemed to be one. If not, nothing changes.
    ///
    /// **Only remove keys that you inserted, and no more often than you inserted them.** Any other
    /// key may be a false positive, and removing it can lose the keys that share its counters.
    pub fn remove<K: Key>(&mut self, key: K) -> bool {
        let hash = key.stable_hash(self.seed());
        self.state.remove(hash)
    }

    /// Calls [`remove`](Self::remove), whose warning applies, on each key, and says how many were removed.
    pub fn remove_many<K: Key>(&mut self, keys: &[K]) -> usize {
        with_batch(&Stable, keys, self.seed(), |batch| self.state.remove_many(batch))
    }

    /// How many copies of a key there seem to be. It may be too high, and it stops at 15.
    pub fn count<K: Key>(&self, key: K) -> usize {
        self.state.count(key.stable_hash(self.seed())).into()
    }

    /// Adds a copy of every key in `other`.
    ///
    /// # Errors
    /// If the filters were built with different settings. Nothing changes then.
    pub fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
        let sum = |ours: u8, theirs: u8| ((ours & FULL) + (theirs & FULL)).min(FULL);
        self.state.combine(&other.state, |ours, theirs| sum(ours, theirs) | sum(ours >> 4, theirs >> 4) << 4)?;
        self.state.len = self.state.len.saturating_add(other.state.len);
        Ok(())
    }
}

impl BloomBuilder<CountingBloomFilter> {
    /// The size and rate of the filter, without building it.
    ///
    /// # Errors
    /// If a setting is missing or out of range.
    pub fn estimate(&self) -> Result<Estimate, BuildError> {
        self.estimate_with_cells_of(4)
    }

    /// Makes the empty filter.
    ///
    /// # Errors
    /// If a setting is missing or out of range, or the memory cannot be had.
    pub fn build(self) -> Result<CountingBloomFilter, BuildError> {
        Cells::new(self.settings.params()?).map(CountingBloomFilter::opened)
    }
}

impl<K: Key> Extend<K> for CountingBloomFilter {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        let _never_refused = self.insert_iter(keys);
    }
}

impl Eq for CountingBloomFilter {}

impl fmt::Debug for CountingBloomFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.state.describe("CountingBloomFilter", f)
    }
}

impl Filter for CountingBloomFilter {}

impl Parts<Stable> for CountingBloomFilter {
    #[inline(always)]
    fn parts(&self, _: Token) -> (&(impl Lookups + ?Sized), &Stable) {
        (&self.state, &Stable)
    }
}

impl FilterMut for CountingBloomFilter {}

impl PartsMut<Stable> for CountingBloomFilter {
    #[inline(always)]
    fn update<R>(&mut self, _: Token, work: impl FnOnce(&mut dyn Updates, &Stable) -> R) -> R {
        work(&mut self.state, &Stable)
    }
}
