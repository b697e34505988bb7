//! Saved filters in streams and files.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::vec::Vec;

pub(crate) use super::replace::replace;
use super::{FileHeader, Load, LoadError, Reader, Save};

/// Writes a filter and its note to a stream.
pub(crate) fn write_to(filter: &(impl Save + ?Sized), note: &[u8], writer: impl Write) -> io::Result<()> {
    if u16::try_from(note.len()).is_err() {
        return Err(io::Error::new(ErrorKind::InvalidInput, "a note can be at most 65,535 bytes long"));
    }
    // Large pieces pass through the buffer uncopied.
    let mut writer = BufWriter::new(writer);
    writer.write_all(&filter.file_header(note).to_bytes())?;
    let mut outcome = Ok(());
    let _stopped_by_an_error = filter.payload(&mut |piece| {
        outcome = writer.write_all(piece);
        if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    outcome?;
    writer.write_all(note)?;
    writer.flush()
}

fn read_payload<F: Load>(
    header: &FileHeader,
    length_checked: bool,
    reader: impl Read,
) -> Result<(F, Vec<u8>), LoadError> {
    let mut reader = BufReader::new(reader.take(header.fields.payload_bytes.get()));
    Reader::load(header, length_checked, &mut |buffer| Ok(reader.read_exact(buffer)?))
}

/// Reads one filter and its note from a stream, and nothing past their end.
pub(crate) fn read_from<F: Load>(mut reader: impl Read) -> Result<(F, Vec<u8>), LoadError> {
    read_payload(&FileHeader::read_from(&mut reader)?, false, reader)
}

/// Reads a filter and its note from a file.
pub(crate) fn load<F: Load>(path: &Path) -> Result<(F, Vec<u8>), LoadError> {
    let file = File::open(path)?;
    let (header, metadata) = (FileHeader::read_from(&file)?, file.metadata()?);
    if metadata.is_file() {
        header.check_length(metadata.len())?;
    }
    read_payload(&header, metadata.is_file(), file)
}
