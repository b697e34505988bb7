//! Lookups in the layers of a growing filter, where each key may lie in another segment.

mod batch;
mod probe;
mod rebuild;
mod tags;

use core::ops::Deref;

use coucal_core::bits::Bits;
use coucal_core::geometry::Encoding;
use coucal_core::tags::{SegmentMapping, TagMapping};

use crate::backend::SupportedBackend;
use crate::batch::BLOCK;
use crate::lanes::{Baseline, Job, Lanes};
use batch::BatchJob;
use probe::Probe;

/// A segment's table as a lookup sees it.
pub trait TableReader: Copy + Deref<Target: Bits> {
    /// A number that changes whenever an entry with this fingerprint may have moved. A scan is trusted only if the
    /// number is the same after it as before.
    #[inline(always)]
    fn changes(self, _fingerprint: u32) -> u64 {
        0
    }

    /// Starts loading what `changes` reads.
    #[inline(always)]
    fn prefetch_changes(self, _fingerprint: u32) {}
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

/// Looks a key up in one layer, inline and with no dispatch on the backend.
#[inline(always)]
pub fn layer_contains(layer: impl LayerReader, hash: u64) -> bool {
    Probe::new(layer, layer.encoding(), hash).is_match::<Baseline>(layer.encoding())
}

/// Starts loading a key's buckets in a layer.
#[inline(always)]
pub fn prefetch(layer: impl LayerReader, hash: u64) {
    let probe = Probe::new(layer, layer.encoding(), hash);
    probe.prefetch();
    probe.table.prefetch_changes(probe.home.fingerprint);
}

struct SingleJob<I>(I, u64);

impl<I: Iterator<Item: LayerReader>> Job for SingleJob<I> {
    type Output = bool;

    /// It does not stop at a match: that branch is unpredictable, and each wrong guess would keep the CPU
    /// from overlapping this lookup's cache misses with those of the next. For the same reason the two newest layers,
    /// which are the large ones, are prefetched first and scanned last. All layers have one layout.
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
