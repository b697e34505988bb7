//! Changes to several segments or layers, made while all writers wait. Readers see them when they are whole.

use alloc::borrow::Cow;
use alloc::sync::Arc;
use alloc::vec::Vec;

use coucal_core::error::OutOfMemory;
use coucal_simd::SupportedBackend;

use super::SharedLayers;
use super::gate::Closed;
use super::tree::{SharedLayer, Tree};
use crate::error::InsertError;
use crate::kinds::growing::contents::Fill;
use crate::kinds::growing::hash_space::HashSpace;
use crate::kinds::growing::placement::Placement;
use crate::kinds::growing::policy;
use crate::kinds::growing::pressure::{self, Need};
use crate::kinds::growing::segment::Segment;
use crate::kinds::growing::settings::GrowthSettings;
use crate::kinds::growing::shrink::Segments;
use crate::kinds::growing::totals::Usage;
use crate::sync::locks::lock;

pub(super) struct Stopped<'a> {
    table: &'a SharedLayers,
    closed: Closed<'a>,
    tree: Arc<Tree>,
    is_changed: bool,
}

impl SharedLayers {
    /// The caller must not hold a pass.
    #[cold]
    pub(super) fn while_stopped<R>(&self, work: impl FnOnce(&mut Stopped<'_>) -> R) -> R {
        let closed = self.gate.close();
        let mut stopped = Stopped { table: self, closed, tree: self.tree.load_full(), is_changed: false };
        let outcome = work(&mut stopped);
        if stopped.is_changed {
            self.tree.store(stopped.tree);
        }
        outcome
    }
}

impl Stopped<'_> {
    fn tree_mut(&mut self) -> &mut Tree {
        self.is_changed = true;
        Arc::make_mut(&mut self.tree)
    }

    fn add_layer(&mut self) -> Result<(), InsertError> {
        let may_grow = |bytes| self.table.may_grow(&self.tree, bytes);
        let layer = policy::next_layer(&self.tree.settings, self.hash_spaces(), &may_grow)?;
        let (bytes, layer) = (layer.totals.table_bytes, SharedLayer::from_plain(layer, self.tree.generation)?);
        self.tree_mut().layers.push(layer);
        lock(&self.table.usage).table_bytes += bytes;
        Ok(())
    }

    /// Refills the pools for a new key, and adds a layer if none has room.
    pub(super) fn find_room(&mut self, hash: u64) -> Result<(), InsertError> {
        loop {
            let layers = self.tree.layers.iter().map(|layer| (layer.hash_space.ceiling, layer.totals().0.distinct));
            let layers = Vec::from_iter(layers);
            let room = Vec::from_iter(policy::room(&self.tree.settings, layers.iter().copied())?);
            if room.iter().any(|&room| room != 0) {
                let is_whole = |&(&room, &(ceiling, distinct)): &(&u64, &(u64, u64))| room + distinct >= ceiling;
                self.closed.set_room(&room, room.iter().zip(&layers).take_while(is_whole).count() + 1);
                return Ok(());
            }
            match self.add_layer() {
                Err(InsertError::MemoryLimit) => pressure::make_room(self, hash, Need::Layer)?,
                outcome => outcome?,
            }
        }
    }
}

impl Segments for Stopped<'_> {
    fn settings_and_backend(&self) -> (&GrowthSettings, SupportedBackend) {
        (&self.tree.settings, self.table.backend)
    }

    fn usage(&self) -> Usage {
        *lock(&self.table.usage)
    }

    fn keys(&self) -> u64 {
        self.table.gate.len()
    }

    fn layer(&self, layer: usize) -> Option<(HashSpace, usize)> {
        self.tree.layers.get(layer).map(|layer| (layer.hash_space, layer.segment_count))
    }

    fn outline(&self, layer: usize, position: u64) -> (Placement, Fill) {
        let segment = self.tree.layers[layer].segment_at(position);
        (segment.placement, lock(&segment.writer.lock).contents.fill())
    }

    fn segment(&self, layer: usize, position: u64) -> Result<Cow<'_, Segment>, OutOfMemory> {
        let segment = self.tree.layers[layer].segment_at(position);
        segment.to_plain(&lock(&segment.writer.lock).contents).map(Cow::Owned)
    }

    /// No writer holds the old segments, so they need not be retired.
    fn put(&mut self, layer: usize, segment: Segment) {
        let (new_bytes, old_bytes) = (segment.table_bytes(), self.tree_mut().replace(layer, alloc::vec![segment]));
        let mut usage = lock(&self.table.usage);
        usage.table_bytes = usage.table_bytes + new_bytes - old_bytes;
    }

    fn keep_layers(&mut self, count: usize) {
        self.tree_mut().layers.truncate(count);
        self.closed.set_room(&[], 0);
        let usage = self.tree.usage();
        *lock(&self.table.usage) = usage;
    }
}
