//! Lookups in a layer of a growing filter, where each key may lie in another segment.
//!
//! This is `coucal_core::tags` in lanes. A block of keys passes through four loops: their tags, their segments,
//! their groups there, and the scan. Segments are too small for huge pages, so in a large layer most prefetches wait
//! for a walk of the page tables. They are spread over two of the loops, which keeps the walks going all the time.

use core::ops::Deref;

use coucal_core::bits::Bits;
use coucal_core::engine;
use coucal_core::geometry::{Encoding, Geometry, Layout, Shape};
use coucal_core::mapping::Home;
use coucal_core::tags::{GOLDEN_RATIO, SegmentMapping, TagMapping};
use coucal_semisort::{SemiSorted, SemiSortedWord};

use crate::backend::SupportedBackend;
use crate::batch::BLOCK;
use crate::hashing::vectors;
use crate::lanes::{Baseline, Job, Lanes};
use crate::locate::other_group;
use crate::pairs;

/// A segment's table as a lookup sees it.
pub trait TableReader: Copy + Deref<Target: Bits> {
    /// A number that changes whenever an entry with this fingerprint may have moved. A scan is trusted only if the
    /// number is the same after it as before.
    #[inline(always)]
    fn changes(self, _fingerprint: u32) -> u64 {
        0
    }
}

impl TableReader for &[u8] {}

/// A layer as a lookup sees it.
pub trait LayerReader: Copy {
    /// The table of one of its segments.
    type Table: TableReader;

    /// How it makes tags.
    fn tags(&self) -> &TagMapping;

    /// The layout of all of its segments.
    fn encoding(&self) -> Encoding;

    /// A function that gives the segment at a position. It holds what it needs, which a loop can then keep in registers.
    fn segment_finder(self) -> impl Fn(u64) -> (SegmentMapping, Self::Table) + Copy;
}

/// The size of a group in bytes, for fingerprints of this width.
#[inline(always)]
fn group_bytes<V: Lanes>(encoding: Encoding, widths: V) -> V {
    match encoding {
        Encoding::Packed => widths,
        Encoding::SemiSorted => widths.sub(V::splat(1)),
    }
}

/// The keys' home groups in their segments, and the [windows](pairs::windows) that hold their buckets.
#[inline(always)]
fn in_segment<V: Lanes>(encoding: Encoding, positions: V, fingerprints: V, groups: V, widths: V) -> (V, [V; 2]) {
    let homes = positions.scale(groups);
    (homes, pairs::windows([homes, other_group(homes, fingerprints, groups)], group_bytes(encoding, widths)))
}

/// A key in its segment.
#[derive(Clone, Copy)]
struct Probe<T> {
    table: T,
    home: Home,
    groups: u64,
    width: u32,
    windows: [u64; 2],
}

impl<T: TableReader> Probe<T> {
    #[inline(always)]
    fn new(layer: impl LayerReader<Table = T>, encoding: Encoding, hash: u64) -> Self {
        let tag = layer.tags().tag(hash);
        let (mapping, table) = layer.segment_finder()(tag.position);
        let (home, groups, width) =
            (mapping.home(layer.tags(), tag), mapping.geometry.groups(), mapping.geometry.bits());
        let (_, windows) =
            in_segment(encoding, tag.position << mapping.depth, home.fingerprint.into(), groups, width.into());
        Self { table, home, groups, width, windows }
    }

    #[inline(always)]
    fn prefetch(&self) {
        self.windows.into_iter().for_each(|window| self.table.prefetch_window(window));
    }

    #[inline(always)]
    fn is_match<V: Lanes>(&self, encoding: Encoding) -> bool {
        loop {
            let (before, found) = (self.table.changes(self.home.fingerprint), self.scan::<V>(encoding));
            // Hits and misses take the same branch, so a mix of them costs no mispredictions.
            if self.table.changes(self.home.fingerprint) == before {
                return found;
            }
        }
    }

    #[inline(always)]
    fn scan<V: Lanes>(&self, encoding: Encoding) -> bool {
        match encoding {
            Encoding::Packed => pairs::contains::<V, _>(&*self.table, self.width, self.windows, self.home.fingerprint),
            Encoding::SemiSorted => {
                let geometry = Geometry::new(Shape::standard(Layout::SemiSorted), self.width, self.groups)
                    .expect("it is a segment's");
                match SemiSortedWord::<0>::new(geometry) {
                    Some(codec) => engine::contains(codec, &*self.table, self.home),
                    None => engine::contains(SemiSorted::<true>(geometry), &*self.table, self.home),
                }
            }
        }
    }
}

/// Looks a key up in one layer, inline and with no dispatch on the backend.
#[inline(always)]
pub fn layer_contains(layer: impl LayerReader, hash: u64) -> bool {
    Probe::new(layer, layer.encoding(), hash).is_match::<Baseline>(layer.encoding())
}

/// Starts loading a key's buckets in a layer.
#[inline(always)]
pub fn prefetch(layer: impl LayerReader, hash: u64) {
    Probe::new(layer, layer.encoding(), hash).prefetch();
}

/// [`TagMapping::rotation`].
#[inline(always)]
pub(crate) fn rotation<V: Lanes>(layer: &TagMapping, fingerprints: V) -> V {
    let (spread, groups) = (fingerprints.mul32_by_64(GOLDEN_RATIO), V::splat(layer.mapping.groups.into()));
    spread.shr(32).mul32(groups).add(spread.mul32(groups).shr(32))
}

/// The positions of rotated homes and their fractions, of which only the low 32 bits count.
#[inline(always)]
pub(crate) fn position<V: Lanes>(layer: &TagMapping, homes: V, fractions: V) -> V {
    let of_fractions = fractions.mul32(V::splat(layer.step >> 32)).add(fractions.mul32(V::splat(layer.step)).shr(32));
    homes.mul32_by_64(layer.step).add(of_fractions)
}

/// The keys' positions, and their fingerprints with the rotated home above them.
#[inline(always)]
pub(crate) fn tags<V: Lanes>(layer: &TagMapping, hashes: V) -> (V, V) {
    let groups = V::splat(layer.mapping.groups.into());
    let fingerprints = hashes.and(V::splat(layer.mapping.fingerprint_mask.into())).at_least_one();
    let rotation = rotation(layer, fingerprints);
    let homes = hashes.scale(groups).add(rotation.shr(32)).wrap(groups);
    (position(layer, homes, rotation), homes.shl(layer.bits).or(fingerprints))
}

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
    #[inline(always)]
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

    #[inline(always)]
    fn prefetch(&self, at: usize, side: usize) {
        self.tables[at].prefetch_window(self.windows[side][at]);
    }

    /// Meanwhile it prefetches side 0 of an `earlier` block.
    #[inline(always)]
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

    #[inline(always)]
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

struct BatchJob<'a, L> {
    layer: L,
    hashes: &'a [[u64; BLOCK]],
    found: &'a mut [[bool; BLOCK]],
}

impl<L: LayerReader> BatchJob<'_, L> {
    #[inline(always)]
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
    #[inline(always)]
    fn run<V: Lanes>(self) {
        match self.layer.encoding() {
            Encoding::Packed => self.scan::<V>(Encoding::Packed),
            Encoding::SemiSorted => self.scan::<V>(Encoding::SemiSorted),
        }
    }
}

struct SingleJob<I>(I, u64);

impl<I: Iterator<Item: LayerReader>> Job for SingleJob<I> {
    type Output = bool;

    /// It does not stop at a match: that branch is unpredictable, and each wrong guess would keep the CPU
    /// from overlapping this lookup's cache misses with those of the next.
    #[inline(always)]
    fn run<V: Lanes>(self) -> bool {
        const PACKED: Encoding = Encoding::Packed;
        let Self(mut layers, hash) = self;
        let Some(newest) = layers.next() else { return false };
        if newest.encoding() != PACKED {
            return layers
                .fold(semi_sorted_contains(newest, hash), |found, layer| found | semi_sorted_contains(layer, hash));
        }
        let first = Probe::new(newest, PACKED, hash);
        let Some(older) = layers.next() else { return first.is_match::<V>(PACKED) };
        first.prefetch();
        let second = Probe::new(older, PACKED, hash);
        second.prefetch();
        let mut found = false;
        for layer in layers {
            found |= Probe::new(layer, PACKED, hash).is_match::<V>(PACKED);
        }
        found | second.is_match::<V>(PACKED) | first.is_match::<V>(PACKED)
    }
}

#[inline(never)]
fn semi_sorted_contains(layer: impl LayerReader, hash: u64) -> bool {
    Probe::new(layer, Encoding::SemiSorted, hash).is_match::<u64>(Encoding::SemiSorted)
}

impl SupportedBackend {
    /// Whether any of the layers matches a key.
    #[inline(always)]
    pub fn layers_contain(self, layers: impl Iterator<Item: LayerReader>, hash: u64) -> bool {
        self.run_with_bit_instructions(SingleJob(layers, hash))
    }

    /// Looks up whole blocks of hashes in one layer. `found` must be at least as long.
    pub fn scan_layer(self, layer: impl LayerReader, hashes: &[[u64; BLOCK]], found: &mut [[bool; BLOCK]]) {
        self.run_with_bit_instructions(BatchJob { layer, hashes, found });
    }
}
