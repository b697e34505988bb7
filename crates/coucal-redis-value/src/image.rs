//! The stored form of a value, which RDB files, log rewrites and CF.SCANDUMP all use.
//!
//! An *image* is a 24-byte preamble and then the filter as a saved file. `docs/format.md` has the bytes.

use coucal::{FileHeader, KeyType};
use xxhash_rust::xxh3::xxh3_64;

/// Options that are kept only to be reported. The engine chooses its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hints {
    /// `BUCKETSIZE`.
    pub bucket_size: u16,
    /// `MAXITERATIONS`.
    pub max_iterations: u16,
    /// `EXPANSION`.
    pub expansion: u16,
}

/// The chunk that goes with cursor 1. It says nothing of the filter, since that cursor has no room for a stamp.
pub const BEGIN: &[u8] = b"coucal CF dump, version 1";

/// The most bytes in a chunk.
pub const CHUNK_BYTES: usize = 4 << 20;

/// The low bits of a cursor count chunks. The rest are a stamp of the filter's contents.
pub(crate) const INDEX_BITS: u32 = 20;

pub(crate) const PREAMBLE_BYTES: usize = 24;

/// An image up to its payload.
pub(crate) type Prefix = [u8; PREAMBLE_BYTES + FileHeader::BYTES];

/// An image from before items were parsed does not say how they are read.
pub(crate) fn preamble(hints: Hints, read_as: Option<KeyType>, deleted: u64) -> [u8; PREAMBLE_BYTES] {
    let options = u64::from(hints.bucket_size)
        | u64::from(hints.max_iterations) << 16
        | u64::from(hints.expansion) << 32
        | u64::from(read_as.map_or(0, KeyType::code)) << 48;
    let mut words = [options, deleted, 0].map(u64::to_le_bytes);
    words[2] = xxh3_64(words[..2].as_flattened()).to_le_bytes();
    std::array::from_fn(|at| words[at / 8][at % 8])
}

/// The hints, the type that items are read as and the count of deletions, if the preamble matches its checksum.
pub(crate) fn read_preamble(bytes: &[u8; PREAMBLE_BYTES]) -> Option<(Hints, Option<KeyType>, u64)> {
    let [options, deleted] = [0, 1].map(|word| u64::from_le_bytes(bytes.as_chunks().0[word]));
    let [bucket_size, max_iterations, expansion] = [0, 16, 32].map(|shift| (options >> shift) as u16);
    let hints = Hints { bucket_size, max_iterations, expansion };
    let read_as = KeyType::from_code((options >> 48) as u8);
    (preamble(hints, read_as, deleted) == *bytes).then_some((hints, read_as, deleted))
}
