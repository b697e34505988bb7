//! The sizes of segments, and rebuilding them larger, smaller, split or joined.
//!
//! Sizes depend only on what is saved, so replicas that apply the same operations stay identical.

use alloc::vec::Vec;

use coucal_core::engine;
use coucal_core::error::OutOfMemory;
use coucal_core::geometry::{Geometry, MAX_BITS};
use coucal_core::mapping::{Home, scale};
use coucal_simd::hash::of_word;

use super::contents::Count;
use super::identity::{Identity, Tag};
use super::placement::{MAX_DEPTH, Placement, Span};
use super::segment::Segment;
use crate::InsertError;
use crate::cuckoo::codecs::{AnyCodec, with_codec};

/// A segment that fills is split once it has this many entries, which bounds the time of a rebuild.
/// The number is saved with a filter.
pub(super) const SPLIT_ENTRIES: u64 = 32_000;

/// The most keys in a segment of the first capacity. These are larger, so that their shares of the keys
/// are within a percent of even, and they need no more spare room than a fixed filter.
const RESERVED_ENTRIES: u64 = 1 << 18;

/// A segment is rebuilt at this load, in percent. Inserts slow down beyond it.
const FULL_PERCENT: u64 = 93;

/// The least load after growing, in percent. The sizes that a segment takes are 1.41 times apart.
const GROWN_PERCENT: u64 = 66;

/// The highest load after growing, in percent. A table of pairs refuses keys at about 88.
const SNUG_PERCENT: u64 = 80;

/// The load after shrinking or loading an old file, in percent.
const FITTED_PERCENT: u64 = 88;

/// Tries at a rebuild, each with a quarter more groups. Only keys chosen to collide need more than one or two.
const ATTEMPTS: u32 = 5;

/// A rebuild is not tried unless the memory limit leaves room for the segment's size divided by this.
pub(super) const LEAST_GROWTH_DIVISOR: u64 = 4;

/// The least groups in a segment. Smaller tables fill badly.
const LEAST_GROUPS: u64 = 8;

fn groups_at(percent: u64, entries: u64) -> u64 {
    (entries * 100).div_ceil(8 * percent).max(LEAST_GROUPS)
}

/// The groups that hold `entries` with little to spare.
pub(super) fn fitted_groups(entries: u64) -> u64 {
    groups_at(FITTED_PERCENT, entries + 8)
}

/// The groups of a span that has filled up with `entries`.
///
/// All segments of a layer fill at the same pace. If they grew in step, memory would jump. So a span
/// that is new gets a share of the usual growth that depends on its start, which staggers them from then on.
fn grown_groups(span: Span, entries: u64, distinct: u64, is_new_span: bool) -> u64 {
    // A segment that is filled by repeats never needs more than two slots for each of its tags.
    let least = groups_at(SNUG_PERCENT, entries);
    let usual = groups_at(GROWN_PERCENT, entries).min(groups_at(SNUG_PERCENT, 2 * distinct)).max(least);
    if is_new_span { least + scale(of_word(span.start, span.depth.into()), usual - least + 1) } else { usual }
}

/// Whether a segment is emptier than growth ever leaves one, and so worth shrinking.
pub(super) fn is_sparse(segment: &Segment) -> bool {
    u64::from(segment.contents.entries) * 100 < segment.placement.geometry.slots() * (GROWN_PERCENT - 6)
}

/// Whether two neighbouring segments are small enough to become one.
pub(super) fn can_join(entries: u64, split_entries: u64) -> bool {
    entries <= split_entries / 4
}

/// The least depth at which `entries` make segments of at most `most` entries.
fn depth_for(entries: u64, most: u64) -> u32 {
    entries.div_ceil(most).next_power_of_two().trailing_zeros().min(MAX_DEPTH)
}

/// The depth and the groups of each segment of a layer that holds `entries` with little to spare.
fn fitted_dimensions(identity: &Identity, entries: u64) -> (u32, u64) {
    // With very wide fingerprints even an empty layer has many groups, and is split for their sake.
    let depth = depth_for(entries.max(8 * Placement::least_groups(identity, 0, MAX_BITS)), SPLIT_ENTRIES);
    (depth, fitted_groups(entries >> depth))
}

/// Empty segments for a layer that is about to be given `entries`.
pub(super) fn fitted(identity: &Identity, entries: u64) -> Result<Vec<Segment>, InsertError> {
    let (depth, groups) = fitted_dimensions(identity, entries);
    (0..1 << depth).map(|index| growable(identity, Span::nth(depth, index), groups)).collect()
}

/// The size of the tables that [`fitted`] makes for no entries.
pub(super) fn empty_layer_bytes(identity: &Identity) -> u64 {
    let (depth, groups) = fitted_dimensions(identity, 0);
    Placement::at_least(identity, Span::nth(depth, 0), groups).map_or(0, |each| each.geometry.table_bytes() << depth)
}

/// The segments that a filter starts with, which hold its first capacity without growing.
#[derive(Clone, Copy)]
pub(crate) struct Reservation {
    pub(super) depth: u32,
    groups: u64,
}

impl Reservation {
    /// `table` is what a fixed filter would need for that capacity.
    pub(super) fn new(identity: &Identity, table: Geometry) -> Self {
        let depth = depth_for(table.slots(), RESERVED_ENTRIES);
        let narrowest = Placement::least_groups(identity, depth, identity.geometry.bits());
        let groups = if table == identity.geometry { narrowest } else { table.groups().div_ceil(1 << depth) };
        Self { depth, groups }
    }

    fn placement(self, identity: &Identity, index: u64) -> Placement {
        Placement::at_least(identity, Span::nth(self.depth, index), self.groups)
            .expect("a segment is smaller than its identity")
    }

    pub(super) fn table_bytes(self, identity: &Identity) -> u64 {
        self.placement(identity, 0).geometry.table_bytes() << self.depth
    }

    /// They are rebuilt only when they refuse a key, since the capacity fills them past the usual limit.
    pub(super) fn segment(self, identity: &Identity, index: u64) -> Result<Segment, OutOfMemory> {
        let placement = self.placement(identity, index);
        Segment::empty(placement, placement.geometry.slots())
    }

    pub(super) fn segments(self, identity: &Identity) -> Result<Vec<Segment>, OutOfMemory> {
        (0..1 << self.depth).map(|index| self.segment(identity, index)).collect()
    }

    /// The groups below which a span of the first layer does not shrink.
    pub(super) fn groups_in(self, span: Span) -> u64 {
        (self.groups << self.depth).div_ceil(1 << span.depth)
    }
}

/// An empty segment of at least `groups` groups, with the usual limit.
pub(super) fn growable(identity: &Identity, span: Span, groups: u64) -> Result<Segment, InsertError> {
    let placement = Placement::at_least(identity, span, groups).ok_or(InsertError::Full)?;
    Ok(Segment::empty(placement, placement.geometry.slots() * FULL_PERCENT / 100)?)
}

/// The tags of some segments: one element for each slot in use.
pub(super) fn tags_of(identity: &Identity, segments: &[Segment]) -> Result<Vec<Tag>, OutOfMemory> {
    let slots: u64 = segments.iter().map(|segment| segment.placement.geometry.slots()).sum();
    let mut tags = Vec::new();
    tags.try_reserve_exact(slots as usize + 1).map_err(|_| OutOfMemory(slots * size_of::<Tag>() as u64))?;
    for segment in segments {
        let Ok(()) = segment.try_each_tag(identity, |tag| {
            tags.push(tag);
            Ok::<(), core::convert::Infallible>(())
        });
    }
    Ok(tags)
}

/// Stores tags in an empty segment, and says whether all fit.
fn fill(segment: &mut Segment, identity: &Identity, tags: &[Tag]) -> bool {
    let (placement, bytes) = (segment.placement, segment.table.bytes_mut());
    let homes = tags.iter().map(|&tag| -> Home { placement.home(identity, tag) });
    with_codec!(AnyCodec::new(placement.geometry), |codec| { homes }
        .all(|home| engine::insert(codec, bytes, home).is_ok()))
}

/// A segment of at least `groups` groups that holds these tags and counts.
pub(super) fn build(
    identity: &Identity,
    span: Span,
    mut groups: u64,
    (tags, distinct): (&[Tag], u32),
    counts: impl Iterator<Item = Count> + Clone,
) -> Result<Segment, InsertError> {
    for _ in 0..ATTEMPTS {
        let mut segment = growable(identity, span, groups)?;
        if fill(&mut segment, identity, tags) {
            let contents = &mut segment.contents;
            contents.counts.try_reserve_exact(counts.clone().count()).map_err(|_| InsertError::OutOfMemory)?;
            contents.counts.extend(counts);
            (contents.entries, contents.distinct) = (tags.len() as u32, distinct);
            return Ok(segment);
        }
        groups = segment.placement.geometry.groups() * 5 / 4 + 1;
    }
    Err(InsertError::Full)
}

/// The one or two segments that replace a full one. They hold its tags, and one more slot for `tag`.
///
/// `segments` is how many the layer has, which bounds the depth. Keys that are chosen to fall in one span
/// could otherwise split it again and again, and each split may double the directory.
pub(super) fn grow(
    identity: &Identity,
    full: &Segment,
    (tag, is_new): (Tag, bool),
    (split_entries, segments): (u64, usize),
) -> Result<Vec<Segment>, InsertError> {
    let (span, contents) = (full.placement.span, &full.contents);
    // Only keys chosen to collide are refused by a table this empty. They must not multiply the memory at will.
    let slots = full.placement.geometry.slots();
    if slots >= 1024 && contents.entries < contents.limit && u64::from(contents.entries) < slots / 4 {
        return Err(InsertError::Full);
    }
    let mut tags = tags_of(identity, core::slice::from_ref(full))?;
    tags.push(tag);
    let (entries, distinct) = (tags.len() as u64, contents.distinct.saturating_add(is_new.into()));
    let counts = contents.counts.iter().copied();
    if entries <= split_entries || span.depth >= MAX_DEPTH || 1 << span.depth > 64 * segments {
        let groups = grown_groups(span, entries, distinct.into(), false).max(full.placement.geometry.groups() * 9 / 8);
        return Ok(alloc::vec![build(identity, span, groups, (&tags, distinct), counts)?]);
    }

    let is_low = move |tag: Tag| tag.position << span.depth >> 63 == 0;
    let (low, high) = split(&mut tags, is_low);
    let mut halves = Vec::with_capacity(2);
    for (half, tags, wanted) in [(span.halves()[0], low, true), (span.halves()[1], high, false)] {
        let counts = counts.clone().filter(move |count| is_low(identity.numbered_tag(count.tag_number)) == wanted);
        let mut segment = build(
            identity,
            half,
            grown_groups(half, tags.len() as u64, u64::from(distinct) * tags.len() as u64 / entries, true),
            (tags, 0),
            counts,
        )?;
        segment.contents.distinct = match halves.first() {
            None => count_distinct(&segment, identity, tags).min(distinct),
            Some(Segment { contents: low, .. }) => distinct - low.distinct,
        };
        halves.push(segment);
    }
    Ok(halves)
}

/// Moves the tags that pass a test to the front, with no branch on the test, and gives both parts.
fn split(tags: &mut [Tag], is_low: impl Fn(Tag) -> bool) -> (&[Tag], &[Tag]) {
    let mut low = 0;
    for at in 0..tags.len() {
        tags.swap(low, at);
        low += usize::from(is_low(tags[low]));
    }
    tags.split_at(low)
}

/// A tag with two slots is in `tags` twice.
fn count_distinct(segment: &Segment, identity: &Identity, tags: &[Tag]) -> u32 {
    let doubled = tags.iter().filter(|&&tag| segment.slots_held(segment.placement.home(identity, tag)) > 1).count();
    (tags.len() - doubled / 2) as u32
}
