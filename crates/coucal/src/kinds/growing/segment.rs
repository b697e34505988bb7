//! A segment in plain memory.

use coucal_core::error::OutOfMemory;
use coucal_core::mapping::Home;
use coucal_core::memory::Words;
use coucal_core::tags::Tag;

use super::contents::{Contents, Removed, Slot, slots_held};
use super::hash_space::HashSpace;
use super::placement::Placement;
use crate::table::codecs::{AnyCodec, with_codec};

/// The fields that a lookup reads come first, so that they share one cache line. The whole is three lines: with
/// four, those of all segments would compete for a quarter of the cache.
#[derive(Clone)]
#[repr(C, align(64))]
pub(crate) struct Segment {
    pub(super) placement: Placement,
    pub(super) table: Words,
    pub(super) contents: Contents,
    pub(super) codec: AnyCodec,
}

impl Segment {
    pub(super) fn new(placement: Placement, table: Words, contents: Contents) -> Self {
        Self { codec: AnyCodec::new(placement.geometry), placement, table, contents }
    }

    /// An empty segment that is rebuilt when it has `limit` entries.
    pub(super) fn empty(hash_space: &HashSpace, placement: Placement, limit: u64) -> Result<Self, OutOfMemory> {
        let contents = Contents {
            limit: limit.try_into().unwrap_or(u32::MAX),
            entries: 0,
            distinct: 0,
            counts: hash_space.counts(),
        };
        Ok(Self::new(placement, Words::zeroed(placement.geometry.table_bytes())?, contents))
    }

    pub(super) fn try_clone(&self) -> Result<Self, OutOfMemory> {
        Ok(Self::new(self.placement, self.table.try_clone()?, self.contents.try_clone()?))
    }

    pub(super) fn clear(&mut self) {
        self.table.bytes_mut().fill(0);
        self.contents = Contents { entries: 0, distinct: 0, counts: self.contents.counts.emptied(), ..self.contents };
    }

    pub(super) fn table_bytes(&self) -> u64 {
        self.placement.geometry.table_bytes()
    }

    pub(super) fn slots_held(&self, home: Home) -> u32 {
        with_codec!(self.codec, |codec| slots_held(codec, self.table.bytes(), home))
    }

    /// See [`Contents::take_slot`].
    #[inline(always)]
    pub(super) fn take_slot(&mut self, home: Home, slot: Slot) -> bool {
        with_codec!(self.codec, |codec| self.contents.take_slot(codec, self.table.bytes_mut(), home, slot))
    }

    /// The same, out of line.
    #[inline(never)]
    pub(super) fn take_slot_for(&mut self, hash_space: &HashSpace, tag: Tag, slot: Slot) -> bool {
        self.take_slot(self.placement.home(hash_space, tag), slot)
    }

    pub(super) fn remove(&mut self, hash_space: &HashSpace, tag: Tag) -> Option<Removed> {
        let home = self.placement.home(hash_space, tag);
        with_codec!(self.codec, |codec| self.contents.remove(codec, self.table.bytes_mut(), home, tag))
    }
}
