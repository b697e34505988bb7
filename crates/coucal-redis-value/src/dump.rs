//! Cutting a value's image into chunks, each with a cursor.

use std::fmt;

use xxhash_rust::xxh3::xxh3_64;

use crate::image::{BEGIN, CHUNK_BYTES, INDEX_BITS, Prefix};
use crate::value::Value;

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
    /// A number that tells these contents from others, from 2^32 up to 2^33. Cursors then stay
    /// below 2^53, which clients that hold numbers as doubles need.
    fn stamp(&self) -> i64 {
        (xxh3_64(self.prefix()) >> 32 | 1 << 32).cast_signed()
    }

    /// Chunk `index` of the image, which is empty past the end.
    fn image_chunk(&self, index: u64) -> Vec<u8> {
        let start = index * CHUNK_BYTES as u64;
        let mut chunk = if index == 0 { self.prefix().to_vec() } else { Vec::new() };
        self.filter().copy_payload(
            start.saturating_sub(size_of::<Prefix>() as u64),
            CHUNK_BYTES - chunk.len(),
            &mut chunk,
        );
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
