//! Where an insert goes. The plain and the shared table both follow these rules, and so leave the same bytes.
//!
//! A key that a layer matches is a repeat, and goes to the newest such layer. Any other key is new, and goes to the
//! oldest layer with room. That has the narrowest entries, and newer layers drain after a peak.

use alloc::vec::Vec;

use coucal_simd::segments::{self, LayerReader};

use super::contents::Slot;
use super::hash_space::HashSpace;
use super::layer::Layer;
use super::resize;
use super::settings::GrowthSettings;
use super::sizes::{self, Pace};
use crate::error::InsertError;

/// Says whether the memory limit allows this many more bytes of tables.
pub(super) type MayGrow<'a> = &'a dyn Fn(u64) -> Result<(), InsertError>;

/// The newest layer that matches a key.
#[inline(always)]
pub(super) fn holder(layers: impl DoubleEndedIterator<Item = (usize, impl LayerReader)>, hash: u64) -> Option<usize> {
    layers.rev().find(|&(_, layer)| segments::layer_contains(layer, hash)).map(|(index, _)| index)
}

/// How many new keys each layer can take. The limit on keys goes to the oldest first.
///
/// `layers` gives each one's ceiling and its distinct tags.
#[inline]
pub(super) fn room(
    settings: &GrowthSettings,
    layers: impl Iterator<Item = (u64, u64)> + Clone,
) -> Result<impl Iterator<Item = u64>, InsertError> {
    let mut left = layers.clone().fold(settings.key_bound(), |left, (_, distinct)| left.saturating_sub(distinct));
    if left == 0 {
        return Err(InsertError::Full);
    }
    Ok(layers.map(move |(ceiling, distinct)| {
        let room = ceiling.saturating_sub(distinct).min(left);
        left -= room;
        room
    }))
}

/// The empty layer that follows these.
pub(super) fn next_layer(
    settings: &GrowthSettings,
    layers: impl Iterator<Item = HashSpace>,
    may_grow: MayGrow<'_>,
) -> Result<Layer, InsertError> {
    let hash_space = HashSpace::following(&Vec::from_iter(layers), settings).ok_or(InsertError::Full)?;
    may_grow(sizes::empty_layer_bytes(&hash_space))?;
    Ok(Layer::new(hash_space, resize::fitted(&hash_space, 0)?))
}

/// A tag's place in one layer.
pub(super) trait Place {
    fn slots_held(&self) -> u32;
    /// Gives the tag one more slot, and says whether there was room without rebuilding its segment.
    fn take_slot(&mut self, slot: Slot) -> bool;
    /// Rebuilds the segment with one more slot for the tag.
    fn grow(&mut self, is_new: bool, pace: Pace) -> Result<(), InsertError>;
    fn count_copies(&mut self, copies: u64) -> Result<(), InsertError>;

    #[inline(always)]
    fn add_slot(&mut self, is_new: bool) -> Result<(), InsertError> {
        if self.take_slot(Slot::usual(is_new)) {
            return Ok(());
        }
        match self.grow(is_new, Pace::Usual) {
            Err(InsertError::MemoryLimit) => self.add_slot_near_the_limit(is_new),
            outcome => outcome,
        }
    }

    /// What is left to try when the memory limit does not allow the usual growth.
    #[cold]
    fn add_slot_near_the_limit(&mut self, is_new: bool) -> Result<(), InsertError> {
        if self.take_slot(Slot { is_new, crams: true }) { Ok(()) } else { self.grow(is_new, Pace::Tight) }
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
