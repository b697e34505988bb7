//! The aliases of the cuckoo filter of fixed size, and the methods that only they have.

use super::Cuckoo;
use super::state::HasGeometry;
use crate::api::access::{Access, Plain, State};
use crate::{BuilderOf, FilterOf, Layout, Stable};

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
pub type CuckooFilter<H = Stable> = FilterOf<Plain<Cuckoo>, H>;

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
pub type CuckooBuilder<H = Stable> = BuilderOf<Plain<Cuckoo>, H>;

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
#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub type ConcurrentFilter<H = Stable> = FilterOf<crate::kinds::Shared<Cuckoo>, H>;

impl<A: Access<Cuckoo, Table: HasGeometry>, H> FilterOf<State<Cuckoo, A>, H> {
    /// How fingerprints are stored.
    pub fn layout(&self) -> Layout {
        self.state.table.geometry().shape().layout()
    }

    /// The width of a fingerprint.
    pub fn fingerprint_bits(&self) -> u32 {
        self.state.table.geometry().bits()
    }

    /// The slots in each bucket.
    pub fn slots_per_bucket(&self) -> u32 {
        self.state.table.geometry().shape().slots()
    }

    /// The candidate buckets of each key.
    pub fn candidates(&self) -> u32 {
        self.state.table.geometry().shape().candidates()
    }
}

impl<A: Access<Cuckoo>, H> BuilderOf<State<Cuckoo, A>, H> {
    /// Sets the width of a fingerprint, from 4 to 32 bits, in place of a rate. Whichever of the two is set last holds.
    ///
    /// Very short fingerprints cannot fill a large table. The table then gets more buckets, so
    /// that the capacity still fits.
    #[must_use]
    pub fn fingerprint_bits(mut self, bits: u32) -> Self {
        self.settings.fingerprint_bits = Some(bits);
        self
    }

    /// Sets the slots per bucket: 2, 4 or 8. Only the default, 4, has vector lookups.
    #[must_use]
    pub fn slots_per_bucket(mut self, slots: u32) -> Self {
        self.settings.slots_per_bucket = Some(slots);
        self
    }

    /// Sets the candidate buckets per key: 2 or 4. Only the default, 2, has vector lookups.
    #[must_use]
    pub fn candidates(mut self, candidates: u32) -> Self {
        self.settings.candidates = Some(candidates);
        self
    }
}
