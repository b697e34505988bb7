//! The *index* at the start of a payload, from version 2 on: a record for the filter, for each layer and for each segment.
//!
//! It lies in one piece, so that a view can open a large file without touching its tables.

use alloc::vec::Vec;

use coucal_core::geometry::Geometry;

use crate::error::{LoadError, WRONG_LENGTH};
use crate::format::{FileHeader, counts};
use crate::kinds::growing::contents::Contents;
use crate::kinds::growing::hash_space::{HashSpace, MOST_LAYERS};
use crate::kinds::growing::placement::{MAX_DEPTH, Placement, Span};
use crate::kinds::growing::settings::GrowthSettings;

pub(super) const IMPOSSIBLE_LAYERS: LoadError = LoadError::Damaged("its layers are impossible");

/// The size of a layer's record, and of a segment's.
const RECORD_BYTES: usize = 24;

type Record = [u8; RECORD_BYTES];

/// `grow_to`, the entries at which a segment splits, and the limit on keys, which version 2 lacks.
pub(super) fn filter_record(settings: &GrowthSettings) -> Record {
    bytemuck::cast(
        [settings.grow_to.unwrap_or(0), settings.split_entries, settings.max_keys.unwrap_or(0)].map(u64::to_le_bytes),
    )
}

pub(super) fn layer_record(hash_space: &HashSpace, segments: usize) -> Record {
    let bits_and_segments = u64::from(hash_space.geometry.bits()) | (segments as u64) << 32;
    bytemuck::cast([hash_space.geometry.groups(), hash_space.ceiling, bits_and_segments].map(u64::to_le_bytes))
}

pub(super) fn segment_record(placement: &Placement, contents: &Contents) -> Record {
    let (groups, counts) = (placement.geometry.groups() as u32, contents.counts.tags() as u32);
    bytemuck::cast(
        [placement.span.depth, groups, contents.limit, contents.entries, contents.distinct, counts]
            .map(u32::to_le_bytes),
    )
}

/// A layer's groups, ceiling, fingerprint bits and segments.
fn layer_fields(record: Record) -> (u64, u64, u32, u32) {
    let [groups, ceiling, bits_and_segments] = bytemuck::cast::<_, [[u8; 8]; 3]>(record).map(u64::from_le_bytes);
    (groups, ceiling, bits_and_segments as u32, (bits_and_segments >> 32) as u32)
}

/// The geometry of the first layer, once the header's own fields are checked. Every version has these.
pub(super) fn first_geometry(header: &FileHeader) -> Result<Geometry, LoadError> {
    let (first, fields) = (header.fields.geometry()?, &header.fields);
    let most_layers = if header.version < 3 { fields.max_layers } else { MOST_LAYERS };
    let possible =
        first.shape().is_standard() && (1..=most_layers).contains(&fields.layer_count) && most_layers <= MOST_LAYERS;
    possible.then_some(first).ok_or(IMPOSSIBLE_LAYERS)
}

/// The settings of a file whose record has this `grow_to` and `max_keys`.
pub(super) fn settings(header: &FileHeader, first: HashSpace, grow_to: u64, max_keys: u64) -> GrowthSettings {
    // Versions 1 and 2 limited the layers, and so the keys to what that many would hold if each were twice the last.
    let max_keys = match header.fields.max_layers {
        _ if header.version >= 3 => max_keys,
        MOST_LAYERS.. => 0,
        ..=1 => first.ceiling.max(1),
        layers => first.geometry.slots().saturating_mul((1 << layers) - 1),
    };
    let [memory_limit, max_keys] =
        [header.fields.memory_limit_or_counts, max_keys].map(|limit| Some(limit).filter(|&limit| limit != 0));
    GrowthSettings { memory_limit, max_keys, ..GrowthSettings::new(header.fields.params, first, grow_to) }
}

/// A segment as the index describes it.
#[derive(Clone)]
pub(super) struct IndexedSegment {
    pub(super) placement: Placement,
    /// Without the counts themselves.
    pub(super) contents: Contents,
    pub(super) counts: u32,
    /// Where its table starts in the payload. Its counts follow the table.
    pub(super) offset: u64,
}

impl IndexedSegment {
    pub(super) fn end(&self) -> u64 {
        self.offset + self.placement.geometry.table_bytes() + counts::SAVED_BYTES * u64::from(self.counts)
    }
}

/// An index that has been checked against its header.
pub(super) struct Index {
    pub(super) settings: GrowthSettings,
    pub(super) layers: Vec<(HashSpace, Vec<IndexedSegment>)>,
}

fn filter_record_bytes(header: &FileHeader) -> usize {
    if header.version < 3 { 16 } else { RECORD_BYTES }
}

/// The records of the layers at the start of a payload, and all that follow them.
fn records<'a>(header: &FileHeader, payload: &'a [u8]) -> Option<(&'a [Record], &'a [Record])> {
    payload.get(filter_record_bytes(header)..)?.as_chunks().0.split_at_checked(header.fields.layer_count.into())
}

impl Index {
    /// The length of the index, as far as the `start` of the payload tells. Ask again once that much is there.
    pub(super) fn length(header: &FileHeader, start: &[u8]) -> u64 {
        let layers = records(header, start).map_or(&[][..], |(layers, _)| layers);
        let segments: u64 = layers.iter().map(|&layer| u64::from(layer_fields(layer).3)).sum();
        filter_record_bytes(header) as u64 + RECORD_BYTES as u64 * (u64::from(header.fields.layer_count) + segments)
    }

    /// Reads the index at the start of `payload`, and checks that it accounts for the header's length.
    pub(super) fn parse(header: &FileHeader, payload: &[u8]) -> Result<Self, LoadError> {
        let first = first_geometry(header)?;
        let (records, mut rest) = records(header, payload).ok_or(WRONG_LENGTH)?;
        let (mut layers, mut offset) = (Vec::<(HashSpace, _)>::new(), Self::length(header, payload));
        for (groups, ceiling, bits, segments) in records.iter().copied().map(layer_fields) {
            let hash_space = Geometry::new(first.shape(), bits, groups)
                .filter(|&geometry| ceiling <= HashSpace::highest_ceiling(geometry))
                .map(|geometry| HashSpace::new(geometry, ceiling))
                .filter(|hash_space| {
                    layers.last().map_or(hash_space.geometry == first, |(older, _)| hash_space.nests_in(older))
                })
                .ok_or(IMPOSSIBLE_LAYERS)?;
            let segments = rest.split_off(..segments as usize).ok_or(WRONG_LENGTH)?;
            layers.push((hash_space, parse_segments(&hash_space, segments, &mut offset).ok_or(IMPOSSIBLE_LAYERS)?));
        }
        if offset != header.filter_payload_bytes() {
            return Err(WRONG_LENGTH);
        }
        let fields = payload[..filter_record_bytes(header)].as_chunks().0;
        let [grow_to, split_entries, max_keys] =
            core::array::from_fn(|at| fields.get(at).copied().map_or(0, u64::from_le_bytes));
        Ok(Self {
            settings: GrowthSettings { split_entries, ..settings(header, layers[0].0, grow_to, max_keys) },
            layers,
        })
    }
}

/// The segments of a layer, whose spans must follow each other and cover every position once.
fn parse_segments(hash_space: &HashSpace, records: &[Record], offset: &mut u64) -> Option<Vec<IndexedSegment>> {
    // Positions are counted here in spans of the greatest depth.
    let (mut segments, mut covered) = (Vec::with_capacity(records.len()), 0u64);
    for &record in records {
        let [depth, groups, limit, entries, distinct, counts] =
            bytemuck::cast::<_, [[u8; 4]; 6]>(record).map(u32::from_le_bytes);
        let width = 1 << MAX_DEPTH.checked_sub(depth)?;
        if !covered.is_multiple_of(width) || covered + width > 1 << MAX_DEPTH {
            return None;
        }
        let placement = Placement::new(hash_space, Span::nth(depth, covered / width), groups.into())?;
        if u64::from(limit.max(entries).max(distinct)) > placement.geometry.slots() {
            return None;
        }
        let contents = Contents { limit, entries, distinct, counts: hash_space.counts() };
        let segment = IndexedSegment { placement, contents, counts, offset: *offset };
        (*offset, covered) = (segment.end(), covered + width);
        segments.push(segment);
    }
    (covered == 1 << MAX_DEPTH).then_some(segments)
}
