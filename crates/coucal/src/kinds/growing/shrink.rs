//! Giving memory back after removals.

use alloc::vec::Vec;

use coucal_simd::SupportedBackend;

use super::identity::Identity;
use super::layer::Layer;
use super::layers::Growing;
use super::placement::{Placement, Span};
use super::resize;
use super::segment::Segment;
use super::tag_list::TagList;
use crate::kinds::state::Lookups;

/// One smaller segment in place of `old`, which cover `span`. There is none if it would not be smaller, or
/// if there is no memory for it.
fn smaller(
    identity: &Identity,
    backend: SupportedBackend,
    old: &[Segment],
    span: Span,
    least_groups: u64,
) -> Option<Segment> {
    let entries: u64 = old.iter().map(|segment| u64::from(segment.contents.entries)).sum();
    let (groups, old_bytes) =
        (resize::fitted_groups(entries).max(least_groups), old.iter().map(Segment::table_bytes).sum());
    Placement::at_least(identity, span, groups).filter(|planned| planned.geometry.table_bytes() < old_bytes)?;

    let distinct = old.iter().fold(0, |sum, segment| segment.contents.distinct.saturating_add(sum));
    let counts = &mut old.iter().flat_map(|segment| segment.contents.counts.iter());
    let mut new = resize::build(span, groups, (&TagList::of(identity, backend, old).ok()?, distinct), counts).ok()?;
    if groups == least_groups {
        // As when the filter was new, the first capacity may fill the table.
        new.contents.limit = new.placement.geometry.slots().try_into().unwrap_or(u32::MAX);
    }
    (new.table_bytes() < old_bytes).then_some(new)
}

/// Shrinks sparse segments and joins small neighbours, one step at a time. `least_groups` is the floor for a span.
fn shrink_layer(
    layer: Layer,
    split_entries: u64,
    backend: SupportedBackend,
    least_groups: impl Fn(Span) -> u64,
) -> Layer {
    let (identity, mut done) = (layer.identity, Vec::<Segment>::new());
    for segment in layer.into_segments() {
        let span = segment.placement.span;
        let sparse = core::slice::from_ref(&segment);
        let shrunk = resize::is_sparse(&segment)
            .then(|| smaller(&identity, backend, sparse, span, least_groups(span)))
            .flatten();
        done.push(shrunk.unwrap_or(segment));
        while let Some(pair @ [low, high]) = done.last_chunk()
            && let Some(span) = low.placement.span.joined(high.placement.span)
            && resize::can_join(
                8 * least_groups(span) + u64::from(low.contents.entries) + u64::from(high.contents.entries),
                split_entries,
            )
            && let Some(joined) = smaller(&identity, backend, pair, span, least_groups(span))
        {
            done.truncate(done.len() - 2);
            done.push(joined);
        }
    }
    Layer::new(identity, done)
}

impl Growing {
    pub(super) fn shrink(&mut self) {
        while let Some(folded) = self.without_newest_layer() {
            *self = folded;
        }
        self.shrink_segments();
    }

    fn shrink_segments(&mut self) {
        let (reservation, split_entries) = (self.settings.reservation, self.settings.split_entries);
        let floor = |index: usize, span: Span| if index == 0 { reservation.groups_in(span) } else { 0 };
        let layers = core::mem::take(&mut self.layers).into_iter().enumerate();
        self.layers = layers
            .map(|(index, layer)| shrink_layer(layer, split_entries, self.backend, |span| floor(index, span)))
            .collect();
    }

    /// The filter with the tags of its newest layer moved into older ones, if they fit and that is no larger.
    /// A lookup then has one layer fewer to read.
    fn without_newest_layer(&self) -> Option<Self> {
        let (newest, older) = self.layers.split_last()?;
        let room: u64 = older.iter().map(|layer| layer.identity.ceiling.saturating_sub(layer.totals.distinct)).sum();
        if older.is_empty() || newest.totals.distinct > room {
            return None;
        }
        let mut folded = Self { layers: older.iter().map(Layer::try_clone).collect::<Result<_, _>>().ok()?, ..*self };
        folded.absorb(newest, &[]).ok()?;
        (folded.size_in_bytes() <= self.size_in_bytes()).then_some(folded)
    }
}
