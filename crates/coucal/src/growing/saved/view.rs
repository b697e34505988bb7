//! Lookups in a saved growing filter of either version, where it lies.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;

use coucal_simd::SupportedBackend;
use coucal_simd::batch::Batch;
use zerocopy::FromBytes;

use super::index::{Index, IndexedSegment, SAVED_COUNT_BYTES, first_geometry};
use super::version1::OldLayerRecord;
use crate::cuckoo::search::Searcher;
use crate::format::WRONG_LENGTH;
use crate::growing::identity::Identity;
use crate::growing::layer::Directory;
use crate::growing::placement::Placement;
use crate::growing::search::{self, LayerReader, SegmentReader};
use crate::growing::totals::{LayerTotals, Statistics};
use crate::state::PayloadIndex;
use crate::{FileHeader, LoadError};

/// Reads just enough of a payload to search it.
pub(crate) fn index_saved(header: &FileHeader, payload: &[u8]) -> Result<Box<dyn PayloadIndex>, LoadError> {
    Ok(if header.fields.version == 1 {
        Box::new(OldTables::new(header, payload)?)
    } else {
        Box::new(SavedLayers::new(header, payload)?)
    })
}

struct SavedLayer {
    identity: Identity,
    directory: Directory,
    segments: Vec<IndexedSegment>,
}

struct SavedLayers {
    layers: Vec<SavedLayer>,
    backend: SupportedBackend,
    statistics: Statistics,
}

impl SavedLayers {
    fn new(header: &FileHeader, payload: &[u8]) -> Result<Self, LoadError> {
        let Index { settings, layers } = Index::parse(header, payload)?;
        let sums = layers.iter().map(|(identity, segments)| {
            let mut totals = LayerTotals::default();
            segments.iter().for_each(|segment| totals.add(&segment.placement, &segment.contents));
            (*identity, totals, segments.iter().map(|segment| u64::from(segment.contents.entries)).sum())
        });
        let statistics = Statistics::of(sums, settings.key_bound());
        let layer = |(identity, segments): (_, Vec<IndexedSegment>)| SavedLayer {
            identity,
            directory: Directory::new(segments.iter().map(|segment| &segment.placement)),
            segments,
        };
        Ok(Self { layers: layers.into_iter().map(layer).collect(), backend: SupportedBackend::detect(), statistics })
    }
}

/// A placement, and the payload from its table on.
impl SegmentReader for (&Placement, &[u8]) {
    type Memory = [u8];

    #[inline(always)]
    fn placement(&self) -> &Placement {
        self.0
    }

    #[inline(always)]
    fn memory(&self) -> &[u8] {
        self.1
    }
}

/// A layer, and the whole payload.
impl<'a> LayerReader for (&'a SavedLayer, &'a [u8]) {
    type Segment = (&'a Placement, &'a [u8]);

    #[inline(always)]
    fn identity(&self) -> &Identity {
        &self.0.identity
    }

    #[inline(always)]
    fn segment_at(&self, position: u64) -> Self::Segment {
        let segment = &self.0.segments[self.0.directory.find(position)];
        (&segment.placement, &self.1[segment.offset as usize..])
    }
}

impl PayloadIndex for SavedLayers {
    fn contains_in(&self, payload: &[u8], hash: u64) -> bool {
        search::contains(self.layers.iter().rev().map(|layer| (layer, payload)), hash)
    }

    fn contains_many_in(&self, payload: &[u8], batch: &Batch<'_>, found: &mut [bool]) {
        search::contains_many(self.layers.iter().rev().map(|layer| (layer, payload)), self.backend, batch, found);
    }

    fn load_and_rate(&self, _payload: &[u8]) -> (f64, f64) {
        (self.statistics.load_factor, self.statistics.expected_rate)
    }

    fn grown_capacity(&self) -> Option<u64> {
        Some(self.statistics.capacity)
    }

    fn set_backend(&mut self, backend: SupportedBackend) {
        self.backend = backend;
    }
}

/// The layers of a version 1 payload: ordinary cuckoo tables, and where each lies.
struct OldTables {
    tables: Vec<(Searcher, Range<usize>)>,
    statistics: Statistics,
}

impl OldTables {
    fn new(header: &FileHeader, payload: &[u8]) -> Result<Self, LoadError> {
        first_geometry(header)?;
        let (mut tables, mut sums, mut rest) = (Vec::new(), Vec::<(Identity, _, _)>::new(), payload);
        for _ in 0..header.fields.layer_count {
            let (record, from_table) = OldLayerRecord::read_from_prefix(rest).map_err(|_| WRONG_LENGTH)?;
            let identity = record.identity(header, sums.last().map(|older| &older.0))?;
            let (geometry, entries) = (identity.geometry, record.entries.get());
            let length = record.counts.get().saturating_mul(SAVED_COUNT_BYTES).saturating_add(geometry.table_bytes());
            rest = usize::try_from(length).ok().and_then(|length| from_table.get(length..)).ok_or(WRONG_LENGTH)?;
            let start = payload.len() - from_table.len();
            tables.push((
                Searcher::new(geometry, SupportedBackend::detect()),
                start..start + geometry.table_bytes() as usize,
            ));
            let totals = LayerTotals {
                distinct: entries,
                slots: geometry.slots(),
                limit: geometry.slots(),
                ..LayerTotals::default()
            };
            sums.push((identity, totals, entries));
        }
        rest.is_empty()
            .then(|| Self { tables, statistics: Statistics::of(sums.into_iter(), u64::MAX) })
            .ok_or(WRONG_LENGTH)
    }
}

impl PayloadIndex for OldTables {
    fn contains_in(&self, payload: &[u8], hash: u64) -> bool {
        self.tables.iter().rev().any(|(searcher, range)| searcher.contains(&payload[range.clone()], hash))
    }

    fn contains_many_in(&self, payload: &[u8], batch: &Batch<'_>, found: &mut [bool]) {
        search::in_each_layer(
            self.tables.iter().rev(),
            self.tables[0].0.scanner.chosen_backend(),
            batch,
            found,
            |(searcher, range), hashes, answers| {
                searcher.contains_many(&payload[range.clone()], &Batch::Hashes(hashes), &mut answers[..hashes.len()]);
            },
        );
    }

    fn load_and_rate(&self, _payload: &[u8]) -> (f64, f64) {
        (self.statistics.load_factor, self.statistics.expected_rate)
    }

    fn grown_capacity(&self) -> Option<u64> {
        Some(self.statistics.capacity)
    }

    fn set_backend(&mut self, backend: SupportedBackend) {
        self.tables.iter_mut().for_each(|(searcher, _)| searcher.set_backend(backend));
    }
}
