//! Where an insert goes. The plain and the shared table both follow these rules, and so leave the same bytes.
//!
//! A key that a layer matches is a repeat, and goes to the newest such layer. Any other key is new, and goes to the
//! newest layer with room, so that churn drains the old ones.

use alloc::vec::Vec;

use coucal_core::tags::Tag;
use coucal_simd::SupportedBackend;
use coucal_simd::segments::{self, LayerReader};

use super::contents::Contents;
use super::identity::{Identity, MOST_LAYERS};
use super::layer::Layer;
use super::placement::Placement;
use super::resize;
use super::segment::Segment;
use super::settings::GrowthSettings;
use crate::InsertError;

/// Says whether the memory limit allows this many more bytes of tables.
pub(super) type MayGrow<'a> = &'a dyn Fn(u64) -> Result<(), InsertError>;

/// The newest layer that matches a key.
#[inline(always)]
pub(super) fn holder(layers: impl DoubleEndedIterator<Item = (usize, impl LayerReader)>, hash: u64) -> Option<usize> {
    layers.rev().find(|&(_, layer)| segments::layer_contains(layer, hash)).map(|(index, _)| index)
}

/// The layer that takes new keys, and how many it takes. There is none if a layer must be added first.
///
/// `layers` gives each one's ceiling and its distinct tags.
#[inline]
pub(super) fn room(
    settings: &GrowthSettings,
    layers: impl Iterator<Item = (u64, u64)>,
) -> Result<Option<(usize, u64)>, InsertError> {
    let (mut newest, mut within_bound) = (None, settings.key_bound());
    for (index, (ceiling, distinct)) in layers.enumerate() {
        newest = if distinct < ceiling { Some((index, ceiling - distinct)) } else { newest };
        within_bound = within_bound.saturating_sub(distinct);
    }
    if within_bound == 0 {
        Err(InsertError::Full)
    } else {
        Ok(newest.map(|(index, room)| (index, room.min(within_bound))))
    }
}

/// The empty layer that follows these.
pub(super) fn next_layer(
    settings: &GrowthSettings,
    layers: impl Iterator<Item = Identity>,
    may_grow: MayGrow<'_>,
) -> Result<Layer, InsertError> {
    let layers: Vec<Identity> = layers.collect();
    let identity = Identity::following(&layers, settings.params.rate).filter(|_| layers.len() < MOST_LAYERS.into());
    let identity = identity.ok_or(InsertError::Full)?;
    may_grow(resize::empty_layer_bytes(&identity))?;
    Ok(Layer::new(identity, resize::fitted(&identity, 0)?))
}

/// A full segment that must take one more slot for a tag.
pub(super) struct Growth<'a> {
    pub(super) settings: &'a GrowthSettings,
    pub(super) identity: &'a Identity,
    /// How many segments the layer has.
    pub(super) segments: usize,
    pub(super) tag: Tag,
    pub(super) is_new: bool,
}

impl Growth<'_> {
    /// Refuses before any work is done. A filter at its memory limit is asked again and again.
    pub(super) fn check(&self, full: (&Placement, &Contents), may_grow: MayGrow<'_>) -> Result<(), InsertError> {
        may_grow(resize::expected_growth(
            self.identity,
            full,
            self.is_new,
            (self.settings.split_entries, self.segments),
        ))
    }

    /// The segments that replace the full one.
    pub(super) fn run(&self, full: &Segment, backend: SupportedBackend) -> Result<Vec<Segment>, InsertError> {
        resize::grow(
            self.identity,
            full,
            (self.tag, self.is_new),
            (self.settings.split_entries, self.segments),
            backend,
        )
    }
}

/// A tag's place in one layer.
pub(super) trait Place {
    fn slots_held(&self) -> u32;
    /// Gives the tag one more slot, and says whether there was room without rebuilding its segment.
    fn take_slot(&mut self, is_new: bool) -> bool;
    /// Rebuilds the segment with one more slot for the tag.
    fn grow(&mut self, is_new: bool) -> Result<(), InsertError>;
    fn count_copies(&mut self, copies: u64) -> Result<(), InsertError>;

    #[inline(always)]
    fn add_slot(&mut self, is_new: bool) -> Result<(), InsertError> {
        if self.take_slot(is_new) { Ok(()) } else { self.grow(is_new) }
    }

    /// Adds copies of a tag that has a slot. They use none of the layer's ceiling.
    fn add_repeats(&mut self, copies: u64) -> Result<(), InsertError> {
        // If a second slot cannot be had, a count may still fit.
        if copies == 1 && self.slots_held() == 1 && self.add_slot(false).is_ok() {
            return Ok(());
        }
        self.count_copies(copies)
    }
}
