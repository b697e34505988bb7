//! What every filter and view can answer.

use crate::key::hashing::{contains_many, hash};
use crate::params::to_usize;
use crate::state::{Lookups, Parts, TOKEN};
use crate::{KeyHasher, KeyType, Stable};

/// Lookups in any filter or view. `H` is its hasher.
///
/// The trait is sealed, so that methods can be added to it.
///
/// ```
/// use coucal::{BloomFilter, CuckooFilter, Filter};
///
/// fn worth_a_query(filter: &impl Filter, id: u64) -> bool {
///     filter.contains(id)
/// }
/// assert!(!worth_a_query(&CuckooFilter::new(100, 0.01)?, 7));
/// assert!(!worth_a_query(&BloomFilter::new(100, 0.01)?, 7));
/// # Ok::<(), coucal::BuildError>(())
/// ```
pub trait Filter<H = Stable>: Parts<H> {
    /// Whether a key may be present. `false` is certain; `true` is wrong at the false-positive rate.
    #[inline(always)]
    fn contains<K>(&self, key: K) -> bool
    where
        H: KeyHasher<K>,
    {
        let (state, hasher) = self.parts(TOKEN);
        state.contains(hash(hasher, &key, state.params().seed))
    }

    /// Sets `found[i]` to whether `keys[i]` may be present. It allocates nothing.
    ///
    /// # Panics
    /// If the two slices differ in length.
    #[inline]
    #[track_caller]
    fn contains_many<K>(&self, keys: &[K], found: &mut [bool])
    where
        H: KeyHasher<K>,
    {
        let (state, hasher) = self.parts(TOKEN);
        contains_many(state, hasher, keys, found);
    }

    /// How many keys the filter holds, counting copies.
    fn len(&self) -> usize {
        to_usize(self.parts(TOKEN).0.len())
    }

    /// Whether the filter holds no keys.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many distinct keys are promised to fit. For a growing filter, how many fit before it next grows.
    fn capacity(&self) -> usize {
        to_usize(self.parts(TOKEN).0.capacity())
    }

    /// The memory that holds the keys.
    fn size_in_bytes(&self) -> usize {
        to_usize(self.parts(TOKEN).0.size_in_bytes())
    }

    /// The share of slots or cells in use, from 0 to 1. A Bloom filter reads its whole table for this.
    fn load_factor(&self) -> f64 {
        self.parts(TOKEN).0.load_factor()
    }

    /// The false-positive rate that the filter promises while it is within its capacity.
    fn false_positive_rate(&self) -> f64 {
        self.parts(TOKEN).0.params().rate
    }

    /// The false-positive rate to expect at the present fill. A Bloom filter reads its whole table for this.
    fn expected_false_positive_rate(&self) -> f64 {
        self.parts(TOKEN).0.expected_rate()
    }

    /// The seed of the hash.
    fn seed(&self) -> u64 {
        self.parts(TOKEN).0.params().seed
    }

    /// How the command line reads keys for this filter.
    fn key_type(&self) -> KeyType {
        self.parts(TOKEN).0.params().key_type
    }
}

impl<H, F: Filter<H>> Filter<H> for &F {}
