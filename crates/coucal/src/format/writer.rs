//! Turning a filter into the bytes of a file.

use alloc::vec::Vec;
use core::ops::ControlFlow;

use xxhash_rust::xxh3::Xxh3Default;

use super::header::{FileFields, FileHeader, HeaderFields};
use crate::key::{KeyForms, KeyParser, Labels, ListFlags};

/// Takes the next piece of a payload, and says whether it wants more.
pub type Sink<'a> = &'a mut dyn FnMut(&[u8]) -> ControlFlow<()>;

/// A table as a header and a payload.
pub trait Save {
    fn header_fields(&self) -> HeaderFields;

    /// Hands the payload to `sink` piece by piece. Every call gives the same bytes.
    fn payload(&self, sink: Sink<'_>) -> ControlFlow<()>;
}

/// Everything that goes into a file.
#[derive(Clone, Copy)]
pub(crate) struct SavedFilter<'a> {
    pub(crate) table: &'a dyn Save,
    pub(crate) parser: KeyParser,
    pub(crate) given: KeyForms,
    pub(crate) flags: ListFlags,
    /// At most 65,535 bytes.
    pub(crate) note: &'a [u8],
}

impl<'a> SavedFilter<'a> {
    pub(crate) fn new(table: &'a dyn Save, labels: &'a Labels) -> Self {
        Self { table, parser: labels.parser, given: labels.given(), flags: labels.flags(), note: &labels.note }
    }

    /// The same table and settings, with no note and no record of what it was given.
    pub(crate) fn without_history(self) -> Self {
        Self { given: KeyForms::NONE, flags: ListFlags::default(), note: &[], ..self }
    }

    /// Hands over everything after the header.
    pub(crate) fn payload(self, sink: Sink<'_>) -> ControlFlow<()> {
        self.table.payload(sink)?;
        sink(self.note)
    }

    /// The header. It takes a pass over the payload.
    pub(crate) fn header(self) -> FileHeader {
        let (mut checksum, mut payload_bytes) = (Xxh3Default::new(), 0);
        let _never_stops = self.payload(&mut |piece| {
            checksum.update(piece);
            payload_bytes += piece.len() as u64;
            ControlFlow::Continue(())
        });
        let (note_bytes, payload_checksum) = (self.note.len() as u16, checksum.digest());
        let file = FileFields {
            parser: self.parser,
            given: self.given,
            flags: self.flags,
            note_bytes,
            payload_bytes,
            payload_checksum,
        };
        FileHeader::new(self.table.header_fields(), file)
    }

    pub(crate) fn file_bytes(self) -> Vec<u8> {
        let header = self.header();
        let mut bytes = Vec::with_capacity(header.file_bytes() as usize);
        bytes.extend_from_slice(&header.to_bytes());
        let _never_stops = self.payload(&mut |piece| {
            bytes.extend_from_slice(piece);
            ControlFlow::Continue(())
        });
        bytes
    }

    /// Whether `file`, which a filter has just written, is what this one would write.
    pub(crate) fn has_bytes(self, file: &[u8]) -> bool {
        let Some(mut rest) = file.strip_prefix(&self.header().to_bytes()) else { return false };
        let matches = self.payload(&mut |piece| match rest.strip_prefix(piece) {
            Some(later) => {
                rest = later;
                ControlFlow::Continue(())
            }
            None => ControlFlow::Break(()),
        });
        matches.is_continue()
    }
}
