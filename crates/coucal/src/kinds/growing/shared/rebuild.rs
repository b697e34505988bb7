//! Replacing a shared segment, with a copy or with larger ones.
//!
//! A rebuild takes as long as thousands of inserts, and another writer would soon need the same segment. So it
//! works on a copy with the lock released. The others go on in the old segment's spare slots and list their
//! changes, which are repeated in the new segments before those are published.

use alloc::sync::Arc;
use alloc::vec::Vec;

use coucal_core::tags::Tag;

use super::tree::{SharedSegment, Tree};
use super::updates::{Interrupted, Locked};
use super::{SharedLayers, Usage};
use crate::InsertError;
use crate::kinds::growing::identity::Identity;
use crate::kinds::growing::policy::{Growth, Place};
use crate::kinds::growing::segment::Segment;
use crate::sync::locks::lock;

/// What a writer did to a tag.
#[derive(Clone, Copy)]
pub(super) enum Change {
    AddSlot { is_new: bool },
    CountCopies(u64),
    Remove,
}

/// Makes a change in whichever of one or two new segments holds the tag, and says whether there was room.
fn repeat(identity: &Identity, segments: &mut [Segment], tag: Tag, change: Change) -> bool {
    let index = segments.iter().rposition(|segment| segment.placement.span.start <= tag.position);
    let segment = &mut segments[index.unwrap_or(0)];
    match change {
        Change::AddSlot { is_new } => segment.take_slot_for(identity, tag, is_new),
        Change::CountCopies(copies) => segment.contents.count_copies(tag, copies, || Ok(())).is_ok(),
        Change::Remove => segment.remove(identity, tag).is_some(),
    }
}

impl SharedLayers {
    /// Puts new segments in the place of a locked one, and retires it.
    #[cold]
    pub(super) fn publish(&self, locked: &mut Locked<'_>, replacements: Vec<Segment>) -> Result<(), InsertError> {
        let (identity, generation) = (&locked.tree.layers[locked.layer].identity, locked.tree.generation);
        let new_bytes: u64 = replacements.iter().map(Segment::table_bytes).sum();
        let shared = replacements
            .into_iter()
            .map(|segment| SharedSegment::new(identity, segment, generation))
            .collect::<Result<_, _>>()?;

        let mut usage = lock(&self.usage);
        let changed = Usage {
            table_bytes: usage.table_bytes + new_bytes - locked.segment.placement.geometry.table_bytes(),
            ..*usage
        };
        self.change_usage(&mut usage, changed)?;
        // Other writers may have published since this one read the tree.
        let mut tree = Tree::clone(&self.tree.load());
        tree.layers[locked.layer] = tree.layers[locked.layer].replacing(locked.tag.position, shared);
        self.tree.store(Arc::new(tree));
        locked.guarded.is_retired = true;
        Ok(())
    }

    /// A plain copy of a full segment, unless the memory limit leaves no room for it to grow.
    fn copy_to_grow(&self, locked: &Locked<'_>, is_new: bool) -> Result<Segment, InsertError> {
        let full = (&locked.segment.placement, &locked.guarded.contents);
        self.growth(locked, is_new).check(full, &|bytes| self.may_grow(bytes))?;
        Ok(locked.segment.to_plain(&locked.guarded.contents)?)
    }

    fn growth<'a>(&'a self, locked: &Locked<'a>, is_new: bool) -> Growth<'a> {
        let layer = &locked.tree.layers[locked.layer];
        Growth {
            settings: &self.settings,
            identity: &layer.identity,
            segments: layer.segments.len(),
            tag: locked.tag,
            is_new,
        }
    }

    /// Rebuilds a full segment with one more slot for the key, and keeps the lock meanwhile.
    #[cold]
    pub(super) fn grow_locked(&self, locked: &mut Locked<'_>, is_new: bool) -> Result<(), InsertError> {
        let grown = self.growth(locked, is_new).run(&self.copy_to_grow(locked, is_new)?, self.backend)?;
        self.publish(locked, grown)
    }

    /// Rebuilds a full segment with a slot for a new key, while other writers go on using it.
    #[cold]
    pub(super) fn grow_beside_others(&self, mut locked: Locked<'_>) -> Result<(), Interrupted> {
        // Another writer is at it already, and the spare slots have run out. Its work will be thrown away.
        if locked.guarded.changes.is_some() {
            return Ok(locked.grow(true)?);
        }
        let copy = self.copy_to_grow(&locked, true)?;
        let growth = self.growth(&locked, true);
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
        let (identity, mut grown) = (&tree.layers[layer].identity, grown?);
        if !changes.into_iter().all(|(tag, change)| repeat(identity, &mut grown, tag, change)) {
            return Err(Interrupted::Stale);
        }
        Ok(self.publish(&mut locked, grown)?)
    }
}
