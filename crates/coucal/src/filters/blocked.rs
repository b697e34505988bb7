//! The filter whose lookups read one cache line.

use super::methods::*;
use crate::kinds::Blocked;

define_filter! {
    /// A fixed-size filter whose lookups usually read one cache line, where a [`CuckooFilter`](crate::CuckooFilter) reads two.
    ///
    /// Its batches are faster in a filter too large for the CPU's caches, and so are its inserts and removals. It has two
    /// layouts:
    ///
    /// | Layout | Bits a key at 0.1% | Rates | |
    /// |---|---|---|---|
    /// | [`Layout::Packed`] | 17.6 | from 0.05% up, all at about that size | the faster, and the default at those rates |
    /// | [`Layout::SemiSorted`] | 13.3 | from 1e-6 up | smaller than a Bloom filter at 0.1% and below |
    ///
    /// Its operations, promises and errors are those of a `CuckooFilter`.
    ///
    /// ```
    /// let mut sessions = coucal::BlockedFilter::new(1_000_000, 0.001)?;
    /// sessions.insert("s:9f3c")?;
    /// assert!(sessions.contains("s:9f3c") && sessions.remove("s:9f3c"));
    /// assert!(sessions.size_in_bytes() < 2_200_000);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    BlockedFilter(Blocked);

    /// The settings of a [`BlockedFilter`]. Only the capacity must be given.
    ///
    /// ```
    /// let filter = coucal::BlockedFilter::builder().capacity(1000).layout(coucal::Layout::SemiSorted).build()?;
    /// assert_eq!(filter.layout(), coucal::Layout::SemiSorted);
    /// # Ok::<(), coucal::BuildError>(())
    /// ```
    BlockedBuilder;
}

impl BlockedFilter {
    new_method!();
    builder_method!(BlockedBuilder);
}

impl<H> BlockedFilter<H> {
    inserting_methods!(&mut, pub);
    removing_methods!(&mut, pub);
    counting_method!();
    reading_methods!(H, pub);
    clearing_method!(&mut, pub);
    hasher_method!();
    backend_methods!();

    /// How fingerprints are stored.
    pub fn layout(&self) -> Layout {
        self.table.mapping().layout()
    }
}

impl BlockedFilter {
    saving_methods!();
    merging_method!(&mut);
    #[cfg(feature = "patch")]
    patching_methods!();
}

can_remove!(BlockedFilter<H>);

impl<H> BlockedBuilder<H> {
    layout_setting!();
    backend_setting!();
}
