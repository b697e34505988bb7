//! The 96 bytes at the start of every saved filter.

use core::fmt;

use coucal_core::blocked::{LineMapping, LineShape};
use coucal_core::geometry::{Geometry, Layout, Shape};
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{IMPOSSIBLE_GEOMETRY, LoadError, NEWEST_VERSION};
use crate::filter_kind::FilterKind;
use crate::key::{KeyForms, KeyParser, KeyType, Labels, ListFlags};
use crate::table::FilterParams;

const MAGIC: [u8; 8] = *b"\x89COUCAL\n";
const XXH3_64: u8 = 1;

/// Where the header's own checksum starts.
const CHECKSUM_AT: usize = 88;

/// The fields of a header that describe its table. `docs/format.md` describes each.
#[derive(Clone, Copy, PartialEq)]
pub struct HeaderFields {
    pub(crate) kind: FilterKind,
    pub(crate) params: FilterParams,
    /// The layout of a cuckoo table, or the probes of a Bloom filter.
    pub(crate) layout_or_probes: u8,
    fingerprint_bits: u8,
    slots: u8,
    candidates: u8,
    pub(crate) layer_count: u8,
    /// The limit on layers that versions 1 and 2 had.
    pub(crate) max_layers: u8,
    /// The groups of a cuckoo table, the lines of a blocked one, or the cells of a Bloom filter.
    pub(crate) size: u64,
    pub(crate) len: u64,
    /// A growing filter's memory limit, or how many counts follow the table of any other kind.
    pub(crate) memory_limit_or_counts: u64,
}

/// The fields that describe the rest of the file.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct FileFields {
    pub(super) parser: KeyParser,
    pub(super) given: KeyForms,
    pub(super) flags: ListFlags,
    pub(super) note_bytes: u16,
    pub(super) payload_bytes: u64,
    pub(super) payload_checksum: u64,
}

fn layout_code(layout: Layout) -> u8 {
    match Shape::standard(layout).encoding() {
        coucal_core::geometry::Encoding::Packed => 1,
        coucal_core::geometry::Encoding::SemiSorted => 2,
    }
}

/// A code that names nothing here is from a later release.
fn known<T>(field: &'static str, code: impl Into<u16>, meaning: Option<T>) -> Result<T, LoadError> {
    meaning.ok_or(LoadError::Newer { field, value: code.into() })
}

/// The checksum is taken as if the magic were right, so that a damaged magic can be told from a foreign file.
fn checksum(mut header: [u8; FileHeader::BYTES]) -> [u8; 8] {
    header[..8].copy_from_slice(&MAGIC);
    xxh3_64(&header[..CHECKSUM_AT]).to_le_bytes()
}

impl HeaderFields {
    /// The fields that every kind has. The rest are zero.
    pub(crate) fn new(kind: FilterKind, params: FilterParams, len: u64) -> Self {
        let [layout_or_probes, fingerprint_bits, slots, candidates, layer_count, max_layers] = [0; 6];
        let (size, memory_limit_or_counts) = (0, 0);
        Self {
            kind,
            params,
            layout_or_probes,
            fingerprint_bits,
            slots,
            candidates,
            layer_count,
            max_layers,
            size,
            len,
            memory_limit_or_counts,
        }
    }

    /// Records how many counts follow the table.
    pub(crate) fn with_counts(self, counts: &coucal_core::counts::Counts) -> Self {
        Self { memory_limit_or_counts: counts.tags(), ..self }
    }

    /// Records the geometry of a cuckoo table.
    pub(crate) fn with_geometry(self, geometry: Geometry) -> Self {
        Self {
            layout_or_probes: layout_code(geometry.shape().layout()),
            fingerprint_bits: geometry.bits() as u8,
            slots: geometry.shape().slots() as u8,
            candidates: geometry.shape().candidates() as u8,
            size: geometry.groups(),
            ..self
        }
    }

    /// Records the lines of a blocked table. Packed ones have no more to say than their number.
    pub(crate) fn with_lines(self, mapping: &LineMapping) -> Self {
        let fields =
            |shape: LineShape| [layout_code(Layout::SemiSorted).into(), shape.bits(), shape.slots(), shape.quotients()];
        let [layout_or_probes, fingerprint_bits, slots, candidates] =
            mapping.shape().map_or([0; 4], fields).map(|field| field as u8);
        Self { layout_or_probes, fingerprint_bits, slots, candidates, size: mapping.lines().into(), ..self }
    }

    /// The geometry that [`with_geometry`](Self::with_geometry) recorded.
    pub(crate) fn geometry(&self) -> Result<Geometry, LoadError> {
        let layout =
            [Layout::Packed, Layout::SemiSorted].into_iter().find(|&each| layout_code(each) == self.layout_or_probes);
        Shape::new(known("layout", self.layout_or_probes, layout)?, self.slots.into(), self.candidates.into())
            .ok()
            .and_then(|shape| Geometry::new(shape, self.fingerprint_bits.into(), self.size))
            .filter(|geometry| self.params.capacity <= geometry.slots())
            .ok_or(IMPOSSIBLE_GEOMETRY)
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
    bytes: [u8; Self::BYTES],
    pub(crate) version: u16,
    pub(crate) fields: HeaderFields,
    pub(super) file: FileFields,
}

impl FileHeader {
    /// The size of a header, in this and every later version of the format.
    pub const BYTES: usize = 96;

    /// The bytes that every filter file starts with.
    pub const MAGIC: [u8; 8] = MAGIC;

    /// The header of a filter in memory, in the newest version.
    pub(super) fn new(fields: HeaderFields, file: FileFields) -> Self {
        let ([version_low, version_high], [note_low, note_high]) =
            (NEWEST_VERSION.to_le_bytes(), file.note_bytes.to_le_bytes());
        let (kind, key_type) = (fields.kind.code(), file.parser.key_type.code());
        let HeaderFields { layout_or_probes, fingerprint_bits, slots, candidates, layer_count, .. } = fields;
        let mut bytes: [u8; Self::BYTES] = bytemuck::cast([
            MAGIC,
            [version_low, version_high, kind, XXH3_64, key_type, file.given.to_byte(), note_low, note_high],
            [layout_or_probes, fingerprint_bits, slots, candidates, layer_count, 0, file.flags.0, 0],
            fields.size.to_le_bytes(),
            fields.params.capacity.to_le_bytes(),
            fields.params.rate.to_le_bytes(),
            file.parser.seed.to_le_bytes(),
            fields.len.to_le_bytes(),
            fields.memory_limit_or_counts.to_le_bytes(),
            file.payload_bytes.to_le_bytes(),
            file.payload_checksum.to_le_bytes(),
            [0; 8],
        ]);
        let checksum = checksum(bytes);
        bytes[CHECKSUM_AT..].copy_from_slice(&checksum);
        Self { bytes, version: NEWEST_VERSION, fields, file }
    }

    /// Reads the header at the start of `bytes`, which may go on past it.
    ///
    /// # Errors
    /// If the header is damaged, cut short, foreign or newer, or of a kind whose Cargo feature is off.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        let starts_right = bytes.iter().zip(MAGIC).all(|(&byte, magic)| byte == magic);
        let Some(&bytes) = bytes.first_chunk::<{ Self::BYTES }>() else {
            return Err(if starts_right { LoadError::Truncated } else { LoadError::NotAFilter });
        };
        match (starts_right, bytes[CHECKSUM_AT..] == checksum(bytes)) {
            (true, true) => {}
            (false, false) => return Err(LoadError::NotAFilter),
            (true, false) | (false, true) => return Err(LoadError::Damaged("its header does not match its checksum")),
        }
        let short = |at: usize| u16::from_le_bytes([bytes[at], bytes[at + 1]]);
        let long = |at: usize| u64::from_le_bytes(bytes.as_chunks().0[at / 8]);
        let version =
            known("format", short(8), Some(short(8)).filter(|version| (1..=NEWEST_VERSION).contains(version)))?;
        // A reader of an older version ignored the fields that came later.
        let note_bytes = if version >= 2 { short(14) } else { 0 };
        let (given, flags) = if version >= 3 { (bytes[13], short(22)) } else { (0, 0) };
        let flags = known("flags", flags, ListFlags::from_bits(flags))?;
        known("hash", bytes[11], (bytes[11] == XXH3_64).then_some(()))?;
        let params = FilterParams { capacity: long(32), rate: f64::from_bits(long(40)) };
        if !(params.rate > 0.0 && params.rate <= 1.0) {
            return Err(LoadError::Damaged("its false-positive rate is impossible"));
        }
        let parser =
            KeyParser { key_type: known("key type", bytes[12], KeyType::from_code(bytes[12]))?, seed: long(48) };
        let given = known("key forms", given, KeyForms::from_byte(given))?;
        let kind = match FilterKind::from_code(bytes[10]) {
            Err(Some(feature)) => return Err(LoadError::MissingFeature { feature }),
            kind => known("kind", bytes[10], kind.ok())?,
        };
        let [layout_or_probes, fingerprint_bits, slots, candidates, layer_count, max_layers, ..] =
            bytes.as_chunks::<8>().0[2];
        let (size, len) = (long(24), long(56));
        let memory_limit_or_counts = if version >= 3 || kind.can_grow() { long(64) } else { 0 };
        Ok(Self {
            bytes,
            version,
            fields: HeaderFields {
                kind,
                params,
                layout_or_probes,
                fingerprint_bits,
                slots,
                candidates,
                layer_count,
                max_layers,
                size,
                len,
                memory_limit_or_counts,
            },
            file: FileFields { parser, given, flags, note_bytes, payload_bytes: long(72), payload_checksum: long(80) },
        })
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
        self.bytes
    }

    /// The kind of filter.
    pub fn kind(&self) -> FilterKind {
        self.fields.kind
    }

    /// How many keys the filter holds, counting copies.
    pub fn keys(&self) -> u64 {
        self.fields.len
    }

    /// The capacity that the filter was built with.
    pub fn capacity(&self) -> u64 {
        self.fields.params.capacity
    }

    /// The false-positive rate that the filter promises.
    pub fn false_positive_rate(&self) -> f64 {
        self.fields.params.rate
    }

    /// The seed of the hash.
    pub fn seed(&self) -> u64 {
        self.file.parser.seed
    }

    /// How the filter reads text keys.
    pub fn key_type(&self) -> KeyType {
        self.file.parser.key_type
    }

    /// The forms of key that the filter was given.
    #[doc(hidden)]
    pub fn given(&self) -> KeyForms {
        self.file.given
    }

    /// What the command line remembers of the filter's lists.
    #[doc(hidden)]
    pub fn list_flags(&self) -> ListFlags {
        self.file.flags
    }

    /// Whether the filter was saved in a version that did not record the forms of its keys.
    #[doc(hidden)]
    pub fn predates_key_forms(&self) -> bool {
        self.version < 3
    }

    /// The shape that [`HeaderFields::with_lines`] recorded, if the lines are semi-sorted.
    pub(crate) fn line_shape(&self) -> Result<Option<LineShape>, LoadError> {
        let HeaderFields { layout_or_probes: layout, fingerprint_bits, slots, candidates, .. } = self.fields;
        if self.version < 3 || layout == 0 {
            return Ok(None);
        }
        known("layout", layout, (layout == layout_code(Layout::SemiSorted)).then_some(()))?;
        LineShape::new(fingerprint_bits.into(), slots.into(), candidates.into()).map(Some).ok_or(IMPOSSIBLE_GEOMETRY)
    }

    pub(crate) fn labels(&self, note: alloc::vec::Vec<u8>) -> Labels {
        Labels::new(self.file.parser, self.file.given, self.file.flags, note)
    }

    #[doc(hidden)]
    pub fn has_note(&self) -> bool {
        self.file.note_bytes != 0
    }

    /// The length of the whole file, with this header.
    pub fn file_bytes(&self) -> u64 {
        self.file.payload_bytes.saturating_add(Self::BYTES as u64)
    }

    /// The length of the payload without the note.
    pub(crate) fn filter_payload_bytes(&self) -> u64 {
        self.file.payload_bytes.saturating_sub(self.file.note_bytes.into())
    }

    pub(crate) fn expect_kind(&self, expected: FilterKind) -> Result<(), LoadError> {
        if self.kind() == expected { Ok(()) } else { Err(LoadError::WrongKind { found: self.kind(), expected }) }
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
        if checksum == self.file.payload_checksum {
            return Ok(());
        }
        Err(LoadError::Damaged("its contents do not match their checksum"))
    }
}

/// Leaves out the seed, which may be secret.
impl fmt::Debug for FileHeader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileHeader").field("kind", &self.kind()).field("keys", &self.keys()).finish_non_exhaustive()
    }
}
