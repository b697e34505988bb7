//! The aliases of the blocked filter.

use super::Blocked;
use crate::api::access::Plain;
use crate::{BuilderOf, FilterOf, Layout, Stable};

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
pub type BlockedFilter<H = Stable> = FilterOf<Plain<Blocked>, H>;

/// The settings of a [`BlockedFilter`]. Only the capacity must be given.
///
/// ```
/// let filter = coucal::BlockedFilter::builder().capacity(1000).layout(coucal::Layout::SemiSorted).build()?;
/// assert_eq!(filter.layout(), coucal::Layout::SemiSorted);
/// # Ok::<(), coucal::BuildError>(())
/// ```
pub type BlockedBuilder<H = Stable> = BuilderOf<Plain<Blocked>, H>;

impl<H> FilterOf<Plain<Blocked>, H> {
    /// How fingerprints are stored.
    pub fn layout(&self) -> Layout {
        self.state.table.mapping().layout()
    }
}
