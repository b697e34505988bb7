//! A growing table as one multiset of tags for each layer, for patches. A patch edits each layer directly.

use alloc::vec::Vec;

use coucal_core::error::OutOfMemory;
use coucal_core::geometry::Geometry;
use coucal_core::mapping::Home;

use super::hash_space::HashSpace;
use super::layer::Layer;
use super::layers::Growing;
use super::policy::Place;
use super::tag_list::TagList;
use super::{resize, shrink, sizes};
use crate::error::{InsertError, PatchError};
use crate::patch::{HoldsTags, TagSpace};
use crate::table::Lookups;

/// The most memory that a patch's new layers may take while they are empty. Each is a few times the size of the keys
/// that came before it, so only a forged patch asks for far more than the filter and the added tags explain.
fn most_empty_layer_bytes(filter_bytes: u64, added_tags: u64) -> u64 {
    filter_bytes.saturating_add(added_tags.saturating_mul(8)).saturating_mul(64).saturating_add(32 << 20)
}

impl HoldsTags for Growing {
    fn tag_spaces(&self) -> Vec<TagSpace> {
        let space = |HashSpace { geometry, ceiling, .. }| TagSpace {
            homes: geometry.groups(),
            fingerprints: 1 << geometry.bits(),
            ceiling,
        };
        self.layers.iter().map(|layer| space(layer.hash_space)).collect()
    }

    fn each_tag(&self, layer: usize, mut take: impl FnMut(Home, u64)) -> Result<(), OutOfMemory> {
        let (hash_space, mut segments) = (&self.layers[layer].hash_space, self.layers[layer].segments());
        segments.try_for_each(|segment| {
            let counted =
                segment.contents.counts.iter().map(|(number, copies)| (hash_space.tags.numbered_tag(number), copies));
            let slots = TagList::of(hash_space, self.backend, &[segment])?;
            for (tag, copies) in counted.chain((0..slots.len()).map(|at| (slots.get(at), 1))) {
                take(hash_space.tags.home_of(tag), copies);
            }
            Ok(())
        })
    }

    fn copy_with(&self, layers: &[TagSpace], added_tags: u64) -> Result<Self, PatchError> {
        let (mut copy, shape) = (Self { layers: Vec::new(), ..*self }, self.settings.first.geometry.shape());
        let too_large = match self.settings.memory_limit {
            Some(_) => InsertError::MemoryLimit.into(),
            None => PatchError::Damaged("its layers are far larger than its keys need"),
        };
        let mut allowed =
            self.settings.memory_limit.unwrap_or(most_empty_layer_bytes(self.size_in_bytes(), added_tags));
        for (at, space) in layers.iter().enumerate() {
            let hash_space = Geometry::new(shape, space.fingerprints.ilog2(), space.homes)
                .filter(|&geometry| {
                    space.fingerprints.is_power_of_two() && space.ceiling <= HashSpace::highest_ceiling(geometry)
                })
                .map(|geometry| HashSpace::new(geometry, space.ceiling))
                .filter(|hash_space| copy.layers.last().is_none_or(|older| hash_space.nests_in(&older.hash_space)))
                .ok_or(PatchError::Damaged("its layers are impossible"))?;
            let mut layer = match self.layers.get(at).filter(|ours| ours.hash_space.geometry == hash_space.geometry) {
                Some(ours) => ours.try_clone()?,
                None => {
                    allowed = allowed.checked_sub(sizes::empty_layer_bytes(&hash_space)).ok_or(too_large.clone())?;
                    Layer::new(hash_space, resize::fitted(&hash_space, 0)?)
                }
            };
            layer.hash_space = hash_space;
            copy.layers.push(layer);
        }
        for (at, ours) in self.layers.iter().enumerate() {
            if copy.layers.get(at).is_none_or(|layer| layer.hash_space.geometry != ours.hash_space.geometry) {
                self.each_tag(at, |_, copies| copy.len = copy.len.saturating_sub(copies))?;
            }
        }
        copy.settings = self.settings.with_first(copy.layers[0].hash_space, self.settings.grow_to);
        // The limit is for the result, and not for the steps on the way.
        copy.settings.memory_limit = None;
        Ok(copy)
    }

    fn remove_copies(&mut self, layer: usize, tag: Home, copies: u64) -> bool {
        let layer = &mut self.layers[layer];
        let tag = layer.hash_space.tags.tag(layer.hash_space.tags.mapping.hash_of(tag));
        let counted = layer.segment_mut(tag).contents.counts.take_spare(tag.number(), copies);
        self.len = self.len.saturating_sub(copies);
        (counted..copies).all(|_| layer.remove(tag).is_some())
    }

    fn add_copies(&mut self, layer: usize, tag: Home, copies: u64) -> Result<(), InsertError> {
        self.len += copies;
        let mut place = self.place(layer, self.layers[layer].hash_space.tags.mapping.hash_of(tag));
        let repeats = if place.slots_held() == 0 { place.add_slot(true).map(|()| copies - 1)? } else { copies };
        if repeats == 0 { Ok(()) } else { place.add_repeats(repeats) }
    }

    fn finish_edits(&mut self, original: &Self) -> Result<(), InsertError> {
        shrink::shrink_all(self);
        self.settings.memory_limit = original.settings.memory_limit;
        if self.distinct() > self.settings.key_bound() {
            Err(InsertError::Full)
        } else {
            self.fit_limit(original.size_in_bytes())
        }
    }
}
