//! The 96 bytes at the start of every saved filter.

use core::fmt;

use xxhash_rust::xxh3::xxh3_64;

use super::LoadError;
use crate::geometry::{Geometry, Layout, Shape};
use crate::key::KeyType;
use crate::terms::Terms;

/// The size of the header, in this and every later version.
pub const HEADER_BYTES: usize = 96;
/// The first bytes of every file.
pub const MAGIC: [u8; 8] = *b"\x89COUCAL\n";
/// The format version that this release writes, and the newest that it reads.
pub const VERSION: u16 = 1;

/// Each list is in the order of its codes, which start at 1.
const KINDS: [FilterKind; 4] = [FilterKind::Cuckoo, FilterKind::Growing, FilterKind::Bloom, FilterKind::CountingBloom];
const KEY_TYPES: [KeyType; 3] = [KeyType::Text, KeyType::U64, KeyType::Ip];
const LAYOUTS: [Layout; 2] = [Layout::Packed, Layout::SemiSorted];
const XXH3_64: u8 = 1;

/// The kind of filter in a saved file.
///
/// ```
/// use coucal::{BloomFilter, CuckooFilter, FilterKind, LoadError};
///
/// let error = CuckooFilter::from_bytes(&BloomFilter::new(100, 0.01)?.to_bytes()).unwrap_err();
/// assert!(matches!(error, LoadError::WrongKind { found: FilterKind::Bloom, .. }));
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FilterKind {
    /// Opens as a `CuckooFilter`, a `ConcurrentFilter` or a `FilterView`.
    Cuckoo,
    /// Opens as a `GrowingFilter`.
    Growing,
    /// Opens as a `BloomFilter`.
    Bloom,
    /// Opens as a `CountingBloomFilter`.
    CountingBloom,
}

impl fmt::Display for FilterKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cuckoo => "cuckoo",
            Self::Growing => "growing",
            Self::Bloom => "bloom",
            Self::CountingBloom => "counting-bloom",
        })
    }
}

/// What a filter says of itself in its header.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Header {
    /// The kind of filter.
    pub kind: FilterKind,
    /// Capacity, rate, seed and key type.
    pub terms: Terms,
    /// Keys held, counting copies.
    pub len: u64,
    /// Small numbers whose meaning depends on the kind.
    pub parameters: [u8; 8],
    /// Groups in a cuckoo table, or cells in a Bloom filter.
    pub size: u64,
    /// A growing filter's memory limit, and otherwise zero.
    pub memory_limit: u64,
}

fn code<T: PartialEq>(list: &[T], value: T) -> u8 {
    list.iter().take_while(|&known| *known != value).count() as u8 + 1
}

fn known<T: Copy>(list: &[T], field: &'static str, code: u8) -> Result<T, LoadError> {
    list.get(usize::from(code).wrapping_sub(1)).copied().ok_or(LoadError::Newer { field, value: code.into() })
}

impl Header {
    /// The header of a filter whose (first) table has this geometry.
    pub fn cuckoo(kind: FilterKind, terms: Terms, len: u64, geometry: Geometry) -> Self {
        let shape = geometry.shape();
        let [bits, slots, candidates] = [geometry.bits(), shape.slots(), shape.candidates()].map(|n| n as u8);
        let parameters = [code(&LAYOUTS, shape.layout()), bits, slots, candidates, 0, 0, 0, 0];
        Self { kind, terms, len, parameters, size: geometry.groups(), memory_limit: 0 }
    }

    /// The geometry that [`cuckoo`](Self::cuckoo) recorded.
    pub fn geometry(&self) -> Result<Geometry, LoadError> {
        let [layout, bits, slots, candidates, ..] = self.parameters;
        Shape::new(known(&LAYOUTS, "layout", layout)?, slots.into(), candidates.into())
            .ok()
            .and_then(|shape| Geometry::new(shape, bits.into(), self.size))
            .filter(|geometry| self.terms.capacity <= geometry.slots())
            .ok_or(LoadError::Damaged("its geometry is impossible"))
    }

    /// Checks the kind.
    pub fn expect_kind(&self, expected: FilterKind) -> Result<(), LoadError> {
        if self.kind == expected { Ok(()) } else { Err(LoadError::WrongKind { found: self.kind, expected }) }
    }
}

/// A header together with what it records of the payload.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Envelope {
    /// The filter's own fields.
    pub header: Header,
    /// The payload's length.
    pub payload_bytes: u64,
    /// XXH3-64 of the payload.
    pub payload_checksum: u64,
}

/// The checksum of a header, taken as if its magic were right so that a damaged magic can be told
/// from a foreign file.
fn checksum(mut words: [[u8; 8]; 12]) -> [u8; 8] {
    words[0] = MAGIC;
    xxh3_64(words[..11].as_flattened()).to_le_bytes()
}

impl Envelope {
    /// The header's bytes.
    pub fn encode(&self) -> [u8; HEADER_BYTES] {
        let Header { kind, terms, len, parameters, size, memory_limit } = self.header;
        let [version_low, version_high] = VERSION.to_le_bytes();
        let mut words = [
            MAGIC,
            [version_low, version_high, code(&KINDS, kind), XXH3_64, code(&KEY_TYPES, terms.key_type), 0, 0, 0],
            parameters,
            size.to_le_bytes(),
            terms.capacity.to_le_bytes(),
            terms.rate.to_le_bytes(),
            terms.seed.to_le_bytes(),
            len.to_le_bytes(),
            memory_limit.to_le_bytes(),
            self.payload_bytes.to_le_bytes(),
            self.payload_checksum.to_le_bytes(),
            [0; 8],
        ];
        words[11] = checksum(words);
        bytemuck::cast(words)
    }

    /// Reads the header at the start of `bytes`.
    pub fn decode(bytes: &[u8]) -> Result<Self, LoadError> {
        let starts_right = bytes.iter().zip(MAGIC).all(|(&byte, magic)| byte == magic);
        let Some(&header) = bytes.first_chunk::<HEADER_BYTES>() else {
            return Err(if starts_right { LoadError::Truncated } else { LoadError::NotAFilter });
        };
        let words: [[u8; 8]; 12] = bytemuck::cast(header);
        match (starts_right, checksum(words) == words[11]) {
            (true, true) => {}
            (false, false) => return Err(LoadError::NotAFilter),
            _ => return Err(LoadError::Damaged("its header does not match its checksum")),
        }

        let [version_low, version_high, kind, hash, key_type, ..] = words[1];
        let version = u16::from_le_bytes([version_low, version_high]);
        if version != VERSION {
            return Err(LoadError::Newer { field: "format", value: version });
        }
        known(&[XXH3_64], "hash", hash)?;
        let [.., size, capacity, rate, seed, len, memory_limit, payload_bytes, payload_checksum, _] =
            words.map(u64::from_le_bytes);
        let rate = f64::from_bits(rate);
        if !(rate > 0.0 && rate <= 1.0) {
            return Err(LoadError::Damaged("its false-positive rate is impossible"));
        }
        let terms = Terms { capacity, rate, seed, key_type: known(&KEY_TYPES, "key type", key_type)? };
        let header =
            Header { kind: known(&KINDS, "kind", kind)?, terms, len, parameters: words[2], size, memory_limit };
        Ok(Self { header, payload_bytes, payload_checksum })
    }

    /// Checks the number of bytes that follow the header.
    pub fn check_length(&self, after_header: u64) -> Result<(), LoadError> {
        match after_header.cmp(&self.payload_bytes) {
            core::cmp::Ordering::Less => Err(LoadError::Truncated),
            core::cmp::Ordering::Equal => Ok(()),
            core::cmp::Ordering::Greater => Err(LoadError::Damaged("there are extra bytes after its end")),
        }
    }

    /// Checks a checksum taken over the payload.
    pub(super) fn check_checksum(&self, checksum: u64) -> Result<(), LoadError> {
        if checksum == self.payload_checksum {
            return Ok(());
        }
        Err(LoadError::Damaged("its contents do not match their checksum"))
    }

    /// Checks a payload that is in memory.
    pub fn verify(&self, payload: &[u8]) -> Result<(), LoadError> {
        self.check_checksum(xxh3_64(payload))
    }
}
