//! The aliases of the Bloom filters, and the method that only the classic one has.

use super::{Bloom, CountingBloom};
use crate::api::access::{Infallible, NotRemovable, Plain};
use crate::{BuilderOf, FilterOf, MergeError, Stable};

/// A classic Bloom filter. It cannot delete, but it joins with another by plain OR, and is the smallest
/// filter here at most rates above 1.1%. Its rate can be as low as 1e-15.
///
/// ```
/// let mut birds = coucal::BloomFilter::new(1000, 0.01)?;
/// let mut parasites = birds.clone();
/// birds.insert_many(&["coucal", "koel"]);
/// parasites.insert_many(&["koel", "tick"]);
///
/// let mut either = birds.clone();
/// either.merge(&parasites)?;
/// assert!(either.contains("coucal") && either.contains("tick"));
/// birds.intersect(&parasites)?;
/// assert!(birds.contains("koel") && !birds.contains("coucal"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// ```compile_fail,E0599
/// coucal::BloomFilter::new(1000, 0.01).unwrap().remove("koel");
/// ```
pub type BloomFilter<H = Stable> = FilterOf<Plain<Bloom, Infallible, NotRemovable>, H>;

/// The settings of a [`BloomFilter`]. Only the capacity must be given.
///
/// ```
/// let filter = coucal::BloomFilter::builder().capacity(1000).false_positive_rate(0.01).seed(7).build()?;
/// assert_eq!(filter.seed(), 7);
/// # Ok::<(), coucal::BuildError>(())
/// ```
///
/// ```compile_fail,E0599
/// coucal::BloomFilter::builder().layout(coucal::Layout::Packed);
/// ```
pub type BloomBuilder<H = Stable> = BuilderOf<Plain<Bloom, Infallible, NotRemovable>, H>;

/// A Bloom filter with a 4-bit counter in place of each bit. It deletes, at four times the size of a
/// [`BloomFilter`]. What a counter cannot hold is counted on the side, so keys may repeat without limit.
///
/// ```
/// let mut filter = coucal::CountingBloomFilter::new(1000, 0.01)?;
/// filter.insert_many(&["coucal", "coucal", "koel"]);
/// assert_eq!(filter.count("coucal"), 2);
/// assert!(filter.remove("koel"));
/// assert!(!filter.contains("koel"));
/// # Ok::<(), coucal::BuildError>(())
/// ```
pub type CountingBloomFilter<H = Stable> = FilterOf<Plain<CountingBloom, Infallible>, H>;

/// The settings of a [`CountingBloomFilter`]. Only the capacity must be given.
pub type CountingBloomBuilder<H = Stable> = BuilderOf<Plain<CountingBloom, Infallible>, H>;

impl FilterOf<Plain<Bloom, Infallible, NotRemovable>> {
    /// Makes this filter the intersection of both: it keeps every key that is in each.
    ///
    /// The false-positive rate is at most that of either, and `len` becomes an upper bound.
    ///
    /// # Errors
    /// If the filters were built with different settings. Nothing changes then.
    #[doc(alias = "intersection")]
    pub fn intersect(&mut self, other: &Self) -> Result<(), MergeError> {
        self.labels.merge(&other.labels, || self.state.table.intersect(&other.state.table))
    }
}
