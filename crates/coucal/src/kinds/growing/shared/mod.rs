//! The growing table that threads share: its lookups, and the changes that stop all writers.
//!
//! Locks are taken in this order: the gate, a key's lock, a segment, the usage.

mod gate;
mod place;
mod rebuild;
mod stopped;
mod tree;
mod updates;

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::ControlFlow;

use coucal_core::error::OutOfMemory;
use coucal_simd::batch::Batch;
use coucal_simd::{SupportedBackend, segments};

use self::gate::{Closed, Gate};
use self::tree::{SharedLayer, Tree};
use crate::error::{InsertError, MergeError};
use crate::format::{HeaderFields, Save, Sink};
use crate::kinds::growing::layer::Layer;
use crate::kinds::growing::layers::Growing;
use crate::kinds::growing::settings::GrowthSettings;
use crate::kinds::growing::totals::{Statistics, Usage};
use crate::kinds::growing::{resize, saved, search};
use crate::kinds::{Kind, Storage};
use crate::sync::locks::{ArcSwap, Mutex, lock};
use crate::table::{FilterParams, Lookups, Updates};

const KEY_LOCKS: usize = if cfg!(loom) { 1 } else { 64 };

pub struct SharedLayers {
    tree: ArcSwap<Tree>,
    gate: Gate,
    /// Its lock also orders the publishing of new trees.
    usage: Mutex<Usage>,
    params: FilterParams,
    /// With several layers, two threads might put one key in two of them. `insert_unique` takes one of these first.
    key_locks: [Mutex<()>; KEY_LOCKS],
    /// Each snapshot holds a clone, so the count says whether any is alive.
    snapshots: Arc<()>,
    backend: SupportedBackend,
}

fn tree_of(layers: Vec<Layer>, settings: &GrowthSettings, generation: u64) -> Result<Arc<Tree>, OutOfMemory> {
    let layers: Vec<_> =
        layers.into_iter().map(|layer| SharedLayer::from_plain(layer, generation)).collect::<Result<_, _>>()?;
    Ok(Arc::new(Tree { settings: settings.with_first(layers[0].hash_space, settings.grow_to), layers, generation }))
}

/// A shared table as it was at one instant.
pub(crate) struct Frozen {
    tree: Arc<Tree>,
    pub(crate) len: u64,
    _alive: Arc<()>,
}

impl Save for Frozen {
    fn header_fields(&self) -> HeaderFields {
        saved::header_fields(&self.tree.settings, self.len, self.tree.layers.len())
    }

    fn payload(&self, sink: Sink<'_>) -> ControlFlow<()> {
        saved::write_payload(
            &self.tree.settings,
            self.tree.layers.iter().map(|layer| (&layer.hash_space, layer.segments())),
            sink,
        )
    }
}

impl Storage for SharedLayers {
    type Plain = Growing;

    /// The pools start empty, so the first new key fills them.
    fn from_plain(Growing { layers, settings, len, backend }: Growing) -> Result<Self, OutOfMemory> {
        let tree = tree_of(layers, &settings, 0)?;
        Ok(Self {
            usage: Mutex::new(tree.usage()),
            tree: ArcSwap::new(tree),
            gate: Gate::new(len),
            params: settings.params,
            key_locks: core::array::from_fn(|_| Mutex::new(())),
            snapshots: Arc::new(()),
            backend,
        })
    }

    fn saved<R>(&self, work: impl FnOnce(&dyn Save) -> R) -> R {
        work(&self.freeze())
    }

    #[inline(always)]
    fn update<R>(&mut self, work: impl FnOnce(&mut dyn Updates) -> R) -> R {
        work(&mut &*self)
    }
}

/// The copy is of one instant.
impl Clone for SharedLayers {
    fn clone(&self) -> Self {
        self.to_plain().and_then(Self::from_plain).expect("there is memory for a copy")
    }
}

impl SharedLayers {
    /// Writers go on while the copy is made.
    fn to_plain(&self) -> Result<Growing, OutOfMemory> {
        self.thaw(self.freeze())
    }

    /// A plain copy of what was frozen.
    pub(crate) fn thaw(&self, frozen: Frozen) -> Result<Growing, OutOfMemory> {
        self.plain_copy(&frozen.tree, frozen.len)
    }

    /// It makes a copy all the same, since a snapshot may still hold the segments.
    pub(crate) fn into_plain(self) -> Result<Growing, OutOfMemory> {
        self.to_plain()
    }

    /// The other table's locks are released first, so two tables that merge each other cannot deadlock.
    pub(crate) fn merge(&self, other: &Self) -> Result<(), MergeError> {
        let other = other.to_plain()?;
        self.rebuild(|ours| ours.merge(&other))
    }

    pub(crate) fn shrink(&self) {
        let _unchanged_on_failure = self.rebuild::<OutOfMemory>(|plain| {
            plain.shrink();
            Ok(())
        });
    }

    /// Whether the memory limit allows this many more bytes of tables.
    fn may_grow(&self, tree: &Tree, bytes: u64) -> Result<(), InsertError> {
        let usage = *lock(&self.usage);
        tree.settings.check_growth(usage.size_in_bytes(), usage.with_more(bytes, 0).size_in_bytes())
    }

    pub(crate) fn freeze(&self) -> Frozen {
        let _closed = self.gate.close();
        let tree = self.tree.load_full();
        self.tree.store(Arc::new(Tree { generation: tree.generation + 1, ..Tree::clone(&tree) }));
        Frozen { tree, len: self.gate.len(), _alive: Arc::clone(&self.snapshots) }
    }

    fn plain_copy(&self, tree: &Tree, len: u64) -> Result<Growing, OutOfMemory> {
        let layers = tree.layers.iter().map(|layer| layer.to_plain()).collect::<Result<_, _>>()?;
        Ok(Growing { layers, settings: tree.settings, len, backend: self.backend })
    }

    /// Replaces all of the contents in one step.
    fn install(&self, closed: &mut Closed<'_>, contents: Growing) -> Result<(), OutOfMemory> {
        let tree = tree_of(contents.layers, &contents.settings, self.tree.load().generation)?;
        closed.set_room(&[], 0);
        closed.set_len(contents.len);
        *lock(&self.usage) = tree.usage();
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

    /// With no memory for the first capacity, the filter starts small. With none for that, it stays as it is.
    fn make_empty(&self) {
        let (mut closed, settings, backend) = (self.gate.close(), self.settings(), self.backend);
        let small = || {
            let first = Layer::new(settings.first, resize::fitted(&settings.first, 0).ok()?);
            Some(Growing { layers: alloc::vec![first], settings, len: 0, backend })
        };
        if let Some(empty) = Growing::empty(settings, backend).ok().or_else(small) {
            let _is_packed_already = self.install(&mut closed, empty);
        }
    }

    fn statistics(&self) -> Statistics {
        let tree = self.tree.load_full();
        let layers = tree.layers.iter().map(|layer| (layer.hash_space, layer.totals()));
        Statistics::of(
            layers.map(|(hash_space, (totals, entries))| (hash_space, totals, entries)),
            tree.settings.key_bound(),
        )
    }

    pub(crate) fn count(&self, hash: u64) -> u64 {
        let count_in = |layer: &SharedLayer| {
            let tag = layer.hash_space.tags.tag(hash);
            let segment = layer.segment_at(tag.position);
            let (guarded, home) = (lock(&segment.writer.lock), segment.placement.home(&layer.hash_space, tag));
            guarded.contents.counted_copies(tag).saturating_add(segment.slots_held(home).into())
        };
        let tree = self.tree.load();
        tree.newest_first()
            .filter(|&layer| segments::layer_contains(layer, hash))
            .map(count_in)
            .fold(0, u64::saturating_add)
    }

    pub(crate) fn settings(&self) -> GrowthSettings {
        self.tree.load().settings
    }

    pub(crate) fn layer_count(&self) -> usize {
        self.tree.load().layers.len()
    }
}

impl Lookups for SharedLayers {
    fn params(&self) -> &FilterParams {
        &self.params
    }

    fn len(&self) -> u64 {
        self.gate.len()
    }

    fn capacity(&self) -> u64 {
        self.statistics().capacity
    }

    fn size_in_bytes(&self) -> u64 {
        lock(&self.usage).size_in_bytes()
    }

    fn load_and_rate(&self) -> (f64, f64) {
        self.statistics().load_and_rate
    }

    fn contains(&self, hash: u64) -> bool {
        self.backend.layers_contain(self.tree.load().newest_first(), hash)
    }

    fn contains_many(&self, batch: &Batch<'_>, found: &mut [bool]) {
        self.tree.load().contains_many(self.backend, batch, found);
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        search::prefetch(self.tree.load().newest_first(), hash);
    }

    #[inline(always)]
    fn is_faster_key_by_key(&self) -> bool {
        // Each call has to load the tree.
        false
    }
}
