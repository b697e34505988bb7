//! A blocked table: its statistics, its lookups and its file.

use core::ops::ControlFlow;

use coucal_core::blocked::{self, Line, LineMapping, Lines, ScalarLineScan};
use coucal_core::counts::Counts;
use coucal_simd::SupportedBackend;
use coucal_simd::batch::Batch;

use crate::format::{HeaderFields, IMPOSSIBLE_GEOMETRY, Load, Reader, Save, Sink, counts};
use crate::kinds::params::FilterParams;
use crate::kinds::state::{CountsCopies, HasBackend, Lookups, PayloadIndex};
use crate::{Backend, FileHeader, FilterKind, LoadError};

/// The zero bytes that take the first line to offset 128 in a file, so that the lines of a mapped file are aligned.
const PADDING: usize = 128 - FileHeader::BYTES;

/// The table of a [`BlockedFilter`](crate::BlockedFilter).
#[derive(Clone)]
pub struct Blocked {
    pub(super) lines: Lines,
    pub(super) mapping: LineMapping,
    pub(super) counts: Counts,
    pub(super) params: FilterParams,
    /// A forged file can make this disagree with the table, so it saturates at zero.
    pub(super) len: u64,
    pub(super) backend: SupportedBackend,
}

/// The load factor and the expected rate of a table with this many slots in use.
fn load_and_rate(mapping: &LineMapping, in_use: u64) -> (f64, f64) {
    let in_use = in_use.min(mapping.slots());
    (in_use as f64 / mapping.slots() as f64, mapping.expected_rate(in_use))
}

impl HasBackend for Blocked {
    fn backend(&self) -> Backend {
        self.backend.backend()
    }
}

impl CountsCopies for Blocked {
    fn count(&self, hash: u64) -> u64 {
        let home = self.mapping.home(hash);
        let slots = blocked::count::<ScalarLineScan>(&self.mapping, self.lines.get(), home);
        self.counts.get(home.number()).saturating_add(slots.into())
    }
}

impl Lookups for Blocked {
    fn params(&self) -> &FilterParams {
        &self.params
    }

    fn len(&self) -> u64 {
        self.len
    }

    fn size_in_bytes(&self) -> u64 {
        self.mapping.table_bytes() + self.counts.size_in_bytes()
    }

    fn load_and_rate(&self) -> (f64, f64) {
        load_and_rate(&self.mapping, self.len.saturating_sub(self.counts.copies()))
    }

    #[inline(always)]
    fn contains(&self, hash: u64) -> bool {
        coucal_simd::blocked::contains(&self.mapping, self.lines.get(), hash)
    }

    fn contains_many(&self, batch: &Batch<'_>, found: &mut [bool]) {
        coucal_simd::blocked::contains_many(self.backend, &self.mapping, self.lines.get(), batch, found);
    }
}

/// What a view knows of a saved table.
pub(super) struct SavedBlocked {
    mapping: LineMapping,
    len: u64,
    backend: SupportedBackend,
}

impl SavedBlocked {
    pub(super) fn new(header: &FileHeader) -> Result<Self, LoadError> {
        let mapping = LineMapping::new(header.fields.size)
            .filter(|mapping| header.capacity() <= mapping.slots())
            .ok_or(IMPOSSIBLE_GEOMETRY)?;
        counts::check_length(header, PADDING as u64 + mapping.table_bytes())?;
        Ok(Self { mapping, len: header.keys(), backend: SupportedBackend::detect() })
    }

    /// The lines of a payload, and its counts.
    #[inline(always)]
    fn split<'a>(&self, payload: &'a [u8]) -> (&'a [Line], &'a [u8]) {
        let (lines, counts) = payload[PADDING..].split_at(self.mapping.table_bytes() as usize);
        (lines.as_chunks().0, counts)
    }
}

impl PayloadIndex for SavedBlocked {
    fn contains_in(&self, payload: &[u8], hash: u64) -> bool {
        coucal_simd::blocked::contains(&self.mapping, self.split(payload).0, hash)
    }

    fn contains_many_in(&self, payload: &[u8], batch: &Batch<'_>, found: &mut [bool]) {
        coucal_simd::blocked::contains_many(self.backend, &self.mapping, self.split(payload).0, batch, found);
    }

    fn load_and_rate(&self, payload: &[u8]) -> (f64, f64) {
        load_and_rate(&self.mapping, counts::slots_in_use(self.len, self.split(payload).1))
    }

    fn set_backend(&mut self, backend: SupportedBackend) {
        self.backend = backend;
    }
}

impl Save for Blocked {
    fn header_fields(&self) -> HeaderFields {
        let mut fields = HeaderFields::new(FilterKind::Blocked, self.params, self.len).with_counts(&self.counts);
        fields.size = self.mapping.lines().into();
        fields
    }

    fn payload(&self, sink: Sink<'_>) -> ControlFlow<()> {
        sink(&[0; PADDING])?;
        sink(self.lines.get().as_flattened())?;
        counts::write(&self.counts, sink)
    }
}

impl Load for Blocked {
    fn read(header: &FileHeader, payload: &mut Reader<'_>) -> Result<Self, LoadError> {
        let SavedBlocked { mapping, len, backend } = SavedBlocked::new(header)?;
        payload.fill(&mut [0; PADDING])?;
        let lines = Lines::from_words(payload.table(mapping.table_bytes())?)?;
        let counts = counts::read(header, payload, mapping.tags().counts())?;
        if len.saturating_sub(counts.copies()) > mapping.slots() {
            return Err(IMPOSSIBLE_GEOMETRY);
        }
        Ok(Self { lines, mapping, counts, params: header.fields.params, len, backend })
    }
}
