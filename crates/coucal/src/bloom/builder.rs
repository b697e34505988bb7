//! The settings of a Bloom filter of either kind.

use core::marker::PhantomData;

use super::sizing::Dimensions;
use crate::params::CommonSettings;
use crate::{BloomFilter, BuildError, Estimate, KeyType};

/// The settings of a [`BloomFilter`] or a [`CountingBloomFilter`](crate::CountingBloomFilter).
/// Only the capacity must be given.
///
/// ```
/// let filter = coucal::BloomFilter::builder().capacity(1000).false_positive_rate(0.01).seed(7).build()?;
/// assert_eq!(filter.seed(), 7);
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[derive(Clone, Debug)]
pub struct BloomBuilder<F = BloomFilter> {
    pub(crate) settings: CommonSettings,
    filter: PhantomData<F>,
}

impl<F> Default for BloomBuilder<F> {
    fn default() -> Self {
        Self { settings: CommonSettings::default(), filter: PhantomData }
    }
}

impl<F> BloomBuilder<F> {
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

    pub(super) fn estimate_with_cells_of(&self, cell_bits: u32) -> Result<Estimate, BuildError> {
        let params = self.settings.params()?;
        let size = Dimensions::new(params.capacity, params.rate)?;
        Ok(Estimate {
            size_in_bytes: size.table_bytes(cell_bits),
            expected_false_positive_rate: size.rate(params.capacity, 0.0),
            reads_per_lookup: size.probes,
        })
    }
}
