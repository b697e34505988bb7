//! Inserts and removals that run side by side, each under the lock of one segment.
//!
//! Inserts follow the [policy](crate::kinds::growing::policy). An attempt reads the tree with no
//! lock, locks the segment that it needs, and starts again if that segment has been replaced meanwhile.

use alloc::sync::Arc;
use core::sync::atomic::{Ordering::Acquire, fence};

use coucal_core::memory::prefetch_to_write;
use coucal_simd::batch::Batch;
use coucal_simd::segments;

use super::SharedLayers;
use super::gate::Pass;
use super::place::Locked;
use super::stopped::Stopped;
use super::tree::{SharedLayer, Tree};
use crate::error::{BatchError, InsertError, batch_error};
use crate::kinds::growing::contents::{Removed, Slot};
use crate::kinds::growing::policy::{self, Place};
use crate::kinds::growing::pressure::{self, Need};
use crate::kinds::growing::shrink;
use crate::kinds::growing::shrink::Segments;
use crate::sync::locks::lock;
use crate::table::{Lookups, Updates};

/// Keys of a batch that are applied in one pass through the gate. A snapshot waits for no more than these.
const CHUNK: usize = 256;

/// How many keys ahead a batch prefetches a segment's lock.
const AHEAD: usize = 8;

/// Why an attempt did not finish.
pub(super) enum Interrupted {
    /// The tree that it read is out of date.
    Stale,
    /// No layer has room left to share out.
    NeedsRoom,
    /// The memory limit refused it.
    NeedsMemory(Need),
    /// It has removed its key, and left the segment at this layer and position for [`shrink::tidy`].
    Untidy(usize, u64),
    Refused(InsertError),
}

impl<E: Into<InsertError>> From<E> for Interrupted {
    fn from(cause: E) -> Self {
        Self::Refused(cause.into())
    }
}

impl Interrupted {
    fn needing(self, need: Need) -> Self {
        if matches!(self, Self::Refused(InsertError::MemoryLimit)) { Self::NeedsMemory(need) } else { self }
    }
}

/// What stays the same while a writer is inside the gate.
struct Visit<'a> {
    pass: Pass<'a>,
    tree: &'a Tree,
    /// The layer that new keys go to, if any has room.
    target: Option<usize>,
}

impl SharedLayers {
    #[inline(always)]
    fn lock_segment<'a>(&'a self, tree: &'a Tree, layer: usize, hash: u64) -> Locked<'a> {
        let hash_space = &tree.layers[layer].hash_space;
        let tag = hash_space.tags.tag(hash);
        let segment = tree.layers[layer].segment_at(tag.position);
        let home = segment.placement.home(hash_space, tag);
        Locked { table: self, tree, layer, tag, home, segment, guarded: lock(&segment.writer.lock) }
    }

    /// Checks that a locked segment may be changed. One that a snapshot holds is copied, and the attempt starts again.
    #[inline(always)]
    fn check_writable(&self, locked: &mut Locked<'_>) -> Result<(), Interrupted> {
        if locked.guarded.is_retired {
            return Err(Interrupted::Stale);
        }
        if locked.guarded.generation != locked.tree.generation {
            if Arc::strong_count(&self.snapshots) > 1 {
                let copy = locked.segment.to_plain(&locked.guarded.contents)?;
                self.publish(locked, alloc::vec![copy])?;
                return Err(Interrupted::Stale);
            }
            // Pairs with the drop of the last snapshot, so that its reads come before our writes.
            fence(Acquire);
            locked.guarded.generation = locked.tree.generation;
        }
        Ok(())
    }

    /// `may_be_present` is false if no layer matched the key earlier in this visit. Only the target can since have got it
    /// from this writer.
    #[inline(always)]
    fn try_insert(
        &self,
        visit: &mut Visit<'_>,
        hash: u64,
        may_be_present: bool,
        unique: bool,
    ) -> Result<bool, Interrupted> {
        let (pass, tree, has_layers) = (&mut visit.pass, visit.tree, visit.tree.layers.len() > 1);
        let _only_one = (unique && has_layers).then(|| lock(&self.key_locks[hash as usize % self.key_locks.len()]));
        if unique
            && if has_layers {
                self.contains(hash)
            } else {
                may_be_present && segments::layer_contains(&*tree.layers[0], hash)
            }
        {
            return Ok(false);
        }
        // The look under the segment's lock is enough for a lone layer.
        let holder = (may_be_present && has_layers)
            .then(|| policy::holder(tree.layers.iter().map(Arc::as_ref).enumerate(), hash))
            .flatten();
        let layer = holder.or(visit.target).unwrap_or(0);
        let mut locked = self.lock_segment(tree, layer, hash);
        self.check_writable(&mut locked)?;
        match locked.slots_held() {
            // The copy that was seen has just been removed.
            0 if holder.is_some() => return Err(Interrupted::Stale),
            0 if visit.target.is_none() => return Err(Interrupted::NeedsRoom),
            0 if !pass.has_allowance(layer) => return Err(Interrupted::Stale),
            0 => {
                if !locked.take_slot(Slot::usual(true)) {
                    self.grow_beside_others(locked).map_err(|cause| cause.needing(Need::NewTag { layer }))?;
                }
                pass.spend(layer);
            }
            1.. if unique => return Ok(false),
            slots_held @ 1.. => {
                let need = Need::Repeat { layer, slots_held };
                locked.add_repeats(1).map_err(|cause| Interrupted::from(cause).needing(need))?;
            }
        }
        pass.add_to_len(1);
        Ok(true)
    }

    #[inline(always)]
    fn try_remove(&self, Visit { pass, tree, .. }: &mut Visit<'_>, hash: u64) -> Result<bool, Interrupted> {
        for layer in
            (0..tree.layers.len()).rev().filter(|&layer| segments::layer_contains(tree.layers[layer].as_ref(), hash))
        {
            let mut locked = self.lock_segment(tree, layer, hash);
            match self.check_writable(&mut locked) {
                // A snapshot holds the segment, and there is no memory for a copy. The key stays, which loses nothing.
                Err(Interrupted::Refused(_)) => return Ok(false),
                writable => writable?,
            }
            let Some(removed) = locked.remove() else { continue };
            match removed {
                Removed::Tag => pass.refill(layer),
                Removed::Count => lock(&self.usage).counts -= 1,
                Removed::Copy => {}
            }
            pass.add_to_len(-1);
            let segment = (&locked.segment.placement, locked.guarded.contents.fill());
            let may_drop = || {
                shrink::may_drop_newest(tree.layers.iter().map(|layer| layer.hash_space.ceiling), || self.gate.len())
            };
            if shrink::is_untidy(&tree.settings, (layer, &tree.layers[layer].hash_space), segment, removed, may_drop) {
                return Err(Interrupted::Untidy(layer, locked.tag.position));
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// Does what an attempt on this key left to be done with the other writers stopped.
    #[cold]
    fn follow_up(&self, interrupted: Interrupted, hash: u64) -> Result<(), InsertError> {
        // The layer may have been dropped since the attempt.
        let is_there = |stopped: &Stopped<'_>, layer| stopped.layer(layer).is_some();
        match interrupted {
            Interrupted::Stale => Ok(()),
            Interrupted::Refused(cause) => Err(cause),
            Interrupted::NeedsRoom => self.while_stopped(|stopped| stopped.find_room(hash)),
            Interrupted::NeedsMemory(need) => self.while_stopped(|stopped| match need {
                Need::NewTag { layer } | Need::Repeat { layer, .. } if !is_there(stopped, layer) => Ok(()),
                _ => pressure::make_room(stopped, hash, need),
            }),
            Interrupted::Untidy(layer, position) => {
                self.while_stopped(|stopped| is_there(stopped, layer).then(|| shrink::tidy(stopped, layer, position)));
                Ok(())
            }
        }
    }

    /// Applies `attempt` to each of up to `KEYS` hashes until it finishes, and hands each outcome to `record` with its position.
    ///
    /// The keys of a batch are first looked up together, which brings their buckets into the cache. `attempt` is told
    /// whether its key may be present.
    #[inline(always)]
    fn apply<const KEYS: usize>(
        &self,
        hashes: &[u64],
        attempt: impl Fn(&mut Visit<'_>, u64, bool) -> Result<bool, Interrupted>,
        mut record: impl FnMut(usize, bool),
    ) -> Result<(), (usize, InsertError)> {
        let (mut at, mut found) = (0, [true; KEYS]);
        while at < hashes.len() {
            let (mut pass, tree, found) = (self.gate.enter(), self.tree.load(), &mut found[at..hashes.len()]);
            let target = (0..tree.layers.len()).find(|&layer| pass.has_allowance(layer));
            if KEYS == 1 {
                tree.newest_first().for_each(|layer| segments::prefetch(layer, hashes[0]));
            } else {
                tree.contains_many(self.backend, &Batch::Hashes(&hashes[at..]), found);
            }
            let (mut visit, likely) = (Visit { pass, tree: &tree, target }, &tree.layers[target.unwrap_or(0)]);
            let outcome = self.backend.run_scalar(
                #[inline(always)]
                || {
                    for (&hash, &mut may_be_present) in hashes[at..].iter().zip(found) {
                        hashes.get(at + AHEAD).inspect(|&&later| prefetch_lock(likely, later));
                        record(at, attempt(&mut visit, hash, may_be_present)?);
                        at += 1;
                    }
                    Ok(())
                },
            );
            drop(visit);
            if let Err(interrupted) = outcome {
                let is_done = matches!(interrupted, Interrupted::Untidy(..));
                self.follow_up(interrupted, hashes[at]).map_err(|cause| (at, cause))?;
                if is_done {
                    record(at, true);
                    at += 1;
                }
            }
        }
        Ok(())
    }

    fn insert_hashes<const KEYS: usize>(
        &self,
        hashes: &[u64],
        unique: bool,
        record: impl FnMut(usize, bool),
    ) -> Result<(), (usize, InsertError)> {
        self.apply::<KEYS>(
            hashes,
            #[inline(always)]
            |visit, hash, may_be_present| self.try_insert(visit, hash, may_be_present, unique),
            record,
        )
    }

    fn insert_one(&self, hash: u64, unique: bool) -> Result<bool, InsertError> {
        let mut stored = false;
        self.insert_hashes::<1>(&[hash], unique, |_, is_new| stored = is_new).map_err(|(_, cause)| cause)?;
        Ok(stored)
    }

    fn remove_hashes<const KEYS: usize>(&self, hashes: &[u64]) -> usize {
        let mut removed = 0;
        let _never_refused = self.apply::<KEYS>(
            hashes,
            |visit, hash, may_be_present| if may_be_present { self.try_remove(visit, hash) } else { Ok(false) },
            |_, found| removed += usize::from(found),
        );
        removed
    }
}

#[inline(always)]
fn prefetch_lock(layer: &SharedLayer, hash: u64) {
    let lock = &raw const layer.segment_at(layer.hash_space.tags.tag(hash).position).writer.lock;
    prefetch_to_write(lock);
    prefetch_to_write(lock.wrapping_byte_add(64));
}

impl Updates for &SharedLayers {
    fn holds(&self, hash: u64) -> bool {
        self.contains(hash)
    }

    fn insert(&mut self, hash: u64) -> Result<(), InsertError> {
        self.insert_one(hash, false).map(drop)
    }

    fn insert_unique(&mut self, hash: u64) -> Result<bool, InsertError> {
        self.insert_one(hash, true)
    }

    fn insert_many(&mut self, batch: Batch<'_>, mut stored: Option<&mut [bool]>) -> Result<(), BatchError> {
        let (mut buffer, unique) = ([0; CHUNK], stored.is_some());
        (0..batch.len()).step_by(CHUNK).try_for_each(|start| {
            let record = |at: usize, is_new| stored.iter_mut().for_each(|stored| stored[start + at] = is_new);
            self.insert_hashes::<CHUNK>(self.backend.hashes(&batch, start, &mut buffer), unique, record)
                .map_err(|(at, cause)| batch_error((start + at, cause)))
        })
    }

    fn remove(&mut self, hash: u64) -> bool {
        self.remove_hashes::<1>(&[hash]) != 0
    }

    fn remove_many(&mut self, batch: Batch<'_>) -> usize {
        let mut buffer = [0; CHUNK];
        (0..batch.len()).step_by(CHUNK).map(|start| self.remove_hashes::<CHUNK>(batch.hashes(start, &mut buffer))).sum()
    }

    fn clear(&mut self) {
        self.make_empty();
    }
}
