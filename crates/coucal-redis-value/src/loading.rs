//! A value whose chunks are still arriving.

use std::fmt;

use coucal::{FilterKind, GrowingFilter, LoadError};
use coucal_core::format::{Envelope, HEADER_BYTES};

use crate::dump::{BEGIN, CHUNK_BYTES, INDEX_BITS, PREAMBLE_BYTES, read_preamble};
use crate::value::{Hints, Value};

/// The size of the first chunk of a RedisBloom dump.
const REDISBLOOM_HEADER_BYTES: usize = 38;

/// Why a chunk was refused. Nothing has changed.
#[derive(Debug)]
pub enum ChunkError {
    /// The first chunk is not ours.
    Header,
    /// The first chunk is RedisBloom's.
    RedisBloom,
    /// The chunk is empty, out of order, too long, or part of another dump.
    Misplaced,
    /// The filter is larger than the limit, in bytes.
    MemoryLimit(u64),
    /// The chunks do not make a filter.
    Image(LoadError),
}

impl fmt::Display for ChunkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Header => f.write_str("Invalid header"),
            Self::RedisBloom => f.write_str(
                "Invalid header: this is a RedisBloom dump, whose hash coucal does not use; add the items again",
            ),
            Self::Misplaced => f.write_str("Couldn't load chunk!"),
            Self::MemoryLimit(limit) => {
                write!(f, "Couldn't load chunk! The filter is over the memory limit of {limit} bytes")
            }
            Self::Image(cause) => write!(f, "Couldn't load chunk! DEL the key and start again: {cause}"),
        }
    }
}

impl From<LoadError> for ChunkError {
    fn from(cause: LoadError) -> Self {
        Self::Image(cause)
    }
}

/// The part of an image that has arrived. It answers no lookups.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Loading {
    image: Vec<u8>,
    /// Each chunk's cursor and where it ends, so that a restart or a new replica can take up the load.
    received: Vec<(i64, usize)>,
}

/// The preamble of an image, and the image's whole length.
fn outline(start: &[u8]) -> Result<(Hints, u64, u64), ChunkError> {
    let (preamble, file) = start.split_first_chunk().ok_or(ChunkError::Misplaced)?;
    let (hints, deleted) = read_preamble(preamble).ok_or(ChunkError::Misplaced)?;
    let envelope = Envelope::decode(file)?;
    envelope.header.expect_kind(FilterKind::Growing)?;
    Ok((hints, deleted, envelope.payload_bytes.saturating_add((PREAMBLE_BYTES + HEADER_BYTES) as u64)))
}

impl Loading {
    /// Starts a load, given the chunk that goes with cursor 1.
    pub fn begin(chunk: &[u8]) -> Result<Self, ChunkError> {
        match chunk {
            BEGIN => Ok(Self::default()),
            _ if chunk.len() == REDISBLOOM_HEADER_BYTES => Err(ChunkError::RedisBloom),
            _ => Err(ChunkError::Header),
        }
    }

    /// Takes the next chunk, and gives the value if that was the last one and the checksums hold.
    ///
    /// Memory is allocated as bytes arrive. An image of a filter over `limit` bytes is refused at once.
    pub fn accept(&mut self, cursor: i64, chunk: &[u8], limit: Option<u64>) -> Result<Option<Value>, ChunkError> {
        let in_order = match self.received.last() {
            Some(&(last, _)) => last.checked_add(1) == Some(cursor),
            None => cursor > 1 && cursor % (1 << INDEX_BITS) == 1,
        };
        if !in_order || !(1..=CHUNK_BYTES).contains(&chunk.len()) {
            return Err(ChunkError::Misplaced);
        }
        let (hints, deleted, total) = outline(if self.image.is_empty() { chunk } else { &self.image })?;
        // Headers make an image up to 2 KiB longer than the size that its limit was held against.
        if let Some(limit) = limit.filter(|limit| total > limit.saturating_add(2048)) {
            return Err(ChunkError::MemoryLimit(limit));
        }
        let (before, after) = (self.image.len(), self.image.len() + chunk.len());
        if after as u64 > total {
            return Err(ChunkError::Misplaced);
        }
        if after > self.image.capacity() {
            let room = (before as u64).clamp(chunk.len() as u64, total - before as u64);
            self.image.try_reserve_exact(room as usize).map_err(|_| LoadError::OutOfMemory { bytes: total })?;
        }
        self.image.extend_from_slice(chunk);
        if (after as u64) < total {
            self.received.push((cursor, after));
            return Ok(None);
        }
        let filter = GrowingFilter::from_bytes(&self.image[PREAMBLE_BYTES..]);
        self.image.truncate(before);
        Ok(Some(Value::new(filter?, hints, deleted)))
    }

    /// The pairs of cursor and chunk accepted so far, after the first.
    pub fn chunks(&self) -> impl Iterator<Item = (i64, &[u8])> {
        let starts = [0].into_iter().chain(self.received.iter().map(|&(_, end)| end));
        self.received.iter().zip(starts).map(|(&(cursor, end), start)| (cursor, &self.image[start..end]))
    }

    /// The memory held.
    pub fn size_in_bytes(&self) -> usize {
        self.image.capacity() + size_of::<(i64, usize)>() * self.received.capacity()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DumpError;

    fn large_value() -> Value {
        let mut filter = GrowingFilter::new(5_000_000, 0.001).unwrap();
        (0..1000).for_each(|id| filter.insert(id).unwrap());
        Value::new(filter, Hints { bucket_size: 4, max_iterations: 500, expansion: 3 }, 7)
    }

    #[test]
    fn a_large_filter_travels_in_bounded_chunks() {
        let (value, mut loading) = (large_value(), Loading::begin(BEGIN).unwrap());
        let mut outcomes: Vec<_> =
            value.chunks().map(|(cursor, chunk)| loading.accept(cursor, &chunk, None).unwrap()).collect();
        let loaded = outcomes.pop().unwrap().unwrap();
        assert!(outcomes.len() == 2 && outcomes.iter().all(Option::is_none));
        assert_eq!((loaded.hints(), loaded.deleted()), (value.hints(), 7));
        assert!(loaded.filter().to_bytes() == value.filter().to_bytes());
    }

    #[test]
    fn a_write_ends_a_dump() {
        let mut value = large_value();
        let (cursor, _) = value.chunk(1).unwrap().unwrap();
        assert!(cursor < 1 << 53 && value.chunk(cursor).is_ok());
        value.filter_mut().insert("late").unwrap();
        assert_eq!(value.chunk(cursor), Err(DumpError::Changed));
    }

    #[test]
    fn a_filter_over_the_limit_is_refused_at_its_first_chunk() {
        let (cursor, chunk) = large_value().chunk(1).unwrap().unwrap();
        let refusal = Loading::default().accept(cursor, &chunk, Some(1 << 20)).unwrap_err();
        assert!(matches!(refusal, ChunkError::MemoryLimit(_)));
    }
}
