//! The classic Bloom filter.

use coucal_core::error::MergeError;

use crate::cells::{Cells, bloom_methods};

/// A classic Bloom filter. It cannot delete, but it never refuses a key, joins with another by
/// plain OR, and is the smallest filter here at rates above about 3%.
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
#[derive(Clone)]
pub struct BloomFilter {
    cells: Cells<1>,
}

bloom_methods!(BloomFilter, Bloom);

impl BloomFilter {
    /// Makes this filter the union of both, as if the other's keys had been inserted.
    ///
    /// # Errors
    /// If the filters were built with different settings. Nothing changes then.
    #[doc(alias = "union")]
    pub fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
        self.cells.combine(&other.cells, |ours, theirs| ours | theirs)?;
        self.cells.len = self.cells.len.saturating_add(other.cells.len);
        Ok(())
    }

    /// Makes this filter the intersection of both: it keeps every key that is in each.
    ///
    /// The false-positive rate is at most that of either, and `len` becomes an upper bound.
    ///
    /// # Errors
    /// If the filters were built with different settings. Nothing changes then.
    #[doc(alias = "intersection")]
    pub fn intersect(&mut self, other: &Self) -> Result<(), MergeError> {
        self.cells.combine(&other.cells, |ours, theirs| ours & theirs)?;
        self.cells.len = self.cells.len.min(other.cells.len);
        Ok(())
    }
}
