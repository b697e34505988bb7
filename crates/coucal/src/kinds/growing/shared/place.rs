//! A key's place in a shared layer, with its segment locked.

use coucal_core::mapping::Home;
use coucal_core::tags::Tag;

use super::SharedLayers;
use super::rebuild::Change;
use super::tree::{Guarded, SharedSegment, Tree};
use crate::error::InsertError;
use crate::kinds::growing::contents::{Removed, Slot, slots_held};
use crate::kinds::growing::policy::Place;
use crate::kinds::growing::sizes::Pace;
use crate::sync::locks::{MutexGuard, lock};
use crate::sync::memory::Writer;
use crate::table::codecs::with_packed_codec;

impl SharedSegment {
    #[inline(always)]
    pub(super) fn slots_held(&self, home: Home) -> u32 {
        with_packed_codec!(self.codec, |codec| slots_held(codec, &self.bits, home))
    }
}

pub(super) struct Locked<'a> {
    pub(super) table: &'a SharedLayers,
    pub(super) tree: &'a Tree,
    pub(super) layer: usize,
    pub(super) tag: Tag,
    pub(super) home: Home,
    pub(super) segment: &'a SharedSegment,
    pub(super) guarded: MutexGuard<'a, Guarded>,
}

impl Locked<'_> {
    /// Tells any writer that is rebuilding the segment.
    #[inline(always)]
    fn record(&mut self, change: Change) {
        if let Some(changes) = &mut self.guarded.changes {
            changes.push((self.tag, change));
        }
    }

    #[inline(always)]
    pub(super) fn remove(&mut self) -> Option<Removed> {
        let (contents, bits) = (&mut self.guarded.contents, &mut Writer(&self.segment.bits));
        let removed =
            with_packed_codec!(self.segment.codec, |codec| contents.remove(codec, bits, self.home, self.tag))?;
        self.record(Change::Remove);
        Some(removed)
    }
}

impl Place for Locked<'_> {
    #[inline(always)]
    fn slots_held(&self) -> u32 {
        self.segment.slots_held(self.home)
    }

    #[inline(always)]
    fn take_slot(&mut self, slot: Slot) -> bool {
        let (contents, bits) = (&mut self.guarded.contents, &mut Writer(&self.segment.bits));
        let stored = with_packed_codec!(self.segment.codec, |codec| contents.take_slot(codec, bits, self.home, slot));
        if stored {
            self.record(Change::AddSlot(slot));
        }
        stored
    }

    fn grow(&mut self, is_new: bool, pace: Pace) -> Result<(), InsertError> {
        self.table.grow_locked(self, is_new, pace)
    }

    fn count_copies(&mut self, copies: u64) -> Result<(), InsertError> {
        self.guarded.contents.count_copies(self.tag, copies, || {
            let mut usage = lock(&self.table.usage);
            let more = usage.with_more(0, 1);
            self.tree.settings.check_growth(usage.size_in_bytes(), more.size_in_bytes()).map(|()| *usage = more)
        })?;
        self.record(Change::CountCopies(copies));
        Ok(())
    }
}
