//! Turning a filter into the bytes of a file.

use alloc::vec::Vec;
use core::ops::ControlFlow;

use xxhash_rust::xxh3::Xxh3Default;

use super::header::{FileHeader, HeaderFields};

/// Takes the next piece of a payload, and says whether it wants more.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(&[u8]) -> ControlFlow<()>;

/// A filter's state as a header and a payload.
pub(crate) trait Save {
    /// The header, without the lengths and checksums.
    fn header_fields(&self) -> HeaderFields;

    /// Hands the payload to `sink` piece by piece. Every call gives the same bytes.
    fn payload(&self, sink: Sink<'_>) -> ControlFlow<()>;

    /// The whole header, for a file with this note of at most 65,535 bytes. It takes a pass over the payload.
    fn file_header(&self, note: &[u8]) -> FileHeader {
        let (mut checksum, mut payload_bytes) = (Xxh3Default::new(), 0);
        let mut add = |piece: &[u8]| {
            checksum.update(piece);
            payload_bytes += piece.len() as u64;
            ControlFlow::Continue(())
        };
        let _never_stops = (self.payload(&mut add), add(note));
        let mut fields = self.header_fields();
        if !note.is_empty() {
            (fields.version, fields.note_bytes) = (2.into(), (note.len() as u16).into());
        }
        (fields.payload_bytes, fields.payload_checksum) = (payload_bytes.into(), checksum.digest().into());
        FileHeader::seal(fields)
    }

    /// The whole file, with no note.
    fn file_bytes(&self) -> Vec<u8> {
        let header = self.file_header(&[]);
        let mut bytes = Vec::with_capacity(header.file_bytes() as usize);
        bytes.extend_from_slice(&header.to_bytes());
        let _never_stops = self.payload(&mut |piece| {
            bytes.extend_from_slice(piece);
            ControlFlow::Continue(())
        });
        bytes
    }
}
