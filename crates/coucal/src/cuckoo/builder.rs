//! The settings of a fixed-size filter.

use core::hash::{BuildHasher, Hash};

use coucal_core::geometry::{Geometry, Shape};
use coucal_core::sizing;
use coucal_core::table::Table;

use super::bulk::{self, Threads};
use super::{CuckooFilter, Fixed};
use crate::params::{CommonSettings, FilterParams, supported};
use crate::{Backend, BuildError, Estimate, InsertError, KeyHasher, KeyType, Layout, Stable, TypedHasher};

/// The settings of a [`CuckooFilter`]. Only the capacity must be given, and [`build_from`](Self::build_from) does not need that.
///
/// ```
/// use coucal::{Backend, CuckooFilter, Layout};
///
/// let ids = CuckooFilter::builder()
///     .capacity(200_000)
///     .false_positive_rate(0.001)
///     .layout(Layout::SemiSorted)
///     .seed(7)
///     .backend(Backend::Scalar)
///     .build()?;
/// assert_eq!(ids.fingerprint_bits(), 13);
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[derive(Clone, Debug)]
pub struct CuckooBuilder<H = Stable> {
    settings: CommonSettings,
    bits: Option<u32>,
    layout: Layout,
    slots: u32,
    candidates: u32,
    backend: Backend,
    threads: Threads,
    hasher: H,
}

impl Default for CuckooBuilder {
    fn default() -> Self {
        let shape = Shape::standard(Layout::default());
        Self {
            settings: CommonSettings::default(),
            bits: None,
            layout: shape.layout(),
            slots: shape.slots(),
            candidates: shape.candidates(),
            backend: Backend::detect(),
            threads: Threads(1),
            hasher: Stable,
        }
    }
}

impl<H> CuckooBuilder<H> {
    /// Sets how many distinct keys must fit.
    #[must_use]
    pub fn capacity(mut self, capacity: usize) -> Self {
        self.settings.capacity = Some(capacity);
        self
    }

    /// Sets the highest false-positive rate allowed at capacity. The default is 0.001.
    ///
    /// It replaces an earlier [`fingerprint_bits`](Self::fingerprint_bits).
    #[must_use]
    pub fn false_positive_rate(mut self, rate: f64) -> Self {
        (self.settings.rate, self.bits) = (rate, None);
        self
    }

    /// Sets the width of a fingerprint, from 4 to 32 bits, in place of a rate.
    ///
    /// Very short fingerprints cannot fill a large table. The table then gets more buckets, so
    /// that the capacity still fits.
    #[must_use]
    pub fn fingerprint_bits(mut self, bits: u32) -> Self {
        self.bits = Some(bits);
        self
    }

    /// Sets how fingerprints are stored. The default is [`Layout::Packed`].
    #[must_use]
    pub fn layout(mut self, layout: Layout) -> Self {
        self.layout = layout;
        self
    }

    /// Sets the slots per bucket: 2, 4 or 8. The default, 4, is the one with vector lookups.
    #[must_use]
    pub fn slots_per_bucket(mut self, slots: u32) -> Self {
        self.slots = slots;
        self
    }

    /// Sets the candidate buckets per key: 2 or 4. The default, 2, is the one with vector lookups.
    #[must_use]
    pub fn candidates(mut self, candidates: u32) -> Self {
        self.candidates = candidates;
        self
    }

    /// Sets the backend. The default is [`Backend::detect`].
    #[must_use]
    pub fn backend(mut self, backend: Backend) -> Self {
        self.backend = backend;
        self
    }

    /// Sets how many threads [`build_from`](Self::build_from) may use. The default is 1, and without the
    /// `std` feature there is only ever one. The filter's bytes do not depend on it.
    #[must_use]
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = Threads(threads);
        self
    }

    /// Sets the seed of the hash. The default is 0.
    ///
    /// Choose a secret, random one if an adversary may pick the keys.
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// Notes how the command line should read keys for this filter. The default is text.
    #[must_use]
    pub fn key_type(mut self, key_type: KeyType) -> Self {
        self.settings.key_type = key_type;
        self
    }

    /// Hashes keys with a `BuildHasher`, for types that only implement `Hash`.
    ///
    /// ```
    /// let builder = coucal::CuckooFilter::builder().capacity(100);
    /// let mut edges = builder.hasher(ahash::RandomState::new()).build()?;
    /// edges.insert(("a", "b"))?;
    /// assert!(edges.contains(("a", "b")));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// **With `Hash`, the type is part of the key**: after `insert(7u64)`, `contains(7)` is false, because
    /// a bare `7` is an `i32`. [`hasher_for`](Self::hasher_for) rules that mistake out.
    ///
    /// Such hashes differ between builds and machines, so the filter cannot be saved or merged:
    ///
    /// ```compile_fail,E0599
    /// let builder = coucal::CuckooFilter::builder().capacity(100);
    /// builder.hasher(ahash::RandomState::new()).build().unwrap().to_bytes();
    /// ```
    pub fn hasher<S: BuildHasher>(self, hasher: S) -> CuckooBuilder<S> {
        self.with_hasher(hasher)
    }

    /// [`hasher`](Self::hasher), for keys of the one type `T`. Keys of any other type do not compile.
    pub fn hasher_for<T: Hash + ?Sized, S: BuildHasher>(self, hasher: S) -> CuckooBuilder<TypedHasher<T, S>> {
        self.with_hasher(TypedHasher::new(hasher))
    }

    fn with_hasher<S>(self, hasher: S) -> CuckooBuilder<S> {
        let Self { settings, bits, layout, slots, candidates, backend, threads, .. } = self;
        CuckooBuilder { settings, bits, layout, slots, candidates, backend, threads, hasher }
    }

    fn dimensions(&self) -> Result<(Geometry, FilterParams), BuildError> {
        let params = self.settings.params()?;
        let shape = Shape::new(self.layout, self.slots, self.candidates)?;
        let (geometry, rate) = match self.bits {
            Some(bits) => sizing::for_bits(shape, params.capacity, bits)?,
            None => (sizing::for_rate(shape, params.capacity, params.rate)?, params.rate),
        };
        Ok((geometry, FilterParams { rate, ..params }))
    }

    /// The size and rate of the filter, without building it.
    ///
    /// # Errors
    /// If a setting is missing or out of range.
    pub fn estimate(&self) -> Result<Estimate, BuildError> {
        let (geometry, params) = self.dimensions()?;
        Ok(Estimate {
            size_in_bytes: geometry.table_bytes(),
            expected_false_positive_rate: sizing::expected_rate(geometry, params.capacity),
            reads_per_lookup: self.candidates,
        })
    }

    /// Makes the empty filter.
    ///
    /// # Errors
    /// If a setting is missing or out of range, or the memory cannot be had.
    pub fn build(self) -> Result<CuckooFilter<H>, BuildError> {
        let (geometry, params) = self.dimensions()?;
        let state = Fixed::new(Table::zeroed(geometry)?, params, 0, supported(self.backend)?);
        Ok(CuckooFilter { state, hasher: self.hasher })
    }

    /// Makes a filter that holds each distinct key once, on as many [`threads`](Self::threads) as are set.
    ///
    /// Keys may repeat, and are told apart by their 64-bit hash. The capacity defaults to the number of
    /// distinct keys. The filter's bytes depend neither on the order of the keys nor on the threads.
    ///
    /// It needs 8 bytes a key while it runs, except for [`Prehashed`](crate::Prehashed) keys that are
    /// already distinct and in rising order.
    ///
    /// ```
    /// let ids = coucal::CuckooFilter::builder().threads(2).build_from(&[3u64, 1, 3, 2])?;
    /// assert_eq!((ids.len(), ids.capacity(), ids.count(3)), (3, 3, 1));
    /// # Ok::<(), coucal::BuildError>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`build`](Self::build); if there are more distinct keys than a capacity that was given; or
    /// if the keys collide, which by chance they do less than once in a billion builds.
    pub fn build_from<K: Sync>(mut self, keys: &[K]) -> Result<CuckooFilter<H>, BuildError>
    where
        H: KeyHasher<K> + Sync,
    {
        // Wrong settings are refused before the keys are hashed.
        let (capacity, threads) = (self.settings.capacity, self.threads.for_keys(keys.len()));
        self.settings.capacity = capacity.or(Some(0));
        self.dimensions()?;

        let backend = supported(self.backend)?;
        let hashes = bulk::sorted_distinct_hashes(&self.hasher, keys, self.settings.seed, backend, threads)?;
        let capacity = capacity.unwrap_or(hashes.len());
        if hashes.len() > capacity {
            return Err(BuildError::TooManyKeys { keys: hashes.len() as u64, capacity: capacity as u64 });
        }
        let mut filter = self.capacity(capacity).build()?;
        bulk::fill(&mut filter.state.table, &hashes, threads).map_err(|cause| match cause {
            InsertError::OutOfMemory | InsertError::MemoryLimit => {
                BuildError::OutOfMemory { bytes: filter.size_in_bytes() as u64 }
            }
            InsertError::Full | InsertError::TooManyCopies => BuildError::KeysCollide,
        })?;
        filter.state.len = hashes.len() as u64;
        Ok(filter)
    }
}
