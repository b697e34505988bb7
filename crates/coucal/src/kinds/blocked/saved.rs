//! The file of a blocked table.

use core::ops::ControlFlow;

use coucal_core::blocked::{Line, LineMapping, Lines};
use coucal_simd::SupportedBackend;
use coucal_simd::batch::Batch;
use coucal_simd::blocked::LineScanner;

use super::state::{Blocked, load_and_rate};
use crate::error::{IMPOSSIBLE_GEOMETRY, LoadError};
use crate::filter_kind::FilterKind;
use crate::format::counts::{self, SavedCounts};
use crate::format::{FileHeader, HeaderFields, Load, PayloadIndex, Reader, Save, Sink};

/// The zero bytes that take the first line to offset 128 in a file, so that the lines of a mapped file are aligned.
const PADDING: usize = 128 - FileHeader::BYTES;

/// What a view knows of a saved table.
#[derive(Clone)]
pub(super) struct SavedBlocked {
    scanner: LineScanner,
    len: u64,
}

impl SavedBlocked {
    pub(super) fn new(header: &FileHeader) -> Result<Self, LoadError> {
        let mapping = LineMapping::new(header.fields.size, header.line_shape()?)
            .filter(|mapping| header.capacity() <= mapping.slots())
            .ok_or(IMPOSSIBLE_GEOMETRY)?;
        counts::check_length(header, PADDING as u64 + mapping.table_bytes())?;
        Ok(Self { scanner: LineScanner::new(mapping, SupportedBackend::detect()), len: header.keys() })
    }

    /// The lines of a payload, and its counts.
    #[inline(always)]
    fn split<'a>(&self, payload: &'a [u8]) -> (&'a [Line], SavedCounts<'a>) {
        let (lines, counts) = payload[PADDING..].split_at(self.scanner.mapping().table_bytes() as usize);
        (lines.as_chunks().0, SavedCounts(counts))
    }
}

impl PayloadIndex for SavedBlocked {
    fn contains_in(&self, payload: &[u8], hash: u64) -> bool {
        let (lines, counts) = self.split(payload);
        self.scanner.contains(lines, &counts, hash)
    }

    fn contains_many_in(&self, payload: &[u8], batch: &Batch<'_>, found: &mut [bool]) {
        let (lines, counts) = self.split(payload);
        self.scanner.contains_many(lines, &counts, batch, found);
    }

    fn load_and_rate(&self, payload: &[u8]) -> (f64, f64) {
        let SavedCounts(counts) = self.split(payload).1;
        let tags = counts.len() as u64 / counts::SAVED_BYTES;
        load_and_rate(self.scanner.mapping(), counts::slots_in_use(self.len, counts), tags)
    }

    fn set_backend(&mut self, backend: SupportedBackend) {
        self.scanner = LineScanner::new(*self.scanner.mapping(), backend);
    }

    fn prefetch_in(&self, payload: &[u8], hash: u64) {
        self.scanner.prefetch(self.split(payload).0, hash);
    }
}

impl Save for Blocked {
    fn header_fields(&self) -> HeaderFields {
        HeaderFields::new(FilterKind::Blocked, self.params, self.len)
            .with_counts(&self.counts)
            .with_lines(self.mapping())
    }

    fn payload(&self, sink: Sink<'_>) -> ControlFlow<()> {
        sink(&[0; PADDING])?;
        sink(self.lines.get().as_flattened())?;
        counts::write(&self.counts, sink)
    }
}

impl Load for Blocked {
    fn read(header: &FileHeader, payload: &mut Reader<'_>) -> Result<Self, LoadError> {
        let SavedBlocked { scanner, len } = SavedBlocked::new(header)?;
        let mapping = scanner.mapping();
        payload.fill(&mut [0; PADDING])?;
        let lines = Lines::from_words(payload.table(mapping.table_bytes())?)?;
        let counts = counts::read(header, payload, mapping.counts())?;
        if !counts.iter().all(|(number, _)| mapping.has_tag(number)) {
            return Err(counts::IMPOSSIBLE);
        } else if len.saturating_sub(counts.copies()) > mapping.slots() {
            return Err(IMPOSSIBLE_GEOMETRY);
        } else if mapping.shape().is_some_and(|shape| !lines.get().iter().all(|line| shape.is_sound(line))) {
            return Err(LoadError::Damaged("one of its lines is impossible"));
        }
        Ok(Self::new(scanner, lines, counts, header.fields.params, len))
    }
}
