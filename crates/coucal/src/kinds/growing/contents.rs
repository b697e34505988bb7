//! What a segment holds beside its table, and the adding and removing of one copy of a tag.
//!
//! A tag has up to two slots, and further copies are counted. A second copy is often another key that
//! collides, and a slot is much cheaper than a count. Counts are by tag and not by hash: a removal may
//! take the slot of a key that merely collides, so counting by hash would lose keys.

use coucal_core::bits::{Bits, BitsMut};
use coucal_core::codec::Codec;
use coucal_core::counts::Counts;
use coucal_core::engine;
use coucal_core::error::OutOfMemory;
use coucal_core::mapping::Home;
use coucal_core::tags::Tag;

use super::sizes::CRAMMED_PERCENT;
use crate::error::InsertError;

/// A forged file can make these numbers disagree with the table, so they saturate.
#[derive(Clone, Debug)]
pub(crate) struct Contents {
    /// Slots in use.
    pub(super) entries: u32,
    /// The entries at which the segment is rebuilt larger.
    pub(super) limit: u32,
    /// Tags that have a slot.
    pub(super) distinct: u32,
    /// Only a tag that has a slot has a count.
    pub(super) counts: Counts,
}

/// How many slots of a segment are in use, and by how many tags.
#[derive(Clone, Copy, Default)]
pub(super) struct Fill {
    pub(super) entries: u64,
    pub(super) distinct: u64,
}

impl Fill {
    /// Pairs of equal tags jam a table sooner than distinct ones do, so a second slot weighs a little more.
    #[inline(always)]
    pub(super) fn weight(self) -> u64 {
        self.entries + self.entries.saturating_sub(self.distinct) / 5
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self { entries: self.entries + other.entries, distinct: self.distinct + other.distinct }
    }
}

/// The slot that a tag asks for.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    /// Whether it is the tag's first.
    pub(super) is_new: bool,
    /// Whether it may fill the segment past its limit, because there is no memory to grow.
    pub(super) crams: bool,
}

impl Slot {
    #[inline(always)]
    pub(super) fn usual(is_new: bool) -> Self {
        Self { is_new, crams: false }
    }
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
        Ok(Self { counts: self.counts.try_clone()?, ..*self })
    }

    #[inline(always)]
    pub(super) fn fill(&self) -> Fill {
        Fill { entries: self.entries.into(), distinct: self.distinct.into() }
    }

    pub(super) fn counted_copies(&self, tag: Tag) -> u64 {
        self.counts.get(tag.number())
    }

    /// Gives a tag one more slot, and says whether there was room without rebuilding.
    #[inline(always)]
    pub(super) fn take_slot<B: BitsMut + ?Sized>(
        &mut self,
        codec: impl Codec,
        bits: &mut B,
        home: Home,
        Slot { is_new, crams }: Slot,
    ) -> bool {
        let limit =
            if crams { u64::from(codec.mapping().groups) * 8 * CRAMMED_PERCENT / 100 } else { self.limit.into() };
        let stored = self.fill().weight() < limit && engine::insert(codec, bits, home).is_ok();
        self.entries += u32::from(stored);
        self.distinct = self.distinct.saturating_add(u32::from(stored && is_new));
        stored
    }

    /// Counts more copies of a tag that has a slot, and says whether it had no count yet. `allow_new` must agree to that.
    pub(super) fn count_copies(
        &mut self,
        tag: Tag,
        copies: u64,
        allow_new: impl FnOnce() -> Result<(), InsertError>,
    ) -> Result<bool, InsertError> {
        let tags = self.counts.tags();
        self.counts.add(tag.number(), copies)?;
        let is_new = self.counts.tags() != tags;
        if is_new {
            allow_new().inspect_err(|_| _ = self.counts.take(tag.number(), copies))?;
        }
        Ok(is_new)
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
        match if self.counts.is_empty() { 0 } else { self.counts.take(tag.number(), 1) } {
            0 => {}
            1 => return Some(Removed::Count),
            _ => return Some(Removed::Copy),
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
