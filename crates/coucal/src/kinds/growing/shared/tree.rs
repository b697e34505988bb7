//! What readers see of a shared growing filter: an immutable tree of layers over segments in shared memory.
//!
//! A segment's table changes in place. To rebuild or split one, a writer publishes a new tree that
//! shares all other segments, and retires the old segment. A retired segment never changes again, so a
//! reader that still holds the old tree finds every key that was there when it began.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::ControlFlow;

use coucal_core::error::OutOfMemory;
use coucal_core::geometry::Encoding;
use coucal_core::table::Table;
use coucal_core::tags::{SegmentMapping, Tag, TagMapping};
use coucal_simd::SupportedBackend;
use coucal_simd::batch::Batch;
use coucal_simd::segments::{LayerReader, TableReader};

use super::rebuild::Change;
use crate::format::Sink;
use crate::kinds::growing::contents::Contents;
use crate::kinds::growing::hash_space::HashSpace;
use crate::kinds::growing::layer::Layer;
use crate::kinds::growing::placement::{Placement, directory_index};
use crate::kinds::growing::saved::SavedSegment;
use crate::kinds::growing::search;
use crate::kinds::growing::segment::Segment;
use crate::kinds::growing::settings::GrowthSettings;
use crate::kinds::growing::totals::{LayerTotals, Usage};
use crate::sync::locks::{Mutex, lock};
use crate::sync::memory::SharedBits;
use crate::sync::packing::into_packed;
use crate::table::codecs::PackedCodec;

/// A segment is small, so few counters are enough.
pub(super) type SegmentBits = SharedBits<{ if cfg!(loom) { 2 } else { 8 } }>;

/// What a segment's lock guards, beside the right to write its table.
pub(super) struct Guarded {
    pub(super) contents: Contents,
    /// The number of snapshots that had been taken when this segment was last known to be in none.
    pub(super) generation: u64,
    pub(super) is_retired: bool,
    /// While a writer rebuilds a copy of the segment, what the others have changed since.
    pub(super) changes: Option<Vec<(Tag, Change)>>,
}

/// Kept off the cache lines that every lookup reads.
#[repr(align(128))]
pub(super) struct WriterSide {
    pub(super) lock: Mutex<Guarded>,
}

pub(super) struct SharedSegment {
    pub(super) placement: Placement,
    pub(super) bits: SegmentBits,
    pub(super) codec: PackedCodec,
    pub(super) writer: WriterSide,
}

impl SharedSegment {
    /// The segment's table must be packed.
    pub(super) fn new(Segment { placement, table, contents, .. }: Segment, generation: u64) -> Arc<Self> {
        let lock = Mutex::new(Guarded { contents, generation, is_retired: false, changes: None });
        let (bits, codec) = (SharedBits::new(table), PackedCodec::new(placement.geometry));
        Arc::new(Self { placement, bits, codec, writer: WriterSide { lock } })
    }

    /// A plain copy. `contents` comes from the lock, which keeps writers out.
    pub(super) fn to_plain(&self, contents: &Contents) -> Result<Segment, OutOfMemory> {
        Ok(Segment::new(self.placement, self.bits.to_words()?, contents.try_clone()?))
    }
}

/// A directory is cut into pages of 2^this entries. A new version of it shares all but the pages that change.
const PAGE_DEPTH: u32 = if cfg!(loom) { 1 } else { 6 };
const PAGE_ENTRIES: usize = 1 << PAGE_DEPTH;

#[derive(Clone)]
pub(super) struct SharedLayer {
    pub(super) hash_space: HashSpace,
    /// The directory has 2^this entries. A segment that is less deep has several.
    depth: u32,
    pages: Vec<Arc<[Arc<SharedSegment>; PAGE_ENTRIES]>>,
    pub(super) segment_count: usize,
}

impl SharedLayer {
    /// `segments` are in the order of their positions.
    fn new(hash_space: HashSpace, segments: &[Arc<SharedSegment>]) -> Self {
        let depth = segments.iter().map(|segment| segment.placement.span.depth).fold(PAGE_DEPTH, u32::max);
        let mut entries =
            segments.iter().flat_map(|segment| segment.placement.span.entries_in(depth).map(move |_| segment));
        let mut entry = || Arc::clone(entries.next().expect("the segments cover every position"));
        let pages = (0..1 << (depth - PAGE_DEPTH)).map(|_| Arc::new(core::array::from_fn(|_| entry()))).collect();
        Self { hash_space, depth, pages, segment_count: segments.len() }
    }

    pub(super) fn from_plain(layer: Layer, generation: u64) -> Result<Arc<Self>, OutOfMemory> {
        let hash_space = HashSpace::new(layer.hash_space.geometry.packed(), layer.hash_space.ceiling);
        let shared = |Segment { placement, table, contents, .. }| {
            let table = Table::new(placement.geometry, table).expect("a segment's table has its geometry");
            let placement = Placement::new(&hash_space, placement.span, placement.geometry.groups())
                .expect("only the layout differs");
            Ok(SharedSegment::new(Segment::new(placement, into_packed(table)?.into_words(), contents), generation))
        };
        let segments: Vec<_> = layer.into_segments().into_iter().map(shared).collect::<Result<_, _>>()?;
        Ok(Arc::new(Self::new(hash_space, &segments)))
    }

    pub(super) fn to_plain(&self) -> Result<Layer, OutOfMemory> {
        let segments = self.segments().map(|segment| segment.to_plain(&lock(&segment.writer.lock).contents));
        Ok(Layer::new(self.hash_space, segments.collect::<Result<_, _>>()?))
    }

    #[inline(always)]
    pub(super) fn segment_at(&self, position: u64) -> &Arc<SharedSegment> {
        let entry = directory_index(position, self.depth);
        &self.pages[entry / PAGE_ENTRIES][entry % PAGE_ENTRIES]
    }

    /// The segments in the order of their positions, from the one at `start` on.
    fn segments_from(&self, start: u64) -> impl Iterator<Item = &Arc<SharedSegment>> + Clone {
        core::iter::successors(Some(self.segment_at(start)), |segment| {
            Some(segment.placement.span.end()).filter(|&next| next != 0).map(|next| self.segment_at(next))
        })
    }

    pub(super) fn segments(&self) -> impl Iterator<Item = &Arc<SharedSegment>> + Clone {
        self.segments_from(0)
    }

    /// Puts segments in the place of those that cover the same positions, and gives the size of the old ones.
    pub(super) fn replace(&mut self, new: &[Arc<SharedSegment>]) -> u64 {
        let (start, last) = (new[0].placement.span.start, new[new.len() - 1].placement.span.end().wrapping_sub(1));
        let old = self.segments_from(start).map(|old| old.placement).take_while(|old| old.span.start <= last);
        let (count, bytes) = old.fold((0, 0), |(count, bytes), old| (count + 1, bytes + old.geometry.table_bytes()));
        let is_too_deep = count > new.len() && self.segment_count * 8 < self.pages.len() * PAGE_ENTRIES;
        if new[0].placement.span.depth > self.depth || (is_too_deep && self.depth > PAGE_DEPTH) {
            let before = self.segments().take_while(|old| old.placement.span.start < start);
            let after = self.segments_from(last).skip(1);
            *self = Self::new(self.hash_space, &Vec::from_iter(before.chain(new).chain(after).cloned()));
            return bytes;
        }
        for segment in new {
            for entry in segment.placement.span.entries_in(self.depth) {
                Arc::make_mut(&mut self.pages[entry / PAGE_ENTRIES])[entry % PAGE_ENTRIES] = Arc::clone(segment);
            }
        }
        self.segment_count = self.segment_count + new.len() - count;
        bytes
    }

    /// The layer's totals and its slots in use. They are exact only while writers are kept out.
    pub(super) fn totals(&self) -> (LayerTotals, u64) {
        let (mut totals, mut entries) = (LayerTotals::default(), 0);
        for segment in self.segments() {
            let contents = &lock(&segment.writer.lock).contents;
            totals.add(&segment.placement, contents);
            entries += u64::from(contents.entries);
        }
        (totals, entries)
    }
}

#[derive(Clone)]
pub(super) struct Tree {
    /// Oldest first, and never empty.
    pub(super) layers: Vec<Arc<SharedLayer>>,
    /// A merge can change the first layer, and so these.
    pub(super) settings: GrowthSettings,
    /// The number of snapshots that have been taken.
    pub(super) generation: u64,
}

impl Tree {
    pub(super) fn newest_first(&self) -> impl Iterator<Item = &SharedLayer> + Clone {
        self.layers.iter().rev().map(Arc::as_ref)
    }

    pub(super) fn contains_many(&self, backend: SupportedBackend, batch: &Batch<'_>, found: &mut [bool]) {
        // Segments have under 100 kB, unless a large first capacity made them, and then there are many.
        let is_large = !matches!(&*self.layers, [only] if only.segment_count <= 8);
        search::contains_many(self.newest_first(), backend, is_large, batch, found);
    }

    /// Puts segments in the place of those that cover the same positions, and gives the size of the old ones.
    pub(super) fn replace(&mut self, layer: usize, new: Vec<Segment>) -> u64 {
        let new = Vec::from_iter(new.into_iter().map(|segment| SharedSegment::new(segment, self.generation)));
        Arc::make_mut(&mut self.layers[layer]).replace(&new)
    }

    pub(super) fn usage(&self) -> Usage {
        Usage::of(self.layers.iter().map(|layer| layer.totals().0), self.settings.spare_counts)
    }
}

impl TableReader for &SegmentBits {
    #[inline(always)]
    fn changes(self, fingerprint: u32) -> u64 {
        self.counter(fingerprint)
    }

    #[inline(always)]
    fn prefetch_changes(self, fingerprint: u32) {
        coucal_core::memory::prefetch(self.stripe(fingerprint));
    }
}

impl<'a> LayerReader for &'a SharedLayer {
    type Table = &'a SegmentBits;

    #[inline(always)]
    fn tags(&self) -> &TagMapping {
        &self.hash_space.tags
    }

    #[inline(always)]
    fn encoding(&self) -> Encoding {
        Encoding::Packed
    }

    #[inline(always)]
    fn segment_finder(self) -> impl Fn(u64) -> (SegmentMapping, Self::Table) + Copy {
        let (depth, pages) = (self.depth, self.pages.as_slice());
        #[inline(always)]
        move |position| {
            let entry = directory_index(position, depth);
            let segment = &pages[entry / PAGE_ENTRIES][entry % PAGE_ENTRIES];
            (segment.placement.mapping(), &segment.bits)
        }
    }
}

/// Only for a segment that a snapshot has frozen.
impl SavedSegment for Arc<SharedSegment> {
    fn placement(&self) -> &Placement {
        &self.placement
    }

    /// Works on a copy, since `work` may write to a disk and a writer needs the lock to copy the segment.
    fn with_contents<R>(&self, work: impl FnOnce(&Contents) -> R) -> R {
        let contents = lock(&self.writer.lock).contents.clone();
        work(&contents)
    }

    fn table(&self, sink: Sink<'_>) -> ControlFlow<()> {
        self.bits.pieces(sink)
    }
}
