//! The table of either Bloom filter: its statistics and its file.

use core::ops::ControlFlow;

use coucal_core::counts::Counts;
use coucal_core::memory::stays_in_cache;
use coucal_simd::batch::Batch;

use super::cells::Cells;
use super::sizing::Dimensions;
use crate::error::LoadError;
use crate::format::{FileHeader, HeaderFields, Load, Reader, Save, Sink, counts};
use crate::kinds::Kind;
use crate::table::{FilterParams, Lookups};

/// Cells of `BITS` bits.
#[derive(Clone)]
pub struct BloomTable<const BITS: u32> {
    pub(super) cells: Cells<BITS>,
    /// For a counter that is full, by its number, how far it is past 14. One that has no count has lost it, in an
    /// older file or for lack of memory. It is *stuck*, and stays full for good, so that no key is lost.
    pub(super) overflow: Counts,
    /// The cells that are not zero, and the most of them that keep the rate.
    pub(super) in_use: u64,
    pub(super) most_in_use: u64,
    pub(super) params: FilterParams,
    pub(super) len: u64,
}

impl<const BITS: u32> BloomTable<BITS> {
    pub(super) fn empty(cells: Cells<BITS>, params: FilterParams) -> Self {
        let (overflow, most_in_use) =
            (Counts::new(cells.size.cells.next_power_of_two() - 1), cells.size.most_in_use(params.rate));
        Self { cells, overflow, in_use: 0, most_in_use, params, len: 0 }
    }
}

impl<const BITS: u32> Lookups for BloomTable<BITS> {
    fn params(&self) -> &FilterParams {
        &self.params
    }

    fn len(&self) -> u64 {
        self.len
    }

    fn size_in_bytes(&self) -> u64 {
        self.cells.size.table_bytes(BITS) + self.overflow.size_in_bytes()
    }

    fn load_and_rate(&self) -> (f64, f64) {
        self.cells.size.load_and_rate(self.in_use)
    }

    #[inline(always)]
    fn contains(&self, hash: u64) -> bool {
        self.cells.contains(hash)
    }

    fn contains_many(&self, batch: &Batch<'_>, found: &mut [bool]) {
        self.cells.contains_many(batch, found);
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        self.cells.prefetch(hash);
    }

    #[inline(always)]
    fn is_faster_key_by_key(&self) -> bool {
        // Prefetching costs more here than elsewhere, since a lookup of an absent key reads only a few of its probes.
        stays_in_cache(self.cells.memory.bytes().len() / 2)
    }
}

impl<const BITS: u32> Save for BloomTable<BITS> {
    fn header_fields(&self) -> HeaderFields {
        let mut fields = HeaderFields::new(Self::KIND, self.params, self.len).with_counts(&self.overflow);
        (fields.layout_or_probes, fields.size) = (self.cells.size.probes as u8, self.cells.size.cells);
        fields
    }

    fn payload(&self, sink: Sink<'_>) -> ControlFlow<()> {
        sink(self.cells.memory.bytes())?;
        counts::write(&self.overflow, sink)
    }
}

impl<const BITS: u32> Load for BloomTable<BITS> {
    fn read(header: &FileHeader, payload: &mut Reader<'_>) -> Result<Self, LoadError> {
        let size = Dimensions::of_file(header)?;
        let mut table =
            Self::empty(Cells { memory: payload.table(size.table_bytes(BITS))?, size }, header.fields.params);
        table.overflow = counts::read(header, payload, table.overflow)?;
        if !table.overflow.iter().all(|(cell, _)| BITS > 1 && cell < size.cells && table.is_full(cell)) {
            return Err(counts::IMPOSSIBLE);
        }
        Ok(Self { in_use: table.cells.in_use(), len: header.keys(), ..table })
    }
}
