//! The cuckoo filter of fixed size that threads share.

use super::cuckoo::{CuckooFilter, shape_methods, shape_settings};
use super::methods::*;
use crate::kinds::cuckoo::shared::SharedCuckoo;

define_filter! {
    /// A [`CuckooFilter`] whose every operation works through `&self`.
    ///
    /// Lookups take no lock and write no shared memory. A key whose insert has returned, and which
    /// nobody removes, is never missed, even while it is being moved. Writers share one lock, so writes
    /// do not scale with threads. Saving holds that lock while lookups go on.
    ///
    /// The layout is always packed, and there is no choice of backend: a vector load may not race with a write.
    /// It converts to and from a `CuckooFilter` with `into`, and their files are interchangeable.
    ///
    /// ```
    /// use coucal::{ConcurrentFilter, CuckooFilter};
    ///
    /// let filter = ConcurrentFilter::new(10_000, 0.001)?;
    /// filter.insert("stays")?;
    /// std::thread::scope(|threads| {
    ///     threads.spawn(|| (0..9000).for_each(|id| filter.insert(id).unwrap()));
    ///     threads.spawn(|| (0..9000).for_each(|_| assert!(filter.contains("stays"))));
    /// });
    /// assert_eq!(CuckooFilter::from(filter).len(), 9001);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ConcurrentFilter(SharedCuckoo);

    /// The settings of a [`ConcurrentFilter`]. Only the capacity must be given.
    ConcurrentBuilder;
}

impl ConcurrentFilter {
    new_method!();
    builder_method!(ConcurrentBuilder);
}

impl<H> ConcurrentFilter<H> {
    inserting_methods!(&, pub);
    removing_methods!(&, pub);
    counting_method!();
    reading_methods!(H, pub);
    clearing_method!(&, pub);
    hasher_method!();
    shape_methods!();
}

impl ConcurrentFilter {
    saving_methods!();
    merging_method!(&);
}

share_filter!(ConcurrentFilter, CuckooFilter);

impl<H> ConcurrentBuilder<H> {
    shape_settings!();
}
