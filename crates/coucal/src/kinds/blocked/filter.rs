//! The aliases of the blocked filter.

use super::Blocked;
use crate::api::access::Plain;
use crate::{BuilderOf, FilterOf, Stable};

/// A fixed-size filter whose lookups usually read one cache line, where a [`CuckooFilter`](crate::CuckooFilter) reads two.
///
/// It takes 17.6 bits a key, 30% more than a `CuckooFilter` at a rate of 0.1%. For that, batch lookups
/// are faster in a filter too large for the CPU's caches, and inserts and removals are faster at any size.
/// Its fingerprints have one width, so it is no smaller at higher rates, and cannot go below 0.05%.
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
/// let filter = coucal::BlockedFilter::builder().capacity(1000).seed(7).build()?;
/// assert_eq!(filter.seed(), 7);
/// # Ok::<(), coucal::BuildError>(())
/// ```
pub type BlockedBuilder<H = Stable> = BuilderOf<Plain<Blocked>, H>;
