//! What a segment holds beside its table, and the adding and removing of one copy of a tag.
//!
//! A tag has up to two slots, and further copies are counted. A second copy is often another key that
//! collides, and a slot is much cheaper than a count. Counts are by tag and not by hash: a removal may
//! take the slot of a key that merely collides, so counting by hash would lose keys.

use alloc::vec::Vec;

use coucal_core::bits::{Bits, BitsMut};
use coucal_core::codec::Codec;
use coucal_core::engine;
use coucal_core::error::OutOfMemory;
use coucal_core::mapping::Home;
use coucal_core::tags::Tag;

use crate::InsertError;

/// What a count is reckoned to cost: its 16 bytes, and as much again for the spare room of its list.
/// It is fixed, so that a memory limit refuses the same insert everywhere.
pub(crate) const COUNT_BYTES: u64 = 32;

/// The copies of a tag beyond its slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Count {
    pub(super) tag_number: u64,
    /// Never zero.
    pub(super) copies: u64,
}

/// A forged file can make these numbers disagree with the table, so they saturate.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Contents {
    /// Slots in use.
    pub(super) entries: u32,
    /// The entries at which the segment is rebuilt larger.
    pub(super) limit: u32,
    /// Tags that have a slot.
    pub(super) distinct: u32,
    /// In rising order. Only a tag that has a slot has a count.
    pub(super) counts: Vec<Count>,
}

/// What a removal took.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Removed {
    /// The tag's last copy.
    Tag,
    /// The last copy that the tag's count stood for.
    Count,
    /// Any other copy.
    Copy,
}

impl Contents {
    pub(super) fn try_clone(&self) -> Result<Self, OutOfMemory> {
        let mut counts = Vec::new();
        counts.try_reserve_exact(self.counts.len()).map_err(|_| OutOfMemory(COUNT_BYTES * self.counts.len() as u64))?;
        counts.extend_from_slice(&self.counts);
        Ok(Self { counts, ..*self })
    }

    fn find_count(&self, tag: Tag) -> Result<usize, usize> {
        self.counts.binary_search_by_key(&tag.number(), |count| count.tag_number)
    }

    pub(super) fn counted_copies(&self, tag: Tag) -> u64 {
        self.find_count(tag).map_or(0, |at| self.counts[at].copies)
    }

    /// Gives a tag one more slot, and says whether there was room without rebuilding.
    #[inline(always)]
    pub(super) fn take_slot<B: BitsMut + ?Sized>(
        &mut self,
        codec: impl Codec,
        bits: &mut B,
        home: Home,
        is_new: bool,
    ) -> bool {
        let stored = self.entries < self.limit && engine::insert(codec, bits, home).is_ok();
        self.entries += u32::from(stored);
        self.distinct = self.distinct.saturating_add(u32::from(stored && is_new));
        stored
    }

    /// Counts more copies of a tag that has a slot. If it has no count yet, `allow_new` must agree to one.
    pub(super) fn count_copies(
        &mut self,
        tag: Tag,
        copies: u64,
        allow_new: impl FnOnce() -> Result<(), InsertError>,
    ) -> Result<(), InsertError> {
        match self.find_count(tag) {
            Ok(at) => {
                self.counts[at].copies = self.counts[at].copies.checked_add(copies).ok_or(InsertError::TooManyCopies)?
            }
            Err(at) => {
                self.counts.try_reserve(1).map_err(|_| InsertError::OutOfMemory)?;
                allow_new()?;
                self.counts.insert(at, Count { tag_number: tag.number(), copies });
            }
        }
        Ok(())
    }

    /// Removes one copy of a tag, a counted one before one that has a slot.
    #[inline(always)]
    pub(super) fn remove<B: BitsMut + ?Sized>(
        &mut self,
        codec: impl Codec,
        bits: &mut B,
        home: Home,
        tag: Tag,
    ) -> Option<Removed> {
        let slots = slots_held(codec, bits, home);
        if slots == 0 {
            return None;
        }
        if let Ok(at) = self.find_count(tag) {
            self.counts[at].copies -= 1;
            if self.counts[at].copies != 0 {
                return Some(Removed::Copy);
            }
            self.counts.remove(at);
            return Some(Removed::Count);
        }
        engine::remove(codec, bits, home);
        self.entries = self.entries.saturating_sub(1);
        if slots > 1 || self.distinct == 0 {
            return Some(Removed::Copy);
        }
        self.distinct -= 1;
        Some(Removed::Tag)
    }
}

/// How many slots hold a tag.
#[inline(always)]
pub(super) fn slots_held<B: Bits + ?Sized>(codec: impl Codec, bits: &B, home: Home) -> u32 {
    if engine::contains(codec, bits, home) { engine::count(codec, bits, home) } else { 0 }
}
