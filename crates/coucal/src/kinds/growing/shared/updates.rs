//! Inserts and removals that run side by side, each under the lock of one segment.
//!
//! Inserts follow the [policy](crate::kinds::growing::policy). An attempt reads the tree with no
//! lock, locks the segment that it needs, and starts again if that segment has been replaced meanwhile.

use alloc::sync::Arc;
use core::sync::atomic::{Ordering::Acquire, fence};

use coucal_core::mapping::Home;
use coucal_core::memory::prefetch_to_write;
use coucal_core::tags::Tag;
use coucal_simd::batch::Batch;
use coucal_simd::segments;

use super::gate::Pass;
use super::rebuild::Change;
use super::tree::{Guarded, SharedSegment, Tree};
use super::{SharedLayers, Usage};
use crate::api::error::batch_error;
use crate::kinds::cuckoo::codecs::with_packed_codec;
use crate::kinds::growing::contents::{Removed, slots_held};
use crate::kinds::growing::policy::{self, Place};
use crate::kinds::growing::search;
use crate::kinds::state::{Lookups, Updates};
use crate::sync::locks::{MutexGuard, lock};
use crate::sync::memory::Writer;
use crate::{BatchError, InsertError};

/// Keys of a batch that are applied in one pass through the gate. A snapshot waits for no more than these.
const CHUNK: usize = 256;

/// How many keys ahead a batch prefetches a segment's lock.
const AHEAD: usize = 8;

impl SharedSegment {
    pub(super) fn slots_held(&self, home: Home) -> u32 {
        with_packed_codec!(self.codec, |codec| slots_held(codec, &self.bits, home))
    }
}

/// A key's place in one layer, with its segment locked.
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
    fn remove(mut self) -> Option<Removed> {
        let (contents, bits) = (&mut self.guarded.contents, &mut Writer(&self.segment.bits));
        let removed =
            with_packed_codec!(self.segment.codec, |codec| contents.remove(codec, bits, self.home, self.tag))?;
        self.record(Change::Remove);
        Some(removed)
    }
}

impl Place for Locked<'_> {
    #[inline]
    fn slots_held(&self) -> u32 {
        self.segment.slots_held(self.home)
    }

    #[inline]
    fn take_slot(&mut self, is_new: bool) -> bool {
        let (contents, bits) = (&mut self.guarded.contents, &mut Writer(&self.segment.bits));
        let stored = with_packed_codec!(self.segment.codec, |codec| contents.take_slot(codec, bits, self.home, is_new));
        if stored {
            self.record(Change::AddSlot { is_new });
        }
        stored
    }

    fn grow(&mut self, is_new: bool) -> Result<(), InsertError> {
        self.table.grow_locked(self, is_new)
    }

    fn count_copies(&mut self, copies: u64) -> Result<(), InsertError> {
        self.guarded.contents.count_copies(self.tag, copies, || {
            let mut usage = lock(&self.table.usage);
            let changed = Usage { counts: usage.counts + 1, ..*usage };
            self.table.change_usage(&mut usage, changed)
        })?;
        self.record(Change::CountCopies(copies));
        Ok(())
    }
}

/// Why an attempt did not finish.
pub(super) enum Interrupted {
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
    fn lock_segment<'a>(&'a self, tree: &'a Tree, layer: usize, hash: u64) -> Result<Locked<'a>, Interrupted> {
        let identity = &tree.layers[layer].identity;
        let tag = identity.tags.tag(hash);
        let segment = tree.layers[layer].segment_at(tag.position);
        let mut locked = Locked {
            table: self,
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

    /// `may_be_present` is false if no layer matched the key earlier in this pass. Only the target can since have got it.
    #[inline(always)]
    fn try_insert(
        &self,
        pass: &mut Pass<'_>,
        tree: &Tree,
        hash: u64,
        may_be_present: bool,
        unique: bool,
    ) -> Result<bool, Interrupted> {
        let holder =
            may_be_present.then(|| policy::holder(tree.layers.iter().map(Arc::as_ref).enumerate(), hash)).flatten();
        if unique && holder.is_some() {
            return Ok(false);
        }
        let mut locked = self.lock_segment(tree, holder.unwrap_or(tree.target), hash)?;
        match locked.slots_held() {
            // The copy that was seen has just been removed.
            0 if holder.is_some() => return Err(Interrupted::Stale),
            0 if !pass.has_allowance() => return Err(Interrupted::NeedsRoom),
            0 => {
                if !locked.take_slot(true) {
                    self.grow_beside_others(locked)?;
                }
                *pass.allowance -= 1;
            }
            1.. if unique => return Ok(false),
            1.. => locked.add_repeats(1)?,
        }
        pass.add_to_len(1);
        Ok(true)
    }

    #[inline(always)]
    fn try_remove(&self, pass: &mut Pass<'_>, tree: &Tree, hash: u64) -> Result<bool, Interrupted> {
        for layer in
            (0..tree.layers.len()).rev().filter(|&layer| segments::layer_contains(tree.layers[layer].as_ref(), hash))
        {
            match self.lock_segment(tree, layer, hash)?.remove() {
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

    /// Applies `attempt` to each of up to [`CHUNK`] hashes until it finishes, and hands each outcome to `record` with its position.
    ///
    /// The keys are first looked up together, which brings their buckets into the cache. `attempt` is given the answer.
    #[inline(always)]
    fn apply(
        &self,
        hashes: &[u64],
        attempt: impl Fn(&mut Pass<'_>, &Tree, u64, bool) -> Result<bool, Interrupted>,
        mut record: impl FnMut(usize, bool),
    ) -> Result<(), (usize, InsertError)> {
        let (mut at, mut found) = (0, [false; CHUNK]);
        while at < hashes.len() {
            let (mut pass, tree, found) = (self.gate.enter(), self.tree.load(), &mut found[at..hashes.len()]);
            search::contains_many(tree.newest_first(), self.backend, &Batch::Hashes(&hashes[at..]), found);
            let outcome = hashes[at..].iter().zip(found).try_for_each(|(&hash, &mut was_present)| {
                hashes.get(at + AHEAD).inspect(|&&later| prefetch_lock(&tree, later));
                record(at, attempt(&mut pass, &tree, hash, was_present)?);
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

    fn insert_hashes(
        &self,
        hashes: &[u64],
        unique: bool,
        record: &mut dyn FnMut(usize, bool),
    ) -> Result<(), (usize, InsertError)> {
        self.apply(
            hashes,
            |pass, tree, hash, was_present| self.try_insert(pass, tree, hash, was_present, unique),
            record,
        )
    }

    fn insert_batch(
        &self,
        batch: Batch<'_>,
        unique: bool,
        mut record: impl FnMut(usize, bool),
    ) -> Result<(), BatchError> {
        let mut buffer = [0; CHUNK];
        (0..batch.len()).step_by(CHUNK).try_for_each(|start| {
            self.insert_hashes(batch.hashes(start, &mut buffer), unique, &mut |at, stored| record(start + at, stored))
                .map_err(|(at, cause)| batch_error((start + at, cause)))
        })
    }

    fn remove_all(&self, hashes: &[u64]) -> usize {
        let mut removed = 0;
        self.apply(
            hashes,
            |pass, tree, hash, was_present| if was_present { self.try_remove(pass, tree, hash) } else { Ok(false) },
            |_, found| removed += usize::from(found),
        )
        .expect("there is memory to copy a segment that a snapshot holds");
        removed
    }
}

#[inline(always)]
fn prefetch_lock(tree: &Tree, hash: u64) {
    let target = &tree.layers[tree.target];
    let lock = &raw const target.segment_at(target.identity.tags.tag(hash).position).writer.lock;
    prefetch_to_write(lock);
    prefetch_to_write(lock.wrapping_byte_add(64));
}

impl Updates for &SharedLayers {
    fn holds(&self, hash: u64) -> bool {
        self.contains(hash)
    }

    fn insert(&mut self, hash: u64) -> Result<(), InsertError> {
        self.insert_hashes(&[hash], false, &mut |_, _| ()).map_err(|(_, cause)| cause)
    }

    fn insert_unique(&mut self, hash: u64) -> Result<bool, InsertError> {
        let mut stored = false;
        self.insert_hashes(&[hash], true, &mut |_, is_new| stored = is_new).map_err(|(_, cause)| cause)?;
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
