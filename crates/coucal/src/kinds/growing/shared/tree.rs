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
use coucal_simd::segments::{LayerReader, TableReader};

use super::rebuild::Change;
use crate::format::Sink;
use crate::kinds::cuckoo::codecs::PackedCodec;
use crate::kinds::growing::contents::Contents;
use crate::kinds::growing::identity::Identity;
use crate::kinds::growing::layer::{Directory, Layer};
use crate::kinds::growing::placement::Placement;
use crate::kinds::growing::saved::SavedSegment;
use crate::kinds::growing::segment::Segment;
use crate::kinds::growing::totals::LayerTotals;
use crate::sync::locks::{Mutex, lock};
use crate::sync::memory::SharedBits;
use crate::sync::packing::into_packed;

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
    /// `identity` is that of a packed layer. The segment may still be semi-sorted.
    pub(super) fn new(identity: &Identity, segment: Segment, generation: u64) -> Result<Arc<Self>, OutOfMemory> {
        let Segment { placement, table, contents, .. } = segment;
        let placement =
            Placement::new(identity, placement.span, placement.geometry.groups()).expect("only the layout differs");
        let (lock, codec) = (
            Mutex::new(Guarded { contents, generation, is_retired: false, changes: None }),
            PackedCodec::new(placement.geometry),
        );
        Ok(Arc::new(Self {
            placement,
            bits: SharedBits::new(into_packed(table)?.into_words()),
            codec,
            writer: WriterSide { lock },
        }))
    }

    /// A plain copy. `contents` comes from the lock, which keeps writers out.
    pub(super) fn to_plain(&self, contents: &Contents) -> Result<Segment, OutOfMemory> {
        let table = Table::new(self.placement.geometry, self.bits.to_words()?).expect("the table keeps its length");
        Ok(Segment::new(self.placement, table, contents.try_clone()?))
    }
}

pub(super) struct SharedLayer {
    pub(super) identity: Identity,
    directory: Directory,
    /// In the order of their positions.
    pub(super) segments: Vec<Arc<SharedSegment>>,
}

impl SharedLayer {
    fn new(identity: Identity, segments: Vec<Arc<SharedSegment>>) -> Arc<Self> {
        Arc::new(Self {
            identity,
            directory: Directory::new(segments.iter().map(|segment| &segment.placement)),
            segments,
        })
    }

    pub(super) fn from_plain(layer: Layer, generation: u64) -> Result<Arc<Self>, OutOfMemory> {
        let identity = Identity::new(layer.identity.geometry.packed(), layer.identity.ceiling);
        let segments =
            layer.into_segments().into_iter().map(|segment| SharedSegment::new(&identity, segment, generation));
        Ok(Self::new(identity, segments.collect::<Result<_, _>>()?))
    }

    pub(super) fn to_plain(&self) -> Result<Layer, OutOfMemory> {
        let segments = self.segments.iter().map(|segment| segment.to_plain(&lock(&segment.writer.lock).contents));
        Ok(Layer::new(self.identity, segments.collect::<Result<_, _>>()?))
    }

    #[inline(always)]
    pub(super) fn segment_at(&self, position: u64) -> &SharedSegment {
        &self.segments[self.directory.find(position)]
    }

    /// The same layer, with other segments in the place of the one that holds `position`.
    pub(super) fn replacing(&self, position: u64, replacements: Vec<Arc<SharedSegment>>) -> Arc<Self> {
        let (mut segments, index) = (self.segments.clone(), self.directory.find(position));
        segments.splice(index..=index, replacements);
        Self::new(self.identity, segments)
    }

    /// The layer's totals and its slots in use. They are exact only while writers are kept out.
    pub(super) fn totals(&self) -> (LayerTotals, u64) {
        let (mut totals, mut entries) = (LayerTotals::default(), 0);
        for segment in &self.segments {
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
    /// The layer that new keys go to. It only changes while all writers are stopped.
    pub(super) target: usize,
    /// The number of snapshots that have been taken.
    pub(super) generation: u64,
}

impl Tree {
    pub(super) fn newest_first(&self) -> impl Iterator<Item = &SharedLayer> + Clone {
        self.layers.iter().rev().map(Arc::as_ref)
    }
}

impl TableReader for &SegmentBits {
    #[inline(always)]
    fn changes(self, fingerprint: u32) -> u64 {
        self.counter(fingerprint)
    }
}

impl<'a> LayerReader for &'a SharedLayer {
    type Table = &'a SegmentBits;

    #[inline(always)]
    fn tags(&self) -> &TagMapping {
        &self.identity.tags
    }

    #[inline(always)]
    fn encoding(&self) -> Encoding {
        Encoding::Packed
    }

    #[inline(always)]
    fn segment_finder(self) -> impl Fn(u64) -> (SegmentMapping, Self::Table) + Copy {
        let (find, segments) = (self.directory.finder(), self.segments.as_slice());
        #[inline(always)]
        move |position| {
            let segment = &segments[find(position)];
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
