//! Replacing a shared segment, with a copy or with larger ones.
//!
//! A rebuild takes as long as thousands of inserts, and another writer would soon need the same segment. So it
//! works on a copy with the lock released. The others go on in the old segment's spare slots and list their
//! changes, which are repeated in the new segments before those are published.

use alloc::sync::Arc;
use alloc::vec::Vec;

use coucal_core::tags::Tag;

use super::SharedLayers;
use super::place::Locked;
use super::tree::Tree;
use super::updates::Interrupted;
use crate::error::InsertError;
use crate::kinds::growing::contents::Slot;
use crate::kinds::growing::hash_space::HashSpace;
use crate::kinds::growing::policy::Place;
use crate::kinds::growing::resize::{self, Growth};
use crate::kinds::growing::segment::Segment;
use crate::kinds::growing::sizes::Pace;
use crate::sync::locks::lock;

/// What a writer did to a tag.
#[derive(Clone, Copy)]
pub(super) enum Change {
    AddSlot(Slot),
    CountCopies(u64),
    Remove,
}

/// Makes a change in whichever of one or two new segments holds the tag, and says whether there was room.
fn repeat(hash_space: &HashSpace, segments: &mut [Segment], tag: Tag, change: Change) -> bool {
    let index = segments.iter().rposition(|segment| segment.placement.span.start <= tag.position);
    let segment = &mut segments[index.unwrap_or(0)];
    match change {
        Change::AddSlot(slot) => segment.take_slot_for(hash_space, tag, slot),
        Change::CountCopies(copies) => segment.contents.count_copies(tag, copies, || Ok(())).is_ok(),
        Change::Remove => segment.remove(hash_space, tag).is_some(),
    }
}

impl SharedLayers {
    /// Puts new segments in the place of a locked one, and retires it.
    #[cold]
    pub(super) fn publish(&self, locked: &mut Locked<'_>, replacements: Vec<Segment>) -> Result<(), InsertError> {
        let (mut usage, added) = (lock(&self.usage), resize::added_bytes(&replacements, &locked.segment.placement));
        locked.tree.settings.check_growth(usage.size_in_bytes(), usage.with_more(added, 0).size_in_bytes())?;
        // Other writers may have published since this one read the tree.
        let mut tree = Tree::clone(&self.tree.load());
        usage.table_bytes += replacements.iter().map(Segment::table_bytes).sum::<u64>();
        usage.table_bytes -= tree.replace(locked.layer, replacements);
        self.tree.store(Arc::new(tree));
        locked.guarded.is_retired = true;
        Ok(())
    }

    /// The growth of a full segment and a plain copy of it, unless the memory limit leaves no room for that.
    fn prepare<'a>(&self, locked: &Locked<'a>, is_new: bool, pace: Pace) -> Result<(Growth<'a>, Segment), InsertError> {
        let Locked { tree, segment, tag, .. } = *locked;
        let (layer, contents, split_entries) =
            (&tree.layers[locked.layer], &locked.guarded.contents, tree.settings.split_entries);
        let growth =
            Growth { hash_space: &layer.hash_space, split_entries, segments: layer.segment_count, tag, is_new, pace };
        self.may_grow(tree, growth.expected_bytes(&segment.placement, contents.fill()))?;
        Ok((growth, segment.to_plain(contents)?))
    }

    /// Rebuilds a full segment with one more slot for the key, and keeps the lock meanwhile.
    #[cold]
    pub(super) fn grow_locked(&self, locked: &mut Locked<'_>, is_new: bool, pace: Pace) -> Result<(), InsertError> {
        let (growth, copy) = self.prepare(locked, is_new, pace)?;
        self.publish(locked, growth.run(&copy, self.backend)?)
    }

    /// Rebuilds a full segment with a slot for a new key, while other writers go on using it.
    #[cold]
    pub(super) fn grow_beside_others(&self, mut locked: Locked<'_>) -> Result<(), Interrupted> {
        // Another writer is at it already, and the spare slots have run out. Its work will be thrown away.
        if locked.guarded.changes.is_some() {
            return Ok(locked.add_slot(true)?);
        }
        let (growth, copy) = match self.prepare(&locked, true, Pace::Usual) {
            Err(InsertError::MemoryLimit) => return Ok(locked.add_slot_near_the_limit(true)?),
            prepared => prepared?,
        };
        let Locked { tree, layer, tag, segment, mut guarded, .. } = locked;
        guarded.changes = Some(Vec::new());
        guarded.contents.limit = segment.placement.geometry.slots().try_into().unwrap_or(u32::MAX);
        drop(guarded);

        let grown = growth.run(&copy, self.backend);

        let mut locked = Locked { guarded: lock(&segment.writer.lock), ..locked };
        let changes = locked.guarded.changes.take().unwrap_or_default();
        locked.guarded.contents.limit = copy.contents.limit;
        // If another writer has stored this very tag, the key is no longer new.
        if locked.guarded.is_retired || changes.iter().any(|&(changed, _)| changed == tag) {
            return Err(Interrupted::Stale);
        }
        let (hash_space, mut grown) = (&tree.layers[layer].hash_space, grown?);
        if !changes.into_iter().all(|(tag, change)| repeat(hash_space, &mut grown, tag, change)) {
            return Err(Interrupted::Stale);
        }
        match self.publish(&mut locked, grown) {
            Err(InsertError::MemoryLimit) => Ok(locked.add_slot_near_the_limit(true)?),
            published => Ok(published?),
        }
    }
}
