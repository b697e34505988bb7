//! A blocked filter without its hasher: its statistics, its lookups and its file.

use core::ops::ControlFlow;

use coucal_core::blocked::{LineMapping, Lines, ScalarLineScan};
use coucal_simd::SupportedBackend;
use coucal_simd::batch::Batch;

use crate::format::{HeaderFields, IMPOSSIBLE_GEOMETRY, Load, Reader, Save, Sink, WRONG_LENGTH};
use crate::params::FilterParams;
use crate::state::{Lookups, PayloadIndex};
use crate::{FileHeader, FilterKind, LoadError};

/// The zero bytes that take the first line to offset 128 in a file, so that the lines of a mapped file are aligned.
const PADDING: usize = 128 - FileHeader::BYTES;

/// A view has no lines of its own, so its `L` is `()`.
#[derive(Clone)]
pub(crate) struct Blocked<L = Lines> {
    pub(super) lines: L,
    pub(super) mapping: LineMapping,
    pub(super) params: FilterParams,
    /// A forged file can make this disagree with the table, so it saturates at zero.
    pub(super) len: u64,
    pub(super) backend: SupportedBackend,
}

impl Blocked<()> {
    /// The filter that a header describes, without its lines.
    pub(crate) fn described_by(header: &FileHeader) -> Result<Self, LoadError> {
        header.expect_kind(FilterKind::Blocked)?;
        let mapping = LineMapping::new(header.fields.size.get())
            .filter(|mapping| header.keys().max(header.capacity()) <= mapping.slots())
            .ok_or(IMPOSSIBLE_GEOMETRY)?;
        if header.filter_payload_bytes() != PADDING as u64 + mapping.table_bytes() {
            return Err(WRONG_LENGTH);
        }
        Ok(Self { lines: (), mapping, params: header.params, len: header.keys(), backend: SupportedBackend::detect() })
    }
}

impl Blocked {
    pub(super) fn count(&self, hash: u64) -> u64 {
        coucal_core::blocked::count::<ScalarLineScan>(&self.mapping, self.lines.get(), self.mapping.home(hash)).into()
    }
}

impl Lookups for Blocked {
    #[inline(always)]
    fn params(&self) -> &FilterParams {
        &self.params
    }

    fn len(&self) -> u64 {
        self.len
    }

    fn size_in_bytes(&self) -> u64 {
        self.mapping.table_bytes()
    }

    fn load_factor(&self) -> f64 {
        self.len as f64 / self.mapping.slots() as f64
    }

    fn expected_rate(&self) -> f64 {
        self.mapping.expected_rate(self.len)
    }

    #[inline(always)]
    fn contains(&self, hash: u64) -> bool {
        coucal_simd::blocked::contains(&self.mapping, self.lines.get(), hash)
    }

    fn contains_many(&self, batch: &Batch<'_>, found: &mut [bool]) {
        coucal_simd::blocked::contains_many(self.backend, &self.mapping, self.lines.get(), batch, found);
    }
}

impl PayloadIndex for Blocked<()> {
    fn contains_in(&self, payload: &[u8], hash: u64) -> bool {
        coucal_simd::blocked::contains(&self.mapping, payload[PADDING..].as_chunks().0, hash)
    }

    fn contains_many_in(&self, payload: &[u8], batch: &Batch<'_>, found: &mut [bool]) {
        coucal_simd::blocked::contains_many(
            self.backend,
            &self.mapping,
            payload[PADDING..].as_chunks().0,
            batch,
            found,
        );
    }

    fn load_and_rate(&self, _payload: &[u8]) -> (f64, f64) {
        (self.len as f64 / self.mapping.slots() as f64, self.mapping.expected_rate(self.len))
    }

    fn set_backend(&mut self, backend: SupportedBackend) {
        self.backend = backend;
    }
}

impl Save for Blocked {
    fn header_fields(&self) -> HeaderFields {
        let mut fields = HeaderFields::new(FilterKind::Blocked, self.params, self.len);
        fields.size = u64::from(self.mapping.lines()).into();
        fields
    }

    fn payload(&self, sink: Sink<'_>) -> ControlFlow<()> {
        sink(&[0; PADDING])?;
        sink(self.lines.get().as_flattened())
    }
}

impl Load for Blocked {
    fn read(header: &FileHeader, payload: &mut Reader<'_>) -> Result<Self, LoadError> {
        let Blocked { mapping, params, len, backend, .. } = Blocked::described_by(header)?;
        payload.fill(&mut [0; PADDING])?;
        Ok(Self { lines: Lines::from_words(payload.table(mapping.table_bytes())?)?, mapping, params, len, backend })
    }
}
