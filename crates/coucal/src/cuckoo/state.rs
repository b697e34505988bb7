//! A fixed-size filter without its hasher: its statistics, its lookups and its file.

use core::ops::ControlFlow;

use coucal_core::geometry::Geometry;
use coucal_core::sizing;
use coucal_core::table::Table;
use coucal_simd::SupportedBackend;
use coucal_simd::batch::Batch;

use super::search::Searcher;
use crate::format::{HeaderFields, Load, Reader, Save, Sink, WRONG_LENGTH};
use crate::params::FilterParams;
use crate::state::{Lookups, PayloadIndex};
use crate::{FileHeader, FilterKind, LoadError};

/// Where a table's bytes are: in a table that the filter owns, or borrowed by a view.
pub(crate) trait TableBytes {
    fn table_bytes(&self) -> &[u8];
}

impl TableBytes for Table {
    #[inline(always)]
    fn table_bytes(&self) -> &[u8] {
        self.bytes()
    }
}

impl TableBytes for &[u8] {
    #[inline(always)]
    fn table_bytes(&self) -> &[u8] {
        self
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Fixed<T = Table> {
    pub(crate) table: T,
    pub(crate) searcher: Searcher,
    pub(crate) params: FilterParams,
    /// A forged file can make this disagree with the table, so it saturates at zero.
    pub(crate) len: u64,
}

impl Fixed {
    pub(crate) fn new(table: Table, params: FilterParams, len: u64, backend: SupportedBackend) -> Self {
        Self { searcher: Searcher::new(table.geometry(), backend), table, params, len }
    }
}

/// The geometry in the header of a fixed-size filter's file.
fn saved_geometry(header: &FileHeader) -> Result<Geometry, LoadError> {
    header.expect_kind(FilterKind::Cuckoo)?;
    let geometry = header.fields.geometry()?;
    if header.keys() > geometry.slots() {
        return Err(LoadError::Damaged("it counts more keys than it has slots"));
    }
    Ok(geometry)
}

impl<'a> Fixed<&'a [u8]> {
    /// The filter that a header describes, over its payload.
    pub(crate) fn borrowing(header: &FileHeader, payload: &'a [u8]) -> Result<Self, LoadError> {
        let geometry = saved_geometry(header)?;
        if payload.len() as u64 != geometry.table_bytes() {
            return Err(WRONG_LENGTH);
        }
        let searcher = Searcher::new(geometry, SupportedBackend::detect());
        Ok(Self { table: payload, searcher, params: header.params, len: header.keys() })
    }
}

impl<T> Fixed<T> {
    /// The same filter over other memory.
    pub(crate) fn over<U>(&self, table: U) -> Fixed<U> {
        Fixed { table, searcher: self.searcher, params: self.params, len: self.len }
    }
}

impl<T: TableBytes> Fixed<T> {
    pub(crate) fn geometry(&self) -> Geometry {
        self.searcher.geometry
    }

    pub(crate) fn count(&self, hash: u64) -> u64 {
        self.searcher.count(self.table.table_bytes(), hash)
    }
}

impl<T: TableBytes> Lookups for Fixed<T> {
    #[inline(always)]
    fn params(&self) -> &FilterParams {
        &self.params
    }

    fn len(&self) -> u64 {
        self.len
    }

    fn size_in_bytes(&self) -> u64 {
        self.geometry().table_bytes()
    }

    fn load_factor(&self) -> f64 {
        self.len as f64 / self.geometry().slots() as f64
    }

    fn expected_rate(&self) -> f64 {
        sizing::expected_rate(self.geometry(), self.len)
    }

    #[inline(always)]
    fn contains(&self, hash: u64) -> bool {
        self.searcher.contains(self.table.table_bytes(), hash)
    }

    #[inline(always)]
    fn contains_many(&self, batch: &Batch<'_>, found: &mut [bool]) {
        self.searcher.contains_many(self.table.table_bytes(), batch, found);
    }
}

impl PayloadIndex for Fixed<()> {
    fn contains_in(&self, payload: &[u8], hash: u64) -> bool {
        self.searcher.contains(payload, hash)
    }

    fn contains_many_in(&self, payload: &[u8], batch: &Batch<'_>, found: &mut [bool]) {
        self.searcher.contains_many(payload, batch, found);
    }

    fn load_and_rate(&self, payload: &[u8]) -> (f64, f64) {
        (self.over(payload).load_factor(), self.over(payload).expected_rate())
    }

    fn set_backend(&mut self, backend: SupportedBackend) {
        self.searcher.set_backend(backend);
    }
}

impl Save for Fixed {
    fn header_fields(&self) -> HeaderFields {
        HeaderFields::new(FilterKind::Cuckoo, self.params, self.len).with_geometry(self.geometry())
    }

    fn payload(&self, sink: Sink<'_>) -> ControlFlow<()> {
        sink(self.table.bytes())
    }
}

impl Load for Fixed {
    fn read(header: &FileHeader, payload: &mut Reader<'_>) -> Result<Self, LoadError> {
        let geometry = saved_geometry(header)?;
        let table = Table::new(geometry, payload.table(geometry.table_bytes())?).ok_or(WRONG_LENGTH)?;
        Ok(Self::new(table, header.params, header.keys(), SupportedBackend::detect()))
    }
}
