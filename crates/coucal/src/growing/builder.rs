//! The settings of a growing filter.

use core::hash::{BuildHasher, Hash};

use coucal_core::geometry::Shape;
use coucal_core::sizing;

use super::identity::{Identity, MOST_LAYERS};
use super::layers::Layers;
use super::settings::GrowthSettings;
use super::{GrowingFilter, totals};
use crate::params::{CommonSettings, supported};
use crate::{Backend, BuildError, Estimate, KeyType, Layout, Stable, TypedHasher};

/// The first layer's part of the promised rate. The rest is for the layers that may follow.
const FIRST_SHARE: f64 = 0.5;

/// The settings of a [`GrowingFilter`]. Only the capacity must be given.
///
/// ```
/// use coucal::{GrowingFilter, InsertError};
///
/// let mut seen = GrowingFilter::builder().capacity(1000).memory_limit(64 << 10).build()?;
/// let refusal = (0..).find_map(|id: u64| seen.insert(id).err());
/// assert_eq!(refusal, Some(InsertError::MemoryLimit));
/// assert!(seen.size_in_bytes() <= 64 << 10);
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[derive(Clone, Debug)]
pub struct GrowingBuilder<H = Stable> {
    settings: CommonSettings,
    layout: Layout,
    backend: Backend,
    memory_limit: Option<u64>,
    max_layers: u8,
    grow_to: usize,
    hasher: H,
}

impl Default for GrowingBuilder {
    fn default() -> Self {
        Self {
            settings: CommonSettings::default(),
            layout: Layout::default(),
            backend: Backend::detect(),
            memory_limit: None,
            max_layers: MOST_LAYERS,
            grow_to: 0,
            hasher: Stable,
        }
    }
}

impl<H> GrowingBuilder<H> {
    /// Sets how many distinct keys fit before the filter first grows.
    #[must_use]
    pub fn capacity(mut self, capacity: usize) -> Self {
        self.settings.capacity = Some(capacity);
        self
    }

    /// Names the most keys that you expect. Up to that many the filter has one layer, which makes lookups
    /// faster, and filters of any sizes merge. Memory still starts at the first capacity and follows the keys.
    ///
    /// It is no limit: past it, the filter adds layers. Each doubling of the bound costs about 1.2 bits a key.
    ///
    /// ```
    /// let mut seen = coucal::GrowingFilter::builder().capacity(100).grow_to(1_000_000).build()?;
    /// assert!(seen.size_in_bytes() < 1000);
    /// (0..50_000).try_for_each(|id| seen.insert(id))?;
    /// assert_eq!(seen.layers(), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn grow_to(mut self, keys: usize) -> Self {
        self.grow_to = keys;
        self
    }

    /// Sets the highest false-positive rate allowed at any size. The default is 0.001.
    #[must_use]
    pub fn false_positive_rate(mut self, rate: f64) -> Self {
        self.settings.rate = rate;
        self
    }

    /// Sets how fingerprints are stored. The default is [`Layout::Packed`].
    #[must_use]
    pub fn layout(mut self, layout: Layout) -> Self {
        self.layout = layout;
        self
    }

    /// Sets the backend. The default is [`Backend::detect`].
    #[must_use]
    pub fn backend(mut self, backend: Backend) -> Self {
        self.backend = backend;
        self
    }

    /// Sets a ceiling on the filter's size, which is saved with it. An insert that would pass it
    /// returns [`MemoryLimit`](crate::InsertError::MemoryLimit).
    #[must_use]
    pub fn memory_limit(mut self, bytes: usize) -> Self {
        self.memory_limit = Some(bytes as u64);
        self
    }

    /// Sets a ceiling on the number of layers, and so on the time of a lookup. There is always one layer.
    ///
    /// It also bounds the distinct keys, at about 2^`layers` - 1 times what the first layer holds. It is saved
    /// with the filter, and an insert that would pass it returns [`Full`](crate::InsertError::Full).
    #[must_use]
    pub fn max_layers(mut self, layers: usize) -> Self {
        self.max_layers = layers.clamp(1, MOST_LAYERS.into()) as u8;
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

    /// Hashes keys with a `BuildHasher`, for types that only implement `Hash`. The filter then
    /// cannot be saved or merged. **With `Hash`, `7u64` and a bare `7` are different keys**; see
    /// [`hasher_for`](Self::hasher_for).
    pub fn hasher<S: BuildHasher>(self, hasher: S) -> GrowingBuilder<S> {
        self.with_hasher(hasher)
    }

    /// [`hasher`](Self::hasher), for keys of the one type `T`. Keys of any other type do not compile.
    pub fn hasher_for<T: Hash + ?Sized, S: BuildHasher>(self, hasher: S) -> GrowingBuilder<TypedHasher<T, S>> {
        self.with_hasher(TypedHasher::new(hasher))
    }

    fn with_hasher<S>(self, hasher: S) -> GrowingBuilder<S> {
        let Self { settings, layout, backend, memory_limit, max_layers, grow_to, .. } = self;
        GrowingBuilder { settings, layout, backend, memory_limit, max_layers, grow_to, hasher }
    }

    fn growth_settings(&self) -> Result<GrowthSettings, BuildError> {
        let (params, shape) = (self.settings.params()?, Shape::standard(self.layout));
        sizing::check_rate(params.rate, sizing::lowest_rate(shape) / FIRST_SHARE)?;
        let (bound, share) = (self.grow_to as u64, params.rate * FIRST_SHARE);
        let first = Identity::at_rate(sizing::for_rate(shape, params.capacity.max(bound), share)?, share);
        Ok(GrowthSettings::new(params, first, (bound != 0).then_some(bound), self.memory_limit, self.max_layers))
    }

    /// The size and rate of the filter at its first capacity, without building it.
    ///
    /// # Errors
    /// If a setting is missing or out of range.
    pub fn estimate(&self) -> Result<Estimate, BuildError> {
        let GrowthSettings { params, first, reservation, spare_counts, .. } = self.growth_settings()?;
        Ok(Estimate {
            size_in_bytes: totals::size_in_bytes(reservation.table_bytes(&first), 0, spare_counts),
            expected_false_positive_rate: sizing::expected_rate(first.geometry, params.capacity),
            reads_per_lookup: 2,
        })
    }

    /// Makes the empty filter.
    ///
    /// # Errors
    /// If a setting is missing or out of range, or the memory cannot be had or is over the limit.
    pub fn build(self) -> Result<GrowingFilter<H>, BuildError> {
        let needed = self.estimate()?.size_in_bytes;
        if let Some(limit) = self.memory_limit.filter(|&limit| limit < needed) {
            return Err(BuildError::MemoryLimit { needed, limit });
        }
        Ok(GrowingFilter {
            state: Layers::empty(self.growth_settings()?, supported(self.backend)?)?,
            hasher: self.hasher,
        })
    }
}
