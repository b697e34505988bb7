//! Saved filters in streams and files.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::vec::Vec;

use super::{Envelope, HEADER_BYTES, Load, LoadError, Reader, Save};

/// Writes a filter to a stream.
pub fn write_to(filter: &impl Save, writer: impl Write) -> io::Result<()> {
    // Large pieces pass through the buffer uncopied.
    let mut writer = BufWriter::new(writer);
    writer.write_all(&filter.envelope().encode())?;
    filter.payload(&mut |piece| writer.write_all(piece))?;
    writer.flush()
}

/// Reads the header at the start of a stream.
pub fn read_envelope(reader: impl Read) -> Result<Envelope, LoadError> {
    let mut header = Vec::with_capacity(HEADER_BYTES);
    reader.take(HEADER_BYTES as u64).read_to_end(&mut header)?;
    Envelope::decode(&header)
}

fn read_payload<F: Load>(envelope: &Envelope, length_checked: bool, reader: impl Read) -> Result<F, LoadError> {
    let mut reader = BufReader::new(reader.take(envelope.payload_bytes));
    Reader::load(envelope, length_checked, &mut |buffer| Ok(reader.read_exact(buffer)?))
}

/// Reads one filter from a stream, and nothing past its end.
pub fn read_from<F: Load>(mut reader: impl Read) -> Result<F, LoadError> {
    read_payload(&read_envelope(&mut reader)?, false, reader)
}

/// Reads the rest of a file whose header was just read.
pub fn read_rest<F: Load>(envelope: &Envelope, file: &File) -> Result<F, LoadError> {
    let metadata = file.metadata()?;
    if metadata.is_file() {
        envelope.check_length(metadata.len().saturating_sub(HEADER_BYTES as u64))?;
    }
    read_payload(envelope, metadata.is_file(), file)
}

/// Reads a file.
pub fn load<F: Load>(path: &Path) -> Result<F, LoadError> {
    let file = File::open(path)?;
    read_rest(&read_envelope(&file)?, &file)
}

/// Replaces a file so that, whatever goes wrong, it holds either the old bytes or the new.
pub fn save(filter: &impl Save, path: &Path) -> io::Result<()> {
    // Write beside the file that a symbolic link names, so that the link survives.
    let (target, old): (PathBuf, _) = match fs::metadata(path) {
        Ok(old) if old.is_file() => (fs::canonicalize(path)?, Some(old)),
        Ok(_) => return Err(io::Error::new(ErrorKind::InvalidInput, "it exists and is not a regular file")),
        Err(error) if error.kind() == ErrorKind::NotFound => (std::path::absolute(path)?, None),
        Err(error) => return Err(error),
    };
    let folder = target.parent().unwrap_or(&target);

    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    if old.is_none() {
        // As for any new file, the umask decides.
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let temporary = builder.prefix(".coucal-").suffix(".tmp").tempfile_in(folder)?;
    write_to(filter, temporary.as_file())?;
    if let Some(old) = old {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away. Others keep the group if they belong to it.
            let _ = fchown(&temporary, Some(old.uid()), Some(old.gid()))
                .or_else(|_| fchown(&temporary, None, Some(old.gid())));
        }
        temporary.as_file().set_permissions(old.permissions())?;
    }
    temporary.as_file().sync_all()?;
    temporary.persist(&target)?;
    // The new file is in place, so a file system that cannot sync a folder is no failure.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}
