//! A slow and plain reading of `docs/format.md`. It shares no code with the engine.

pub mod blocked;
pub mod expiring;
pub mod growing;

use std::sync::LazyLock;

use xxhash_rust::xxh3::xxh3_64;

const HEADER: usize = 96;

/// The little-endian number at byte `at`.
pub fn number(file: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(file[at..at + 8].try_into().expect("eight bytes"))
}

/// Writes a little-endian number at byte `at`.
pub fn set_number(file: &mut [u8], at: usize, value: u64) {
    file[at..at + 8].copy_from_slice(&value.to_le_bytes());
}

/// Makes a file's checksums match whatever it now holds.
pub fn reseal(file: &mut [u8]) {
    if file.len() >= HEADER {
        set_number(file, 80, xxh3_64(&file[HEADER..]));
        set_number(file, 88, xxh3_64(&file[..88]));
    }
}

/// A version 1 file of this kind with a payload of zeros, which promises no capacity and no rate. It is not sealed.
fn blank_file(kind: u8, size: u64, seed: u64, payload_bytes: usize) -> Vec<u8> {
    let mut file = vec![0; HEADER + payload_bytes];
    file[..13].copy_from_slice(b"\x89COUCAL\n\x01\x00\x00\x01\x01");
    file[10] = kind;
    for (at, value) in [(24, size), (40, 1f64.to_bits()), (48, seed), (72, payload_bytes as u64)] {
        set_number(&mut file, at, value);
    }
    file
}

/// Makes an empty filter's file one of version 3 with this key type, which has been given nothing.
pub fn declare_key_type(file: &mut [u8], code: u8) {
    (file[8], file[12], file[13]) = (3, code, 128);
    reseal(file);
}

/// The number and the copies of each count that follows the table of a file that is not a growing filter's.
pub fn counts(file: &[u8]) -> impl Iterator<Item = (u64, u64)> {
    let (records, end) = (
        if file[8] >= 3 { number(file, 64) as usize } else { 0 },
        file.len() - usize::from(file[14]) - 256 * usize::from(file[15]),
    );
    file[end - 16 * records..end].chunks(16).map(|pair| (number(pair, 0), number(pair, 8)))
}

fn counted(file: &[u8], wanted: u64) -> u64 {
    counts(file).find(|&(number, _)| number == wanted).map_or(0, |(_, copies)| copies)
}

fn counted_copies(file: &[u8], (home, fingerprint): Tag) -> u64 {
    counted(file, home << 32 | u64::from(fingerprint))
}

fn field(table: &[u8], start: u64, width: u64) -> u32 {
    (number(table, (start / 8) as usize) >> (start % 8) & ((1 << width) - 1)) as u32
}

/// The semi-sorted patterns, in the order of their numbers.
static PATTERNS: LazyLock<Vec<[u32; 4]>> = LazyLock::new(|| {
    let rising = (0..16).flat_map(|a| (a..16).flat_map(move |b| (b..16).map(move |c| [0, a, b, c])));
    let is_least = |pattern: &[u32; 4]| {
        (1..4).all(|first| {
            let turned: [u32; 4] =
                std::array::from_fn(|i| pattern[(first + i) % 4] + 16 * ((first + i) / 4) as u32 - pattern[first]);
            turned[3] == 16 || turned >= *pattern
        })
    };
    rising.filter(is_least).collect()
});

/// All that a table knows of a key: its home and its fingerprint.
pub type Tag = (u64, u32);

/// The dimensions of a cuckoo table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    /// Whether the layout is semi-sorted.
    pub semi_sorted: bool,
    /// Bits per fingerprint.
    pub bits: u64,
    /// Slots per bucket.
    pub slots: u64,
    /// Candidates per key.
    pub sides: u64,
    /// Groups of `sides` buckets.
    pub groups: u64,
}

impl Geometry {
    /// The geometry in a file's header.
    pub fn of(file: &[u8]) -> Self {
        let [bits, slots, sides] = [17, 18, 19].map(|at| file[at].into());
        Self { semi_sorted: file[16] == 2, bits, slots, sides, groups: number(file, 24) }
    }

    /// The number of buckets.
    pub fn buckets(self) -> u64 {
        self.groups * self.sides
    }

    fn bucket_bits(self) -> u64 {
        self.slots * self.bits - if self.semi_sorted { 4 } else { 0 }
    }

    /// The table's length.
    pub fn table_bytes(self) -> usize {
        (self.buckets() * self.bucket_bits()).div_ceil(64) as usize * 8 + 8
    }

    /// The file of an empty fixed-size filter. This is how tests get tables of any size, however small.
    pub fn empty_file(self, seed: u64) -> Vec<u8> {
        let mut file = blank_file(1, self.groups, seed, self.table_bytes());
        file[16..20]
            .copy_from_slice(&[1 + u64::from(self.semi_sorted), self.bits, self.slots, self.sides].map(|n| n as u8));
        reseal(&mut file);
        file
    }

    fn distance(self, fingerprint: u32, side: u64) -> u64 {
        let Some(salt) = [None, Some(0x85EB_CA6B), Some(0x3C6E_F373), Some(0xA54F_F53B)][side as usize] else {
            return 0;
        };
        let spread = u64::from(fingerprint) * 0x9E37_79B1 % (1 << 32);
        spread * (spread ^ salt) % (1 << 32) * self.groups / (1 << 32)
    }

    /// The tag of a key with this hash.
    pub fn tag(self, hash: u64) -> Tag {
        ((u128::from(hash) * u128::from(self.groups) / (1 << 64)) as u64, (hash % (1 << self.bits)).max(1) as u32)
    }

    /// A tag's candidate buckets.
    pub fn candidates(self, (home, fingerprint): Tag) -> impl Iterator<Item = u64> {
        (0..self.sides).map(move |side| (home + self.distance(fingerprint, side)) % self.groups * self.sides + side)
    }

    /// The tag of an entry that lies in `bucket`.
    pub fn tag_of_entry(self, bucket: u64, fingerprint: u32) -> Tag {
        (
            (bucket / self.sides + self.groups - self.distance(fingerprint, bucket % self.sides)) % self.groups,
            fingerprint,
        )
    }

    /// Some hash that has this tag.
    pub fn hash_of(self, (home, fingerprint): Tag) -> u64 {
        let middle = (u128::from(home * 2 + 1) << 63) / u128::from(self.groups);
        (middle as u64) >> 32 << 32 | u64::from(fingerprint)
    }

    /// The fingerprint in one slot. Zero is an empty one.
    pub fn slot(self, table: &[u8], bucket: u64, slot: u64) -> u32 {
        let start = bucket * self.bucket_bits();
        if !self.semi_sorted {
            return field(table, start + slot * self.bits, self.bits);
        }
        let pattern = PATTERNS.get(field(table, start, 8) as usize).unwrap_or(&PATTERNS[0]);
        let (base, width) = (field(table, start + 8, 4), self.bits - 4);
        field(table, start + 12 + slot * width, width) * 16 + (base + pattern[slot as usize]) % 16
    }

    /// The slots of a bucket.
    pub fn bucket(self, table: &[u8], bucket: u64) -> impl Iterator<Item = u32> {
        (0..self.slots).map(move |slot| self.slot(table, bucket, slot))
    }

    /// How many slots hold a tag.
    pub fn count(self, table: &[u8], tag: Tag) -> u64 {
        self.candidates(tag).map(|bucket| self.bucket(table, bucket).filter(|&slot| slot == tag.1).count() as u64).sum()
    }
}

/// How many copies of a key with this hash a sound file of any kind seems to hold. A classic Bloom filter says 0 or 1.
pub fn count(file: &[u8], hash: u64) -> u64 {
    let payload = &file[HEADER..];
    match file[10] {
        1 => {
            let tag = Geometry::of(file).tag(hash);
            Geometry::of(file).count(payload, tag) + counted_copies(file, tag)
        }
        2 if file[8] == 1 => growing::count_in_version_1(Geometry::of(file), file[20], payload, hash),
        2 => growing::layers(file).iter().map(|layer| layer.count(hash)).sum(),
        5 => blocked::count(file, hash) + counted_copies(file, blocked::tag(file, hash)),
        6 => expiring::expiry(&expiring::tables(file), hash).is_some().into(),
        kind => {
            let width = if kind == 3 { 1 } else { 4 };
            let next =
                |state: &u64| Some(state.wrapping_mul(0xD134_2543_DE82_EF95).wrapping_add(0x9E37_79B9_7F4A_7C15));
            let cell = |state: u64| (u128::from(state) * u128::from(number(file, 24)) / (1 << 64)) as u64;
            let probes = std::iter::successors(Some(hash), next).take(file[16].into());
            probes
                .map(|state| {
                    let value = u64::from(payload[(cell(state) * width / 8) as usize] >> (cell(state) * width % 8))
                        % (1 << width);
                    value + counted(file, cell(state)).saturating_sub(1)
                })
                .min()
                .expect("a probe")
        }
    }
}
