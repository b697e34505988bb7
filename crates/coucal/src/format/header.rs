//! The 96 bytes at the start of every saved filter.

use core::fmt;

use coucal_core::geometry::{Geometry, Layout, Shape};
use xxhash_rust::xxh3::xxh3_64;
use zerocopy::little_endian::{F64, U16, U64};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::error::{IMPOSSIBLE_GEOMETRY, LoadError, NEWEST_VERSION};
use super::kind::FilterKind;
use crate::key::KeyType;
use crate::params::FilterParams;

const MAGIC: [u8; 8] = *b"\x89COUCAL\n";
const XXH3_64: u8 = 1;

/// The header as it is stored. `docs/format.md` describes each field.
#[derive(Clone, Copy, PartialEq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct HeaderFields {
    magic: [u8; 8],
    pub(crate) version: U16,
    kind: u8,
    hash: u8,
    key_type: u8,
    unused: u8,
    pub(crate) note_bytes: U16,
    /// The layout of a cuckoo table, or the probes of a Bloom filter.
    pub(crate) layout_or_probes: u8,
    fingerprint_bits: u8,
    slots: u8,
    candidates: u8,
    pub(crate) layer_count: u8,
    pub(crate) max_layers: u8,
    unused_too: [u8; 2],
    /// The groups of a cuckoo table, the lines of a blocked one, or the cells of a Bloom filter.
    pub(crate) size: U64,
    capacity: U64,
    rate: F64,
    seed: U64,
    pub(crate) len: U64,
    pub(crate) memory_limit: U64,
    pub(super) payload_bytes: U64,
    pub(super) payload_checksum: U64,
    header_checksum: U64,
}

fn kind_code(kind: FilterKind) -> u8 {
    match kind {
        FilterKind::Cuckoo => 1,
        FilterKind::Growing => 2,
        FilterKind::Bloom => 3,
        FilterKind::CountingBloom => 4,
        FilterKind::Blocked => 5,
    }
}

fn key_type_code(key_type: KeyType) -> u8 {
    match key_type {
        KeyType::Text => 1,
        KeyType::U64 => 2,
        KeyType::Ip => 3,
        KeyType::Hex => 4,
        KeyType::Uuid => 5,
        KeyType::TextIgnoreCase => 6,
    }
}

fn layout_code(shape: Shape) -> u8 {
    match shape.encoding() {
        coucal_core::geometry::Encoding::Packed => 1,
        coucal_core::geometry::Encoding::SemiSorted => 2,
    }
}

/// The one of `known` that has this code. Any other code is from a later release.
fn decode<T: Copy>(field: &'static str, known: &[T], code_of: impl Fn(T) -> u8, code: u8) -> Result<T, LoadError> {
    known.iter().copied().find(|&value| code_of(value) == code).ok_or(LoadError::Newer { field, value: code.into() })
}

impl HeaderFields {
    /// The fields that every kind has, in format version 1. The rest are zero.
    pub(crate) fn new(kind: FilterKind, params: FilterParams, len: u64) -> Self {
        Self {
            magic: MAGIC,
            version: 1.into(),
            kind: kind_code(kind),
            hash: XXH3_64,
            key_type: key_type_code(params.key_type),
            capacity: params.capacity.into(),
            rate: params.rate.into(),
            seed: params.seed.into(),
            len: len.into(),
            ..Self::new_zeroed()
        }
    }

    /// Records the geometry of a cuckoo table.
    pub(crate) fn with_geometry(self, geometry: Geometry) -> Self {
        Self {
            layout_or_probes: layout_code(geometry.shape()),
            fingerprint_bits: geometry.bits() as u8,
            slots: geometry.shape().slots() as u8,
            candidates: geometry.shape().candidates() as u8,
            size: geometry.groups().into(),
            ..self
        }
    }

    /// The geometry that [`with_geometry`](Self::with_geometry) recorded.
    pub(crate) fn geometry(&self) -> Result<Geometry, LoadError> {
        let code_of = |layout| layout_code(Shape::standard(layout));
        let layout = decode("layout", &[Layout::Packed, Layout::SemiSorted], code_of, self.layout_or_probes)?;
        Shape::new(layout, self.slots.into(), self.candidates.into())
            .ok()
            .and_then(|shape| Geometry::new(shape, self.fingerprint_bits.into(), self.size.get()))
            .filter(|geometry| self.capacity.get() <= geometry.slots())
            .ok_or(IMPOSSIBLE_GEOMETRY)
    }

    /// The checksum is taken as if the magic were right, so that a damaged magic can be told from a foreign file.
    fn checksum(self) -> U64 {
        xxh3_64(&Self { magic: MAGIC, ..self }.as_bytes()[..core::mem::offset_of!(Self, header_checksum)]).into()
    }
}

/// The header of a saved filter: what kind it is, how it was built and how long the file is.
///
/// Reading one takes the same short time whatever the size of the file. Its own checksum is verified,
/// but nothing after it is looked at.
///
/// ```
/// use coucal::{BloomFilter, FileHeader, FilterKind};
///
/// let bytes = BloomFilter::new(1000, 0.01)?.to_bytes();
/// let header = FileHeader::from_bytes(&bytes[..FileHeader::BYTES])?;
/// assert_eq!((header.kind(), header.capacity()), (FilterKind::Bloom, 1000));
/// assert_eq!(header.file_bytes(), bytes.len() as u64);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, PartialEq)]
pub struct FileHeader {
    pub(crate) fields: HeaderFields,
    pub(crate) params: FilterParams,
    kind: FilterKind,
}

impl FileHeader {
    /// The size of a header, in this and every later version of the format.
    pub const BYTES: usize = 96;

    /// The bytes that every filter file starts with.
    pub const MAGIC: [u8; 8] = MAGIC;

    /// Completes the fields of a filter in memory with their checksum.
    pub(super) fn seal(mut fields: HeaderFields) -> Self {
        fields.header_checksum = fields.checksum();
        Self::from_bytes(fields.as_bytes()).expect("a filter's own header is valid")
    }

    /// Reads the header at the start of `bytes`, which may go on past it.
    ///
    /// # Errors
    /// If the header is damaged, cut short, foreign or newer.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        let starts_right = bytes.iter().zip(MAGIC).all(|(&byte, magic)| byte == magic);
        let Ok((mut fields, _)) = HeaderFields::read_from_prefix(bytes) else {
            return Err(if starts_right { LoadError::Truncated } else { LoadError::NotAFilter });
        };
        match (starts_right, fields.checksum() == fields.header_checksum) {
            (true, true) => {}
            (false, false) => return Err(LoadError::NotAFilter),
            (true, false) | (false, true) => return Err(LoadError::Damaged("its header does not match its checksum")),
        }
        match fields.version.get() {
            // Version 1 has no note, and its readers ignore these bytes.
            1 => {
                fields.note_bytes = 0.into();
                fields.header_checksum = fields.checksum();
            }
            2..=NEWEST_VERSION => {}
            value => return Err(LoadError::Newer { field: "format", value }),
        }
        decode("hash", &[XXH3_64], |hash| hash, fields.hash)?;
        let rate = fields.rate.get();
        if !(rate > 0.0 && rate <= 1.0) {
            return Err(LoadError::Damaged("its false-positive rate is impossible"));
        }
        let key_type = decode("key type", KeyType::ALL, key_type_code, fields.key_type)?;
        let params = FilterParams { capacity: fields.capacity.get(), rate, seed: fields.seed.get(), key_type };
        Ok(Self { fields, params, kind: decode("kind", FilterKind::ALL, kind_code, fields.kind)? })
    }

    /// Reads the header at the start of a stream, and nothing past it.
    ///
    /// # Errors
    /// Those of the reader, and those of [`from_bytes`](Self::from_bytes).
    #[cfg(feature = "std")]
    pub fn read_from(reader: impl std::io::Read) -> Result<Self, LoadError> {
        let mut header = alloc::vec::Vec::with_capacity(Self::BYTES);
        std::io::Read::read_to_end(&mut reader.take(Self::BYTES as u64), &mut header)?;
        Self::from_bytes(&header)
    }

    /// The header as it is stored.
    pub fn to_bytes(&self) -> [u8; Self::BYTES] {
        zerocopy::transmute!(self.fields)
    }

    /// The kind of filter.
    pub fn kind(&self) -> FilterKind {
        self.kind
    }

    /// How many keys the filter holds, counting copies.
    pub fn keys(&self) -> u64 {
        self.fields.len.get()
    }

    /// The capacity that the filter was built with.
    pub fn capacity(&self) -> u64 {
        self.params.capacity
    }

    /// The false-positive rate that the filter promises.
    pub fn false_positive_rate(&self) -> f64 {
        self.params.rate
    }

    /// The seed of the hash.
    pub fn seed(&self) -> u64 {
        self.params.seed
    }

    /// How the command line reads keys for this filter.
    pub fn key_type(&self) -> KeyType {
        self.params.key_type
    }

    /// The length of the whole file, with this header.
    pub fn file_bytes(&self) -> u64 {
        self.fields.payload_bytes.get().saturating_add(Self::BYTES as u64)
    }

    /// The length of the payload without the note.
    pub(crate) fn filter_payload_bytes(&self) -> u64 {
        self.fields.payload_bytes.get().saturating_sub(self.fields.note_bytes.get().into())
    }

    pub(crate) fn expect_kind(&self, expected: FilterKind) -> Result<(), LoadError> {
        if self.kind == expected { Ok(()) } else { Err(LoadError::WrongKind { found: self.kind, expected }) }
    }

    /// Checks the length of the whole file.
    pub(crate) fn check_length(&self, file_bytes: u64) -> Result<(), LoadError> {
        match file_bytes.cmp(&self.file_bytes()) {
            core::cmp::Ordering::Less => Err(LoadError::Truncated),
            core::cmp::Ordering::Equal => Ok(()),
            core::cmp::Ordering::Greater => Err(LoadError::Damaged("there are extra bytes after its end")),
        }
    }

    /// Checks a checksum taken over the payload.
    pub(crate) fn check_checksum(&self, checksum: u64) -> Result<(), LoadError> {
        if checksum == self.fields.payload_checksum.get() {
            return Ok(());
        }
        Err(LoadError::Damaged("its contents do not match their checksum"))
    }
}

/// Leaves out the seed, which may be secret.
impl fmt::Debug for FileHeader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileHeader").field("kind", &self.kind).field("keys", &self.keys()).finish_non_exhaustive()
    }
}
