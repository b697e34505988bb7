//! The settings of a Bloom filter of either kind.

use core::marker::PhantomData;

use coucal_core::terms::Request;

use crate::BloomFilter;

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
    pub(crate) request: Request,
    filter: PhantomData<F>,
}

impl<F> Default for BloomBuilder<F> {
    fn default() -> Self {
        Self { request: Request::default(), filter: PhantomData }
    }
}

impl<F> BloomBuilder<F> {
    /// Sets how many distinct keys must fit.
    #[must_use]
    pub fn capacity(mut self, capacity: usize) -> Self {
        self.request.capacity = Some(capacity);
        self
    }

    /// Sets the highest false-positive rate allowed at capacity. The default is 0.001.
    #[must_use]
    pub fn false_positive_rate(mut self, rate: f64) -> Self {
        self.request.rate = rate;
        self
    }

    coucal_core::request_setters!();
}
