//! The methods that read a filter.

use super::access::{Access, Removable, State};
use super::{FilterOf, HasTable};
use crate::key::reading::{self, Reading};
use crate::kinds::kind::Kind;
use crate::kinds::params::to_usize;
use crate::kinds::state::CountsCopies;
use crate::{Filter, KeyHasher, KeyType};

impl<S: HasTable, H> FilterOf<S, H> {
    /// Whether a key may be present. `false` is certain; `true` is wrong at the false-positive rate.
    #[inline(always)]
    pub fn contains<K>(&self, key: K) -> bool
    where
        H: KeyHasher<K>,
    {
        Filter::contains(self, key)
    }

    /// Sets `found[i]` to whether `keys[i]` may be present. This is the fast way to look up more than a
    /// few keys, and it allocates nothing. [`Filter`] has other forms of input and output.
    ///
    /// ```
    /// let mut filter = coucal::CuckooFilter::new(1000, 0.001)?;
    /// filter.insert_many(&[1u64, 3])?;
    /// let mut found = [false; 3];
    /// filter.contains_many(&[1u64, 2, 3], &mut found);
    /// assert_eq!(found, [true, false, true]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    /// If the two slices differ in length.
    #[inline]
    #[track_caller]
    pub fn contains_many<K>(&self, keys: &[K], found: &mut [bool])
    where
        H: KeyHasher<K>,
    {
        Filter::contains_many(self, keys, found);
    }

    /// How many keys the filter holds, counting copies.
    pub fn len(&self) -> usize {
        Filter::len(self)
    }

    /// Whether the filter holds no keys.
    pub fn is_empty(&self) -> bool {
        Filter::is_empty(self)
    }

    /// How many inserts are promised to fit, however they repeat. For a growing filter, about how many distinct keys
    /// fit before it next grows.
    pub fn capacity(&self) -> usize {
        Filter::capacity(self)
    }

    /// The memory that holds the keys, with the counts of repeated ones.
    pub fn size_in_bytes(&self) -> usize {
        Filter::size_in_bytes(self)
    }

    /// The share of slots or cells in use, from 0 to 1.
    pub fn load_factor(&self) -> f64 {
        Filter::load_factor(self)
    }

    /// The false-positive rate that the filter promises while it is within its capacity.
    pub fn false_positive_rate(&self) -> f64 {
        Filter::false_positive_rate(self)
    }

    /// The false-positive rate to expect at the present fill.
    pub fn expected_false_positive_rate(&self) -> f64 {
        Filter::expected_false_positive_rate(self)
    }

    /// The seed of the hash.
    pub fn seed(&self) -> u64 {
        Filter::seed(self)
    }

    /// How the filter reads text keys.
    pub fn key_type(&self) -> KeyType {
        Filter::key_type(self)
    }
}

impl<T: Kind, A: Access<T, Table: CountsCopies>, H> FilterOf<State<T, A, Removable>, H> {
    /// How many copies of a key there seem to be. It may be too high, but never too low.
    ///
    /// In a filter that threads share it may wait for a writer, since it reads the counts of repeated keys.
    pub fn count<K>(&self, key: K) -> usize
    where
        H: KeyHasher<K>,
    {
        let count = |hash| self.state.table.count(hash);
        to_usize(match reading::read(&self.labels, &self.hasher, &key) {
            Reading::Hash(hash) => count(hash),
            Reading::Irregular(key) => key.hashes().map(count).fold(0, u64::saturating_add),
        })
    }
}
