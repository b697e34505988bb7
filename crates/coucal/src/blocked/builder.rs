//! The settings of a blocked filter.

use core::hash::{BuildHasher, Hash};

use coucal_core::blocked::{LineMapping, Lines};
use coucal_core::error::SizingError;

use super::{Blocked, BlockedFilter};
use crate::params::{CommonSettings, supported};
use crate::{Backend, BuildError, Estimate, KeyType, Stable, TypedHasher};

/// The settings of a [`BlockedFilter`]. Only the capacity must be given.
///
/// ```
/// let filter = coucal::BlockedFilter::builder().capacity(1000).seed(7).build()?;
/// assert_eq!(filter.seed(), 7);
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[derive(Clone, Debug)]
pub struct BlockedBuilder<H = Stable> {
    settings: CommonSettings,
    backend: Backend,
    hasher: H,
}

impl Default for BlockedBuilder {
    fn default() -> Self {
        Self { settings: CommonSettings::default(), backend: Backend::detect(), hasher: Stable }
    }
}

impl<H> BlockedBuilder<H> {
    /// Sets how many distinct keys must fit.
    #[must_use]
    pub fn capacity(mut self, capacity: usize) -> Self {
        self.settings.capacity = Some(capacity);
        self
    }

    /// Sets the highest false-positive rate allowed at capacity. The default is 0.001.
    #[must_use]
    pub fn false_positive_rate(mut self, rate: f64) -> Self {
        self.settings.rate = rate;
        self
    }

    /// Sets the backend. The default is [`Backend::detect`].
    #[must_use]
    pub fn backend(mut self, backend: Backend) -> Self {
        self.backend = backend;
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

    /// Hashes keys with a `BuildHasher`, for types that only implement `Hash`. The filter then cannot be
    /// saved or merged. **With `Hash`, `7u64` and a bare `7` are different keys**; see [`hasher_for`](Self::hasher_for).
    pub fn hasher<S: BuildHasher>(self, hasher: S) -> BlockedBuilder<S> {
        BlockedBuilder { settings: self.settings, backend: self.backend, hasher }
    }

    /// [`hasher`](Self::hasher), for keys of the one type `T`. Keys of any other type do not compile.
    pub fn hasher_for<T: Hash + ?Sized, S: BuildHasher>(self, hasher: S) -> BlockedBuilder<TypedHasher<T, S>> {
        BlockedBuilder { settings: self.settings, backend: self.backend, hasher: TypedHasher::new(hasher) }
    }

    fn mapping(&self) -> Result<LineMapping, BuildError> {
        let params = self.settings.params()?;
        LineMapping::for_rate(params.capacity, params.rate).map_err(|error| {
            let SizingError::RateTooLow { rate, lowest } = error else { return error.into() };
            BuildError::RateTooLowForBlocked { rate, lowest }
        })
    }

    /// The size and rate of the filter, without building it.
    ///
    /// # Errors
    /// If a setting is missing or out of range.
    pub fn estimate(&self) -> Result<Estimate, BuildError> {
        let (mapping, capacity) = (self.mapping()?, self.settings.params()?.capacity);
        Ok(Estimate {
            size_in_bytes: mapping.table_bytes(),
            expected_false_positive_rate: mapping.expected_rate(capacity),
            reads_per_lookup: 1,
        })
    }

    /// Makes the empty filter.
    ///
    /// # Errors
    /// If a setting is missing or out of range, or the memory cannot be had.
    pub fn build(self) -> Result<BlockedFilter<H>, BuildError> {
        let (mapping, params, backend) = (self.mapping()?, self.settings.params()?, supported(self.backend)?);
        Ok(BlockedFilter {
            state: Blocked { lines: Lines::zeroed(mapping.lines())?, mapping, params, len: 0, backend },
            hasher: self.hasher,
        })
    }
}
