//! The Bloom filters, whose inserts cannot fail.

use core::borrow::Borrow;
use core::convert::Infallible;

use super::methods::*;
use crate::key::hashing::each_run;
use crate::key::reading::{self, Reading, Run};
use crate::kinds::bloom::BloomTable;
use crate::kinds::{Bloom, CountingBloom};

#[inline]
fn add<K, const BITS: u32>(table: &mut BloomTable<BITS>, labels: &Labels, hasher: &impl KeyHasher<K>, key: &K) {
    labels.record(reading::forms(hasher, [key]));
    table.add(match reading::read(labels, hasher, key) {
        Reading::Hash(hash) => hash,
        Reading::Irregular(key) => key.force(labels),
    });
}

fn add_each<K, const BITS: u32>(
    table: &mut BloomTable<BITS>,
    labels: &Labels,
    hasher: &impl KeyHasher<K>,
    keys: impl Iterator<Item: Borrow<K>>,
) {
    let Ok(()) = each_run::<K, _, Infallible>(labels, hasher, keys, |_, run, forms| {
        labels.record(forms);
        match run {
            Run::Batch(batch) => table.add_many(batch),
            Run::Irregular(key) => table.add(key.force(labels)),
        }
        Ok(())
    });
}

/// Inserts that return no `Result`.
macro_rules! adding_methods {
    () => {
        /// Adds a key. It cannot fail: text that is not of the filter's key type is stored as it stands, and past the
        /// capacity the rate rises, as `expected_false_positive_rate` shows. [`FilterMut::insert`] refuses both.
        #[inline]
        pub fn insert<K>(&mut self, key: K)
        where
            H: KeyHasher<K>,
        {
            add(&mut self.table, &self.labels, &self.hasher, &key);
        }

        /// Adds a key unless it seems to be present, and says whether it was added.
        #[inline]
        pub fn insert_unique<K>(&mut self, key: K) -> bool
        where
            H: KeyHasher<K>,
        {
            (!lookups::contains(self.parts(TOKEN), &key)).then(|| self.insert(key)).is_some()
        }

        /// Equivalent to inserting each key, but faster.
        pub fn insert_many<K>(&mut self, keys: &[K])
        where
            H: KeyHasher<K>,
        {
            add_each::<K, _>(&mut self.table, &self.labels, &self.hasher, keys.iter());
        }
    };
}

define_filter! {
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
    BloomFilter(Bloom);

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
    BloomBuilder;
}

impl BloomFilter {
    new_method!();
    builder_method!(BloomBuilder);
}

impl<H> BloomFilter<H> {
    adding_methods!();
    reading_methods!(H, pub);
    clearing_method!(&mut, pub);
    hasher_method!();
}

impl BloomFilter {
    saving_methods!();
    merging_method!(&mut);

    /// Makes this filter the intersection of both: it keeps every key that is in each.
    ///
    /// The false-positive rate is at most that of either, and `len` becomes an upper bound.
    ///
    /// # Errors
    /// If the filters were built with different settings. Nothing changes then.
    #[doc(alias = "intersection")]
    pub fn intersect(&mut self, other: &Self) -> Result<(), MergeError> {
        self.labels.merge(&other.labels, || self.table.intersect(&other.table))
    }
}

define_filter! {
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
    CountingBloomFilter(CountingBloom);

    /// The settings of a [`CountingBloomFilter`]. Only the capacity must be given.
    CountingBloomBuilder;
}

impl CountingBloomFilter {
    new_method!();
    builder_method!(CountingBloomBuilder);
}

impl<H> CountingBloomFilter<H> {
    adding_methods!();
    removing_methods!(&mut, pub);
    counting_method!();
    reading_methods!(H, pub);
    clearing_method!(&mut, pub);
    hasher_method!();
}

impl CountingBloomFilter {
    saving_methods!();
    merging_method!(&mut);
}

can_remove!(CountingBloomFilter<H>);

impl<K, H: KeyHasher<K>> Extend<K> for BloomFilter<H> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        add_each::<K, _>(&mut self.table, &self.labels, &self.hasher, keys.into_iter());
    }
}

impl<K, H: KeyHasher<K>> Extend<K> for CountingBloomFilter<H> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        add_each::<K, _>(&mut self.table, &self.labels, &self.hasher, keys.into_iter());
    }
}
