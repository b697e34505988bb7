//! Which layer a key goes into, and which it is removed from.
//!
//! Two rules make removal safe. Layers nest: keys that share a home in one layer share one in
//! every older layer. And a key is removed from the newest layer that matches. If that entry was
//! another key's, the removed key's own entry, in the same or an older layer, now stands for it.

use alloc::vec::Vec;

use coucal_core::batch::Batch;
use coucal_core::error::batch_error;
use coucal_core::geometry::Geometry;
use coucal_core::sizing;
use coucal_core::terms::{Terms, to_usize};
use coucal_simd::Table;

use super::layer::{Layer, REPEAT_BYTES};
use crate::{BatchError, InsertError};

/// Groups double with each layer, and there are at most 2^31.
pub(super) const MOST_LAYERS: u8 = 32;

/// Keys of a batch that are hashed once and then looked up in each layer.
const CHUNK: usize = 512;

/// Layer `index`'s part of the promised rate. The parts sum to less than the whole, and shrink
/// slowly enough to keep fingerprints short.
pub(super) fn share(rate: f64, index: usize) -> f64 {
    rate / ((index + 1) * (index + 2)) as f64
}

#[derive(Clone)]
pub(super) struct Layers {
    /// Oldest first, and never empty.
    pub(super) layers: Vec<Layer>,
    pub(super) terms: Terms,
    pub(super) len: u64,
    pub(super) memory_limit: Option<u64>,
    pub(super) max_layers: u8,
}

impl Layers {
    pub(super) fn first(&self) -> &Table {
        &self.layers[0].table
    }

    pub(super) fn size_in_bytes(&self) -> u64 {
        self.layers.iter().map(Layer::size_in_bytes).sum()
    }

    fn check_memory(&self, more_bytes: u64) -> Result<(), InsertError> {
        match self.memory_limit {
            Some(limit) if self.size_in_bytes() + more_bytes > limit => Err(InsertError::MemoryLimit),
            _ => Ok(()),
        }
    }

    pub(super) fn insert(&mut self, hash: u64) -> Result<(), InsertError> {
        if !self.place(hash)? {
            let (geometry, capacity) = self.next_layer().ok_or(InsertError::Full)?;
            self.place_in_new_layer(hash, geometry, capacity)?;
        }
        self.len = self.len.saturating_add(1);
        Ok(())
    }

    /// Stores a copy in the layers that exist. `false` means that a new key found no room.
    ///
    /// Older layers fill first, so the room that removals leave is used before the filter grows.
    pub(super) fn place(&mut self, hash: u64) -> Result<bool, InsertError> {
        let (mut held, mut holder) = (0, None);
        for (index, layer) in self.layers.iter().enumerate() {
            let slots = layer.slots_held(hash);
            if slots != 0 {
                (held, holder) = (held + slots, Some(index));
            }
        }
        // A second copy is often another key that collides, and a slot is much cheaper than a count.
        let take_slot = |(index, layer): (usize, &mut Layer)| layer.take_slot(hash, (holder == Some(index)).into());
        if held < 2 && self.layers.iter_mut().enumerate().any(take_slot) {
            return Ok(true);
        }
        holder.map_or(Ok(false), |index| self.count_repeats(index, hash, 1).map(|()| true))
    }

    /// Counts more copies of a key that has a slot in this layer.
    pub(super) fn count_repeats(&mut self, index: usize, hash: u64, copies: u64) -> Result<(), InsertError> {
        let number = self.layers[index].number(hash);
        if !self.layers[index].repeats.contains_key(&number) {
            self.check_memory(REPEAT_BYTES)?;
        }
        let count = self.layers[index].repeats.entry(number).or_default();
        *count = count.checked_add(copies).ok_or(InsertError::TooManyCopies)?;
        Ok(())
    }

    /// The geometry and capacity of the next layer, if the filter may have one.
    fn next_layer(&self) -> Option<(Geometry, u64)> {
        let last = self.layers.last()?;
        // Only keys chosen to collide are refused by a layer this empty. They must not double the memory at will.
        let under_attack = last.capacity >= 4096 && last.entries < last.capacity / 4;
        if under_attack || self.layers.len() >= self.max_layers.into() {
            return None;
        }
        let rate = share(self.terms.rate, self.layers.len());
        let geometry = sizing::doubled(last.table.geometry(), rate)?;
        Some((geometry, sizing::capacity_of(geometry, rate)))
    }

    pub(super) fn place_in_new_layer(
        &mut self,
        hash: u64,
        geometry: Geometry,
        capacity: u64,
    ) -> Result<(), InsertError> {
        self.check_memory(geometry.table_bytes())?;
        let mut layer = Layer::empty(geometry, capacity.max(1))?;
        layer.table.use_backend_of(self.first());
        layer.take_slot(hash, 0);
        self.layers.push(layer);
        Ok(())
    }

    pub(super) fn insert_unique(&mut self, hash: u64) -> Result<bool, InsertError> {
        if self.contains(hash) { Ok(false) } else { self.insert(hash).map(|()| true) }
    }

    fn prefetch(&self, hash: u64) {
        self.layers.iter().for_each(|layer| layer.table.prefetch(hash));
    }

    pub(super) fn insert_many(&mut self, batch: Batch<'_>) -> Result<(), BatchError> {
        // The filter may be far larger by the end of the batch.
        let bytes = to_usize(self.size_in_bytes()).saturating_add(batch.len());
        batch.try_each(self, bytes, Self::prefetch, |layers, _, hash| layers.insert(hash)).map_err(batch_error)
    }

    pub(super) fn remove(&mut self, hash: u64) -> bool {
        let removed = self.layers.iter_mut().rev().any(|layer| layer.remove(hash));
        self.len = self.len.saturating_sub(removed.into());
        removed
    }

    pub(super) fn remove_many(&mut self, batch: Batch<'_>) -> usize {
        let (mut removed, bytes) = (0, to_usize(self.size_in_bytes()));
        batch.each(self, bytes, Self::prefetch, |layers, _, hash| removed += usize::from(layers.remove(hash)));
        removed
    }

    pub(super) fn contains(&self, hash: u64) -> bool {
        self.layers.iter().rev().any(|layer| layer.table.contains(hash))
    }

    pub(super) fn contains_many(&self, batch: Batch<'_>, found: &mut [bool]) {
        if let [only] = self.layers.as_slice() {
            return only.table.contains_many(batch, found);
        }
        let (mut hashes, mut positions, mut answers) = ([0; CHUNK], [0u16; CHUNK], [false; CHUNK]);
        for (start, found) in (0..).step_by(CHUNK).zip(found.chunks_mut(CHUNK)) {
            let mut open = batch.hashes(start, &mut hashes).len();
            (0..).zip(&mut positions[..open]).for_each(|(position, slot)| *slot = position);
            // The newest layers hold most keys. Those found there are left out of the later passes.
            for layer in self.layers.iter().rev() {
                layer.table.contains_many(Batch::Hashes(&hashes[..open]), &mut answers[..open]);
                let mut kept = 0;
                for (at, &answer) in answers[..open].iter().enumerate() {
                    found[usize::from(positions[at])] = answer;
                    (hashes[kept % CHUNK], positions[kept % CHUNK]) = (hashes[at], positions[at]);
                    kept += usize::from(!answer);
                }
                open = kept;
            }
        }
    }

    pub(super) fn count(&self, hash: u64) -> u64 {
        self.layers.iter().fold(0, |count, layer| count.saturating_add(layer.count(hash)))
    }

    pub(super) fn clear(&mut self) {
        self.layers.truncate(1);
        self.layers[0].clear();
        self.len = 0;
    }
}
