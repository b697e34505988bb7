//! The methods that change a filter. A macro is given `&mut`, or `&` for a filter that threads share.

/// Inserts, for [`FilterMut`](super::FilterMut) and for each struct that can refuse a key.
macro_rules! inserting_methods {
    (&$($mut:ident)? $(, $pub:tt)?) => {
        /// Stores one more copy of a key. In a filter that threads share, every thread finds the key once this returns.
        ///
        /// ```
        /// let mut filter = coucal::CuckooFilter::new(1000, 0.001)?;
        /// filter.insert("coucal")?;
        /// filter.insert("coucal")?;
        /// assert_eq!(filter.count("coucal"), 2);
        /// # Ok::<(), Box<dyn std::error::Error>>(())
        /// ```
        ///
        /// # Errors
        /// If there is no room for it, or it is text that is not of the filter's key type. The filter is then unchanged.
        #[inline(always)]
        $($pub)? fn insert<K>(&$($mut)? self, key: K) -> Result<(), InsertError> where H: KeyHasher<K> {
            updates::insert(self, key)
        }

        /// Stores a key unless it seems to be present, and says whether it was stored. Of several threads that insert one
        /// new key, exactly one stores it.
        ///
        /// A false positive is not stored, so it has no copy of its own, and **removing it would lose the key that it
        /// collided with.** Use [`insert`](Self::insert) for keys that you will remove.
        ///
        /// # Errors
        /// Those of [`insert`](Self::insert).
        #[inline]
        $($pub)? fn insert_unique<K>(&$($mut)? self, key: K) -> Result<bool, InsertError> where H: KeyHasher<K> {
            updates::insert_unique(self, key)
        }

        /// Equivalent to calling [`insert`](Self::insert) on each key in order, but faster.
        ///
        /// # Errors
        /// At the first key that is refused. The error says how many went in.
        $($pub)? fn insert_many<K>(&$($mut)? self, keys: &[K]) -> Result<(), BatchError> where H: KeyHasher<K> {
            updates::insert_many(self, keys)
        }
    };
}

/// Empties any filter.
macro_rules! clearing_method {
    (&$($mut:ident)? $(, $pub:tt)?) => {
        /// Removes every key, and keeps the memory of the filter's first capacity. A lookup on another thread during the
        /// call may or may not find its key.
        $($pub)? fn clear(&$($mut)? self) {
            updates::clear(self);
        }
    };
}

/// Removals, for [`Remove`](super::Remove) and for each struct that has it.
macro_rules! removing_methods {
    (&$($mut:ident)? $(, $pub:tt)?) => {
        /// Removes one copy of a key, and says whether there seemed to be one.
        ///
        /// **Only remove keys that you inserted, and no more often than you inserted them.** Any other key
        /// may be a false positive, and removing it loses the key that it collides with.
        #[inline]
        $($pub)? fn remove<K>(&$($mut)? self, key: K) -> bool where H: KeyHasher<K> {
            updates::remove(self, key)
        }

        /// Calls [`remove`](Self::remove), whose warning applies, on each key, and says how many were removed.
        $($pub)? fn remove_many<K>(&$($mut)? self, keys: &[K]) -> usize where H: KeyHasher<K> {
            updates::remove_many(self, keys)
        }
    };
}

/// Joins two filters that have the default hasher.
macro_rules! merging_method {
    (&$($mut:ident)?) => {
        /// Adds a copy of every key in `other`, or changes nothing. It may need memory for copies of both tables. In a
        /// filter that threads share, writers wait meanwhile and readers go on.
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
        #[inline]
        pub fn merge(&$($mut)? self, other: &Self) -> Result<(), MergeError> {
            self.labels.merge(&other.labels, || self.table.merge(&other.table))
        }
    };
}

/// For a kind that has vector code.
macro_rules! backend_methods {
    () => {
        /// The backend that batches run on.
        pub fn backend(&self) -> Backend {
            self.table.backend()
        }

        /// Changes the backend, which is not saved with a filter. No answer or byte changes.
        ///
        /// # Errors
        /// If this CPU cannot run it.
        pub fn set_backend(&mut self, backend: Backend) -> Result<(), BuildError> {
            supported(backend).map(|backend| self.table.set_backend(backend))
        }
    };
}

pub(crate) use {backend_methods, clearing_method, inserting_methods, merging_method, removing_methods};
