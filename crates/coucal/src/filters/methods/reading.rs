//! The methods that read a filter.

/// Lookups and statistics, for [`Filter`](super::Filter) and for each struct.
macro_rules! reading_methods {
    ($hasher:ty $(, $pub:tt)?) => {
        /// Whether a key may be present. `false` is certain; `true` is wrong at the false-positive rate.
        #[inline(always)]
        $($pub)? fn contains<K>(&self, key: K) -> bool where $hasher: KeyHasher<K> {
            lookups::contains(self.parts(TOKEN), &key)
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
        $($pub)? fn contains_many<K>(&self, keys: &[K], found: &mut [bool]) where $hasher: KeyHasher<K> {
            lookups::contains_many(self.parts(TOKEN), keys, found);
        }

        /// Hashes a key once, for use in several calls or several filters. Only a filter with the default hasher has it.
        #[inline(always)]
        $($pub)? fn hash_key<K: Key>(&self, key: K) -> Hashed<K> where Self: Filter<Stable> {
            Hashed::new(key, <Self as Filter<Stable>>::parts(self, TOKEN).1)
        }

        /// Starts loading the memory that a lookup of this key reads, and returns at once. It changes no answer.
        ///
        /// In a filter that is larger than the CPU's cache, a lookup mostly waits for memory. Call this as soon as you
        /// have the key, do other work, and look it up afterwards. With [`hash_key`](Self::hash_key) it is hashed only once.
        ///
        /// ```
        /// let banned = coucal::CuckooFilter::builder().build_from(&["mallory"])?;
        /// let user = banned.hash_key("alice");
        /// banned.prefetch(&user);
        /// // ...parse the rest of the request...
        /// assert!(!banned.contains(&user));
        /// # Ok::<(), coucal::BuildError>(())
        /// ```
        #[inline(always)]
        $($pub)? fn prefetch<K>(&self, key: K) where $hasher: KeyHasher<K> {
            lookups::prefetch(self.parts(TOKEN), &key);
        }

        /// How many keys the filter holds, counting copies.
        $($pub)? fn len(&self) -> usize {
            to_usize(self.parts(TOKEN).0.len())
        }

        /// Whether the filter holds no keys.
        $($pub)? fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// How many inserts are promised to fit, however they repeat. For a growing filter, about how many distinct keys
        /// fit before it next grows.
        $($pub)? fn capacity(&self) -> usize {
            to_usize(self.parts(TOKEN).0.capacity())
        }

        /// The memory that holds the keys, with the counts of repeated ones.
        $($pub)? fn size_in_bytes(&self) -> usize {
            to_usize(self.parts(TOKEN).0.size_in_bytes())
        }

        /// The share of slots or cells in use, from 0 to 1.
        $($pub)? fn load_factor(&self) -> f64 {
            self.parts(TOKEN).0.load_and_rate().0
        }

        /// The false-positive rate that the filter promises while it is within its capacity.
        $($pub)? fn false_positive_rate(&self) -> f64 {
            self.parts(TOKEN).0.params().rate
        }

        /// The false-positive rate to expect at the present fill.
        $($pub)? fn expected_false_positive_rate(&self) -> f64 {
            self.parts(TOKEN).0.load_and_rate().1
        }

        /// The seed of the hash.
        $($pub)? fn seed(&self) -> u64 {
            self.parts(TOKEN).1.parser.seed
        }

        /// How the filter reads text keys.
        $($pub)? fn key_type(&self) -> KeyType {
            self.parts(TOKEN).1.parser.key_type
        }
    };
}

/// Hands out the hasher.
macro_rules! hasher_method {
    () => {
        /// The hasher.
        pub fn hasher(&self) -> &H {
            &self.hasher
        }
    };
}

/// For a kind that stores a copy of a key for each insert.
macro_rules! counting_method {
    () => {
        /// How many copies of a key there seem to be. It may be too high, but never too low.
        ///
        /// In a filter that threads share it may wait for a writer, since it reads the counts of repeated keys.
        pub fn count<K>(&self, key: K) -> usize
        where
            H: KeyHasher<K>,
        {
            lookups::count(&self.labels, &self.hasher, &key, |hash| self.table.count(hash))
        }
    };
}

pub(crate) use {counting_method, hasher_method, reading_methods};
