//! The segments that a filter starts with, which hold its first capacity without growing.

use alloc::vec::Vec;

use coucal_core::error::OutOfMemory;
use coucal_core::geometry::Geometry;

use super::hash_space::HashSpace;
use super::placement::{Placement, Span};
use super::segment::Segment;
use super::sizes::depth_for;

/// The most slots in a segment, before the spare ones. The first rebuild of a larger one would be a long pause.
const MOST_SLOTS: u64 = 48_000;

/// Segments get uneven shares of the keys, so where there are several, each has one spare group for this many.
/// Their mean load is then 94%, which for the smallest is about six standard deviations short of a refusal.
const GROUPS_PER_SPARE: u64 = 43;

#[derive(Clone, Copy)]
pub(crate) struct Reservation {
    depth: u32,
    groups: u64,
}

impl Reservation {
    /// `table` is what a fixed filter would need for that capacity.
    pub(super) fn new(hash_space: &HashSpace, table: Geometry) -> Self {
        let depth = depth_for(table.slots(), MOST_SLOTS);
        let share = table.groups().div_ceil(1 << depth);
        let groups = if depth == 0 { share } else { share + share / GROUPS_PER_SPARE };
        // One group more can save a bit in every entry.
        let narrowest = Placement::least_groups(hash_space, depth, hash_space.geometry.bits());
        Self { depth, groups: if table == hash_space.geometry { groups.max(narrowest) } else { groups } }
    }

    fn placement(self, hash_space: &HashSpace, index: u64) -> Placement {
        Placement::at_least(hash_space, Span::nth(self.depth, index), self.groups)
            .expect("a segment is smaller than its hash space")
    }

    pub(super) fn table_bytes(self, hash_space: &HashSpace) -> u64 {
        self.placement(hash_space, 0).geometry.table_bytes() << self.depth
    }

    /// They are rebuilt only when they refuse a key, since the capacity fills them past the usual limit.
    pub(super) fn segments(self, hash_space: &HashSpace) -> Result<Vec<Segment>, OutOfMemory> {
        // Taken one by one, they would use up a 32-bit address space before failing, and starve other threads.
        let bytes = self.table_bytes(hash_space);
        isize::try_from(bytes).map_err(|_| OutOfMemory(bytes))?;
        let placements = (0..1 << self.depth).map(|index| self.placement(hash_space, index));
        placements.map(|placement| Segment::empty(hash_space, placement, placement.geometry.slots())).collect()
    }

    /// The groups below which a span of the first layer does not shrink.
    #[inline]
    pub(super) fn groups_in(self, span: Span) -> u64 {
        (self.groups << self.depth).div_ceil(1 << span.depth)
    }
}
