//! Building segments: empty ones, and the one or two that replace a full one.

use alloc::vec::Vec;

use coucal_core::tags::Tag;
use coucal_simd::SupportedBackend;

use super::contents::Fill;
use super::hash_space::HashSpace;
use super::placement::{MAX_DEPTH, Placement, Span};
use super::segment::Segment;
use super::sizes::{self, Pace};
use super::tag_list::TagList;
use crate::error::InsertError;

/// Tries at a rebuild, each with an eighth more groups. Only keys chosen to collide need more than one or two.
const ATTEMPTS: u32 = 8;

/// An empty segment of at least `groups` groups, with the usual limit.
fn growable(hash_space: &HashSpace, span: Span, groups: u64) -> Result<Segment, InsertError> {
    let placement = Placement::at_least(hash_space, span, groups).ok_or(InsertError::Full)?;
    Ok(Segment::empty(hash_space, placement, sizes::limit(&placement))?)
}

/// Empty segments for a layer that is about to be given `entries`.
pub(super) fn fitted(hash_space: &HashSpace, entries: u64) -> Result<Vec<Segment>, InsertError> {
    let (depth, groups) = sizes::fitted_dimensions(hash_space, entries);
    (0..1 << depth).map(|index| growable(hash_space, Span::nth(depth, index), groups)).collect()
}

/// A segment of at least `groups` groups that holds these tags and counts.
pub(super) fn build(
    span: Span,
    mut groups: u64,
    (tags, distinct): (&TagList<'_>, u32),
    counts: &mut dyn Iterator<Item = (u64, u64)>,
) -> Result<Segment, InsertError> {
    for _ in 0..ATTEMPTS {
        let mut segment = growable(tags.hash_space, span, groups)?;
        let filled = tags.fill(&mut segment);
        if filled != Err(InsertError::Full) {
            filled?;
            let contents = &mut segment.contents;
            contents.counts.add_all(counts)?;
            (contents.entries, contents.distinct) = (tags.len() as u32, distinct);
            return Ok(segment);
        }
        groups = segment.placement.geometry.groups() * 9 / 8 + 1;
    }
    Err(InsertError::Full)
}

/// A full segment that must take one more slot for a tag.
#[derive(Clone, Copy)]
pub(super) struct Growth<'a> {
    pub(super) hash_space: &'a HashSpace,
    pub(super) split_entries: u64,
    /// How many segments the layer has, which bounds the depth. Keys that are chosen to fall in one span
    /// could otherwise split it again and again, and each split may double the directory.
    pub(super) segments: usize,
    pub(super) tag: Tag,
    pub(super) is_new: bool,
    pub(super) pace: Pace,
}

impl Growth<'_> {
    fn with_the_tag(&self, Fill { entries, distinct }: Fill) -> Fill {
        Fill { entries: entries + 1, distinct: distinct + u64::from(self.is_new) }
    }

    /// The groups that the segment is rebuilt with, or `None` if it is split.
    fn groups_if_whole(&self, &Placement { span, geometry, .. }: &Placement, fill: Fill) -> Option<u64> {
        let least = geometry.groups() + (geometry.groups() / if self.pace == Pace::Usual { 8 } else { 32 }).max(1);
        (fill.entries <= self.split_entries || span.depth >= MAX_DEPTH || 1 << span.depth > 64 * self.segments)
            .then(|| sizes::grown_groups(span, fill, self.pace, false).max(least))
    }

    /// The bytes that [`run`](Self::run) is going to add, worked out without its work. A filter at its memory limit
    /// is asked again and again, and must refuse quickly.
    pub(super) fn expected_bytes(&self, full: &Placement, fill: Fill) -> u64 {
        let fill = self.with_the_tag(fill);
        // The halves of a split are not quite even. This allows for two standard deviations.
        let [entries, distinct] = [fill.entries, fill.distinct].map(|count| count / 2 + count.isqrt());
        let half_bytes = |span| {
            let groups = sizes::grown_groups(span, Fill { entries, distinct }, self.pace, true);
            sizes::table_bytes(self.hash_space, span, groups)
        };
        let grown = match self.groups_if_whole(full, fill) {
            Some(groups) => sizes::table_bytes(self.hash_space, full.span, groups),
            None => full.span.halves().into_iter().map(half_bytes).sum(),
        };
        grown.saturating_sub(full.geometry.table_bytes())
    }

    /// The one or two segments that replace the full one. They hold its tags, and one more slot for the tag.
    pub(super) fn run(&self, full: &Segment, backend: SupportedBackend) -> Result<Vec<Segment>, InsertError> {
        let (hash_space, span, contents) = (self.hash_space, full.placement.span, &full.contents);
        // Only keys chosen to collide are refused by a table this empty. They must not multiply the memory at will.
        let slots = full.placement.geometry.slots();
        if slots >= 1024 && contents.entries < contents.limit && u64::from(contents.entries) < slots / 4 {
            return Err(InsertError::Full);
        }
        let mut tags = TagList::of(hash_space, backend, &[full])?;
        tags.push(self.tag);
        let fill = Fill { entries: tags.len() as u64, ..self.with_the_tag(contents.fill()) };
        let (distinct, counts) = (fill.distinct.try_into().unwrap_or(u32::MAX), contents.counts.iter());
        if let Some(groups) = self.groups_if_whole(&full.placement, fill) {
            return Ok(alloc::vec![build(span, groups, (&tags, distinct), &mut counts.clone())?]);
        }

        let is_low = move |position: u64| position << span.depth >> 63 == 0;
        let high = tags.split_off(is_low)?;
        let mut halves = Vec::with_capacity(2);
        for (half, tags, wanted) in [(span.halves()[0], &tags, true), (span.halves()[1], &high, false)] {
            let is_here =
                move |&(number, _): &(u64, u64)| is_low(hash_space.tags.numbered_tag(number).position) == wanted;
            let entries = tags.len() as u64;
            let share = Fill { entries, distinct: fill.distinct * entries / fill.entries };
            let groups = sizes::grown_groups(half, share, self.pace, true);
            let mut segment = build(half, groups, (tags, 0), &mut counts.clone().filter(is_here))?;
            segment.contents.distinct = match halves.first() {
                None => tags.count_distinct(&segment)?.min(distinct),
                Some(Segment { contents: low, .. }) => distinct - low.distinct,
            };
            halves.push(segment);
        }
        Ok(halves)
    }
}

/// By how many bytes some segments are larger than the one that they replace.
pub(super) fn added_bytes(new: &[Segment], old: &Placement) -> u64 {
    new.iter().map(Segment::table_bytes).sum::<u64>().saturating_sub(old.geometry.table_bytes())
}
