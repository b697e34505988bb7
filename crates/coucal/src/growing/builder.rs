//! The settings of a growing filter.

use alloc::vec;
use core::hash::BuildHasher;

use coucal_core::geometry::Shape;
use coucal_core::sizing;
use coucal_core::terms::{Request, check_rate};

use super::GrowingFilter;
use super::layer::Layer;
use super::layers::{Layers, MOST_LAYERS, share};
use crate::{Backend, BuildError, Layout, Stable};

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
    request: Request,
    layout: Layout,
    backend: Backend,
    memory_limit: Option<u64>,
    max_layers: u8,
    hasher: H,
}

impl Default for GrowingBuilder {
    fn default() -> Self {
        Self {
            request: Request::default(),
            layout: Layout::default(),
            backend: Backend::detect(),
            memory_limit: None,
            max_layers: MOST_LAYERS,
            hasher: Stable,
        }
    }
}

impl<H> GrowingBuilder<H> {
    /// Sets how many distinct keys fit before the filter first grows.
    #[must_use]
    pub fn capacity(mut self, capacity: usize) -> Self {
        self.request.capacity = Some(capacity);
        self
    }

    /// Sets the highest false-positive rate allowed at any size. The default is 0.001.
    #[must_use]
    pub fn false_positive_rate(mut self, rate: f64) -> Self {
        self.request.rate = rate;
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

    /// Sets a ceiling on the number of layers, and so on the time of a lookup. It is saved with the
    /// filter. An insert that would pass it returns [`Full`](crate::InsertError::Full). There is
    /// always one layer.
    #[must_use]
    pub fn max_layers(mut self, layers: usize) -> Self {
        self.max_layers = layers.clamp(1, MOST_LAYERS.into()) as u8;
        self
    }

    coucal_core::request_setters!();

    /// Hashes keys with a `BuildHasher`, for types that only implement `Hash`. The filter then
    /// cannot be saved or merged.
    pub fn hasher<S: BuildHasher>(self, hasher: S) -> GrowingBuilder<S> {
        let Self { request, layout, backend, memory_limit, max_layers, .. } = self;
        GrowingBuilder { request, layout, backend, memory_limit, max_layers, hasher }
    }

    /// Makes the empty filter.
    ///
    /// # Errors
    /// If a setting is missing or out of range, or the memory cannot be had or is over the limit.
    pub fn build(self) -> Result<GrowingFilter<H>, BuildError> {
        let Self { memory_limit, max_layers, .. } = self;
        let (terms, shape) = (self.request.terms()?, Shape::standard(self.layout));
        check_rate(terms.rate, sizing::lowest_rate(shape) / share(1.0, 0))?;
        let geometry = sizing::for_rate(shape, terms.capacity, share(terms.rate, 0))?;
        if let Some(limit) = memory_limit.filter(|&limit| limit < geometry.table_bytes()) {
            return Err(BuildError::MemoryLimit { needed: geometry.table_bytes(), limit });
        }
        let mut first = Layer::empty(geometry, sizing::capacity_of(geometry, share(terms.rate, 0)))?;
        first.table.set_backend(self.backend)?;
        let state = Layers { layers: vec![first], terms, len: 0, memory_limit, max_layers };
        Ok(GrowingFilter { state, hasher: self.hasher })
    }
}
