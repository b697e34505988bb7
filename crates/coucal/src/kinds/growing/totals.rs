//! Sums over the segments of a layer, and the statistics that follow from them.

use coucal_core::counts::COUNT_BYTES;
use coucal_core::sizing;

use super::contents::Contents;
use super::hash_space::HashSpace;
use super::placement::Placement;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct LayerTotals {
    pub(super) distinct: u64,
    pub(super) counts: u64,
    pub(super) table_bytes: u64,
    pub(super) slots: u64,
    /// The sum of the segments' limits.
    pub(super) limit: u64,
}

impl LayerTotals {
    pub(super) fn add(&mut self, placement: &Placement, contents: &Contents) {
        self.distinct += u64::from(contents.distinct);
        self.counts += contents.counts.tags();
        self.table_bytes += placement.geometry.table_bytes();
        self.slots += placement.geometry.slots();
        self.limit += u64::from(contents.limit);
    }

    pub(super) fn subtract(&mut self, placement: &Placement, contents: &Contents) {
        self.distinct -= u64::from(contents.distinct);
        self.counts -= contents.counts.tags();
        self.table_bytes -= placement.geometry.table_bytes();
        self.slots -= placement.geometry.slots();
        self.limit -= u64::from(contents.limit);
    }
}

/// The counts that a filter's size includes from the start.
///
/// Now and then three distinct keys have one tag, and the third needs a count. Without this room, a
/// memory limit of the size as built would refuse keys within the capacity. The number of such tags is
/// Poisson, with a mean of about `keys * share^2 / 6`.
pub(super) fn spare_counts(keys: u64, first: &HashSpace) -> u64 {
    let share = sizing::expected_rate(first.geometry, keys);
    let mean = keys as f64 * share * share / 6.0;
    (mean + 6.0 * libm::sqrt(mean) + 1.0) as u64
}

/// What the memory limit is held against.
#[derive(Clone, Copy)]
pub(super) struct Usage {
    pub(super) table_bytes: u64,
    pub(super) counts: u64,
    spare_counts: u64,
}

impl Usage {
    pub(super) fn of(layers: impl Iterator<Item = LayerTotals>, spare_counts: u64) -> Self {
        let none = Self { table_bytes: 0, counts: 0, spare_counts };
        layers.fold(none, |usage, totals| usage.with_more(totals.table_bytes, totals.counts))
    }

    pub(super) fn with_more(self, table_bytes: u64, counts: u64) -> Self {
        Self { table_bytes: self.table_bytes + table_bytes, counts: self.counts + counts, ..self }
    }

    pub(super) fn size_in_bytes(self) -> u64 {
        self.table_bytes + COUNT_BYTES * self.counts.max(self.spare_counts)
    }
}

/// What a filter reports of itself.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Statistics {
    pub(crate) capacity: u64,
    pub(crate) load_and_rate: (f64, f64),
}

impl Statistics {
    /// `layers` gives each one's hash space, totals and slots in use.
    pub(super) fn of(layers: impl Iterator<Item = (HashSpace, LayerTotals, u64)>, key_bound: u64) -> Self {
        let (mut capacity, mut slots, mut entries, mut expected_rate) = (0, 0, 0, 0.0);
        for (hash_space, totals, in_use) in layers {
            // A tag's second slot is often another key that collides, and takes none of the ceiling.
            capacity += (hash_space.ceiling + in_use.saturating_sub(totals.distinct)).min(totals.limit.max(in_use));
            (slots, entries) = (slots + totals.slots, entries + in_use);
            expected_rate += (1.0 - expected_rate) * sizing::expected_rate(hash_space.geometry, totals.distinct);
        }
        Self { capacity: capacity.min(key_bound), load_and_rate: (entries as f64 / slots as f64, expected_rate) }
    }
}
