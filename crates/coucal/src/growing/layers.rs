//! A growing filter without its hasher: which layer a key goes into, and which it is removed from.
//!
//! Two rules make removal safe. Layers nest: keys that share a tag in one layer share one in every
//! older layer. And a key is removed from the newest layer that matches. If that entry was another
//! key's, the removed key's own entry, in the same or an older layer, now stands for that key.

use alloc::vec::Vec;

use coucal_core::error::OutOfMemory;
use coucal_core::memory::PREFETCH_ABOVE_BYTES;
use coucal_core::tags::Tag;
use coucal_simd::SupportedBackend;
use coucal_simd::batch::Batch;
use coucal_simd::segments;

use super::layer::Layer;
use super::segment::Segment;
use super::settings::GrowthSettings;
use super::totals::{self, Statistics};
use super::{resize, search};
use crate::params::{FilterParams, to_usize};
use crate::state::{Lookups, Updates};
use crate::{BatchError, InsertError};

#[derive(Clone)]
pub(crate) struct Layers {
    /// Oldest first, and never empty.
    pub(crate) layers: Vec<Layer>,
    pub(crate) settings: GrowthSettings,
    pub(crate) len: u64,
    pub(crate) backend: SupportedBackend,
}

impl Layers {
    pub(super) fn empty(settings: GrowthSettings, backend: SupportedBackend) -> Result<Self, OutOfMemory> {
        let first = Layer::new(settings.first, settings.reservation.segments(&settings.first)?);
        Ok(Self { layers: alloc::vec![first], settings, len: 0, backend })
    }

    pub(super) fn try_clone(&self) -> Result<Self, OutOfMemory> {
        Ok(Self { layers: self.layers.iter().map(Layer::try_clone).collect::<Result<_, _>>()?, ..*self })
    }

    pub(super) fn distinct(&self) -> u64 {
        self.layers.iter().map(|layer| layer.totals.distinct).sum()
    }

    /// The size, if tables had `more_bytes` more and there were `more_counts` more counts.
    fn size_with(&self, more_bytes: u64, more_counts: u64) -> u64 {
        let table_bytes: u64 = self.layers.iter().map(|layer| layer.totals.table_bytes).sum();
        let counts: u64 = self.layers.iter().map(|layer| layer.totals.counts).sum();
        totals::size_in_bytes(table_bytes + more_bytes, counts + more_counts, self.settings.spare_counts)
    }

    fn check_memory(&self, more_bytes: u64, more_counts: u64) -> Result<(), InsertError> {
        self.settings.check_growth(self.size_with(0, 0), self.size_with(more_bytes, more_counts))
    }

    fn statistics(&self) -> Statistics {
        let entries = |layer: &Layer| layer.segments().map(|segment| u64::from(segment.contents.entries)).sum();
        Statistics::of(
            self.layers.iter().map(|layer| (layer.identity, layer.totals, entries(layer))),
            self.settings.key_bound(),
        )
    }

    /// Gives a tag one more slot in a layer, and rebuilds its segment larger if need be.
    #[inline]
    pub(super) fn add_slot(&mut self, index: usize, tag: Tag, is_new: bool) -> Result<(), InsertError> {
        if self.layers[index].take_slot(tag, is_new) { Ok(()) } else { self.grow_segment(index, tag, is_new) }
    }

    #[cold]
    fn grow_segment(&mut self, index: usize, tag: Tag, is_new: bool) -> Result<(), InsertError> {
        let layer = &self.layers[index];
        let (full, splitting) = (layer.segment(tag), (self.settings.split_entries, layer.segment_count()));
        let expected = resize::expected_growth(&layer.identity, (&full.placement, &full.contents), is_new, splitting);
        self.check_memory(expected, 0)?;
        let grown = resize::grow(&layer.identity, full, (tag, is_new), splitting, self.backend)?;
        let old_bytes = full.table_bytes();
        self.check_memory(grown.iter().map(Segment::table_bytes).sum::<u64>().saturating_sub(old_bytes), 0)?;
        self.layers[index].replace(tag, grown);
        Ok(())
    }

    /// Adds copies of a key that a layer already matches. They use none of its ceiling.
    pub(super) fn add_repeats(&mut self, index: usize, hash: u64, copies: u64) -> Result<(), InsertError> {
        let tag = self.layers[index].identity.tags.tag(hash);
        // If a second slot cannot be had, a count may still fit.
        if copies == 1 && self.layers[index].slots_held(tag) == 1 && self.add_slot(index, tag, false).is_ok() {
            return Ok(());
        }
        let (allowed, layer) = (self.check_memory(0, 1), &mut self.layers[index]);
        let contents = &mut layer.segment_mut(tag).contents;
        let counts_before = contents.counts.len();
        contents.count_copies(tag, copies, || allowed)?;
        layer.totals.counts += (layer.segment(tag).contents.counts.len() - counts_before) as u64;
        Ok(())
    }

    /// The newest layer that matches a key, among those that `eligible` accepts.
    #[inline(always)]
    pub(super) fn holder(&self, hash: u64, eligible: impl Fn(&Layer) -> bool) -> Option<usize> {
        self.layers.iter().rposition(|layer| eligible(layer) && segments::layer_contains(layer, hash))
    }

    /// Stores a key that no layer matches. The newest layer with room takes it, so that churn drains the old ones.
    #[inline]
    fn add_new(&mut self, hash: u64) -> Result<(), InsertError> {
        if self.distinct() >= self.settings.key_bound() {
            return Err(InsertError::Full);
        }
        match self.layers.iter().rposition(Layer::has_room) {
            Some(index) => self.add_slot(index, self.layers[index].identity.tags.tag(hash), true),
            None => self.add_layer(hash),
        }
    }

    #[cold]
    fn add_layer(&mut self, first_hash: u64) -> Result<(), InsertError> {
        let identity = self.settings.next_identity(self.layers.iter().map(|layer| layer.identity))?;
        self.check_memory(resize::empty_layer_bytes(&identity), 0)?;
        let mut layer = Layer::new(identity, resize::fitted(&identity, 0)?);
        layer.take_slot(identity.tags.tag(first_hash), true);
        self.layers.push(layer);
        Ok(())
    }

    pub(super) fn count(&self, hash: u64) -> u64 {
        self.layers.iter().fold(0, |count, layer| count.saturating_add(layer.count(hash)))
    }
}

impl Lookups for Layers {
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
        self.size_with(0, 0)
    }

    fn load_factor(&self) -> f64 {
        self.statistics().load_factor
    }

    fn expected_rate(&self) -> f64 {
        self.statistics().expected_rate
    }

    fn contains(&self, hash: u64) -> bool {
        self.backend.layers_contain(self.layers.iter().rev(), hash)
    }

    fn contains_many(&self, batch: &Batch<'_>, found: &mut [bool]) {
        search::contains_many(self.layers.iter().rev(), self.backend, batch, found);
    }
}

impl Updates for Layers {
    fn insert(&mut self, hash: u64) -> Result<(), InsertError> {
        match self.contains(hash).then(|| self.holder(hash, |_| true)).flatten() {
            Some(index) => self.add_repeats(index, hash, 1)?,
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

    fn insert_many(&mut self, batch: Batch<'_>) -> Result<(), BatchError> {
        self.insert_batch(batch, |filter, hash| filter.insert(hash).map(|()| true), |_, _| ())
    }

    fn insert_unique_many(&mut self, batch: Batch<'_>, stored: &mut [bool]) -> Result<(), BatchError> {
        self.insert_batch(batch, Self::insert_unique, |at, is_new| stored[at] = is_new)
    }

    fn remove(&mut self, hash: u64) -> bool {
        let removed = self.layers.iter_mut().rev().any(|layer| layer.remove(hash));
        self.len = self.len.saturating_sub(removed.into());
        removed
    }

    fn remove_many(&mut self, batch: Batch<'_>) -> usize {
        let prefetch = |filter: &Self, hash| {
            let large = filter.layers.iter().filter(|layer| layer.totals.table_bytes > PREFETCH_ABOVE_BYTES as u64);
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
