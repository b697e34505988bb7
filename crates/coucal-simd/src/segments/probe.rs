//! One key in its segment: where its buckets are, and their scan.

use coucal_core::bits::Bits;
use coucal_core::engine;
use coucal_core::geometry::{Encoding, Geometry, Layout, Shape};
use coucal_core::mapping::Home;
use coucal_semisort::{SemiSorted, either_holds};

use super::{LayerReader, TableReader};
use crate::lanes::Lanes;
use crate::locate::other_group;
use crate::pairs;

/// The size of a group in bytes, for fingerprints of this width.
#[cfg_attr(optimised, inline(always))]
fn group_bytes<V: Lanes>(encoding: Encoding, widths: V) -> V {
    match encoding {
        Encoding::Packed => widths,
        Encoding::SemiSorted => widths.sub(V::splat(1)),
    }
}

/// The keys' home groups in their segments, and the [windows](pairs::windows) that hold their buckets.
#[cfg_attr(optimised, inline(always))]
pub(super) fn in_segment<V: Lanes>(
    encoding: Encoding,
    positions: V,
    fingerprints: V,
    groups: V,
    widths: V,
) -> (V, [V; 2]) {
    let homes = positions.scale(groups);
    (homes, pairs::windows([homes, other_group(homes, fingerprints, groups)], group_bytes(encoding, widths)))
}

/// A key in its segment.
#[derive(Clone, Copy)]
pub(super) struct Probe<T> {
    pub(super) table: T,
    pub(super) home: Home,
    pub(super) groups: u64,
    pub(super) width: u32,
    pub(super) windows: [u64; 2],
}

impl<T: TableReader> Probe<T> {
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn new(layer: impl LayerReader<Table = T>, encoding: Encoding, hash: u64) -> Self {
        let tag = layer.tags().tag(hash);
        let (mapping, table) = layer.segment_finder()(tag.position);
        let (home, groups, width) =
            (mapping.home(layer.tags(), tag), mapping.geometry.groups(), mapping.geometry.bits());
        let (_, windows) =
            in_segment(encoding, tag.position << mapping.depth, home.fingerprint.into(), groups, width.into());
        Self { table, home, groups, width, windows }
    }

    #[cfg_attr(optimised, inline(always))]
    pub(super) fn prefetch(&self) {
        self.windows.into_iter().for_each(|window| self.table.prefetch_window(window));
    }

    #[cfg_attr(optimised, inline(always))]
    pub(super) fn is_match<V: Lanes>(&self, encoding: Encoding) -> bool {
        loop {
            let (before, found) = (self.table.changes(self.home.fingerprint), self.scan::<V>(encoding));
            // Hits and misses take the same branch, so a mix of them costs no mispredictions.
            if self.table.changes(self.home.fingerprint) == before {
                return found;
            }
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn scan<V: Lanes>(&self, encoding: Encoding) -> bool {
        match encoding {
            Encoding::Packed => pairs::contains::<V, _>(&*self.table, self.width, self.windows, self.home.fingerprint),
            Encoding::SemiSorted => {
                // A group is `width - 1` bytes. If its buckets fit in words, both windows start where their groups do.
                let starts = [8 * self.windows[0], 8 * self.windows[1] + 4 * u64::from(self.width - 1)];
                let buckets = || [self.table.read(starts[0]), self.table.read(starts[1])];
                either_holds(self.width, buckets, self.home.fingerprint).unwrap_or_else(|| self.scan_wide_buckets())
            }
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn scan_wide_buckets(&self) -> bool {
        let geometry =
            Geometry::new(Shape::standard(Layout::SemiSorted), self.width, self.groups).expect("it is a segment's");
        engine::contains(SemiSorted::<true>(geometry), &*self.table, self.home)
    }
}
