//! The *index* at the start of a version 2 payload: a record for the filter, for each layer and for each segment.
//!
//! It lies in one piece, so that a view can open a large file without touching its tables.

use alloc::vec::Vec;

use coucal_core::geometry::Geometry;
use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::format::WRONG_LENGTH;
use crate::growing::contents::Contents;
use crate::growing::identity::{Identity, MOST_LAYERS};
use crate::growing::placement::{MAX_DEPTH, Placement, Span};
use crate::growing::settings::GrowthSettings;
use crate::{FileHeader, FilterKind, LoadError};

pub(super) const IMPOSSIBLE_LAYERS: LoadError = LoadError::Damaged("its layers are impossible");
pub(super) const IMPOSSIBLE_COUNTS: LoadError = LoadError::Damaged("its counts of repeated keys are impossible");

/// The stored size of a count: its tag's number and its copies.
pub(super) const SAVED_COUNT_BYTES: u64 = 16;

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(super) struct FilterRecord {
    pub(super) grow_to: U64,
    pub(super) split_entries: U64,
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(super) struct LayerRecord {
    groups: U64,
    ceiling: U64,
    fingerprint_bits: U32,
    segment_count: U32,
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(super) struct SegmentRecord {
    depth: U32,
    groups: U32,
    limit: U32,
    entries: U32,
    distinct: U32,
    counts: U32,
}

impl LayerRecord {
    pub(super) fn new(identity: &Identity, segment_count: usize) -> Self {
        Self {
            groups: identity.geometry.groups().into(),
            ceiling: identity.ceiling.into(),
            fingerprint_bits: identity.geometry.bits().into(),
            segment_count: (segment_count as u32).into(),
        }
    }
}

impl SegmentRecord {
    pub(super) fn new(placement: &Placement, contents: &Contents) -> Self {
        Self {
            depth: placement.span.depth.into(),
            groups: (placement.geometry.groups() as u32).into(),
            limit: contents.limit.into(),
            entries: contents.entries.into(),
            distinct: contents.distinct.into(),
            counts: (contents.counts.len() as u32).into(),
        }
    }
}

/// The geometry of the first layer, once the header's own fields are checked. Both versions have these.
pub(super) fn first_geometry(header: &FileHeader) -> Result<Geometry, LoadError> {
    header.expect_kind(FilterKind::Growing)?;
    let (first, fields) = (header.fields.geometry()?, &header.fields);
    let possible = first.shape().is_standard()
        && (1..=fields.max_layers).contains(&fields.layer_count)
        && fields.max_layers <= MOST_LAYERS;
    possible.then_some(first).ok_or(IMPOSSIBLE_LAYERS)
}

pub(super) fn settings(header: &FileHeader, first: Identity, grow_to: u64) -> GrowthSettings {
    let unless_zero = |number: u64| Some(number).filter(|&number| number != 0);
    GrowthSettings::new(
        header.params,
        first,
        unless_zero(grow_to),
        unless_zero(header.fields.memory_limit.get()),
        header.fields.max_layers,
    )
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
        self.offset + self.placement.geometry.table_bytes() + SAVED_COUNT_BYTES * u64::from(self.counts)
    }
}

/// An index that has been checked against its header.
pub(super) struct Index {
    pub(super) settings: GrowthSettings,
    pub(super) layers: Vec<(Identity, Vec<IndexedSegment>)>,
}

/// The records at the start of a payload.
struct Records<'a> {
    filter: FilterRecord,
    layers: &'a [LayerRecord],
    rest: &'a [u8],
}

impl<'a> Records<'a> {
    fn split(header: &FileHeader, payload: &'a [u8]) -> Option<Self> {
        let (filter, rest) = FilterRecord::read_from_prefix(payload).ok()?;
        let (layers, rest) =
            <[LayerRecord]>::ref_from_prefix_with_elems(rest, header.fields.layer_count.into()).ok()?;
        Some(Self { filter, layers, rest })
    }
}

impl Index {
    /// The length of the index, as far as the `start` of the payload tells. Ask again once that much is there.
    pub(super) fn length(header: &FileHeader, start: &[u8]) -> u64 {
        let layers = Records::split(header, start).map_or(&[][..], |records| records.layers);
        let segments: u64 = layers.iter().map(|layer| u64::from(layer.segment_count.get())).sum();
        let fixed = size_of::<FilterRecord>() + size_of::<LayerRecord>() * usize::from(header.fields.layer_count);
        fixed as u64 + size_of::<SegmentRecord>() as u64 * segments
    }

    /// Reads the index at the start of `payload`, and checks that it accounts for the header's length.
    pub(super) fn parse(header: &FileHeader, payload: &[u8]) -> Result<Self, LoadError> {
        let first = first_geometry(header)?;
        let Records { filter, layers: records, mut rest } = Records::split(header, payload).ok_or(WRONG_LENGTH)?;
        let (mut layers, mut offset) = (Vec::<(Identity, _)>::new(), Self::length(header, payload));
        for record in records {
            let identity = Geometry::new(first.shape(), record.fingerprint_bits.get(), record.groups.get())
                .filter(|&geometry| record.ceiling.get() <= Identity::highest_ceiling(geometry))
                .map(|geometry| Identity::new(geometry, record.ceiling.get()))
                .filter(|identity| {
                    layers.last().map_or(identity.geometry == first, |(older, _)| identity.nests_in(older))
                })
                .ok_or(IMPOSSIBLE_LAYERS)?;
            let segments;
            (segments, rest) = <[SegmentRecord]>::ref_from_prefix_with_elems(rest, record.segment_count.get() as usize)
                .map_err(|_| WRONG_LENGTH)?;
            layers.push((identity, parse_segments(&identity, segments, &mut offset).ok_or(IMPOSSIBLE_LAYERS)?));
        }
        if offset != header.filter_payload_bytes() {
            return Err(WRONG_LENGTH);
        }
        Ok(Self {
            settings: GrowthSettings {
                split_entries: filter.split_entries.get(),
                ..settings(header, layers[0].0, filter.grow_to.get())
            },
            layers,
        })
    }
}

/// The segments of a layer, whose spans must follow each other and cover every position once.
fn parse_segments(identity: &Identity, records: &[SegmentRecord], offset: &mut u64) -> Option<Vec<IndexedSegment>> {
    // Positions are counted here in spans of the greatest depth.
    let (mut segments, mut covered) = (Vec::with_capacity(records.len()), 0u64);
    for record in records {
        let depth = record.depth.get();
        let width = 1 << MAX_DEPTH.checked_sub(depth)?;
        if !covered.is_multiple_of(width) || covered + width > 1 << MAX_DEPTH {
            return None;
        }
        let placement = Placement::new(identity, Span::nth(depth, covered / width), record.groups.get().into())?;
        let [limit, entries, distinct] = [record.limit, record.entries, record.distinct].map(U32::get);
        if u64::from(limit.max(entries).max(distinct)) > placement.geometry.slots() {
            return None;
        }
        let contents = Contents { limit, entries, distinct, counts: Vec::new() };
        let segment = IndexedSegment { placement, contents, counts: record.counts.get(), offset: *offset };
        (*offset, covered) = (segment.end(), covered + width);
        segments.push(segment);
    }
    (covered == 1 << MAX_DEPTH).then_some(segments)
}
