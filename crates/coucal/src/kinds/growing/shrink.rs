//! Giving memory back after removals.
//!
//! These steps change several segments. They are written against [`Segments`], which the shared table has while its
//! writers are stopped.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use coucal_core::error::OutOfMemory;
use coucal_simd::SupportedBackend;

use super::contents::{Fill, Removed};
use super::hash_space::HashSpace;
use super::placement::{Placement, Span};
use super::segment::Segment;
use super::settings::GrowthSettings;
use super::tag_list::TagList;
use super::totals::Usage;
use super::{resize, sizes};

/// A table's segments, while nothing else changes them. Each is named by its layer and a position in its span.
pub(super) trait Segments {
    fn settings_and_backend(&self) -> (&GrowthSettings, SupportedBackend);
    fn usage(&self) -> Usage;
    /// Keys held, counting copies.
    fn keys(&self) -> u64;
    /// A layer's hash space and how many segments it has, if there is such a layer.
    fn layer(&self, layer: usize) -> Option<(HashSpace, usize)>;
    fn outline(&self, layer: usize, position: u64) -> (Placement, Fill);
    fn segment(&self, layer: usize, position: u64) -> Result<Cow<'_, Segment>, OutOfMemory>;
    /// Puts a segment in the place of those that cover its span.
    fn put(&mut self, layer: usize, segment: Segment);
    /// Drops the layers after the first `count`.
    fn keep_layers(&mut self, count: usize);

    fn hash_spaces(&self) -> impl Iterator<Item = HashSpace> {
        (0..).map_while(|layer| self.layer(layer)).map(|(hash_space, _)| hash_space)
    }

    /// Every segment of a layer once, from the one at `position` on and round the end.
    fn outlines(&self, layer: usize, mut position: u64) -> impl Iterator<Item = (Placement, Fill)> {
        (0..self.layer(layer).map_or(0, |(_, count)| count)).map(move |_| {
            let (placement, fill) = self.outline(layer, position);
            position = placement.span.end();
            (placement, fill)
        })
    }
}

/// Whether a newest layer that is empty may be dropped. It stays while the older ones are nearly full, since the next
/// insert would only make it again. `ceilings` are those of all layers.
pub(super) fn may_drop_newest(ceilings: impl DoubleEndedIterator<Item = u64>, len: impl FnOnce() -> u64) -> bool {
    let in_older_layers: u64 = ceilings.rev().skip(1).sum();
    in_older_layers != 0 && len() < in_older_layers - in_older_layers / 16
}

/// Whether a removal has left a segment in a state that [`tidy`] can improve.
#[inline(always)]
pub(super) fn is_untidy(
    settings: &GrowthSettings,
    (layer, hash_space): (usize, &HashSpace),
    (placement, fill): (&Placement, Fill),
    removed: Removed,
    may_drop_newest: impl FnOnce() -> bool,
) -> bool {
    /// The layers are looked at when a segment is empty, and once in this many of its removals before that.
    const LOOK_EVERY: u64 = 1024;
    let can_shrink = || {
        let (span, least) = (placement.span, settings.least_groups(layer, placement.span));
        placement.geometry.groups() > least
            && sizes::table_bytes(hash_space, span, sizes::shrunk_groups(fill).max(least))
                < placement.geometry.table_bytes()
    };
    (fill.distinct.is_multiple_of(LOOK_EVERY) && removed == Removed::Tag && may_drop_newest())
        || (sizes::is_sparse(placement, fill) && can_shrink())
}

/// One smaller segment in place of the `old` ones, which cover `span`. There is none if it would not be smaller, or
/// if there is no memory for it.
pub(super) fn smaller(
    table: &impl Segments,
    layer: usize,
    old: &[Placement],
    span: Span,
    groups: u64,
) -> Option<Segment> {
    let ((settings, backend), (hash_space, _)) = (table.settings_and_backend(), table.layer(layer)?);
    let (least, old_bytes) =
        (settings.least_groups(layer, span), old.iter().map(|old| old.geometry.table_bytes()).sum());
    if sizes::table_bytes(&hash_space, span, groups.max(least)) >= old_bytes {
        return None;
    }
    let old: Vec<_> = old.iter().map(|old| table.segment(layer, old.span.start).ok()).collect::<Option<_>>()?;
    let old = Vec::from_iter(old.iter().map(Cow::as_ref));
    let distinct = old.iter().fold(0, |sum, segment| segment.contents.distinct.saturating_add(sum));
    let counts = &mut old.iter().flat_map(|segment| segment.contents.counts.iter());
    let tags = TagList::of(&hash_space, backend, &old).ok()?;
    let mut new = resize::build(span, groups.max(least), (&tags, distinct), counts).ok()?;
    if groups <= least {
        // As when the filter was new, the first capacity may fill the table.
        new.contents.limit = new.placement.geometry.slots().try_into().unwrap_or(u32::MAX);
    }
    (new.table_bytes() < old_bytes).then_some(new)
}

/// Shrinks a segment if it is sparse, and joins it with its neighbours if all are small.
fn shrink_segment(table: &mut impl Segments, layer: usize, position: u64) {
    let ((first, mut fill), (settings, _)) = (table.outline(layer, position), table.settings_and_backend());
    let (mut span, mut old) = (first.span, alloc::vec![first]);
    while let Some((whole, other)) = span.whole_and_other()
        && let (neighbour, its_fill) = table.outline(layer, other.start)
        && neighbour.span == other
        && 8 * settings.least_groups(layer, whole) + fill.entries + its_fill.entries <= settings.split_entries / 4
    {
        old.insert(if other.start < span.start { 0 } else { old.len() }, neighbour);
        (span, fill) = (whole, fill.plus(its_fill));
    }
    if (old.len() > 1 || sizes::is_sparse(&first, fill))
        && let Some(new) = smaller(table, layer, &old, span, sizes::shrunk_groups(fill))
    {
        table.put(layer, new);
    }
}

/// Follows a removal from the segment at `position`. It shrinks that, and drops the newest layers if they are empty.
#[cold]
pub(super) fn tidy(table: &mut impl Segments, layer: usize, position: u64) {
    shrink_segment(table, layer, position);
    let mut ceilings = Vec::from_iter(table.hash_spaces().map(|hash_space| hash_space.ceiling));
    while may_drop_newest(ceilings.iter().copied(), || table.keys())
        && table.outlines(ceilings.len() - 1, 0).all(|(_, fill)| fill.entries == 0)
    {
        ceilings.pop();
        table.keep_layers(ceilings.len());
    }
}

/// Runs `step` on each segment of each layer. It may replace the segment, and its neighbours.
fn each_segment<T: Segments>(table: &mut T, step: impl Fn(&mut T, usize, u64)) {
    for layer in 0..table.hash_spaces().count() {
        let mut position = Some(0);
        while let Some(here) = position {
            step(table, layer, here);
            position = Some(table.outline(layer, here).0.span.end()).filter(|&next| next != 0);
        }
    }
}

pub(super) fn shrink_all(table: &mut impl Segments) {
    each_segment(table, shrink_segment);
}

/// Rebuilds segments ever fuller, until the table's size is allowed or they can be no fuller. It says whether it is.
pub(super) fn tighten_until(table: &mut impl Segments, is_allowed: impl Fn(u64) -> bool) -> bool {
    sizes::TIGHT_LOADS.into_iter().any(|percent| {
        each_segment(table, |table, layer, position| {
            let (old, fill) = table.outline(layer, position);
            if !is_allowed(table.usage().size_in_bytes())
                && let Some(new) = smaller(table, layer, &[old], old.span, sizes::groups_at(percent, fill.entries))
            {
                table.put(layer, new);
            }
        });
        is_allowed(table.usage().size_in_bytes())
    })
}
