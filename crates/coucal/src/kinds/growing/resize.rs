//! The sizes of segments, and rebuilding them larger, smaller, split or joined.
//!
//! Sizes depend only on what is saved, so replicas that apply the same operations stay identical.

use alloc::vec::Vec;

use coucal_core::error::OutOfMemory;
use coucal_core::geometry::{Geometry, MAX_BITS};
use coucal_core::mapping::scale;
use coucal_core::tags::Tag;
use coucal_simd::SupportedBackend;
use coucal_simd::hash::of_word;

use super::contents::Contents;
use super::identity::Identity;
use super::placement::{MAX_DEPTH, Placement, Span};
use super::segment::Segment;
use super::tag_list::TagList;
use crate::InsertError;

/// A segment that fills is split once it has this many entries, which bounds the time of a rebuild.
/// The number is saved with a filter.
pub(super) const SPLIT_ENTRIES: u64 = 32_000;

/// The most keys in a segment of the first capacity. These are larger, so that their shares of the keys
/// are within a percent of even, and they need no more spare room than a fixed filter.
const RESERVED_ENTRIES: u64 = 1 << 18;

/// The loads between which a segment stays while it grows, in percent.
#[derive(Clone, Copy)]
struct Loads {
    /// The least load after growing.
    grown: u64,
    /// The load at which it is rebuilt. Inserts slow down beyond it.
    full: u64,
}

const USUAL_LOADS: Loads = Loads { grown: 66, full: 93 };

/// Once a layer has left the CPU's cache, each move of an entry waits for memory. So it grows in emptier segments.
const LARGE_LAYER_LOADS: Loads = Loads { grown: 59, full: 89 };

/// A layer whose segments are this deep holds about half a million keys or more.
const LARGE_LAYER_DEPTH: u32 = 5;

fn loads(span: Span) -> Loads {
    if span.depth < LARGE_LAYER_DEPTH { USUAL_LOADS } else { LARGE_LAYER_LOADS }
}

/// The highest load after growing, in percent. A table of pairs refuses keys at about 88.
const SNUG_PERCENT: u64 = 80;

/// The load after shrinking or loading an old file, in percent.
const FITTED_PERCENT: u64 = 88;

/// Tries at a rebuild, each with a quarter more groups. Only keys chosen to collide need more than one or two.
const ATTEMPTS: u32 = 5;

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
    let usual = groups_at(loads(span).grown, entries).min(groups_at(SNUG_PERCENT, 2 * distinct)).max(least);
    if is_new_span { least + scale(of_word(span.start, span.depth.into()), usual - least + 1) } else { usual }
}

/// Whether a segment is emptier than growth ever leaves one, and so worth shrinking.
pub(super) fn is_sparse(segment: &Segment) -> bool {
    u64::from(segment.contents.entries) * 100
        < segment.placement.geometry.slots() * (loads(segment.placement.span).grown - 6)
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
        Segment::empty(identity, placement, placement.geometry.slots())
    }

    pub(super) fn segments(self, identity: &Identity) -> Result<Vec<Segment>, OutOfMemory> {
        // Taken one by one, they would use up a 32-bit address space before failing, and starve other threads.
        let bytes = self.table_bytes(identity);
        isize::try_from(bytes).map_err(|_| OutOfMemory(bytes))?;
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
    Ok(Segment::empty(identity, placement, placement.geometry.slots() * USUAL_LOADS.full / 100)?)
}

/// A segment of at least `groups` groups that holds these tags and counts.
pub(super) fn build(
    span: Span,
    mut groups: u64,
    (tags, distinct): (&TagList<'_>, u32),
    counts: &mut dyn Iterator<Item = (u64, u64)>,
) -> Result<Segment, InsertError> {
    for _ in 0..ATTEMPTS {
        let mut segment = growable(tags.identity, span, groups)?;
        let filled = tags.fill(&mut segment);
        if filled != Err(InsertError::Full) {
            filled?;
            let contents = &mut segment.contents;
            contents.counts.add_all(counts)?;
            (contents.entries, contents.distinct) = (tags.len() as u32, distinct);
            return Ok(segment);
        }
        groups = segment.placement.geometry.groups() * 5 / 4 + 1;
    }
    Err(InsertError::Full)
}

/// [`build`], for a segment that is likely to go on filling.
fn build_to_grow(
    span: Span,
    groups: u64,
    tags: (&TagList<'_>, u32),
    counts: &mut dyn Iterator<Item = (u64, u64)>,
) -> Result<Segment, InsertError> {
    let mut segment = build(span, groups, tags, counts)?;
    segment.contents.limit =
        (segment.placement.geometry.slots() * loads(span).full / 100).try_into().unwrap_or(u32::MAX);
    Ok(segment)
}

/// The groups that a full segment is rebuilt with, or `None` if it is split.
///
/// `segments` is how many the layer has, which bounds the depth. Keys that are chosen to fall in one span
/// could otherwise split it again and again, and each split may double the directory.
fn groups_if_whole(
    &Placement { span, geometry, .. }: &Placement,
    (entries, distinct): (u64, u64),
    (split_entries, segments): (u64, usize),
) -> Option<u64> {
    (entries <= split_entries || span.depth >= MAX_DEPTH || 1 << span.depth > 64 * segments)
        .then(|| grown_groups(span, entries, distinct, false).max(geometry.groups() * 9 / 8))
}

/// The bytes that [`grow`] is going to add, worked out without its work. A filter at its memory limit is asked
/// again and again, and must refuse quickly.
pub(super) fn expected_growth(
    identity: &Identity,
    (full, contents): (&Placement, &Contents),
    is_new: bool,
    splitting: (u64, usize),
) -> u64 {
    let (entries, distinct) = (u64::from(contents.entries) + 1, u64::from(contents.distinct) + u64::from(is_new));
    let bytes = |span, groups| Placement::at_least(identity, span, groups).map_or(0, |new| new.geometry.table_bytes());
    // The halves of a split are not quite even. This allows for four standard deviations.
    let half = |count: u64| count / 2 + 2 * count.isqrt();
    let half_bytes = |span| bytes(span, grown_groups(span, half(entries), half(distinct), true));
    let grown = match groups_if_whole(full, (entries, distinct), splitting) {
        Some(groups) => bytes(full.span, groups),
        None => full.span.halves().into_iter().map(half_bytes).sum(),
    };
    grown.saturating_sub(full.geometry.table_bytes())
}

/// The one or two segments that replace a full one. They hold its tags, and one more slot for `tag`.
pub(super) fn grow(
    identity: &Identity,
    full: &Segment,
    (tag, is_new): (Tag, bool),
    splitting: (u64, usize),
    backend: SupportedBackend,
) -> Result<Vec<Segment>, InsertError> {
    let (span, contents) = (full.placement.span, &full.contents);
    // Only keys chosen to collide are refused by a table this empty. They must not multiply the memory at will.
    let slots = full.placement.geometry.slots();
    if slots >= 1024 && contents.entries < contents.limit && u64::from(contents.entries) < slots / 4 {
        return Err(InsertError::Full);
    }
    let mut tags = TagList::of(identity, backend, core::slice::from_ref(full))?;
    tags.push(tag);
    let (entries, distinct) = (tags.len() as u64, contents.distinct.saturating_add(is_new.into()));
    let counts = contents.counts.iter();
    if let Some(groups) = groups_if_whole(&full.placement, (entries, distinct.into()), splitting) {
        return Ok(alloc::vec![build_to_grow(span, groups, (&tags, distinct), &mut counts.clone())?]);
    }

    let is_low = move |position: u64| position << span.depth >> 63 == 0;
    let high = tags.split_off(is_low)?;
    let mut halves = Vec::with_capacity(2);
    for (half, tags, wanted) in [(span.halves()[0], &tags, true), (span.halves()[1], &high, false)] {
        let counts =
            counts.clone().filter(move |&(number, _)| is_low(identity.tags.numbered_tag(number).position) == wanted);
        let groups = grown_groups(half, tags.len() as u64, u64::from(distinct) * tags.len() as u64 / entries, true);
        let mut segment = build_to_grow(half, groups, (tags, 0), &mut { counts })?;
        segment.contents.distinct = match halves.first() {
            None => tags.count_distinct(&segment)?.min(distinct),
            Some(Segment { contents: low, .. }) => distinct - low.distinct,
        };
        halves.push(segment);
    }
    Ok(halves)
}
