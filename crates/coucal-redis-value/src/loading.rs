//! A value whose chunks are still arriving.

use std::fmt;

use coucal::front_end::{KeyForms, PieceLoader};
use coucal::{FileHeader, FilterKind, KeyType, LoadError};

use coucal_core::counts::COUNT_BYTES;

use crate::image::{BEGIN, CHUNK_BYTES, Hints, INDEX_BITS, Prefix, preamble, read_preamble};
use crate::value::Value;

/// The size of the first chunk of a RedisBloom dump.
const REDISBLOOM_HEADER_BYTES: usize = 38;

const SAVED_COUNT_BYTES: u64 = 16;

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
    /// The filter holds keys of these forms, and the image does not say how to read items.
    Mixture(KeyForms),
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
            Self::Mixture(given) => {
                write!(
                    f,
                    "Couldn't load chunk! The filter holds {given}; load its file with coucal-redis-file and --key-type"
                )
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

/// The part of an image that has arrived, already in the tables that will hold it. It answers no lookups.
#[derive(Debug, Default)]
pub struct Loading {
    /// Known once the first chunk has arrived. It is boxed so that a whole value's key does not pay for it.
    started: Option<Box<Started>>,
    /// Each chunk's cursor and where it ends in the image, so that a restart or a new replica can take up the load.
    received: Vec<(i64, u64)>,
}

#[derive(Debug)]
struct Started {
    hints: Hints,
    /// What the preamble says, and what that means for this filter.
    stated: Option<KeyType>,
    read_as: KeyType,
    deleted: u64,
    header: FileHeader,
    loader: PieceLoader,
}

/// A file is longer than the size that its limit was held against. It has a header and an index, and each
/// count, which stands for at least two of its keys, takes more bytes there than in memory.
fn longest_file(header: &FileHeader, limit: u64) -> u64 {
    let counts = (header.keys() / 2).min(limit / COUNT_BYTES);
    limit.saturating_add(limit / 256 + 8192).saturating_add(counts * (SAVED_COUNT_BYTES - COUNT_BYTES))
}

impl Started {
    /// Reads the start of an image, and gives the rest of its first chunk.
    fn new(chunk: &[u8], limit: Option<u64>) -> Result<(Self, &[u8]), ChunkError> {
        let (preamble, file) = chunk.split_first_chunk().ok_or(ChunkError::Misplaced)?;
        let (hints, stated, deleted) = read_preamble(preamble).ok_or(ChunkError::Misplaced)?;
        let header = FileHeader::from_bytes(file)?;
        if !Value::can_hold(header.kind()) {
            return Err(LoadError::WrongKind { found: header.kind(), expected: FilterKind::Growing }.into());
        } else if let Some(limit) = limit.filter(|&limit| header.file_bytes() > longest_file(&header, limit)) {
            return Err(ChunkError::MemoryLimit(limit));
        }
        // An older server took items as exact bytes, and its log must replay into the same filter.
        let implied =
            if header.predates_key_forms() { Some(KeyType::Text) } else { header.given().key_type(header.key_type()) };
        let read_as = stated.or(implied).ok_or(ChunkError::Mixture(header.given()))?;
        Ok((
            Self { hints, stated, read_as, deleted, header, loader: PieceLoader::new(header)? },
            &file[FileHeader::BYTES..],
        ))
    }

    fn push(&mut self, bytes: &[u8]) -> Result<(), ChunkError> {
        if bytes.len() as u64 > self.loader.remaining() {
            return Err(ChunkError::Misplaced);
        }
        Ok(self.loader.push(bytes)?)
    }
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
    /// Memory is allocated as bytes arrive. An image of a filter over `limit` bytes is refused at its first chunk.
    pub fn accept(&mut self, cursor: i64, chunk: &[u8], limit: Option<u64>) -> Result<Option<Value>, ChunkError> {
        let (in_order, start) = match self.received.last() {
            Some(&(last, end)) => (last.checked_add(1) == Some(cursor), end),
            None => (cursor > 1 && cursor % (1 << INDEX_BITS) == 1, 0),
        };
        if !in_order || !(1..=CHUNK_BYTES).contains(&chunk.len()) {
            return Err(ChunkError::Misplaced);
        }
        match &mut self.started {
            Some(started) => started.push(chunk)?,
            None => {
                let (mut started, rest) = Started::new(chunk, limit)?;
                started.push(rest)?;
                self.started = Some(Box::new(started));
            }
        }
        let Some(Started { hints, read_as, deleted, header, loader, .. }) =
            self.started.take_if(|started| started.loader.remaining() == 0).map(|started| *started)
        else {
            self.received.push((cursor, start + chunk.len() as u64));
            return Ok(None);
        };
        // Only a file that was forged to pass its checksum fails here. The load is then back at its start.
        self.received.clear();
        Ok(Some(Value::new(loader.finish()?, hints, read_as, deleted).driven(Some(&header))))
    }

    /// The pairs of cursor and chunk accepted so far, after the first.
    pub fn chunks(&self) -> impl Iterator<Item = (i64, Vec<u8>)> {
        let starts = [0].into_iter().chain(self.received.iter().map(|&(_, end)| end));
        self.received.iter().zip(starts).filter_map(|(&(cursor, end), start)| {
            let Started { hints, stated, deleted, header, loader, .. } = self.started.as_deref()?;
            let mut chunk = if start == 0 {
                [&preamble(*hints, *stated, *deleted)[..], &header.to_bytes()].concat()
            } else {
                Vec::new()
            };
            let length = (end - start) as usize - chunk.len();
            loader.copy_payload(start.saturating_sub(size_of::<Prefix>() as u64), length, &mut chunk);
            Some((cursor, chunk))
        })
    }

    /// The memory held.
    pub fn size_in_bytes(&self) -> usize {
        self.received.last().map_or(0, |&(_, end)| end as usize) + size_of::<(i64, u64)>() * self.received.capacity()
    }
}

impl Clone for Loading {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        for (cursor, chunk) in self.chunks() {
            copy.accept(cursor, &chunk, None).expect("these chunks were accepted before");
        }
        copy
    }
}

/// Loads are equal if they have accepted the same chunks.
impl PartialEq for Loading {
    fn eq(&self, other: &Self) -> bool {
        self.chunks().eq(other.chunks())
    }
}

#[cfg(test)]
mod tests {
    use coucal::{FilterMut, GrowingFilter};

    use super::*;
    use crate::DumpError;

    fn large_value() -> Value {
        let mut filter = GrowingFilter::new(5_000_000, 0.001).unwrap();
        (0..1000).for_each(|id| filter.insert(id).unwrap());
        Value::new(filter, Hints { bucket_size: 4, max_iterations: 500, expansion: 3 }, KeyType::Text, 7)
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
