//! A blocked table: its statistics and its lookups.

use coucal_core::blocked::{Line, LineCodec, LineMapping, Lines, Table};
use coucal_core::counts::Counts;
use coucal_core::memory::stays_in_cache;
use coucal_simd::batch::Batch;
use coucal_simd::blocked::{LineJob, LineScanner};

use crate::table::{FilterParams, Lookups};
use coucal_simd::Backend;

/// A table larger than this is mostly outside the CPU's caches.
const CACHE_BYTES: u64 = 8 << 20;

/// The table of a [`BlockedFilter`](crate::BlockedFilter).
#[derive(Clone)]
pub struct Blocked {
    pub(super) lines: Lines,
    pub(super) scanner: LineScanner,
    pub(super) counts: Counts,
    pub(super) params: FilterParams,
    /// A forged file can make this disagree with the table, so it saturates at zero.
    pub(super) len: u64,
    /// The tags from which on a new one is refused, if keys can spill. Packed lines refuse for lack of slots.
    pub(super) most_tags: u64,
    /// The keys above which single changes prefetch further lines. A table that stays in the cache never does.
    pub(super) fetch_ahead_above: u64,
}

/// At least as many as a table's distinct tags: its slots in use, and where keys can spill, its counts.
pub(super) fn tags_bound(mapping: &LineMapping, slots_in_use: u64, counts: u64) -> u64 {
    slots_in_use.saturating_add(if mapping.shape().is_some() { counts } else { 0 })
}

/// The load factor and the expected rate.
pub(super) fn load_and_rate(mapping: &LineMapping, slots_in_use: u64, counts: u64) -> (f64, f64) {
    let load = slots_in_use.min(mapping.slots()) as f64 / mapping.slots() as f64;
    (load, mapping.expected_rate(tags_bound(mapping, slots_in_use, counts)))
}

impl Blocked {
    pub(super) fn new(scanner: LineScanner, lines: Lines, counts: Counts, params: FilterParams, len: u64) -> Self {
        let mapping = scanner.mapping();
        let most_tags = mapping.shape().map_or(u64::MAX, |_| mapping.most_tags(params.rate).max(params.capacity));
        let fetch_ahead_above = if mapping.table_bytes() > CACHE_BYTES { mapping.slots() / 10 * 9 } else { u64::MAX };
        Self { lines, scanner, counts, params, len, most_tags, fetch_ahead_above }
    }

    pub(crate) fn mapping(&self) -> &LineMapping {
        self.scanner.mapping()
    }

    pub(super) fn slots_in_use(&self) -> u64 {
        self.len.saturating_sub(self.counts.copies())
    }

    pub(crate) fn backend(&self) -> Backend {
        self.scanner.backend().backend()
    }
}

struct CountJob<'a>(&'a LineMapping, &'a [Line], &'a Counts, u64);

impl LineJob for CountJob<'_> {
    type Output = u64;

    fn run<C: LineCodec>(self, codec: C) -> u64 {
        let Self(mapping, lines, counts, hash) = self;
        let table = Table { codec, mapping, lines };
        counts.get(table.home(hash).number()).saturating_add(table.slots_held(table.home(hash)).into())
    }
}

impl Blocked {
    pub(crate) fn count(&self, hash: u64) -> u64 {
        self.scanner.run_on_baseline(CountJob(self.mapping(), self.lines.get(), &self.counts, hash))
    }
}

impl Lookups for Blocked {
    fn params(&self) -> &FilterParams {
        &self.params
    }

    fn len(&self) -> u64 {
        self.len
    }

    fn size_in_bytes(&self) -> u64 {
        self.mapping().table_bytes() + self.counts.size_in_bytes()
    }

    fn load_and_rate(&self) -> (f64, f64) {
        load_and_rate(self.mapping(), self.slots_in_use(), self.counts.tags())
    }

    #[inline(always)]
    fn contains(&self, hash: u64) -> bool {
        self.scanner.contains(self.lines.get(), &self.counts, hash)
    }

    fn contains_many(&self, batch: &Batch<'_>, found: &mut [bool]) {
        self.scanner.contains_many(self.lines.get(), &self.counts, batch, found);
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        self.scanner.prefetch(self.lines.get(), hash);
    }

    #[inline(always)]
    fn is_faster_key_by_key(&self) -> bool {
        stays_in_cache(self.mapping().lines() as usize * size_of::<Line>())
    }
}
