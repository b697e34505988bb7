//! The Bloom filter that can delete.

use coucal_core::error::MergeError;
use coucal_core::hasher::{Hashing, Stable};
use coucal_core::key::Key;

use crate::cells::{Cells, bloom_methods};

const FULL: u8 = Cells::<4>::FULL;

/// A Bloom filter with a 4-bit counter in place of each bit. It deletes and never refuses a key,
/// at four times the size of a [`BloomFilter`](crate::BloomFilter).
///
/// A counter that reaches 15 stays there for good, so that no key is lost.
///
/// ```
/// let mut filter = coucal::CountingBloomFilter::new(1000, 0.01)?;
/// filter.insert_many(&["coucal", "coucal", "koel"]);
/// assert_eq!(filter.count("coucal"), 2);
/// assert!(filter.remove("koel"));
/// assert!(!filter.contains("koel"));
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[derive(Clone)]
pub struct CountingBloomFilter {
    cells: Cells<4>,
}

bloom_methods!(CountingBloomFilter, CountingBloom);

fn remove(cells: &mut Cells<4>, hash: u64) -> bool {
    let present = cells.contains(hash);
    if present {
        cells.update(hash, |counter| if counter == FULL { FULL } else { counter.saturating_sub(1) });
        cells.len = cells.len.saturating_sub(1);
    }
    present
}

impl CountingBloomFilter {
    /// Removes one copy of a key, and says whether there seemed to be one. If not, nothing changes.
    ///
    /// **Only remove keys that you inserted, and no more often than you inserted them.** Any other
    /// key may be a false positive, and removing it can lose the keys that share its counters.
    pub fn remove<K: Key>(&mut self, key: K) -> bool {
        let hash = key.stable_hash(self.seed());
        remove(&mut self.cells, hash)
    }

    /// Calls [`remove`](Self::remove), whose warning applies, on each key, and says how many were removed.
    pub fn remove_many<K: Key>(&mut self, keys: &[K]) -> usize {
        let mut removed = 0;
        let remove_one = |cells: &mut _, hash| removed += usize::from(remove(cells, hash));
        Stable.with_batch(keys, self.seed(), |batch| self.cells.each(batch, remove_one));
        removed
    }

    /// How many copies of a key there seem to be. It may be too high, and it stops at 15.
    pub fn count<K: Key>(&self, key: K) -> usize {
        self.cells.values(key.stable_hash(self.seed())).min().unwrap_or(0).into()
    }

    /// Adds a copy of every key in `other`.
    ///
    /// # Errors
    /// If the filters were built with different settings. Nothing changes then.
    pub fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
        let sum = |ours: u8, theirs: u8| ((ours & FULL) + (theirs & FULL)).min(FULL);
        self.cells.combine(&other.cells, |ours, theirs| sum(ours, theirs) | sum(ours >> 4, theirs >> 4) << 4)?;
        self.cells.len = self.cells.len.saturating_add(other.cells.len);
        Ok(())
    }
}
