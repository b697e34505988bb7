//! One layer of a growing filter: a hash space, and a directory of the segments that store its tags.

use alloc::vec::Vec;

use coucal_core::error::OutOfMemory;
use coucal_core::geometry::Encoding;
use coucal_core::tags::{SegmentMapping, Tag, TagMapping};
use coucal_simd::segments::LayerReader;

use super::contents::{Removed, Slot};
use super::hash_space::HashSpace;
use super::placement::{Placement, directory_index};
use super::segment::Segment;
use super::totals::LayerTotals;

/// Finds the segment that holds a position, by its top bits.
#[derive(Clone)]
pub(super) struct Directory {
    depth: u32,
    /// Indexes into the segments. A segment that is less deep than the directory has several entries.
    entries: Vec<u32>,
}

impl Directory {
    /// The directory of segments that cover all positions once.
    pub(super) fn new<'a>(segments: impl Iterator<Item = &'a Placement> + Clone) -> Self {
        let depth = segments.clone().map(|placement| placement.span.depth).max().unwrap_or(0);
        let mut entries = alloc::vec![0; 1 << depth];
        (0..).zip(segments).for_each(|(index, placement)| entries[placement.span.entries_in(depth)].fill(index));
        Self { depth, entries }
    }

    #[inline(always)]
    pub(super) fn find(&self, position: u64) -> usize {
        self.finder()(position)
    }

    /// [`find`](Self::find), as a function that does not need to read `self` again.
    #[inline(always)]
    pub(super) fn finder(&self) -> impl Fn(u64) -> usize + Copy {
        let (entries, depth) = (self.entries.as_slice(), self.depth);
        move |position| entries[directory_index(position, depth)] as usize
    }
}

#[derive(Clone)]
pub(crate) struct Layer {
    pub(crate) hash_space: HashSpace,
    pub(super) directory: Directory,
    /// In no particular order.
    pub(super) segments: Vec<Segment>,
    pub(super) totals: LayerTotals,
}

impl Layer {
    pub(super) fn new(hash_space: HashSpace, segments: Vec<Segment>) -> Self {
        let directory = Directory::new(segments.iter().map(|segment| &segment.placement));
        let mut totals = LayerTotals::default();
        segments.iter().for_each(|segment| totals.add(&segment.placement, &segment.contents));
        Self { hash_space, directory, segments, totals }
    }

    pub(super) fn try_clone(&self) -> Result<Self, OutOfMemory> {
        Ok(Self::new(self.hash_space, self.segments.iter().map(Segment::try_clone).collect::<Result<_, _>>()?))
    }

    /// The segments in the order of their positions.
    pub(super) fn segments(&self) -> impl Iterator<Item = &Segment> + Clone {
        self.directory.entries.chunk_by(PartialEq::eq).map(|entries| &self.segments[entries[0] as usize])
    }

    pub(super) fn segment_count(&self) -> usize {
        self.segments.len()
    }

    pub(super) fn into_segments(mut self) -> Vec<Segment> {
        self.segments.sort_unstable_by_key(|segment| segment.placement.span.start);
        self.segments
    }

    #[inline(always)]
    pub(super) fn segment_at(&self, position: u64) -> &Segment {
        &self.segments[self.directory.find(position)]
    }

    /// Changes to the segment's contents must be made to [`totals`](Self::totals) too.
    #[inline(always)]
    pub(super) fn segment_mut(&mut self, tag: Tag) -> &mut Segment {
        &mut self.segments[self.directory.find(tag.position)]
    }

    pub(super) fn room(&self) -> u64 {
        self.hash_space.ceiling.saturating_sub(self.totals.distinct)
    }

    /// Gives a tag one more slot, and says whether there was room without rebuilding its segment.
    pub(super) fn take_slot(&mut self, tag: Tag, slot: Slot) -> bool {
        let segment = &mut self.segments[self.directory.find(tag.position)];
        let stored = segment.take_slot_for(&self.hash_space, tag, slot);
        self.totals.distinct += u64::from(stored && slot.is_new);
        stored
    }

    /// Puts one segment, or the two halves of its span, in the place of the one that holds `tag`.
    pub(super) fn replace(&mut self, tag: Tag, replacements: Vec<Segment>) {
        let index = self.directory.find(tag.position);
        self.totals.subtract(&self.segments[index].placement, &self.segments[index].contents);
        for (number, segment) in replacements.into_iter().enumerate() {
            self.totals.add(&segment.placement, &segment.contents);
            let (span, directory) = (segment.placement.span, &mut self.directory);
            if span.depth > directory.depth {
                directory.entries = directory.entries.iter().flat_map(|&index| [index; 2]).collect();
                directory.depth += 1;
            }
            if number == 0 {
                self.segments[index] = segment;
            } else {
                directory.entries[span.entries_in(directory.depth)].fill(self.segments.len() as u32);
                self.segments.push(segment);
            }
        }
    }

    /// Puts a segment in the place of those that cover its span.
    pub(super) fn put(&mut self, segment: Segment) {
        let span = segment.placement.span;
        let mut covered = self.directory.entries[span.entries_in(self.directory.depth)].to_vec();
        covered.dedup();
        covered.sort_unstable();
        self.totals.add(&segment.placement, &segment.contents);
        self.segments.push(segment);
        // The new segment takes the first place that is freed. Each further one goes to the segment that is then last.
        for index in covered.into_iter().rev() {
            let old = self.segments.swap_remove(index as usize);
            self.totals.subtract(&old.placement, &old.contents);
            if let Some(moved) = self.segments.get(index as usize) {
                self.directory.entries[moved.placement.span.entries_in(self.directory.depth)].fill(index);
            }
        }
        while self.directory.depth != 0 && self.directory.entries.as_chunks().0.iter().all(|[low, high]| low == high) {
            self.directory.entries = self.directory.entries.iter().copied().step_by(2).collect();
            self.directory.depth -= 1;
        }
    }

    pub(super) fn slots_held(&self, tag: Tag) -> u32 {
        let segment = self.segment_at(tag.position);
        segment.slots_held(segment.placement.home(&self.hash_space, tag))
    }

    pub(super) fn count(&self, hash: u64) -> u64 {
        let tag = self.hash_space.tags.tag(hash);
        match self.slots_held(tag) {
            0 => 0,
            slots => self.segment_at(tag.position).contents.counted_copies(tag).saturating_add(slots.into()),
        }
    }

    /// Removes one copy of a tag.
    pub(super) fn remove(&mut self, tag: Tag) -> Option<Removed> {
        let hash_space = self.hash_space;
        let removed = self.segment_mut(tag).remove(&hash_space, tag);
        self.totals.distinct -= u64::from(removed == Some(Removed::Tag));
        self.totals.counts -= u64::from(removed == Some(Removed::Count));
        removed
    }
}

impl<'a> LayerReader for &'a Layer {
    type Table = &'a [u8];

    #[inline(always)]
    fn tags(&self) -> &TagMapping {
        &self.hash_space.tags
    }

    #[inline(always)]
    fn encoding(&self) -> Encoding {
        self.hash_space.geometry.shape().encoding()
    }

    #[inline(always)]
    fn segment_finder(self) -> impl Fn(u64) -> (SegmentMapping, Self::Table) + Copy {
        let (find, segments) = (self.directory.finder(), self.segments.as_slice());
        #[inline(always)]
        move |position| {
            let segment = &segments[find(position)];
            (segment.placement.mapping(), segment.table.bytes())
        }
    }
}
