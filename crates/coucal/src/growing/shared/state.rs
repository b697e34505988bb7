//! A shared growing filter without its hasher: its lookups, and the changes that stop all writers.
//!
//! Locks are taken in this order: the gate, a segment, the usage.

use alloc::sync::Arc;
use alloc::vec::Vec;

use coucal_core::error::OutOfMemory;
use coucal_simd::SupportedBackend;
use coucal_simd::batch::Batch;
use coucal_simd::segments;

use super::gate::{Closed, Gate};
use super::snapshot::GrowingSnapshot;
use super::tree::{SharedLayer, Tree};
use crate::InsertError;
use crate::concurrent::sync::{ArcSwap, Mutex, lock};
use crate::growing::identity::Identity;
use crate::growing::layer::Layer;
use crate::growing::layers::Layers;
use crate::growing::resize;
use crate::growing::search;
use crate::growing::settings::GrowthSettings;
use crate::growing::totals::{self, Statistics};
use crate::params::FilterParams;
use crate::state::Lookups;

/// What the memory limit is held against. Its lock also orders the publishing of new trees.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub(super) table_bytes: u64,
    pub(super) counts: u64,
}

pub(crate) struct SharedLayers {
    pub(super) tree: ArcSwap<Tree>,
    pub(super) gate: Gate,
    pub(super) usage: Mutex<Usage>,
    pub(super) settings: GrowthSettings,
    /// Each snapshot holds a clone, so the count says whether any is alive.
    pub(super) snapshots: Arc<()>,
    pub(super) backend: SupportedBackend,
}

fn tree_of(layers: Vec<Layer>, generation: u64) -> Result<(Arc<Tree>, Usage), OutOfMemory> {
    let layers: Vec<_> =
        layers.into_iter().map(|layer| SharedLayer::from_plain(layer, generation)).collect::<Result<_, _>>()?;
    let mut usage = Usage::default();
    for (totals, _) in layers.iter().map(|layer| layer.totals()) {
        usage = Usage { table_bytes: usage.table_bytes + totals.table_bytes, counts: usage.counts + totals.counts };
    }
    Ok((Arc::new(Tree { layers, target: 0, generation }), usage))
}

impl SharedLayers {
    /// The pool starts empty, so the first new key chooses the target layer.
    pub(super) fn new(Layers { layers, settings, len, backend }: Layers) -> Result<Self, OutOfMemory> {
        let (tree, usage) = tree_of(layers, 0)?;
        let GrowthSettings { params, grow_to, memory_limit, max_layers, split_entries, .. } = settings;
        let settings = GrowthSettings {
            split_entries,
            ..GrowthSettings::new(params, tree.layers[0].identity, grow_to, memory_limit, max_layers)
        };
        Ok(Self {
            tree: ArcSwap::new(tree),
            gate: Gate::new(len),
            usage: Mutex::new(usage),
            settings,
            snapshots: Arc::new(()),
            backend,
        })
    }

    pub(super) fn size_of(&self, usage: Usage) -> u64 {
        totals::size_in_bytes(usage.table_bytes, usage.counts, self.settings.spare_counts)
    }

    /// Changes the usage, unless that would pass the memory limit.
    pub(super) fn change_usage(&self, usage: &mut Usage, changed: Usage) -> Result<(), InsertError> {
        self.settings.check_growth(self.size_of(*usage), self.size_of(changed)).map(|()| *usage = changed)
    }

    /// Chooses the layer for new keys and refills the pool, adding a layer if none has room.
    #[cold]
    pub(super) fn find_room(&self) -> Result<(), InsertError> {
        let mut closed = self.gate.close();
        let mut tree = Tree::clone(&self.tree.load());
        let mut distinct: Vec<u64> = tree.layers.iter().map(|layer| layer.totals().0.distinct).collect();
        let within_bound = self
            .settings
            .key_bound()
            .checked_sub(distinct.iter().sum())
            .filter(|&room| room != 0)
            .ok_or(InsertError::Full)?;
        if tree.layers.iter().zip(&distinct).all(|(layer, &distinct)| distinct >= layer.identity.ceiling) {
            let identity: Identity = self.settings.next_identity(tree.layers.iter().map(|layer| layer.identity))?;
            let mut usage = lock(&self.usage);
            let mut grown = *usage;
            self.change_usage(
                &mut grown,
                Usage { table_bytes: usage.table_bytes + resize::empty_layer_bytes(&identity), ..*usage },
            )?;
            tree.layers
                .push(SharedLayer::from_plain(Layer::new(identity, resize::fitted(&identity, 0)?), tree.generation)?);
            distinct.push(0);
            *usage = grown;
        }
        let room = |index: usize| tree.layers[index].identity.ceiling.saturating_sub(distinct[index]);
        tree.target = (0..tree.layers.len()).rfind(|&index| room(index) != 0).ok_or(InsertError::Full)?;
        closed.set_room(room(tree.target).min(within_bound));
        self.tree.store(Arc::new(tree));
        Ok(())
    }

    pub(super) fn snapshot(&self) -> GrowingSnapshot {
        let _closed = self.gate.close();
        let tree = self.tree.load_full();
        self.tree.store(Arc::new(Tree { generation: tree.generation + 1, ..Tree::clone(&tree) }));
        GrowingSnapshot { tree, settings: self.settings, len: self.gate.len(), _alive: Arc::clone(&self.snapshots) }
    }

    pub(super) fn plain_copy(&self, tree: &Tree, len: u64) -> Result<Layers, OutOfMemory> {
        let layers = tree.layers.iter().map(|layer| layer.to_plain()).collect::<Result<_, _>>()?;
        Ok(Layers { layers, settings: self.settings, len, backend: self.backend })
    }

    /// A plain copy of one instant. Writers go on while it is made.
    pub(super) fn to_plain(&self) -> Result<Layers, OutOfMemory> {
        let snapshot = self.snapshot();
        self.plain_copy(&snapshot.tree, snapshot.len)
    }

    /// Replaces all of the contents in one step.
    fn install(&self, closed: &mut Closed<'_>, contents: Layers) -> Result<(), OutOfMemory> {
        let (tree, usage) = tree_of(contents.layers, self.tree.load().generation)?;
        closed.set_room(0);
        closed.set_len(contents.len);
        *lock(&self.usage) = usage;
        self.tree.store(tree);
        Ok(())
    }

    /// Changes a plain copy while writers are stopped, and installs it.
    pub(super) fn rebuild<E: From<OutOfMemory>>(
        &self,
        change: impl FnOnce(&mut Layers) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut closed = self.gate.close();
        let mut plain = self.plain_copy(&self.tree.load(), self.gate.len())?;
        change(&mut plain)?;
        Ok(self.install(&mut closed, plain)?)
    }

    pub(super) fn make_empty(&self) -> Result<(), OutOfMemory> {
        let empty = Layers::empty(self.settings, self.backend)?;
        self.install(&mut self.gate.close(), empty)
    }

    pub(super) fn count(&self, hash: u64) -> u64 {
        let count_in = |layer: &SharedLayer| {
            let tag = layer.identity.tags.tag(hash);
            let segment = layer.segment_at(tag.position);
            let (guarded, home) = (lock(&segment.writer.lock), segment.placement.home(&layer.identity, tag));
            guarded.contents.counted_copies(tag).saturating_add(segment.slots_held(home).into())
        };
        let tree = self.tree.load();
        tree.newest_first()
            .filter(|&layer| segments::layer_contains(layer, hash))
            .map(count_in)
            .fold(0, u64::saturating_add)
    }

    fn statistics(&self) -> Statistics {
        let tree = self.tree.load_full();
        let layers = tree.layers.iter().map(|layer| (layer.identity, layer.totals()));
        Statistics::of(
            layers.map(|(identity, (totals, entries))| (identity, totals, entries)),
            self.settings.key_bound(),
        )
    }
}

impl Lookups for SharedLayers {
    #[inline(always)]
    fn params(&self) -> &FilterParams {
        &self.settings.params
    }

    fn len(&self) -> u64 {
        self.gate.len()
    }

    fn capacity(&self) -> u64 {
        self.statistics().capacity
    }

    fn size_in_bytes(&self) -> u64 {
        self.size_of(*lock(&self.usage))
    }

    fn load_factor(&self) -> f64 {
        self.statistics().load_factor
    }

    fn expected_rate(&self) -> f64 {
        self.statistics().expected_rate
    }

    fn contains(&self, hash: u64) -> bool {
        self.backend.layers_contain(self.tree.load().newest_first(), hash)
    }

    fn contains_many(&self, batch: &Batch<'_>, found: &mut [bool]) {
        search::contains_many(self.tree.load().newest_first(), self.backend, batch, found);
    }
}
