//! The methods that change a filter through `&mut self`.

use super::FilterOf;
use super::access::{Fallible, Infallible, Plain, Removable};
use crate::key::hashing::each_run;
use crate::key::reading::{self, Reading, Run};
use crate::kinds::kind::Kind;
use crate::kinds::params::supported;
use crate::kinds::state::{HasBackend, NeverRefuses};
use crate::{Backend, BatchError, BuildError, Filter, FilterMut, InsertError, KeyHasher, MergeError};

impl<T: Kind, R, H> FilterOf<Plain<T, Fallible, R>, H> {
    /// Stores one more copy of a key.
    ///
    /// ```
    /// let mut filter = coucal::CuckooFilter::new(1000, 0.001)?;
    /// filter.insert("coucal")?;
    /// filter.insert("coucal")?;
    /// assert_eq!(filter.count("coucal"), 2);
    /// assert!(filter.remove("coucal"));
    /// assert!(filter.contains("coucal"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If there is no room for it, or it is text that is not of the filter's key type. The filter is then unchanged.
    #[inline]
    pub fn insert<K>(&mut self, key: K) -> Result<(), InsertError>
    where
        H: KeyHasher<K>,
    {
        FilterMut::insert(self, key)
    }

    /// Stores a key unless it seems to be present, and says whether it was stored. It is for keys that are never
    /// removed; [`FilterMut::insert_unique`] says why.
    ///
    /// # Errors
    /// Those of [`insert`](FilterMut::insert).
    #[inline]
    pub fn insert_unique<K>(&mut self, key: K) -> Result<bool, InsertError>
    where
        H: KeyHasher<K>,
    {
        FilterMut::insert_unique(self, key)
    }

    /// Equivalent to inserting each key in order, but faster.
    ///
    /// # Errors
    /// At the first key that is refused. The error says how many went in.
    pub fn insert_many<K>(&mut self, keys: &[K]) -> Result<(), BatchError>
    where
        H: KeyHasher<K>,
    {
        FilterMut::insert_many(self, keys)
    }
}

impl<K: Kind + HasBackend, R, H> FilterOf<Plain<K, Fallible, R>, H> {
    /// The backend that batches run on.
    pub fn backend(&self) -> Backend {
        self.state.table.backend()
    }

    /// Changes the backend, which is not saved with a filter. No answer or byte changes.
    ///
    /// # Errors
    /// If this CPU cannot run it.
    pub fn set_backend(&mut self, backend: Backend) -> Result<(), BuildError> {
        supported(backend).map(|backend| self.state.table.set_backend(backend))
    }
}

impl<T: Kind + NeverRefuses, R, H> FilterOf<Plain<T, Infallible, R>, H> {
    /// Adds a key. It cannot fail: text that is not of the filter's key type is stored as it stands, and past the
    /// capacity the rate rises, as `expected_false_positive_rate` shows. [`FilterMut::insert`] refuses both.
    #[inline]
    pub fn insert<K>(&mut self, key: K)
    where
        H: KeyHasher<K>,
    {
        self.labels.record(reading::forms(&self.hasher, [&key]));
        let hash = match reading::read(&self.labels, &self.hasher, &key) {
            Reading::Hash(hash) => hash,
            Reading::Irregular(key) => key.force(&self.labels),
        };
        self.state.table.add(hash);
    }

    /// Adds a key unless it seems to be present, and says whether it was added.
    #[inline]
    pub fn insert_unique<K>(&mut self, key: K) -> bool
    where
        H: KeyHasher<K>,
    {
        let mut found = [false];
        Filter::contains_many(self, core::slice::from_ref(&key), &mut found);
        (!found[0]).then(|| self.insert(key)).is_some()
    }

    /// Equivalent to inserting each key, but faster.
    pub fn insert_many<K>(&mut self, keys: &[K])
    where
        H: KeyHasher<K>,
    {
        self.add_each::<K>(keys.iter());
    }

    fn add_each<K>(&mut self, keys: impl Iterator<Item: core::borrow::Borrow<K>>)
    where
        H: KeyHasher<K>,
    {
        let (table, labels) = (&mut self.state.table, &self.labels);
        let Ok(()) = each_run::<K, _, core::convert::Infallible>(labels, &self.hasher, keys, |_, run, forms| {
            labels.record(forms);
            match run {
                Run::Batch(batch) => table.add_many(batch),
                Run::Irregular(key) => table.add(key.force(labels)),
            }
            Ok(())
        });
    }
}

impl<K, T: Kind + NeverRefuses, R, H: KeyHasher<K>> Extend<K> for FilterOf<Plain<T, Infallible, R>, H> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        self.add_each::<K>(keys.into_iter());
    }
}

impl<T: Kind, I, H> FilterOf<Plain<T, I, Removable>, H> {
    /// Removes one copy of a key, and says whether there seemed to be one.
    ///
    /// **Only remove keys that you inserted, and no more often than you inserted them.** Any other key
    /// may be a false positive, and removing it loses the key that it collides with.
    #[inline]
    pub fn remove<K>(&mut self, key: K) -> bool
    where
        H: KeyHasher<K>,
    {
        FilterMut::remove(self, key)
    }

    /// Removes one copy of each key, and says how many were removed. As for one key, you must have inserted them.
    pub fn remove_many<K>(&mut self, keys: &[K]) -> usize
    where
        H: KeyHasher<K>,
    {
        FilterMut::remove_many(self, keys)
    }
}

impl<K: Kind, I, R, H> FilterOf<Plain<K, I, R>, H> {
    /// Removes every key, and keeps the memory of the filter's first capacity.
    pub fn clear(&mut self) {
        FilterMut::clear(self);
    }
}

impl<K: Kind, I, R> FilterOf<Plain<K, I, R>> {
    /// Adds a copy of every key in `other`, or changes nothing. It may need memory for a second table.
    ///
    /// Both filters must have been built with the same settings. To build a large filter in parts, give each
    /// shard the combined total as its capacity. Growing filters need no such care up to 16 million keys in all;
    /// for more, give them the total as their `grow_to`.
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
    #[doc(alias = "union")]
    pub fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
        self.labels.merge(&other.labels, || self.state.table.merge(&other.state.table))
    }
}
