//! A growing table that one thread changes at a time. Inserts follow the [policy](super::policy).
//!
//! Two rules make removal safe. Layers nest: keys that share a tag in one layer share one in every
//! older layer. And a key is removed from the newest layer that matches. If that entry was another
//! key's, the removed key's own entry, in the same or an older layer, now stands for that key.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use coucal_core::error::OutOfMemory;
use coucal_core::memory::stays_in_cache;
use coucal_core::tags::Tag;
use coucal_simd::batch::Batch;
use coucal_simd::{Backend, SupportedBackend, segments};

use super::contents::{Fill, Slot};
use super::hash_space::HashSpace;
use super::layer::Layer;
use super::placement::Placement;
use super::policy::{self, Place};
use super::pressure::{self, Need};
use super::resize::{self, Growth};
use super::search;
use super::segment::Segment;
use super::settings::GrowthSettings;
use super::shrink::{self, Segments};
use super::sizes::Pace;
use super::totals::{Statistics, Usage};
use crate::error::{BatchError, InsertError};
use crate::table::{FilterParams, Lookups, Updates, to_usize};

/// The table of a [`GrowingFilter`](crate::GrowingFilter).
#[derive(Clone)]
pub struct Growing {
    /// Oldest first, and never empty.
    pub(super) layers: Vec<Layer>,
    pub(crate) settings: GrowthSettings,
    pub(super) len: u64,
    pub(super) backend: SupportedBackend,
}

impl Growing {
    pub(super) fn empty(settings: GrowthSettings, backend: SupportedBackend) -> Result<Self, OutOfMemory> {
        let first = Layer::new(settings.first, settings.reservation.segments(&settings.first)?);
        Ok(Self { layers: alloc::vec![first], settings, len: 0, backend })
    }

    pub(super) fn distinct(&self) -> u64 {
        self.layers.iter().map(|layer| layer.totals.distinct).sum()
    }

    fn check_memory(&self, more_bytes: u64, more_counts: u64) -> Result<(), InsertError> {
        let usage = self.usage();
        self.settings.check_growth(usage.size_in_bytes(), usage.with_more(more_bytes, more_counts).size_in_bytes())
    }

    fn statistics(&self) -> Statistics {
        let entries = |layer: &Layer| layer.segments().map(|segment| u64::from(segment.contents.entries)).sum();
        Statistics::of(
            self.layers.iter().map(|layer| (layer.hash_space, layer.totals, entries(layer))),
            self.settings.key_bound(),
        )
    }

    /// A key's place in a layer.
    #[inline(always)]
    pub(super) fn place(&mut self, layer: usize, hash: u64) -> impl Place {
        TagPlace { tag: self.layers[layer].hash_space.tags.tag(hash), table: self, layer }
    }

    /// The layer that takes new keys, and how many it takes. There is none if a layer must be added first.
    #[inline]
    pub(super) fn room(&self) -> Result<Option<(usize, u64)>, InsertError> {
        let layers = self.layers.iter().map(|layer| (layer.hash_space.ceiling, layer.totals.distinct));
        Ok(policy::room(&self.settings, layers)?.enumerate().find(|&(_, room)| room != 0))
    }

    /// Makes a change. If the memory limit refuses it, it is tried again with memory from other segments.
    #[inline(always)]
    fn within_limit<T>(
        &mut self,
        hash: u64,
        need: impl FnOnce(&Self) -> Need,
        change: impl Fn(&mut Self) -> Result<T, InsertError>,
    ) -> Result<T, InsertError> {
        match change(self) {
            Err(InsertError::MemoryLimit) => {
                let need = need(self);
                pressure::make_room(self, hash, need).and_then(|()| change(self))
            }
            outcome => outcome,
        }
    }

    /// Stores a key that no layer matches.
    #[inline]
    fn add_new(&mut self, hash: u64) -> Result<(), InsertError> {
        let layer = match self.room()? {
            Some((layer, _)) => layer,
            None => self.within_limit(hash, |_| Need::Layer, Self::add_layer)?,
        };
        self.within_limit(hash, |_| Need::NewTag { layer }, |table| table.place(layer, hash).add_slot(true))
    }

    fn add_repeat(&mut self, layer: usize, hash: u64) -> Result<(), InsertError> {
        let need = |table: &Self| {
            let holder = &table.layers[layer];
            Need::Repeat { layer, slots_held: holder.slots_held(holder.hash_space.tags.tag(hash)) }
        };
        self.within_limit(hash, need, |table| table.place(layer, hash).add_repeats(1))
    }

    /// Removes one copy of a key from a layer, and says whether there was one.
    fn remove_from(&mut self, index: usize, hash: u64) -> bool {
        let layer = &mut self.layers[index];
        let tag = layer.hash_space.tags.tag(hash);
        let Some(removed) = layer.remove(tag) else { return false };
        self.len = self.len.saturating_sub(1);
        let layer = &self.layers[index];
        let Segment { placement, contents, .. } = layer.segment_at(tag.position);
        let may_drop =
            || shrink::may_drop_newest(self.layers.iter().map(|layer| layer.hash_space.ceiling), || self.len);
        if shrink::is_untidy(
            &self.settings,
            (index, &layer.hash_space),
            (placement, contents.fill()),
            removed,
            may_drop,
        ) {
            shrink::tidy(self, index, tag.position);
        }
        true
    }

    pub(crate) fn shrink(&mut self) {
        while let Some(folded) = self.without_newest_layer() {
            *self = folded;
        }
        shrink::shrink_all(self);
    }

    #[cold]
    fn add_layer(&mut self) -> Result<usize, InsertError> {
        let hash_spaces = self.layers.iter().map(|layer| layer.hash_space);
        let layer = policy::next_layer(&self.settings, hash_spaces, &|bytes| self.check_memory(bytes, 0))?;
        self.layers.push(layer);
        Ok(self.layers.len() - 1)
    }
}

struct TagPlace<'a> {
    table: &'a mut Growing,
    layer: usize,
    tag: Tag,
}

impl Place for TagPlace<'_> {
    fn slots_held(&self) -> u32 {
        self.table.layers[self.layer].slots_held(self.tag)
    }

    #[inline]
    fn take_slot(&mut self, slot: Slot) -> bool {
        self.table.layers[self.layer].take_slot(self.tag, slot)
    }

    #[cold]
    fn grow(&mut self, is_new: bool, pace: Pace) -> Result<(), InsertError> {
        let (table, tag) = (&*self.table, self.tag);
        let (layer, split_entries) = (&table.layers[self.layer], table.settings.split_entries);
        let growth =
            Growth { hash_space: &layer.hash_space, split_entries, segments: layer.segment_count(), tag, is_new, pace };
        let full = layer.segment_at(tag.position);
        table.check_memory(growth.expected_bytes(&full.placement, full.contents.fill()), 0)?;
        let grown = growth.run(full, table.backend)?;
        table.check_memory(resize::added_bytes(&grown, &full.placement), 0)?;
        self.table.layers[self.layer].replace(tag, grown);
        Ok(())
    }

    fn count_copies(&mut self, copies: u64) -> Result<(), InsertError> {
        let (allowed, layer) = (self.table.check_memory(0, 1), &mut self.table.layers[self.layer]);
        let is_new = layer.segment_mut(self.tag).contents.count_copies(self.tag, copies, || allowed)?;
        layer.totals.counts += u64::from(is_new);
        Ok(())
    }
}

impl Segments for Growing {
    fn settings_and_backend(&self) -> (&GrowthSettings, SupportedBackend) {
        (&self.settings, self.backend)
    }

    fn usage(&self) -> Usage {
        Usage::of(self.layers.iter().map(|layer| layer.totals), self.settings.spare_counts)
    }

    fn keys(&self) -> u64 {
        self.len
    }

    fn layer(&self, layer: usize) -> Option<(HashSpace, usize)> {
        self.layers.get(layer).map(|layer| (layer.hash_space, layer.segment_count()))
    }

    fn outline(&self, layer: usize, position: u64) -> (Placement, Fill) {
        let segment = self.layers[layer].segment_at(position);
        (segment.placement, segment.contents.fill())
    }

    fn segment(&self, layer: usize, position: u64) -> Result<Cow<'_, Segment>, OutOfMemory> {
        Ok(Cow::Borrowed(self.layers[layer].segment_at(position)))
    }

    fn put(&mut self, layer: usize, segment: Segment) {
        self.layers[layer].put(segment);
    }

    fn keep_layers(&mut self, count: usize) {
        self.layers.truncate(count);
    }
}

impl Growing {
    pub(crate) fn settings(&self) -> GrowthSettings {
        self.settings
    }

    pub(crate) fn layer_count(&self) -> usize {
        self.layers.len()
    }

    pub(crate) fn backend(&self) -> Backend {
        self.backend.backend()
    }

    pub(crate) fn count(&self, hash: u64) -> u64 {
        self.layers.iter().fold(0, |count, layer| count.saturating_add(layer.count(hash)))
    }
}

impl Lookups for Growing {
    #[inline(always)]
    fn params(&self) -> &FilterParams {
        &self.settings.params
    }

    fn len(&self) -> u64 {
        self.len
    }

    fn capacity(&self) -> u64 {
        self.statistics().capacity
    }

    fn size_in_bytes(&self) -> u64 {
        self.usage().size_in_bytes()
    }

    fn load_and_rate(&self) -> (f64, f64) {
        self.statistics().load_and_rate
    }

    fn contains(&self, hash: u64) -> bool {
        self.backend.layers_contain(self.layers.iter().rev(), hash)
    }

    fn contains_many(&self, batch: &Batch<'_>, found: &mut [bool]) {
        search::contains_many(self.layers.iter().rev(), self.backend, !self.is_faster_key_by_key(), batch, found);
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        search::prefetch(self.layers.iter().rev(), hash);
    }

    #[inline(always)]
    fn is_faster_key_by_key(&self) -> bool {
        matches!(&*self.layers, [only] if stays_in_cache(to_usize(only.totals.table_bytes)))
    }
}

impl Updates for Growing {
    fn holds(&self, hash: u64) -> bool {
        self.contains(hash)
    }

    fn insert(&mut self, hash: u64) -> Result<(), InsertError> {
        match self.contains(hash).then(|| policy::holder(self.layers.iter().enumerate(), hash)).flatten() {
            Some(layer) => self.add_repeat(layer, hash)?,
            None => self.add_new(hash)?,
        }
        self.len = self.len.saturating_add(1);
        Ok(())
    }

    fn insert_unique(&mut self, hash: u64) -> Result<bool, InsertError> {
        if self.contains(hash) {
            return Ok(false);
        }
        self.add_new(hash)?;
        self.len = self.len.saturating_add(1);
        Ok(true)
    }

    fn insert_many(&mut self, batch: Batch<'_>, stored: Option<&mut [bool]>) -> Result<(), BatchError> {
        self.insert_batch(batch, stored)
    }

    fn remove(&mut self, hash: u64) -> bool {
        (0..self.layers.len()).rev().any(|layer| self.remove_from(layer, hash))
    }

    fn remove_many(&mut self, batch: Batch<'_>) -> usize {
        let prefetch = |filter: &Self, hash| {
            let large = filter.layers.iter().filter(|layer| !stays_in_cache(to_usize(layer.totals.table_bytes)));
            large.for_each(|layer| segments::prefetch(layer, hash));
        };
        let (bytes, mut removed) = (to_usize(self.size_in_bytes()), 0);
        batch.each(self, bytes, prefetch, |filter, _, hash| removed += usize::from(filter.remove(hash)));
        removed
    }

    fn clear(&mut self) {
        self.layers.truncate(1);
        self.len = 0;
        if let Ok(empty) = Self::empty(self.settings, self.backend) {
            return *self = empty;
        }
        // With no memory for new segments, the old ones are emptied in place.
        let mut segments = self.layers.remove(0).into_segments();
        segments.iter_mut().for_each(Segment::clear);
        self.layers.push(Layer::new(self.settings.first, segments));
    }
}
