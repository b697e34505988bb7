//! Lookups in a saved growing filter of any version, where it lies.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;

use coucal_core::geometry::Encoding;
use coucal_core::memory::stays_in_cache;
use coucal_core::tags::{SegmentMapping, TagMapping};
use coucal_simd::SupportedBackend;
use coucal_simd::batch::Batch;
use coucal_simd::segments::LayerReader;

use super::index::{Index, IndexedSegment, first_geometry};
use super::version1::OldLayerRecord;
use crate::error::{LoadError, WRONG_LENGTH};
use crate::format::{FileHeader, PayloadIndex, counts};
use crate::kinds::cuckoo::search::Searcher;
use crate::kinds::growing::hash_space::HashSpace;
use crate::kinds::growing::layer::Directory;
use crate::kinds::growing::search;
use crate::kinds::growing::totals::{LayerTotals, Statistics};

/// Reads just enough of a payload to search it.
pub(crate) fn index_saved(header: &FileHeader, payload: &[u8]) -> Result<Box<dyn PayloadIndex>, LoadError> {
    Ok(if header.version == 1 {
        Box::new(OldTables::new(header, payload)?)
    } else {
        Box::new(SavedLayers::new(header, payload)?)
    })
}

#[derive(Clone)]
struct SavedLayer {
    hash_space: HashSpace,
    directory: Directory,
    segments: Vec<IndexedSegment>,
}

#[derive(Clone)]
struct SavedLayers {
    layers: Vec<SavedLayer>,
    backend: SupportedBackend,
    statistics: Statistics,
}

impl SavedLayers {
    fn new(header: &FileHeader, payload: &[u8]) -> Result<Self, LoadError> {
        let Index { settings, layers } = Index::parse(header, payload)?;
        let sums = layers.iter().map(|(hash_space, segments)| {
            let mut totals = LayerTotals::default();
            segments.iter().for_each(|segment| totals.add(&segment.placement, &segment.contents));
            (*hash_space, totals, segments.iter().map(|segment| u64::from(segment.contents.entries)).sum())
        });
        let statistics = Statistics::of(sums, settings.key_bound());
        let layer = |(hash_space, segments): (_, Vec<IndexedSegment>)| SavedLayer {
            hash_space,
            directory: Directory::new(segments.iter().map(|segment| &segment.placement)),
            segments,
        };
        Ok(Self { layers: layers.into_iter().map(layer).collect(), backend: SupportedBackend::detect(), statistics })
    }
}

#[derive(Clone, Copy)]
struct LayerView<'a> {
    layer: &'a SavedLayer,
    payload: &'a [u8],
}

impl<'a> LayerReader for LayerView<'a> {
    /// The payload from the segment's table on.
    type Table = &'a [u8];

    #[inline(always)]
    fn tags(&self) -> &TagMapping {
        &self.layer.hash_space.tags
    }

    #[inline(always)]
    fn encoding(&self) -> Encoding {
        self.layer.hash_space.geometry.shape().encoding()
    }

    #[inline(always)]
    fn segment_finder(self) -> impl Fn(u64) -> (SegmentMapping, Self::Table) + Copy {
        let (find, segments) = (self.layer.directory.finder(), self.layer.segments.as_slice());
        #[inline(always)]
        move |position| {
            let segment = &segments[find(position)];
            (segment.placement.mapping(), &self.payload[segment.offset as usize..])
        }
    }
}

impl PayloadIndex for SavedLayers {
    fn contains_in(&self, payload: &[u8], hash: u64) -> bool {
        self.backend.layers_contain(self.layers.iter().rev().map(|layer| LayerView { layer, payload }), hash)
    }

    fn contains_many_in(&self, payload: &[u8], batch: &Batch<'_>, found: &mut [bool]) {
        search::contains_many(
            self.layers.iter().rev().map(|layer| LayerView { layer, payload }),
            self.backend,
            !stays_in_cache(payload.len()),
            batch,
            found,
        );
    }

    fn load_and_rate(&self, _payload: &[u8]) -> (f64, f64) {
        self.statistics.load_and_rate
    }

    fn grown_capacity(&self) -> Option<u64> {
        Some(self.statistics.capacity)
    }

    fn set_backend(&mut self, backend: SupportedBackend) {
        self.backend = backend;
    }

    fn prefetch_in(&self, payload: &[u8], hash: u64) {
        search::prefetch(self.layers.iter().rev().map(|layer| LayerView { layer, payload }), hash);
    }
}

/// The layers of a version 1 payload: ordinary cuckoo tables, and where each lies.
#[derive(Clone)]
struct OldTables {
    tables: Vec<(Searcher, Range<usize>)>,
    statistics: Statistics,
}

impl OldTables {
    fn new(header: &FileHeader, payload: &[u8]) -> Result<Self, LoadError> {
        first_geometry(header)?;
        let (mut tables, mut sums, mut rest) = (Vec::new(), Vec::<(HashSpace, _, _)>::new(), payload);
        for _ in 0..header.fields.layer_count {
            let (&record, from_table) = rest.split_first_chunk().ok_or(WRONG_LENGTH)?;
            let record = OldLayerRecord::new(record);
            let hash_space = record.hash_space(header, sums.last().map(|older| &older.0))?;
            let (geometry, entries) = (hash_space.geometry, record.entries);
            let length = record.counts.saturating_mul(counts::SAVED_BYTES).saturating_add(geometry.table_bytes());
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
            sums.push((hash_space, totals, entries));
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
                searcher.contains_many(
                    &payload[range.clone()],
                    &Batch::Hashes(hashes.as_flattened()),
                    answers.as_flattened_mut(),
                );
            },
        );
    }

    fn load_and_rate(&self, _payload: &[u8]) -> (f64, f64) {
        self.statistics.load_and_rate
    }

    fn grown_capacity(&self) -> Option<u64> {
        Some(self.statistics.capacity)
    }

    fn set_backend(&mut self, backend: SupportedBackend) {
        self.tables.iter_mut().for_each(|(searcher, _)| searcher.set_backend(backend));
    }

    fn prefetch_in(&self, payload: &[u8], hash: u64) {
        self.tables.iter().for_each(|(searcher, range)| searcher.prefetch(&payload[range.clone()], hash));
    }
}
