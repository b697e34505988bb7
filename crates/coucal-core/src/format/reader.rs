//! Reading a payload without trusting its lengths.

use alloc::vec::Vec;

use xxhash_rust::xxh3::Xxh3Default;

use super::{Envelope, HEADER_BYTES, Load, LoadError};
use crate::error::OutOfMemory;
use crate::memory::{Words, advise_huge_pages};

/// Words read at a time, few enough to be checksummed while they are in cache.
const PIECE_WORDS: usize = 16 << 10;

/// The payload is longer or shorter than the header implies.
pub const WRONG_LENGTH: LoadError = LoadError::Damaged("its length does not match its geometry");

/// Fills a buffer with the next bytes of a file.
pub type Source<'a> = &'a mut dyn FnMut(&mut [u8]) -> Result<(), LoadError>;

/// Splits a whole file into its header and its payload, whose checksum is not yet checked.
pub fn split(bytes: &[u8]) -> Result<(Envelope, &[u8]), LoadError> {
    let envelope = Envelope::decode(bytes)?;
    let payload = &bytes[HEADER_BYTES..];
    envelope.check_length(payload.len() as u64)?;
    Ok((envelope, payload))
}

/// A payload on its way in.
pub struct Reader<'a> {
    source: Source<'a>,
    /// Bytes that the header says are still to come.
    remaining: u64,
    /// Whether the source is known to have them.
    length_checked: bool,
    checksum: Xxh3Default,
}

impl Reader<'_> {
    /// Loads a filter from a source that stands just after the header.
    pub fn load<F: Load>(envelope: &Envelope, length_checked: bool, source: Source<'_>) -> Result<F, LoadError> {
        envelope.header.expect_kind(F::KIND)?;
        let mut reader =
            Reader { source, remaining: envelope.payload_bytes, length_checked, checksum: Xxh3Default::new() };
        let filter = F::read(&envelope.header, &mut reader)?;
        if reader.remaining != 0 {
            return Err(WRONG_LENGTH);
        }
        envelope.check_checksum(reader.checksum.digest())?;
        Ok(filter)
    }

    /// Loads a filter from a whole file in memory.
    pub fn load_bytes<F: Load>(bytes: &[u8]) -> Result<F, LoadError> {
        let (envelope, mut payload) = split(bytes)?;
        Self::load(&envelope, true, &mut |buffer| {
            buffer.copy_from_slice(payload.split_off(..buffer.len()).ok_or(LoadError::Truncated)?);
            Ok(())
        })
    }

    fn fill(&mut self, buffer: &mut [u8]) -> Result<(), LoadError> {
        self.remaining = self.remaining.checked_sub(buffer.len() as u64).ok_or(WRONG_LENGTH)?;
        (self.source)(buffer)?;
        self.checksum.update(buffer);
        Ok(())
    }

    /// Reads `N` little-endian numbers.
    pub fn numbers<const N: usize>(&mut self) -> Result<[u64; N], LoadError> {
        let mut words = [[0; 8]; N];
        self.fill(words.as_flattened_mut())?;
        Ok(words.map(u64::from_le_bytes))
    }

    /// Reads a table of `bytes` bytes, a multiple of 8, straight into the memory that will hold it.
    ///
    /// For a stream of unknown length, the allocation is at most twice what has arrived.
    pub fn table(&mut self, bytes: u64) -> Result<Words, LoadError> {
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
                words.try_reserve_exact(more).map_err(|_| OutOfMemory(bytes))?;
                // The advice splits the mapping, after which growing it would copy it.
                if words.capacity() >= total {
                    advise_huge_pages(&words);
                }
            }
            words.resize(done + piece, 0);
            self.fill(bytemuck::cast_slice_mut(&mut words[done..]))?;
        }
        Ok(Words(words))
    }
}
