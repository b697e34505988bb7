//! The operations on keys, written once so that they are the same on every cuckoo filter type.

/// Writes the public operations of a type `Filter<H>` with the fields `hasher` and `state`.
///
/// They only hash. The work is done by methods of `state` that are compiled once for all key
/// types. `$mut` is `mut` unless the filter changes through `&self`.
macro_rules! key_operations {
    ($filter:ident $(, $mut:tt)?) => {
        impl<H> $filter<H> {
            /// Stores one more copy of a key.
            ///
            /// ```
            #[doc = concat!("let ", $(stringify!($mut), " ",)? "filter = coucal::", stringify!($filter), "::new(1000, 0.001)?;")]
            /// filter.insert("coucal")?;
            /// filter.insert("coucal")?;
            /// assert_eq!(filter.count("coucal"), 2);
            /// assert!(filter.remove("coucal"));
            /// assert!(filter.contains("coucal"));
            /// # Ok::<(), Box<dyn std::error::Error>>(())
            /// ```
            ///
            /// # Errors
            /// If there is no room for it. The filter is then unchanged.
            #[inline]
            pub fn insert<K>(&$($mut)? self, key: K) -> Result<(), $crate::InsertError>
            where
                H: $crate::KeyHasher<K>,
            {
                self.state.insert(self.hasher.hash_key(&key, self.seed()))
            }

            /// Stores a key unless it seems to be present, and says whether it was stored.
            ///
            /// A false positive is not stored, so it holds no copy of its own. **Removing such a
            /// key loses the key that it collided with.** Use [`insert`](Self::insert) for keys
            /// that you will remove.
            ///
            /// ```
            #[doc = concat!("let ", $(stringify!($mut), " ",)? "seen = coucal::", stringify!($filter), "::new(1000, 0.001)?;")]
            /// assert!(seen.insert_unique("coucal")?);
            /// assert!(!seen.insert_unique("coucal")?);
            /// # Ok::<(), Box<dyn std::error::Error>>(())
            /// ```
            ///
            /// # Errors
            /// If there is no room for it. The filter is then unchanged.
            #[inline]
            pub fn insert_unique<K>(&$($mut)? self, key: K) -> Result<bool, $crate::InsertError>
            where
                H: $crate::KeyHasher<K>,
            {
                self.state.insert_unique(self.hasher.hash_key(&key, self.seed()))
            }

            /// Inserts keys in order. It leaves the same bytes as [`insert`](Self::insert) on each, sooner.
            ///
            /// # Errors
            /// At the first key that is refused. The error says how many went in.
            pub fn insert_many<K>(&$($mut)? self, keys: &[K]) -> Result<(), $crate::BatchError>
            where
                H: $crate::KeyHasher<K>,
            {
                self.hasher.with_batch(keys, self.seed(), |batch| self.state.insert_many(batch))
            }

            /// Removes one copy of a key, and says whether there seemed to be one.
            ///
            /// **Only remove keys that you inserted, and no more often than you inserted them.**
            /// Any other key may be a false positive, and removing it loses the key that it
            /// collides with.
            #[inline]
            pub fn remove<K>(&$($mut)? self, key: K) -> bool
            where
                H: $crate::KeyHasher<K>,
            {
                self.state.remove(self.hasher.hash_key(&key, self.seed()))
            }

            /// Calls [`remove`](Self::remove), whose warning applies, on each key, and says how many were removed.
            pub fn remove_many<K>(&$($mut)? self, keys: &[K]) -> usize
            where
                H: $crate::KeyHasher<K>,
            {
                self.hasher.with_batch(keys, self.seed(), |batch| self.state.remove_many(batch))
            }

            /// Whether a key may be present. `false` is certain; `true` is wrong at the false-positive rate.
            #[inline(always)]
            pub fn contains<K>(&self, key: K) -> bool
            where
                H: $crate::KeyHasher<K>,
            {
                self.state.contains(self.hasher.hash_key(&key, self.seed()))
            }

            /// Sets `found[i]` to whether `keys[i]` may be present. This is the fast way to look
            /// up more than a few keys, and it allocates nothing.
            ///
            /// ```
            #[doc = concat!("let ", $(stringify!($mut), " ",)? "filter = coucal::", stringify!($filter), "::new(1000, 0.001)?;")]
            /// filter.insert_many(&[1u64, 2, 3])?;
            /// assert_eq!(filter.remove_many(&[2u64]), 1);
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
                H: $crate::KeyHasher<K>,
            {
                coucal_core::batch::check_answers(keys.len(), found.len());
                self.hasher.with_batch(keys, self.seed(), |batch| self.state.contains_many(batch, found));
            }

            /// How many copies of a key there seem to be. It may be too high, but never too low.
            pub fn count<K>(&self, key: K) -> usize
            where
                H: $crate::KeyHasher<K>,
            {
                coucal_core::terms::to_usize(self.state.count(self.hasher.hash_key(&key, self.seed())))
            }
        }

        impl<H> core::fmt::Debug for $filter<H> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                coucal_core::debug_filter!(self, f, $filter)
            }
        }
    };
}

/// Writes the getters of a fixed-size filter whose `state` has `terms`, `len()` and `geometry()`.
macro_rules! fixed_getters {
    () => {
        coucal_core::terms_getters!(state.terms);

        /// How many keys the filter holds, counting copies.
        pub fn len(&self) -> usize {
            coucal_core::terms::to_usize(self.state.len())
        }

        /// How many distinct keys are promised to fit. A few more usually do, at a higher error rate.
        pub fn capacity(&self) -> usize {
            coucal_core::terms::to_usize(self.state.terms.capacity)
        }

        /// The share of slots in use, from 0 to 1.
        pub fn load_factor(&self) -> f64 {
            self.state.len() as f64 / self.state.geometry().slots() as f64
        }

        /// The false-positive rate to expect at the present fill.
        pub fn expected_false_positive_rate(&self) -> f64 {
            coucal_core::sizing::expected_rate(self.state.geometry(), self.state.len())
        }

        /// How fingerprints are stored.
        pub fn layout(&self) -> $crate::Layout {
            self.state.geometry().shape().layout()
        }

        /// The width of a fingerprint.
        pub fn fingerprint_bits(&self) -> u32 {
            self.state.geometry().bits()
        }
    };
}

pub(crate) use {fixed_getters, key_operations};
