//! Every version of a growing filter's payload.

use super::{Geometry, HEADER, blank_file, number, reseal, set_number};

/// An empty version 1 file with this many layers, each of which may hold one tag for each of its buckets.
/// This is how tests get several layers that are small enough for keys to collide in all of them.
pub fn empty_version_1(first: Geometry, layers: u8, seed: u64) -> Vec<u8> {
    let mut payload = Vec::new();
    for index in 0..layers {
        let layer = Geometry { bits: first.bits + u64::from(index / 2), groups: first.groups << index, ..first };
        payload.extend([layer.bits, layer.buckets(), 0, 0, 0].map(u64::to_le_bytes).as_flattened());
        payload.resize(payload.len() + layer.table_bytes(), 0);
    }
    let mut file = blank_file(2, first.groups, seed, payload.len());
    file[16..22].copy_from_slice(&[1 + u8::from(first.semi_sorted), first.bits as u8, 4, 2, layers, 32]);
    file[HEADER..].copy_from_slice(&payload);
    reseal(&mut file);
    file
}

/// Sets the entries at which a file's segments split.
pub fn set_split_entries(file: &mut [u8], entries: u64) {
    set_number(file, HEADER + 8, entries);
    reseal(file);
}

pub(super) fn count_in_version_1(first: Geometry, layers: u8, mut payload: &[u8], hash: u64) -> u64 {
    let mut total = 0;
    for index in 0..layers {
        let layer = Geometry { bits: number(payload, 0), groups: first.groups << index, ..first };
        let (table, rest) = payload[40..].split_at(layer.table_bytes());
        let repeats;
        (repeats, payload) = rest.split_at(16 * number(payload, 32) as usize);
        let (home, fingerprint) = layer.tag(hash);
        total += layer.count(table, (home, fingerprint));
        total += repeats
            .chunks(16)
            .find(|pair| number(pair, 0) == home << 32 | u64::from(fingerprint))
            .map_or(0, |pair| number(pair, 8));
    }
    total
}

/// A layer of a file of version 2 or 3.
pub struct Layer<'a> {
    /// The geometry that gives a key its tag.
    pub hash_space: Geometry,
    /// The most distinct tags that it may hold.
    pub ceiling: u64,
    /// In the order of their positions.
    pub segments: Vec<Segment<'a>>,
}

/// A segment of a file of version 2 or 3.
pub struct Segment<'a> {
    /// How many top bits its positions share.
    pub depth: u64,
    /// The slots in use, as its record says.
    pub entries: u64,
    /// The tags that have a slot, as its record says.
    pub distinct: u64,
    geometry: Geometry,
    table: &'a [u8],
    counts: &'a [u8],
}

fn small_number(bytes: &[u8], at: usize) -> u64 {
    u32::from_le_bytes(bytes[at..at + 4].try_into().expect("four bytes")).into()
}

/// The layers of a sound file of version 2 or 3, oldest first.
pub fn layers(file: &[u8]) -> Vec<Layer<'_>> {
    let (layer_records, rest) =
        file[HEADER + if file[8] == 2 { 16 } else { 24 }..].split_at(24 * usize::from(file[20]));
    let segment_count: u64 = layer_records.chunks(24).map(|record| small_number(record, 20)).sum();
    let (segment_records, mut data) = rest.split_at(24 * segment_count as usize);
    let mut segment_records = segment_records.chunks(24);
    let layer = |record: &[u8]| {
        let hash_space = Geometry { groups: number(record, 0), bits: small_number(record, 16), ..Geometry::of(file) };
        let segment = |record: &[u8]| {
            let [depth, groups, _limit, entries, distinct, count_records] =
                [0, 4, 8, 12, 16, 20].map(|at| small_number(record, at));
            let enough =
                |extra: &u64| u128::from(groups) << (extra + depth + 16) >= u128::from(hash_space.groups) * 65_537;
            let geometry =
                Geometry { groups, bits: hash_space.bits + (0..).find(enough).expect("a width"), ..hash_space };
            let (table, rest) = data.split_at(geometry.table_bytes());
            let counts;
            (counts, data) = rest.split_at(16 * count_records as usize);
            Segment { depth, entries, distinct, geometry, table, counts }
        };
        let segments = segment_records.by_ref().take(small_number(record, 20) as usize).map(segment).collect();
        Layer { hash_space, ceiling: number(record, 8), segments }
    };
    layer_records.chunks(24).map(layer).collect()
}

impl Layer<'_> {
    /// How many copies of a key's tag the layer holds.
    pub fn count(&self, hash: u64) -> u64 {
        let ((home, fingerprint), groups) = (self.hash_space.tag(hash), u128::from(self.hash_space.groups));
        let rotation = u128::from(fingerprint) * 0x9E37_79B9_7F4A_7C15 % (1 << 64) * groups / (1 << 32);
        let scrambled = (u128::from(home) * (1 << 32) + rotation) % (groups << 32);
        let mut position = scrambled * (u128::from(u64::MAX) / groups) / (1 << 32);
        for segment in &self.segments {
            let width = 1u128 << (64 - segment.depth);
            if position >= width {
                position -= width;
                continue;
            }
            let (geometry, scrambled_home) = (segment.geometry, (scrambled >> 32) as u64);
            let group = (position * u128::from(geometry.groups) / width) as u64;
            let stored = ((scrambled_home << self.hash_space.bits) + u64::from(fingerprint)) % (1 << geometry.bits);
            let slots = geometry.count(segment.table, (group, stored as u32));
            let counted =
                segment.counts.chunks(16).find(|pair| number(pair, 0) == scrambled_home << 32 | u64::from(fingerprint));
            return slots + counted.map_or(0, |pair| number(pair, 8));
        }
        unreachable!("the segments cover every position")
    }
}
