//! The growing table that threads share: its lookups, and the changes that stop all writers.
//!
//! Locks are taken in this order: the gate, a segment, the usage.

pub(super) mod filter;
mod gate;
mod rebuild;
mod tree;
mod updates;

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::ControlFlow;

use coucal_core::error::OutOfMemory;
use coucal_simd::SupportedBackend;
use coucal_simd::batch::Batch;
use coucal_simd::segments;

use self::gate::{Closed, Gate};
use self::tree::{SharedLayer, Tree};
use crate::format::{HeaderFields, Save, Sink};
use crate::kinds::growing::layer::Layer;
use crate::kinds::growing::layers::Growing;
use crate::kinds::growing::settings::{GrowthSettings, HasLayers};
use crate::kinds::growing::totals::{self, Statistics};
use crate::kinds::growing::{policy, saved, search};
use crate::kinds::kind::{Kind, Shareable, SharedTable};
use crate::kinds::params::FilterParams;
use crate::kinds::state::{CountsCopies, Lookups, Updates};
use crate::sync::locks::{ArcSwap, Mutex, lock};
use crate::{InsertError, MergeError};

/// What the memory limit is held against. Its lock also orders the publishing of new trees.
#[derive(Clone, Copy, Default)]
struct Usage {
    table_bytes: u64,
    counts: u64,
}

pub struct SharedLayers {
    tree: ArcSwap<Tree>,
    gate: Gate,
    usage: Mutex<Usage>,
    settings: GrowthSettings,
    /// Each snapshot holds a clone, so the count says whether any is alive.
    snapshots: Arc<()>,
    backend: SupportedBackend,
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

/// A shared table as it was at one instant.
struct Frozen {
    tree: Arc<Tree>,
    settings: GrowthSettings,
    len: u64,
    _alive: Arc<()>,
}

impl Save for Frozen {
    fn header_fields(&self) -> HeaderFields {
        saved::header_fields(&self.settings, self.len, self.tree.layers.len())
    }

    fn payload(&self, sink: Sink<'_>) -> ControlFlow<()> {
        saved::write_payload(
            &self.settings,
            self.tree.layers.iter().map(|layer| (&layer.identity, layer.segments.iter())),
            sink,
        )
    }
}

impl Shareable for Growing {
    type Shared = SharedLayers;
}

impl SharedTable<Growing> for SharedLayers {
    /// The pool starts empty, so the first new key chooses the target layer.
    fn new(Growing { layers, settings, len, backend }: Growing) -> Result<Self, OutOfMemory> {
        let (tree, usage) = tree_of(layers, 0)?;
        let settings = settings.with_first(tree.layers[0].identity);
        Ok(Self {
            tree: ArcSwap::new(tree),
            gate: Gate::new(len),
            usage: Mutex::new(usage),
            settings,
            snapshots: Arc::new(()),
            backend,
        })
    }

    /// Writers go on while the copy is made.
    fn to_plain(&self) -> Result<Growing, OutOfMemory> {
        let frozen = self.freeze();
        self.plain_copy(&frozen.tree, frozen.len)
    }

    fn saved<R>(&self, work: impl FnOnce(&dyn Save) -> R) -> R {
        work(&self.freeze())
    }

    #[inline(always)]
    fn update<R>(mut self: &Self, work: impl FnOnce(&mut dyn Updates) -> R) -> R {
        work(&mut self)
    }

    fn merge(&self, other: &Growing) -> Result<(), MergeError> {
        self.rebuild(|ours| ours.merge(other))
    }
}

impl SharedLayers {
    fn size_of(&self, usage: Usage) -> u64 {
        totals::size_in_bytes(usage.table_bytes, usage.counts, self.settings.spare_counts)
    }

    /// Changes the usage, unless that would pass the memory limit.
    fn change_usage(&self, usage: &mut Usage, changed: Usage) -> Result<(), InsertError> {
        self.settings.check_growth(self.size_of(*usage), self.size_of(changed)).map(|()| *usage = changed)
    }

    /// Whether the memory limit allows this many more bytes of tables.
    fn may_grow(&self, bytes: u64) -> Result<(), InsertError> {
        let usage = *lock(&self.usage);
        self.change_usage(&mut { usage }, Usage { table_bytes: usage.table_bytes + bytes, ..usage })
    }

    /// Chooses the layer for new keys and refills the pool, adding a layer if none has room.
    #[cold]
    fn find_room(&self) -> Result<(), InsertError> {
        let mut closed = self.gate.close();
        let mut tree = Tree::clone(&self.tree.load());
        let room = loop {
            let layers = tree.layers.iter().map(|layer| (layer.identity.ceiling, layer.totals().0.distinct));
            if let Some(room) = policy::room(&self.settings, layers)? {
                break room;
            }
            let identities = tree.layers.iter().map(|layer| layer.identity);
            let layer = policy::next_layer(&self.settings, identities, &|bytes| self.may_grow(bytes))?;
            let bytes = layer.totals.table_bytes;
            tree.layers.push(SharedLayer::from_plain(layer, tree.generation)?);
            lock(&self.usage).table_bytes += bytes;
        };
        tree.target = room.0;
        closed.set_room(room.1);
        self.tree.store(Arc::new(tree));
        Ok(())
    }

    fn freeze(&self) -> Frozen {
        let _closed = self.gate.close();
        let tree = self.tree.load_full();
        self.tree.store(Arc::new(Tree { generation: tree.generation + 1, ..Tree::clone(&tree) }));
        Frozen { tree, settings: self.settings, len: self.gate.len(), _alive: Arc::clone(&self.snapshots) }
    }

    fn plain_copy(&self, tree: &Tree, len: u64) -> Result<Growing, OutOfMemory> {
        let layers = tree.layers.iter().map(|layer| layer.to_plain()).collect::<Result<_, _>>()?;
        Ok(Growing { layers, settings: self.settings, len, backend: self.backend })
    }

    /// Replaces all of the contents in one step.
    fn install(&self, closed: &mut Closed<'_>, contents: Growing) -> Result<(), OutOfMemory> {
        let (tree, usage) = tree_of(contents.layers, self.tree.load().generation)?;
        closed.set_room(0);
        closed.set_len(contents.len);
        *lock(&self.usage) = usage;
        self.tree.store(tree);
        Ok(())
    }

    /// Changes a plain copy while writers are stopped, and installs it.
    fn rebuild<E: From<OutOfMemory>>(&self, change: impl FnOnce(&mut Growing) -> Result<(), E>) -> Result<(), E> {
        let mut closed = self.gate.close();
        let mut plain = self.plain_copy(&self.tree.load(), self.gate.len())?;
        change(&mut plain)?;
        Ok(self.install(&mut closed, plain)?)
    }

    fn make_empty(&self) -> Result<(), OutOfMemory> {
        let empty = Growing::empty(self.settings, self.backend)?;
        self.install(&mut self.gate.close(), empty)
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

impl CountsCopies for SharedLayers {
    fn count(&self, hash: u64) -> u64 {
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
}

impl HasLayers for SharedLayers {
    fn settings(&self) -> &GrowthSettings {
        &self.settings
    }

    fn layer_count(&self) -> usize {
        self.tree.load().layers.len()
    }
}

impl Lookups for SharedLayers {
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

    fn load_and_rate(&self) -> (f64, f64) {
        self.statistics().load_and_rate
    }

    fn contains(&self, hash: u64) -> bool {
        self.backend.layers_contain(self.tree.load().newest_first(), hash)
    }

    fn contains_many(&self, batch: &Batch<'_>, found: &mut [bool]) {
        search::contains_many(self.tree.load().newest_first(), self.backend, batch, found);
    }
}
