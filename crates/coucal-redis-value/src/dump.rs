//! A value as an *image*, cut into chunks. RDB files, AOF rewrites and CF.SCANDUMP all use it.
//!
//! An image is a 24-byte preamble and then the filter as a saved file. `docs/format.md` has the bytes.

use std::fmt;

use coucal_core::format::{HEADER_BYTES, Save};
use xxhash_rust::xxh3::xxh3_64;

use crate::value::{Hints, Value};

/// The chunk that goes with cursor 1. It says nothing of the filter, since that cursor has no room for a stamp.
pub const BEGIN: &[u8] = b"coucal CF dump, version 1";

/// The most bytes in a chunk.
pub const CHUNK_BYTES: usize = 4 << 20;

/// The low bits of a cursor count chunks. The rest are a stamp of the filter's contents.
pub(crate) const INDEX_BITS: u32 = 20;

pub(crate) const PREAMBLE_BYTES: usize = 24;

/// An image up to its payload.
pub(crate) type Prefix = [u8; PREAMBLE_BYTES + HEADER_BYTES];

fn preamble(hints: Hints, deleted: u64) -> [u8; PREAMBLE_BYTES] {
    let options =
        u64::from(hints.bucket_size) | u64::from(hints.max_iterations) << 16 | u64::from(hints.expansion) << 32;
    let mut words = [options, deleted, 0].map(u64::to_le_bytes);
    words[2] = xxh3_64(words[..2].as_flattened()).to_le_bytes();
    std::array::from_fn(|at| words[at / 8][at % 8])
}

/// The hints and the count of deletions, if the preamble matches its checksum.
pub(crate) fn read_preamble(bytes: &[u8; PREAMBLE_BYTES]) -> Option<(Hints, u64)> {
    let [options, deleted] = [0, 1].map(|word| u64::from_le_bytes(bytes.as_chunks().0[word]));
    let [bucket_size, max_iterations, expansion] = [0, 16, 32].map(|shift| (options >> shift) as u16);
    let hints = Hints { bucket_size, max_iterations, expansion };
    (preamble(hints, deleted) == *bytes).then_some((hints, deleted))
}

/// Why a cursor was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DumpError {
    /// No dump returns such a cursor.
    Position,
    /// The filter is not as it was when the cursor was returned.
    Changed,
}

impl fmt::Display for DumpError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Position => "Invalid position",
            Self::Changed => "ERR the filter changed during the dump; start again from cursor 0, or dump a COPY of it",
        })
    }
}

impl Value {
    fn prefix(&self) -> &Prefix {
        self.prefix.get_or_init(|| {
            let mut prefix = [0; _];
            prefix[..PREAMBLE_BYTES].copy_from_slice(&preamble(self.hints(), self.deleted()));
            prefix[PREAMBLE_BYTES..].copy_from_slice(&self.filter().envelope().encode());
            prefix
        })
    }

    /// A number that tells these contents from others, from 2^32 up to 2^33. Cursors then stay
    /// below 2^53, which clients that hold numbers as doubles need.
    fn stamp(&self) -> i64 {
        (xxh3_64(self.prefix()) >> 32 | 1 << 32).cast_signed()
    }

    /// Chunk `index` of the image, which is empty past the end.
    fn image_chunk(&self, index: u64) -> Vec<u8> {
        let (mut chunk, mut skip) = (Vec::new(), index * CHUNK_BYTES as u64);
        let mut take = |piece: &[u8]| {
            let skipped = skip.min(piece.len() as u64);
            skip -= skipped;
            let rest = &piece[skipped as usize..];
            chunk.extend_from_slice(&rest[..rest.len().min(CHUNK_BYTES - chunk.len())]);
            if chunk.len() == CHUNK_BYTES { Err(()) } else { Ok(()) }
        };
        // The error only ends the walk once the chunk is full.
        let _ = take(self.prefix()).and_then(|()| self.filter().payload(&mut take));
        chunk
    }

    /// The next cursor and the chunk that follow `cursor`, or `None` at the end. A dump starts at 0.
    pub fn chunk(&self, cursor: i64) -> Result<Option<(i64, Vec<u8>)>, DumpError> {
        let index = match (cursor, cursor >> INDEX_BITS) {
            (0, _) => return Ok(Some((1, BEGIN.to_vec()))),
            (1, _) => 0,
            (_, stamp) if stamp >> 32 != 1 => return Err(DumpError::Position),
            (_, stamp) if stamp != self.stamp() => return Err(DumpError::Changed),
            _ => cursor % (1 << INDEX_BITS),
        };
        let chunk = self.image_chunk(index.cast_unsigned());
        Ok((!chunk.is_empty()).then(|| ((self.stamp() << INDEX_BITS) + index + 1, chunk)))
    }

    /// Every pair of cursor and chunk after the first.
    pub fn chunks(&self) -> impl Iterator<Item = (i64, Vec<u8>)> {
        let after = |cursor: i64| self.chunk(cursor).ok().flatten();
        std::iter::successors(after(1), move |&(cursor, _)| after(cursor))
    }
}
