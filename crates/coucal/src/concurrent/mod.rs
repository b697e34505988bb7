//! The filter that many threads share.

mod memory;
mod state;

use coucal_core::format::{FilterKind, Header, Save};

use state::Shared;

use crate::operations::{fixed_getters, key_operations};
use crate::{BuildError, CuckooFilter, Stable};

/// A [`CuckooFilter`] whose every operation works through `&self`.
///
/// Readers take no lock and write no shared memory. A key whose insert has returned, and which
/// nobody removes, is never missed, even while it is being moved. Writers share one lock, so writes
/// do not scale with threads; `insert_unique` is atomic. Saving holds that lock while readers go on.
///
/// The layout is always packed, and there is no choice of backend: a vector load may not race with a write.
/// For other settings, build a `CuckooFilter` and convert it with `into`. Files are interchangeable.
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
pub struct ConcurrentFilter<H = Stable> {
    state: Shared,
    hasher: H,
}

impl ConcurrentFilter {
    /// An empty filter for `capacity` distinct keys at this false-positive rate.
    ///
    /// # Errors
    /// Those of [`CuckooFilter::new`].
    pub fn new(capacity: usize, false_positive_rate: f64) -> Result<Self, BuildError> {
        CuckooFilter::new(capacity, false_positive_rate).map(Self::from)
    }
}

key_operations!(ConcurrentFilter);

impl<H> ConcurrentFilter<H> {
    fixed_getters!();

    /// The size of the table, plus 1 KiB of counters.
    pub fn size_in_bytes(&self) -> usize {
        self.state.bits.size_in_bytes()
    }

    /// Removes every key and keeps the memory. A lookup during the call may or may not find its key.
    pub fn clear(&self) {
        self.state.clear();
    }
}

/// A packed table is taken over in place. A semi-sorted one is copied into the packed layout.
impl<H> From<CuckooFilter<H>> for ConcurrentFilter<H> {
    fn from(filter: CuckooFilter<H>) -> Self {
        Self { state: Shared::new(filter.state), hasher: filter.hasher }
    }
}

impl<H> From<ConcurrentFilter<H>> for CuckooFilter<H> {
    fn from(filter: ConcurrentFilter<H>) -> Self {
        Self { state: filter.state.into_fixed(), hasher: filter.hasher }
    }
}

/// The filter with its writers held off, so that both passes of a save see the same bytes.
struct Paused<'a, Guard>(&'a Shared, Guard);

impl<Guard> Save for Paused<'_, Guard> {
    fn header(&self) -> Header {
        Header::cuckoo(FilterKind::Cuckoo, self.0.terms, self.0.len(), self.0.geometry())
    }

    fn payload<E>(&self, sink: &mut impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        self.0.bits.pieces(sink)
    }
}

coucal_core::saving_methods!(ConcurrentFilter, save: |filter| &Paused(&filter.state, filter.state.lock()), load: CuckooFilter);
