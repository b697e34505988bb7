//! A segment in plain memory.

use coucal_core::engine;
use coucal_core::error::OutOfMemory;
use coucal_core::mapping::Home;
use coucal_core::table::Table;

use super::contents::{Contents, Removed, slots_held};
use super::identity::{Identity, Tag};
use super::placement::Placement;
use crate::cuckoo::codecs::{AnyCodec, with_codec};

/// The fields that a lookup reads come first, so that they share a cache line or two.
#[derive(Clone)]
#[repr(C)]
pub(crate) struct Segment {
    pub(super) placement: Placement,
    pub(super) table: Table,
    pub(super) contents: Contents,
    codec: AnyCodec,
}

impl Segment {
    pub(super) fn new(placement: Placement, table: Table, contents: Contents) -> Self {
        Self { codec: AnyCodec::new(placement.geometry), placement, table, contents }
    }

    /// An empty segment that is rebuilt when it has `limit` entries.
    pub(super) fn empty(placement: Placement, limit: u64) -> Result<Self, OutOfMemory> {
        let contents = Contents { limit: limit.try_into().unwrap_or(u32::MAX), ..Contents::default() };
        Ok(Self::new(placement, Table::zeroed(placement.geometry)?, contents))
    }

    pub(super) fn try_clone(&self) -> Result<Self, OutOfMemory> {
        Ok(Self::new(self.placement, self.table.try_clone()?, self.contents.try_clone()?))
    }

    pub(super) fn clear(&mut self) {
        self.table.bytes_mut().fill(0);
        self.contents = Contents { limit: self.contents.limit, ..Contents::default() };
    }

    pub(super) fn table_bytes(&self) -> u64 {
        self.placement.geometry.table_bytes()
    }

    #[inline]
    pub(super) fn slots_held(&self, home: Home) -> u32 {
        with_codec!(self.codec, |codec| slots_held(codec, self.table.bytes(), home))
    }

    /// See [`Contents::take_slot`].
    #[inline]
    pub(super) fn take_slot(&mut self, home: Home, is_new: bool) -> bool {
        with_codec!(self.codec, |codec| self.contents.take_slot(codec, self.table.bytes_mut(), home, is_new))
    }

    pub(super) fn remove(&mut self, identity: &Identity, tag: Tag) -> Option<Removed> {
        let home = self.placement.home(identity, tag);
        with_codec!(self.codec, |codec| self.contents.remove(codec, self.table.bytes_mut(), home, tag))
    }

    /// Calls `visit` with the tag of each slot in use, until it fails.
    #[inline(always)]
    pub(super) fn try_each_tag<E>(
        &self,
        identity: &Identity,
        mut visit: impl FnMut(Tag) -> Result<(), E>,
    ) -> Result<(), E> {
        let decoder = self.placement.decoder(identity);
        with_codec!(self.codec, |codec| (0..self.placement.geometry.buckets()).try_for_each(|bucket| {
            engine::entries(codec, self.table.bytes(), bucket as u32).try_for_each(|entry| visit(decoder.tag(entry)))
        }))
    }
}
