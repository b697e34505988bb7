//! A fixed-size cuckoo table: its statistics, its lookups and its file.

use core::ops::ControlFlow;

use coucal_core::counts::Counts;
use coucal_core::geometry::Geometry;
use coucal_core::memory::stays_in_cache;
use coucal_core::sizing;
use coucal_core::table::Table;
use coucal_simd::batch::Batch;
use coucal_simd::{Backend, SupportedBackend};

use super::search::Searcher;
use crate::error::{LoadError, WRONG_LENGTH};
use crate::filter_kind::FilterKind;
use crate::format::{FileHeader, HeaderFields, Load, PayloadIndex, Reader, Save, Sink, counts};
use crate::table::{FilterParams, Lookups};

/// The table of a [`CuckooFilter`](crate::CuckooFilter).
#[derive(Clone)]
pub struct Cuckoo {
    pub(super) table: Table,
    pub(super) searcher: Searcher,
    pub(super) counts: Counts,
    pub(super) params: FilterParams,
    /// A forged file can make this disagree with the table, so it saturates.
    pub(super) len: u64,
}

/// The load factor and the expected rate of a table with this many slots in use.
pub(super) fn load_and_rate(geometry: Geometry, in_use: u64) -> (f64, f64) {
    let in_use = in_use.min(geometry.slots());
    (in_use as f64 / geometry.slots() as f64, sizing::expected_rate(geometry, in_use))
}

impl Cuckoo {
    pub(super) fn new(table: Table, counts: Counts, params: FilterParams, len: u64, backend: SupportedBackend) -> Self {
        Self { searcher: Searcher::new(table.geometry(), backend), table, counts, params, len }
    }

    pub(super) fn slots_in_use(&self) -> u64 {
        self.len.saturating_sub(self.counts.copies())
    }

    pub(crate) fn geometry(&self) -> Geometry {
        self.searcher.geometry
    }

    /// It is [`Backend::Scalar`], whatever was asked for, unless the table has the standard shape.
    pub(crate) fn backend(&self) -> Backend {
        self.searcher.scanner.backend()
    }

    pub(crate) fn count(&self, hash: u64) -> u64 {
        let counted = self.counts.get(self.geometry().mapping().home(hash).number());
        counted.saturating_add(self.searcher.count(self.table.bytes(), hash))
    }
}

impl Lookups for Cuckoo {
    fn params(&self) -> &FilterParams {
        &self.params
    }

    fn len(&self) -> u64 {
        self.len
    }

    fn size_in_bytes(&self) -> u64 {
        self.geometry().table_bytes() + self.counts.size_in_bytes()
    }

    fn load_and_rate(&self) -> (f64, f64) {
        load_and_rate(self.geometry(), self.slots_in_use())
    }

    #[inline(always)]
    fn contains(&self, hash: u64) -> bool {
        self.searcher.contains(self.table.bytes(), hash)
    }

    #[inline(always)]
    fn contains_many(&self, batch: &Batch<'_>, found: &mut [bool]) {
        self.searcher.contains_many(self.table.bytes(), batch, found);
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        self.searcher.prefetch(self.table.bytes(), hash);
    }

    #[inline(always)]
    fn is_faster_key_by_key(&self) -> bool {
        stays_in_cache(self.table.bytes().len())
    }
}

/// What a view knows of a saved table.
#[derive(Clone)]
pub(super) struct SavedCuckoo {
    searcher: Searcher,
    table_bytes: usize,
    len: u64,
}

impl SavedCuckoo {
    pub(super) fn new(header: &FileHeader) -> Result<Self, LoadError> {
        let geometry = header.fields.geometry()?;
        counts::check_length(header, geometry.table_bytes())?;
        let searcher = Searcher::new(geometry, SupportedBackend::detect());
        Ok(Self { searcher, table_bytes: geometry.table_bytes() as usize, len: header.keys() })
    }
}

impl PayloadIndex for SavedCuckoo {
    fn contains_in(&self, payload: &[u8], hash: u64) -> bool {
        self.searcher.contains(&payload[..self.table_bytes], hash)
    }

    fn contains_many_in(&self, payload: &[u8], batch: &Batch<'_>, found: &mut [bool]) {
        self.searcher.contains_many(&payload[..self.table_bytes], batch, found);
    }

    fn load_and_rate(&self, payload: &[u8]) -> (f64, f64) {
        load_and_rate(self.searcher.geometry, counts::slots_in_use(self.len, &payload[self.table_bytes..]))
    }

    fn set_backend(&mut self, backend: SupportedBackend) {
        self.searcher.set_backend(backend);
    }

    fn prefetch_in(&self, payload: &[u8], hash: u64) {
        self.searcher.prefetch(payload, hash);
    }
}

impl Save for Cuckoo {
    fn header_fields(&self) -> HeaderFields {
        HeaderFields::new(FilterKind::Cuckoo, self.params, self.len)
            .with_geometry(self.geometry())
            .with_counts(&self.counts)
    }

    fn payload(&self, sink: Sink<'_>) -> ControlFlow<()> {
        sink(self.table.bytes())?;
        counts::write(&self.counts, sink)
    }
}

impl Load for Cuckoo {
    fn read(header: &FileHeader, payload: &mut Reader<'_>) -> Result<Self, LoadError> {
        let geometry = header.fields.geometry()?;
        let table = Table::new(geometry, payload.table(geometry.table_bytes())?).ok_or(WRONG_LENGTH)?;
        let counts = counts::read(header, payload, geometry.mapping().counts())?;
        let loaded = Self::new(table, counts, header.fields.params, header.keys(), SupportedBackend::detect());
        if loaded.slots_in_use() > geometry.slots() {
            return Err(LoadError::Damaged("it counts more keys than it has slots"));
        }
        Ok(loaded)
    }
}
