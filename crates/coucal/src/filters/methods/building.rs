//! The methods that make a filter, and those of builders.

/// Methods of a builder that each change its options and give it back.
macro_rules! setters {
    ($($(#[$docs:meta])* $name:ident($($argument:ident: $type:ty)?) => |$options:ident| $change:expr;)*) => {$(
        $(#[$docs])*
        #[must_use]
        pub fn $name(mut self $(, $argument: $type)?) -> Self {
            let $options = &mut self.options;
            $change;
            self
        }
    )*};
}

/// Makes a filter from a capacity and a rate.
macro_rules! new_method {
    () => {
        /// An empty filter for `capacity` keys at this false-positive rate. A growing filter takes that many before it
        /// first grows.
        ///
        /// # Errors
        /// If this kind of filter cannot meet the rate, or the capacity is too large for it or for memory.
        pub fn new(capacity: usize, false_positive_rate: f64) -> Result<Self, BuildError> {
            Self::builder().capacity(capacity).false_positive_rate(false_positive_rate).build()
        }
    };
}

/// Starts a builder.
macro_rules! builder_method {
    ($builder:ident) => {
        /// Starts a filter with more settings.
        pub fn builder() -> $builder {
            $builder::default()
        }
    };
}

/// The settings that every builder has.
macro_rules! setting_methods {
    () => {
        setters! {
            /// Sets how many inserts must fit, or for a growing filter how many keys fit before it first grows.
            capacity(capacity: usize) => |options| options.settings.capacity = Some(capacity);

            /// Sets the highest false-positive rate allowed. The default is 0.001.
            false_positive_rate(rate: f64) => |options| options.set_rate(rate);

            /// Sets the seed of the hash. The default is [`DEFAULT_SEED`](crate::DEFAULT_SEED).
            ///
            /// Choose a secret, random one if an adversary may pick the keys.
            seed(seed: u64) => |options| options.set_seed(seed);

            /// Declares what text keys stand for, so that every spelling of one key is that key. The default is plain text.
            key_type(key_type: KeyType) => |options| options.parser.key_type = key_type;

            /// Sets how many threads `build_from` may use. The default is 1, and without the `std` feature there is
            /// only ever one. The filter's bytes do not depend on it.
            threads(threads: usize) => |options| options.threads = threads;
        }
    };
}

/// The last steps of a builder whose kind is known.
macro_rules! building_methods {
    ($filter:ident, $builder:ident, $table:ty) => {
        /// Hashes keys with a `BuildHasher`, for types that only implement `Hash`. As with the default hasher,
        /// integers of up to 64 bits are the same key whatever their type.
        ///
        /// ```
        /// let builder = coucal::CuckooFilter::builder().capacity(100);
        /// let mut edges = builder.hasher(std::hash::RandomState::new()).build()?;
        /// edges.insert(("a", 7u64))?;
        /// assert!(edges.contains(("a", 7)));
        /// # Ok::<(), Box<dyn std::error::Error>>(())
        /// ```
        ///
        /// Such hashes differ between builds and machines, so the filter cannot be saved or merged.
        pub fn hasher<S: BuildHasher>(self, hasher: S) -> $builder<S> {
            $builder { options: self.options.with_own_hasher(), hasher }
        }

        /// The same, for keys of the one type `K`. Keys of any other type do not compile.
        pub fn hasher_for<K: Hash + ?Sized, S: BuildHasher>(self, hasher: S) -> $builder<TypedHasher<K, S>> {
            $builder { options: self.options.with_own_hasher(), hasher: TypedHasher::new(hasher) }
        }

        /// The size and rate of the filter at its capacity, without building it.
        ///
        /// # Errors
        /// If a setting is missing or out of range.
        pub fn estimate(&self) -> Result<Estimate, BuildError> {
            <$table as Storage>::Plain::estimate(&self.options.settings)
        }

        /// Makes the empty filter.
        ///
        /// # Errors
        /// If a setting is missing or out of range, or the memory cannot be had or is over a limit.
        pub fn build(self) -> Result<$filter<H>, BuildError> {
            self.options.build().map(|(table, labels)| $filter { table, labels, hasher: self.hasher })
        }

        /// Makes a filter that holds each distinct key once, on as many `threads` as are set.
        ///
        /// Keys may repeat, and are told apart by their 64-bit hash. The capacity defaults to the number of
        /// distinct keys. The filter's bytes depend neither on the order of the keys nor on the threads.
        ///
        /// It needs 8 bytes a key while it runs, except for [`Prehashed`](crate::Prehashed) keys that are
        /// already distinct and in rising order. Text of a declared key type needs 16.
        ///
        /// ```
        /// let ids = coucal::CuckooFilter::builder().threads(2).build_from(&[3u64, 1, 3, 2])?;
        /// assert_eq!((ids.len(), ids.capacity(), ids.count(3)), (3, 3, 1));
        /// # Ok::<(), coucal::BuildError>(())
        /// ```
        ///
        /// # Errors
        /// Those of `build`; if a key is text that is not of the key type; if there are more distinct keys than a fixed
        /// filter's capacity; or if the keys collide, which by chance they do less than once in a billion builds.
        pub fn build_from<K: Sync>(self, keys: &[K]) -> Result<$filter<H>, BuildError>
        where
            H: KeyHasher<K> + Sync,
        {
            let (table, labels) = self.options.build_from(&self.hasher, keys)?;
            Ok($filter { table, labels, hasher: self.hasher })
        }

        /// [`build_from`](Self::build_from), for keys whose number is not known, or that do not all fit in memory. It
        /// gives the same bytes, and keeps only 8 bytes of each key while it runs.
        ///
        /// ```
        /// let squares = (0u64..).map(|n| n * n).take_while(|&square| square < 99);
        /// let filter = coucal::CuckooFilter::builder().build_from_iter(squares)?;
        /// assert!(filter.len() == 10 && filter.contains(81));
        /// # Ok::<(), coucal::BuildError>(())
        /// ```
        ///
        /// # Errors
        /// Those of `build_from`.
        pub fn build_from_iter<I: IntoIterator>(self, keys: I) -> Result<$filter<H>, BuildError>
        where
            H: KeyHasher<I::Item>,
        {
            let (table, labels) = self.options.build_from_iter(&self.hasher, keys.into_iter())?;
            Ok($filter { table, labels, hasher: self.hasher })
        }
    };
}

/// The setting of a kind that has vector code.
macro_rules! backend_setting {
    () => {
        setters! {
            /// Sets the backend. The default is [`Backend::detect`].
            backend(backend: Backend) => |options| options.settings.backend = Some(backend);
        }
    };
}

/// The setting of a kind that has two layouts.
macro_rules! layout_setting {
    () => {
        setters! {
            /// Sets how fingerprints are stored. The default is [`Layout::Packed`], if that can reach the rate.
            layout(layout: Layout) => |options| options.settings.layout = Some(layout);
        }
    };
}

pub(crate) use {
    backend_setting, builder_method, building_methods, layout_setting, new_method, setters, setting_methods,
};
