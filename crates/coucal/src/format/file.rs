//! Saved filters in streams and files.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Write};
use std::ops::ControlFlow;
use std::path::Path;

use super::reader::ReadFilter;
pub use super::replace::replace;
use super::{FileHeader, Reader, SavedFilter};
use crate::error::LoadError;

/// Writes a filter to a stream.
pub(crate) fn write_to(filter: SavedFilter<'_>, writer: &mut dyn Write) -> io::Result<()> {
    if u16::try_from(filter.note.len()).is_err() {
        return Err(io::Error::new(ErrorKind::InvalidInput, "a note can be at most 65,535 bytes long"));
    }
    // Large pieces pass through the buffer uncopied.
    let mut writer = BufWriter::new(writer);
    writer.write_all(&filter.header().to_bytes())?;
    let mut outcome = Ok(());
    let _stopped_by_an_error = filter.payload(&mut |piece| {
        outcome = writer.write_all(piece);
        if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    outcome?;
    writer.flush()
}

fn read_payload<F>(
    header: &FileHeader,
    length_checked: bool,
    reader: &mut dyn Read,
    read: ReadFilter<F>,
) -> Result<F, LoadError> {
    let mut reader = BufReader::new(reader.take(header.file.payload_bytes));
    read(header, &mut Reader::new(header, length_checked, &mut |buffer| Ok(reader.read_exact(buffer)?)))
}

/// Reads one filter from a stream, and nothing past its end.
pub(crate) fn read_from<F>(reader: &mut dyn Read, read: ReadFilter<F>) -> Result<F, LoadError> {
    read_payload(&FileHeader::read_from(&mut *reader)?, false, reader, read)
}

/// Reads a filter from a file.
pub(crate) fn load<F>(path: &Path, read: ReadFilter<F>) -> Result<F, LoadError> {
    let mut file = File::open(path)?;
    let (header, metadata) = (FileHeader::read_from(&file)?, file.metadata()?);
    if metadata.is_file() {
        header.check_length(metadata.len())?;
    }
    read_payload(&header, metadata.is_file(), &mut file, read)
}
