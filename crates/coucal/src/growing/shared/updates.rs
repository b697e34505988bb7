//! Inserts and removals that run side by side, each under the lock of one segment.
//!
//! The rules are those of [`Layers`](crate::growing::layers::Layers). An attempt reads the tree with no
//! lock, locks the segment that it needs, and starts again if that segment has been replaced meanwhile.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::sync::atomic::{Ordering::Acquire, fence};

use coucal_core::mapping::Home;
use coucal_core::memory::prefetch;
use coucal_core::tags::Tag;
use coucal_simd::batch::Batch;
use coucal_simd::segments;

use super::gate::Pass;
use super::state::{SharedLayers, Usage};
use super::tree::{Guarded, SharedSegment, Tree};
use crate::concurrent::memory::Writer;
use crate::concurrent::sync::{MutexGuard, lock};
use crate::cuckoo::codecs::with_packed_codec;
use crate::error::batch_error;
use crate::growing::contents::{Removed, slots_held};
use crate::growing::resize;

use crate::growing::segment::Segment;
use crate::state::Updates;
use crate::{BatchError, InsertError};

/// Keys of a batch that are applied in one pass through the gate. A snapshot waits for no more than these.
const CHUNK: usize = 256;

/// How many keys ahead a batch prefetches.
const AHEAD: usize = 8;

impl SharedSegment {
    pub(super) fn slots_held(&self, home: Home) -> u32 {
        with_packed_codec!(self.writer.codec, |codec| slots_held(codec, &self.bits, home))
    }
}

/// A key's place in one layer, with its segment locked.
struct Locked<'a> {
    tree: &'a Tree,
    layer: usize,
    tag: Tag,
    home: Home,
    segment: &'a SharedSegment,
    guarded: MutexGuard<'a, Guarded>,
}

/// Why an attempt did not finish.
enum Interrupted {
    /// The tree that it read is out of date.
    Stale,
    /// The target layer has no room left to share out.
    NeedsRoom,
    Refused(InsertError),
}

impl<E: Into<InsertError>> From<E> for Interrupted {
    fn from(cause: E) -> Self {
        Self::Refused(cause.into())
    }
}

impl SharedLayers {
    /// Locks a key's segment for writing. One that a snapshot holds is copied first, and the attempt starts again.
    #[inline(always)]
    fn lock_segment<'a>(&self, tree: &'a Tree, layer: usize, hash: u64) -> Result<Locked<'a>, Interrupted> {
        let identity = &tree.layers[layer].identity;
        let tag = identity.tags.tag(hash);
        let segment = tree.layers[layer].segment_at(tag.position);
        let mut locked = Locked {
            tree,
            layer,
            tag,
            home: segment.placement.home(identity, tag),
            segment,
            guarded: lock(&segment.writer.lock),
        };
        if locked.guarded.is_retired {
            return Err(Interrupted::Stale);
        }
        if locked.guarded.generation != tree.generation {
            if Arc::strong_count(&self.snapshots) > 1 {
                let copy = segment.to_plain(&locked.guarded.contents)?;
                self.publish(&mut locked, alloc::vec![copy])?;
                return Err(Interrupted::Stale);
            }
            // Pairs with the drop of the last snapshot, so that its reads come before our writes.
            fence(Acquire);
            locked.guarded.generation = tree.generation;
        }
        Ok(locked)
    }

    /// Puts new segments in the place of a locked one, and retires it.
    #[cold]
    fn publish(&self, locked: &mut Locked<'_>, replacements: Vec<Segment>) -> Result<(), InsertError> {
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

    /// Gives the key one more slot, and rebuilds its segment larger if need be.
    #[inline(always)]
    fn add_slot(&self, locked: &mut Locked<'_>, is_new: bool) -> Result<(), InsertError> {
        let (segment, contents) = (locked.segment, &mut locked.guarded.contents);
        if with_packed_codec!(segment.writer.codec, |codec| contents.take_slot(
            codec,
            &mut Writer(&segment.bits),
            locked.home,
            is_new
        )) {
            return Ok(());
        }
        let mut usage = *lock(&self.usage);
        let least = Usage {
            table_bytes: usage.table_bytes + segment.placement.geometry.table_bytes() / resize::LEAST_GROWTH_DIVISOR,
            ..usage
        };
        self.change_usage(&mut usage, least)?;

        let layer = &locked.tree.layers[locked.layer];
        let grown = resize::grow(
            &layer.identity,
            &segment.to_plain(contents)?,
            (locked.tag, is_new),
            (self.settings.split_entries, layer.segments.len()),
            self.backend,
        )?;
        self.publish(locked, grown)
    }

    #[inline(always)]
    fn try_insert(&self, pass: &mut Pass<'_>, tree: &Tree, hash: u64, unique: bool) -> Result<bool, Interrupted> {
        let holder = tree.layers.iter().rposition(|layer| segments::layer_contains(layer.as_ref(), hash));
        if unique && holder.is_some() {
            return Ok(false);
        }
        let mut locked = self.lock_segment(tree, holder.unwrap_or(tree.target), hash)?;
        match locked.segment.slots_held(locked.home) {
            // The copy that was seen has just been removed.
            0 if holder.is_some() => return Err(Interrupted::Stale),
            0 if !pass.has_allowance() => return Err(Interrupted::NeedsRoom),
            0 => {
                self.add_slot(&mut locked, true)?;
                *pass.allowance -= 1;
            }
            1.. if unique => return Ok(false),
            1 if self.add_slot(&mut locked, false).is_ok() => {}
            1.. => locked.guarded.contents.count_copies(locked.tag, 1, || {
                let mut usage = lock(&self.usage);
                let changed = Usage { counts: usage.counts + 1, ..*usage };
                self.change_usage(&mut usage, changed)
            })?,
        }
        pass.add_to_len(1);
        Ok(true)
    }

    #[inline(always)]
    fn try_remove(&self, pass: &mut Pass<'_>, tree: &Tree, hash: u64) -> Result<bool, Interrupted> {
        for layer in
            (0..tree.layers.len()).rev().filter(|&layer| segments::layer_contains(tree.layers[layer].as_ref(), hash))
        {
            let Locked { tag, home, segment, mut guarded, .. } = self.lock_segment(tree, layer, hash)?;
            match with_packed_codec!(segment.writer.codec, |codec| guarded.contents.remove(
                codec,
                &mut Writer(&segment.bits),
                home,
                tag
            )) {
                None => continue,
                Some(Removed::Tag) => *pass.allowance += u64::from(layer == tree.target),
                Some(Removed::Count) => lock(&self.usage).counts -= 1,
                Some(Removed::Copy) => {}
            }
            pass.add_to_len(-1);
            return Ok(true);
        }
        Ok(false)
    }

    /// Applies `attempt` to each hash until it finishes, and hands each outcome to `record` with its position.
    #[inline(always)]
    fn apply(
        &self,
        hashes: &[u64],
        attempt: impl Fn(&mut Pass<'_>, &Tree, u64) -> Result<bool, Interrupted>,
        mut record: impl FnMut(usize, bool),
    ) -> Result<(), (usize, InsertError)> {
        let mut at = 0;
        while at < hashes.len() {
            let (mut pass, tree) = (self.gate.enter(), self.tree.load());
            let outcome = hashes[at..].iter().try_for_each(|&hash| {
                hashes.get(at + AHEAD).inspect(|&&later| prefetch_for_writing(&tree, later));
                record(at, attempt(&mut pass, &tree, hash)?);
                at += 1;
                Ok(())
            });
            drop(pass);
            match outcome {
                Ok(()) | Err(Interrupted::Stale) => {}
                Err(Interrupted::NeedsRoom) => self.find_room().map_err(|cause| (at, cause))?,
                Err(Interrupted::Refused(cause)) => return Err((at, cause)),
            }
        }
        Ok(())
    }

    fn insert_all(
        &self,
        hashes: &[u64],
        unique: bool,
        record: &mut dyn FnMut(usize, bool),
    ) -> Result<(), (usize, InsertError)> {
        self.apply(hashes, |pass, tree, hash| self.try_insert(pass, tree, hash, unique), record)
    }

    fn insert_batch(
        &self,
        batch: Batch<'_>,
        unique: bool,
        mut record: impl FnMut(usize, bool),
    ) -> Result<(), BatchError> {
        let mut buffer = [0; CHUNK];
        (0..batch.len()).step_by(CHUNK).try_for_each(|start| {
            self.insert_all(batch.hashes(start, &mut buffer), unique, &mut |at, stored| record(start + at, stored))
                .map_err(|(at, cause)| batch_error((start + at, cause)))
        })
    }

    fn remove_all(&self, hashes: &[u64]) -> usize {
        let mut removed = 0;
        self.apply(
            hashes,
            |pass, tree, hash| self.try_remove(pass, tree, hash),
            |_, found| removed += usize::from(found),
        )
        .expect("there is memory to copy a segment that a snapshot holds");
        removed
    }
}

#[inline(always)]
fn prefetch_for_writing(tree: &Tree, hash: u64) {
    tree.newest_first().take(2).for_each(|layer| segments::prefetch(layer, hash));
    let target = tree.layers[tree.target].as_ref();
    prefetch(&raw const target.segment_at(target.identity.tags.tag(hash).position).writer);
}

impl Updates for &SharedLayers {
    fn insert(&mut self, hash: u64) -> Result<(), InsertError> {
        self.insert_all(&[hash], false, &mut |_, _| ()).map_err(|(_, cause)| cause)
    }

    fn insert_unique(&mut self, hash: u64) -> Result<bool, InsertError> {
        let mut stored = false;
        self.insert_all(&[hash], true, &mut |_, is_new| stored = is_new).map_err(|(_, cause)| cause)?;
        Ok(stored)
    }

    fn insert_many(&mut self, batch: Batch<'_>) -> Result<(), BatchError> {
        self.insert_batch(batch, false, |_, _| ())
    }

    fn insert_unique_many(&mut self, batch: Batch<'_>, stored: &mut [bool]) -> Result<(), BatchError> {
        self.insert_batch(batch, true, |at, is_new| stored[at] = is_new)
    }

    fn remove(&mut self, hash: u64) -> bool {
        self.remove_all(&[hash]) != 0
    }

    fn remove_many(&mut self, batch: Batch<'_>) -> usize {
        let mut buffer = [0; CHUNK];
        (0..batch.len()).step_by(CHUNK).map(|start| self.remove_all(batch.hashes(start, &mut buffer))).sum()
    }

    fn clear(&mut self) {
        self.make_empty().expect("there is memory for the first capacity");
    }
}
