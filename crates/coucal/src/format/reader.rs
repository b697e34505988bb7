//! Reading a payload without trusting its lengths.

use alloc::vec::Vec;

use coucal_core::error::OutOfMemory;
use coucal_core::memory::{Words, advise_huge_pages};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::header::FileHeader;
use crate::error::{LoadError, WRONG_LENGTH};

/// Words read at a time, few enough to be checksummed while they are in cache.
const PIECE_WORDS: usize = 16 << 10;

/// Room after a table, so that a blocked one can be moved into alignment without being reallocated.
const SPARE_WORDS: usize = 7;

/// A table that can be rebuilt from a file.
pub trait Load: Sized {
    /// Rebuilds the table from a file of its kind. The payload's checksum is only checked afterwards, and
    /// anyone can forge one, so nothing read here may be trusted.
    fn read(header: &FileHeader, payload: &mut Reader<'_>) -> Result<Self, LoadError>;
}

/// Splits a whole file into its header and its payload without the note. The payload's checksum is not checked.
pub(crate) fn split(bytes: &[u8]) -> Result<(FileHeader, &[u8]), LoadError> {
    let header = FileHeader::from_bytes(bytes)?;
    header.check_length(bytes.len() as u64)?;
    let end = bytes.len().saturating_sub(header.file.note_bytes.into());
    Ok((header, bytes.get(FileHeader::BYTES..end).ok_or(WRONG_LENGTH)?))
}

/// Checks the payload's checksum in a whole file.
pub(crate) fn verify(bytes: &[u8]) -> Result<(), LoadError> {
    split(bytes)?.0.check_checksum(xxh3_64(&bytes[FileHeader::BYTES..]))
}

/// Reads a filter, given its header and what follows that.
pub(super) type ReadFilter<F> = fn(&FileHeader, &mut Reader<'_>) -> Result<F, LoadError>;

/// Loads a filter from a whole file in memory.
pub(crate) fn load_bytes<F>(bytes: &[u8], read: ReadFilter<F>) -> Result<F, LoadError> {
    let (header, mut rest) = (split(bytes)?.0, &bytes[FileHeader::BYTES..]);
    let source = &mut |buffer: &mut [u8]| {
        buffer.copy_from_slice(rest.split_off(..buffer.len()).ok_or(LoadError::Truncated)?);
        Ok(())
    };
    read(&header, &mut Reader::new(&header, true, source))
}

/// Fills a buffer with the next bytes of a file.
type Source<'a> = &'a mut dyn FnMut(&mut [u8]) -> Result<(), LoadError>;

/// A payload that is being read.
pub struct Reader<'a> {
    source: Source<'a>,
    /// Bytes that the header says are still to come.
    remaining: u64,
    /// Whether the source is known to have them.
    length_checked: bool,
    checksum: Xxh3Default,
}

impl<'a> Reader<'a> {
    /// `source` stands just after the header.
    pub(super) fn new(header: &FileHeader, length_checked: bool, source: Source<'a>) -> Self {
        Self { source, remaining: header.file.payload_bytes, length_checked, checksum: Xxh3Default::new() }
    }

    /// Reads the note that follows the table, and checks the length and the checksum of the whole payload.
    pub(crate) fn finish(&mut self, header: &FileHeader) -> Result<Vec<u8>, LoadError> {
        let mut note = alloc::vec![0; header.file.note_bytes.into()];
        self.fill(&mut note)?;
        if self.remaining != 0 {
            return Err(WRONG_LENGTH);
        }
        header.check_checksum(self.checksum.digest()).map(|()| note)
    }

    /// Reads the next bytes.
    pub(crate) fn fill(&mut self, buffer: &mut [u8]) -> Result<(), LoadError> {
        self.remaining = self.remaining.checked_sub(buffer.len() as u64).ok_or(WRONG_LENGTH)?;
        (self.source)(buffer)?;
        self.checksum.update(buffer);
        Ok(())
    }

    /// Reads `N` little-endian numbers.
    pub(crate) fn numbers<const N: usize>(&mut self) -> Result<[u64; N], LoadError> {
        let mut words = [[0; 8]; N];
        self.fill(words.as_flattened_mut())?;
        Ok(words.map(u64::from_le_bytes))
    }

    /// Reads a table of `bytes` bytes, a multiple of 8, straight into the memory that will hold it.
    ///
    /// For a stream of unknown length, the allocation is at most twice what has arrived.
    pub(crate) fn table(&mut self, bytes: u64) -> Result<Words, LoadError> {
        self.read_table(bytes, true)
    }

    /// [`table`](Self::table), without asking for huge pages.
    pub(crate) fn table_on_small_pages(&mut self, bytes: u64) -> Result<Words, LoadError> {
        self.read_table(bytes, false)
    }

    fn read_table(&mut self, bytes: u64, huge_pages: bool) -> Result<Words, LoadError> {
        if bytes > self.remaining {
            return Err(WRONG_LENGTH);
        }
        let total = usize::try_from(bytes / 8).map_err(|_| OutOfMemory(bytes))?;
        let mut words: Vec<u64> = Vec::new();
        while words.len() < total {
            let done = words.len();
            let piece = PIECE_WORDS.min(total - done);
            if words.capacity() < done + piece {
                let more = if self.length_checked { total } else { done.clamp(piece, total - done) };
                words.try_reserve_exact(more + SPARE_WORDS).map_err(|_| OutOfMemory(bytes))?;
                // The advice splits the mapping, after which growing it would copy it.
                if huge_pages && words.capacity() >= total {
                    advise_huge_pages(&words);
                }
            }
            words.resize(done + piece, 0);
            self.fill(bytemuck::cast_slice_mut(&mut words[done..]))?;
        }
        Ok(Words(words))
    }
}
