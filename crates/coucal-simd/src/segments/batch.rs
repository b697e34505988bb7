//! Batch lookups in one layer.
//!
//! A block of keys passes through four loops: their tags, their segments, their groups there, and the scan.
//! Segments are too small for huge pages, so in a large layer most prefetches wait for a walk of the page tables.
//! They are spread over two of the loops, which keeps the walks going all the time.

use coucal_core::bits::Bits;
use coucal_core::geometry::Encoding;
use coucal_core::mapping::Home;
use coucal_core::tags::SegmentMapping;

use super::probe::{Probe, in_segment};
use super::tags::tags;
use super::{LayerReader, TableReader};
use crate::batch::BLOCK;
use crate::hashing::vectors;
use crate::lanes::{Job, Lanes};

/// A block of keys on its way through a layer. Each array has a field of [`Probe`] for every key.
#[repr(align(64))]
struct Block<T> {
    /// Positions: first in the layer, and then in the segment. Only a semi-sorted scan needs them turned into homes.
    homes: [u64; BLOCK],
    fingerprints: [u64; BLOCK],
    groups: [u64; BLOCK],
    widths: [u64; BLOCK],
    windows: [[u64; BLOCK]; 2],
    tables: [T; BLOCK],
}

impl<T: TableReader> Block<T> {
    #[cfg_attr(optimised, inline(always))]
    fn new(any: T) -> Self {
        let zeros = [0; BLOCK];
        Self {
            homes: zeros,
            fingerprints: zeros,
            groups: zeros,
            widths: zeros,
            windows: [zeros; 2],
            tables: [any; BLOCK],
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn prefetch(&self, at: usize, side: usize) {
        self.tables[at].prefetch_window(self.windows[side][at]);
    }

    /// Meanwhile it prefetches side 0 of an `earlier` block.
    #[cfg_attr(optimised, inline(always))]
    fn locate<V: Lanes>(
        &mut self,
        layer: impl LayerReader<Table = T>,
        encoding: Encoding,
        hashes: &[u64; BLOCK],
        earlier: &Self,
    ) {
        let (tag_mapping, segment_at) = (*layer.tags(), layer.segment_finder());
        for at in vectors::<V, BLOCK>() {
            let (positions, fingerprints) = tags(&tag_mapping, V::load(&hashes[at..]));
            positions.store(&mut self.homes[at..]);
            fingerprints.store(&mut self.fingerprints[at..]);
        }
        for at in 0..BLOCK {
            let (SegmentMapping { geometry, fingerprint_mask, depth }, table) = segment_at(self.homes[at]);
            earlier.prefetch(at, 0);
            self.homes[at] <<= depth;
            self.fingerprints[at] &= u64::from(fingerprint_mask);
            (self.groups[at], self.widths[at], self.tables[at]) = (geometry.groups(), geometry.bits().into(), table);
        }
        for at in vectors::<V, BLOCK>() {
            let (positions, fingerprints) = (V::load(&self.homes[at..]), V::load(&self.fingerprints[at..]));
            let (groups, widths) = (V::load(&self.groups[at..]), V::load(&self.widths[at..]));
            let (homes, [first, second]) = in_segment(encoding, positions, fingerprints, groups, widths);
            if encoding == Encoding::SemiSorted {
                homes.store(&mut self.homes[at..]);
            }
            first.store(&mut self.windows[0][at..]);
            second.store(&mut self.windows[1][at..]);
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn probe(&self, at: usize) -> Probe<T> {
        Probe {
            table: self.tables[at],
            home: Home { group: self.homes[at] as u32, fingerprint: self.fingerprints[at] as u32 },
            groups: self.groups[at],
            width: self.widths[at] as u32,
            windows: [self.windows[0][at], self.windows[1][at]],
        }
    }
}

pub(super) struct BatchJob<'a, L> {
    pub(super) layer: L,
    pub(super) hashes: &'a [[u64; BLOCK]],
    pub(super) found: &'a mut [[bool; BLOCK]],
}

impl<L: LayerReader> BatchJob<'_, L> {
    #[cfg_attr(optimised, inline(always))]
    fn scan<V: Lanes>(self, encoding: Encoding) {
        let Self { layer, hashes, found } = self;
        let (_, any) = layer.segment_finder()(0);
        let [mut scanned, mut fetched, mut located] =
            [&mut Block::new(any), &mut Block::new(any), &mut Block::new(any)];
        for step in 0..hashes.len() + 2 {
            let is_fetching = (1..=hashes.len()).contains(&step);
            match hashes.get(step) {
                // Until the first block is located, this prefetches the start of some table, which does no harm.
                Some(hashes) => located.locate::<V>(layer, encoding, hashes, fetched),
                None if is_fetching => (0..BLOCK).for_each(|at| fetched.prefetch(at, 0)),
                None => {}
            }
            match step.checked_sub(2) {
                Some(block) => {
                    for (at, answer) in found[block].iter_mut().enumerate() {
                        fetched.prefetch(at, 1);
                        *answer = scanned.probe(at).is_match::<V>(encoding);
                    }
                }
                None if is_fetching => (0..BLOCK).for_each(|at| fetched.prefetch(at, 1)),
                None => {}
            }
            (scanned, fetched, located) = (fetched, located, scanned);
        }
    }
}

impl<L: LayerReader> Job for BatchJob<'_, L> {
    type Output = ();

    /// Each arm gets a copy of the loops in which the layout is a constant.
    #[cfg_attr(optimised, inline(always))]
    fn run<V: Lanes>(self) {
        match self.layer.encoding() {
            Encoding::Packed => self.scan::<V>(Encoding::Packed),
            Encoding::SemiSorted => self.scan::<V>(Encoding::SemiSorted),
        }
    }
}
