//! The one builder behind every filter's.

use core::fmt;
use core::hash::{BuildHasher, Hash};
use core::marker::PhantomData;

use super::FilterOf;
use super::access::{Access, Fallible, Kept, Plain, State};
use crate::TypedHasher;
use crate::key::{KeyParser, Labels, distinct, reading};
use crate::kinds::kind::Kind;
use crate::kinds::params::Settings;
use crate::kinds::threads::Threads;
use crate::{Backend, BuildError, DEFAULT_SEED, Estimate, FilterKind, InsertError, KeyHasher, KeyType, Layout, Stable};

/// The settings of a [`FilterOf<S, H>`]. Use it through an alias, such as [`CuckooBuilder`](crate::CuckooBuilder).
/// Only the capacity must be given.
pub struct BuilderOf<S, H = Stable> {
    pub(crate) settings: Settings,
    pub(super) kind: FilterKind,
    parser: KeyParser,
    threads: usize,
    hasher: H,
    has_own_hasher: bool,
    state: PhantomData<fn() -> S>,
}

impl<S> BuilderOf<S> {
    pub(super) fn of_kind(kind: FilterKind) -> Self {
        let (settings, parser) = (Settings::default(), KeyParser { key_type: KeyType::Text, seed: DEFAULT_SEED });
        Self { settings, kind, parser, threads: 1, hasher: Stable, has_own_hasher: false, state: PhantomData }
    }
}

impl<K: Kind, A: Access<K>, R> Default for BuilderOf<State<K, A, R>> {
    fn default() -> Self {
        Self::of_kind(FilterKind::of::<K>())
    }
}

impl<S, H> BuilderOf<S, H> {
    /// Sets how many inserts must fit, or for a growing filter how many keys fit before it first grows.
    #[must_use]
    pub fn capacity(mut self, capacity: usize) -> Self {
        self.settings.capacity = Some(capacity);
        self
    }

    /// Sets the highest false-positive rate allowed. The default is 0.001.
    #[must_use]
    pub fn false_positive_rate(mut self, rate: f64) -> Self {
        (self.settings.false_positive_rate, self.settings.fingerprint_bits) = (Some(rate), None);
        self
    }

    /// Sets the seed of the hash. The default is [`DEFAULT_SEED`].
    ///
    /// Choose a secret, random one if an adversary may pick the keys.
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Self {
        (self.parser.seed, self.settings.has_other_seed) = (seed, seed != DEFAULT_SEED);
        self
    }

    /// Declares what text keys stand for, so that every spelling of one key is that key. The default is plain text.
    #[must_use]
    pub fn key_type(mut self, key_type: KeyType) -> Self {
        self.parser.key_type = key_type;
        self
    }

    /// Sets how many threads `build_from` may use. The default is 1, and without the `std` feature there is
    /// only ever one. The filter's bytes do not depend on it.
    #[must_use]
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads;
        self
    }

    /// The same settings for another state and hasher.
    pub(super) fn convert<T, G>(&self, hasher: G) -> BuilderOf<T, G> {
        let Self { settings, kind, parser, threads, has_own_hasher, .. } = *self;
        BuilderOf { settings, kind, parser, threads, hasher, has_own_hasher, state: PhantomData }
    }

    fn labels(&self) -> Result<Labels, BuildError> {
        if self.has_own_hasher && self.parser.key_type != KeyType::Text {
            return Err(BuildError::KeyTypeWithHasher);
        }
        Ok(Labels::new(self.parser))
    }
}

impl<K: Kind, R, H> BuilderOf<Plain<K, Fallible, R>, H> {
    /// Sets the backend. The default is [`Backend::detect`].
    #[must_use]
    pub fn backend(mut self, backend: Backend) -> Self {
        self.settings.backend = Some(backend);
        self
    }
}

impl<K: Kind, const CAN_REMOVE: bool, H> BuilderOf<Plain<K, Fallible, Kept<CAN_REMOVE>>, H> {
    /// Sets how fingerprints are stored. The default is [`Layout::Packed`], if that can reach the rate.
    #[must_use]
    pub fn layout(mut self, layout: Layout) -> Self {
        self.settings.layout = Some(layout);
        self
    }
}

impl<T: Kind, A: Access<T>, R, H> BuilderOf<State<T, A, R>, H> {
    /// Hashes keys with a `BuildHasher`, for types that only implement `Hash`. As with the default hasher,
    /// integers of up to 64 bits are the same key whatever their type.
    ///
    /// ```
    /// let builder = coucal::CuckooFilter::builder().capacity(100);
    /// let mut edges = builder.hasher(ahash::RandomState::new()).build()?;
    /// edges.insert(("a", 7u64))?;
    /// assert!(edges.contains(("a", 7)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// Such hashes differ between builds and machines, so the filter cannot be saved or merged:
    ///
    /// ```compile_fail,E0599
    /// let builder = coucal::CuckooFilter::builder().capacity(100);
    /// builder.hasher(ahash::RandomState::new()).build().unwrap().to_bytes();
    /// ```
    pub fn hasher<S: BuildHasher>(self, hasher: S) -> BuilderOf<State<T, A, R>, S> {
        BuilderOf { has_own_hasher: true, ..self.convert(hasher) }
    }

    /// The same, for keys of the one type `K`. Keys of any other type do not compile.
    pub fn hasher_for<K: Hash + ?Sized, S: BuildHasher>(
        self,
        hasher: S,
    ) -> BuilderOf<State<T, A, R>, TypedHasher<K, S>> {
        BuilderOf { has_own_hasher: true, ..self.convert(TypedHasher::new(hasher)) }
    }

    /// The size and rate of the filter at its capacity, without building it.
    ///
    /// # Errors
    /// If a setting is missing or out of range.
    pub fn estimate(&self) -> Result<Estimate, BuildError> {
        T::estimate(&self.settings)
    }

    /// Makes the empty filter.
    ///
    /// # Errors
    /// If a setting is missing or out of range, or the memory cannot be had or is over a limit.
    pub fn build(self) -> Result<FilterOf<State<T, A, R>, H>, BuildError> {
        let labels = self.labels()?;
        Ok(FilterOf::from_table(T::build(&self.settings)?, labels, self.hasher)?)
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
    pub fn build_from<K: Sync>(self, keys: &[K]) -> Result<FilterOf<State<T, A, R>, H>, BuildError>
    where
        H: KeyHasher<K> + Sync,
    {
        // Wrong settings are refused before the keys are hashed.
        let (labels, settings) = (self.labels()?, self.settings);
        T::estimate(&Settings { capacity: settings.capacity.or(Some(0)), ..settings })?;

        let (seed, backend, threads) =
            (self.parser.seed, settings.backend()?, Threads(self.threads).for_keys(keys.len()));
        let parsed =
            reading::hashes_to_store(&labels, &self.hasher, keys).map_err(|cause| refusal(cause, keys.len()))?;
        let hashes = match &parsed {
            Some(parsed) => distinct::sorted_hashes(&Stable, parsed, seed, backend, threads)?,
            None => distinct::sorted_hashes(&self.hasher, keys, seed, backend, threads)?,
        };
        let (capacity, is_fixed) = (settings.capacity.unwrap_or(hashes.len()), !T::INFO.grows && !T::INFO.expires);
        if hashes.len() > capacity && is_fixed {
            return Err(BuildError::TooManyKeys { keys: hashes.len() as u64, capacity: capacity as u64 });
        }
        let mut table = T::build(&Settings { capacity: Some(capacity), ..settings })?;
        table.fill(&hashes, threads).map_err(|cause| match cause {
            InsertError::Full if is_fixed => BuildError::KeysCollide,
            cause => refusal(cause, hashes.len()),
        })?;
        labels.record(reading::forms(&self.hasher, keys));
        Ok(FilterOf::from_table(table, labels, self.hasher)?)
    }
}

fn refusal(cause: InsertError, keys: usize) -> BuildError {
    match cause {
        InsertError::OutOfMemory => BuildError::OutOfMemory { bytes: 8 * keys as u64 },
        cause => BuildError::Refused(cause),
    }
}

impl<S, H: Clone> Clone for BuilderOf<S, H> {
    fn clone(&self) -> Self {
        self.convert(self.hasher.clone())
    }
}

/// Leaves out the seed, which may be secret.
impl<S, H> fmt::Debug for BuilderOf<S, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("kind", &self.kind)
            .field("key_type", &self.parser.key_type)
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}
