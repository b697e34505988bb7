//! A growing table that one thread changes at a time. Inserts follow the [policy](super::policy).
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
use super::policy::{self, Growth, Place};
use super::search;
use super::segment::Segment;
use super::settings::{GrowthSettings, HasLayers};
use super::totals::{self, Statistics};
use crate::kinds::params::{FilterParams, to_usize};
use crate::kinds::state::{CountsCopies, HasBackend, Lookups, Updates};
use crate::{Backend, BatchError, InsertError};

/// The table of a [`GrowingFilter`](crate::GrowingFilter).
#[derive(Clone)]
pub struct Growing {
    /// Oldest first, and never empty.
    pub(super) layers: Vec<Layer>,
    pub(super) settings: GrowthSettings,
    pub(super) len: u64,
    pub(super) backend: SupportedBackend,
}

impl Growing {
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

    /// A key's place in a layer.
    #[inline(always)]
    pub(super) fn place(&mut self, layer: usize, hash: u64) -> impl Place {
        TagPlace { tag: self.layers[layer].identity.tags.tag(hash), table: self, layer }
    }

    /// See [`policy::room`].
    #[inline]
    pub(super) fn room(&self) -> Result<Option<(usize, u64)>, InsertError> {
        policy::room(&self.settings, self.layers.iter().map(|layer| (layer.identity.ceiling, layer.totals.distinct)))
    }

    /// Stores a key that no layer matches.
    #[inline]
    fn add_new(&mut self, hash: u64) -> Result<(), InsertError> {
        let layer = match self.room()? {
            Some((layer, _)) => layer,
            None => self.add_layer()?,
        };
        self.place(layer, hash).add_slot(true)
    }

    #[cold]
    fn add_layer(&mut self) -> Result<usize, InsertError> {
        let identities = self.layers.iter().map(|layer| layer.identity);
        let layer = policy::next_layer(&self.settings, identities, &|bytes| self.check_memory(bytes, 0))?;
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
    fn take_slot(&mut self, is_new: bool) -> bool {
        self.table.layers[self.layer].take_slot(self.tag, is_new)
    }

    #[cold]
    fn grow(&mut self, is_new: bool) -> Result<(), InsertError> {
        let (table, tag) = (&*self.table, self.tag);
        let (layer, may_grow) = (&table.layers[self.layer], |bytes| table.check_memory(bytes, 0));
        let growth = Growth {
            settings: &table.settings,
            identity: &layer.identity,
            segments: layer.segment_count(),
            tag,
            is_new,
        };
        let full = layer.segment(tag);
        growth.check((&full.placement, &full.contents), &may_grow)?;
        let grown = growth.run(full, table.backend)?;
        may_grow(grown.iter().map(Segment::table_bytes).sum::<u64>().saturating_sub(full.table_bytes()))?;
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

impl HasLayers for Growing {
    fn settings(&self) -> &GrowthSettings {
        &self.settings
    }

    fn layer_count(&self) -> usize {
        self.layers.len()
    }
}

impl HasBackend for Growing {
    fn backend(&self) -> Backend {
        self.backend.backend()
    }
}

impl CountsCopies for Growing {
    fn count(&self, hash: u64) -> u64 {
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
        self.size_with(0, 0)
    }

    fn load_and_rate(&self) -> (f64, f64) {
        self.statistics().load_and_rate
    }

    fn contains(&self, hash: u64) -> bool {
        self.backend.layers_contain(self.layers.iter().rev(), hash)
    }

    fn contains_many(&self, batch: &Batch<'_>, found: &mut [bool]) {
        search::contains_many(self.layers.iter().rev(), self.backend, batch, found);
    }
}

impl Updates for Growing {
    fn holds(&self, hash: u64) -> bool {
        self.contains(hash)
    }

    fn insert(&mut self, hash: u64) -> Result<(), InsertError> {
        match self.contains(hash).then(|| policy::holder(self.layers.iter().enumerate(), hash)).flatten() {
            Some(layer) => self.place(layer, hash).add_repeats(1)?,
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
        self.insert_batch(batch, None)
    }

    fn insert_unique_many(&mut self, batch: Batch<'_>, stored: &mut [bool]) -> Result<(), BatchError> {
        self.insert_batch(batch, Some(stored))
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
