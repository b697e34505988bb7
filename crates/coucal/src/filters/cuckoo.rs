//! The cuckoo filter of fixed size.

use super::methods::*;
use crate::kinds::Cuckoo;

/// What a cuckoo table tells of its shape, whether or not threads share it.
macro_rules! shape_methods {
    () => {
        /// How fingerprints are stored.
        pub fn layout(&self) -> Layout {
            self.table.geometry().shape().layout()
        }

        /// The width of a fingerprint.
        pub fn fingerprint_bits(&self) -> u32 {
            self.table.geometry().bits()
        }

        /// The slots in each bucket.
        pub fn slots_per_bucket(&self) -> u32 {
            self.table.geometry().shape().slots()
        }

        /// The candidate buckets of each key.
        pub fn candidates(&self) -> u32 {
            self.table.geometry().shape().candidates()
        }
    };
}

/// The settings of its shape.
macro_rules! shape_settings {
    () => {
        setters! {
            /// Sets the width of a fingerprint, from 4 to 32 bits, in place of a rate. Whichever of the two is set last holds.
            ///
            /// Very short fingerprints cannot fill a large table. The table then gets more buckets, so
            /// that the capacity still fits.
            fingerprint_bits(bits: u32) => |options| options.settings.fingerprint_bits = Some(bits);

            /// Sets the slots per bucket: 2, 4 or 8. Only the default, 4, has vector lookups.
            slots_per_bucket(slots: u32) => |options| options.settings.slots_per_bucket = Some(slots);

            /// Sets the candidate buckets per key: 2 or 4. Only the default, 2, has vector lookups.
            candidates(candidates: u32) => |options| options.settings.candidates = Some(candidates);
        }
    };
}

pub(super) use {shape_methods, shape_settings};

define_filter! {
    /// A cuckoo filter of fixed size: the one to start with.
    ///
    /// Capacity and rate are promises: that many inserts fit, however they repeat, and at that fill the rate of false
    /// positives is at most the one asked for, which can be as low as 2e-9. A key that was inserted and not removed is
    /// always found. The filter is a multiset: each insert stores a copy, which needs its own removal.
    ///
    /// ```
    /// let mut sessions = coucal::CuckooFilter::new(1_000_000, 0.001)?;
    /// sessions.insert("s:9f3c")?;
    /// assert!(sessions.contains("s:9f3c"));
    /// assert_eq!((sessions.len(), sessions.capacity()), (1, 1_000_000));
    /// assert!(sessions.size_in_bytes() < 1_700_000);
    ///
    /// sessions.clear();
    /// assert!(sessions.is_empty());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    CuckooFilter(Cuckoo);

    /// The settings of a [`CuckooFilter`]. Only the capacity must be given, and `build_from` does not need that.
    ///
    /// ```
    /// use coucal::{Backend, CuckooFilter, Layout};
    ///
    /// let ids = CuckooFilter::builder()
    ///     .capacity(200_000)
    ///     .false_positive_rate(0.001)
    ///     .layout(Layout::SemiSorted)
    ///     .seed(7)
    ///     .backend(Backend::Scalar)
    ///     .build()?;
    /// assert_eq!(ids.fingerprint_bits(), 13);
    /// # Ok::<(), coucal::BuildError>(())
    /// ```
    CuckooBuilder;
}

impl CuckooFilter {
    new_method!();
    builder_method!(CuckooBuilder);
}

impl<H> CuckooFilter<H> {
    inserting_methods!(&mut, pub);
    removing_methods!(&mut, pub);
    counting_method!();
    reading_methods!(H, pub);
    clearing_method!(&mut, pub);
    hasher_method!();
    backend_methods!();
    shape_methods!();
}

impl CuckooFilter {
    saving_methods!();
    merging_method!(&mut);
    #[cfg(feature = "patch")]
    patching_methods!();
}

can_remove!(CuckooFilter<H>);

impl<H> CuckooBuilder<H> {
    layout_setting!();
    backend_setting!();
    shape_settings!();
}
