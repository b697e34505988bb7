//! Lookups in layers of segments, written once for plain memory, saved bytes and shared memory.

use coucal_core::bits::Bits;
use coucal_core::engine;
use coucal_core::geometry::Encoding;
use coucal_core::mapping::Home;
use coucal_semisort::SemiSorted;
use coucal_simd::batch::Batch;
use coucal_simd::{SupportedBackend, pairs};

use super::identity::Identity;
use super::placement::Placement;

/// Keys of a batch that are hashed at once and then looked up in each layer.
const CHUNK: usize = 512;

/// How many keys ahead of its scan a key's buckets are prefetched.
const AHEAD: usize = 16;

/// Layers up to this size are not prefetched by inserts and removals.
pub(super) const PREFETCH_ABOVE_BYTES: u64 = coucal_core::memory::PREFETCH_ABOVE_BYTES as u64;

/// A segment as a lookup sees it.
pub(crate) trait SegmentReader: Copy {
    type Memory: Bits + ?Sized;

    fn placement(&self) -> &Placement;
    fn memory(&self) -> &Self::Memory;

    /// Runs `scan`, again if need be, until its answer can be trusted.
    #[inline(always)]
    fn validated(&self, _fingerprint: u32, scan: impl Fn() -> bool) -> bool {
        scan()
    }
}

/// A layer as a lookup sees it.
pub(crate) trait LayerReader: Copy {
    type Segment: SegmentReader;

    fn identity(&self) -> &Identity;
    fn segment_at(&self, position: u64) -> Self::Segment;
}

/// A key's two buckets in a segment.
#[derive(Clone, Copy)]
struct Probe<S> {
    segment: S,
    home: Home,
    /// The group of the bucket on side 1.
    away: u32,
}

impl<S: SegmentReader> Probe<S> {
    #[inline(always)]
    fn new(layer: impl LayerReader<Segment = S>, hash: u64) -> Self {
        let tag = layer.identity().tag(hash);
        let segment = layer.segment_at(tag.position);
        let home = segment.placement().home(layer.identity(), tag);
        Self { segment, home, away: segment.placement().mapping().group(home, 1) }
    }

    #[inline(always)]
    fn prefetch(&self, encoding: Encoding) {
        let bucket_bits = u64::from(encoding.bucket_bits(4, self.segment.placement().geometry.bits()));
        for bucket in [2 * u64::from(self.home.group), 2 * u64::from(self.away) + 1] {
            self.segment.memory().prefetch_range(bucket * bucket_bits, bucket_bits);
        }
    }

    #[inline(always)]
    fn is_match(&self, encoding: Encoding) -> bool {
        let (geometry, memory, fingerprint) =
            (self.segment.placement().geometry, self.segment.memory(), self.home.fingerprint);
        self.segment.validated(
            fingerprint,
            #[inline(always)]
            || match encoding {
                Encoding::Packed => pairs::contains(memory, geometry.bits(), [self.home.group, self.away], fingerprint),
                Encoding::SemiSorted => engine::contains(SemiSorted::<true>(geometry), memory, self.home),
            },
        )
    }
}

fn encoding(layer: &impl LayerReader) -> Encoding {
    layer.identity().geometry.shape().encoding()
}

#[inline(always)]
pub(crate) fn layer_contains(layer: impl LayerReader, hash: u64) -> bool {
    Probe::new(layer, hash).is_match(encoding(&layer))
}

/// Starts loading a key's buckets in a layer.
#[inline(always)]
pub(crate) fn prefetch(layer: impl LayerReader, hash: u64) {
    Probe::new(layer, hash).prefetch(encoding(&layer));
}

/// Looks a key up in every layer. It does not stop at a match: that branch is unpredictable, and each
/// wrong guess would keep the CPU from overlapping this lookup's cache misses with those of the next.
#[inline(always)]
pub(crate) fn contains(newest_first: impl Iterator<Item = impl LayerReader>, hash: u64) -> bool {
    newest_first.fold(false, |found, layer| found | layer_contains(layer, hash))
}

/// Looks up hashes in one layer, and hands each answer to `answer` with its position.
#[inline(always)]
fn scan(layer: impl LayerReader, encoding: Encoding, hashes: &[u64], mut answer: impl FnMut(usize, bool)) {
    let Some(&first) = hashes.first() else { return };
    let mut ring = [Probe::new(layer, first); AHEAD];
    for at in 0..hashes.len() + AHEAD {
        let slot = &mut ring[at % AHEAD];
        if at >= AHEAD {
            answer(at - AHEAD, slot.is_match(encoding));
        }
        if let Some(&hash) = hashes.get(at) {
            *slot = Probe::new(layer, hash);
            slot.prefetch(encoding);
        }
    }
}

#[inline(never)]
fn scan_layer(layer: impl LayerReader, hashes: &[u64], answers: &mut [bool; CHUNK]) {
    // Each arm gets a copy of the loop in which the layout is a constant.
    match encoding(&layer) {
        Encoding::Packed => scan(layer, Encoding::Packed, hashes, |at, found| answers[at % CHUNK] = found),
        Encoding::SemiSorted => scan(layer, Encoding::SemiSorted, hashes, |at, found| answers[at % CHUNK] = found),
    }
}

/// Looks up a batch in every layer. The newest layers hold most keys, so keys found there are left out of later passes.
#[inline(always)]
pub(crate) fn in_each_layer<L>(
    newest_first: impl Iterator<Item = L> + Clone,
    backend: SupportedBackend,
    batch: &Batch<'_>,
    found: &mut [bool],
    scan_layer: impl Fn(L, &[u64], &mut [bool; CHUNK]),
) {
    let (mut hashes, mut positions, mut answers) = ([0; CHUNK], [0u16; CHUNK], [false; CHUNK]);
    for (start, found) in (0..).step_by(CHUNK).zip(found.chunks_mut(CHUNK)) {
        let mut open = backend.hashes(batch, start, &mut hashes).len();
        (0..).zip(&mut positions[..open]).for_each(|(position, slot)| *slot = position);
        for layer in newest_first.clone() {
            scan_layer(layer, &hashes[..open], &mut answers);
            let mut kept = 0;
            for (at, &answer) in answers[..open].iter().enumerate() {
                found[usize::from(positions[at])] = answer;
                (hashes[kept % CHUNK], positions[kept % CHUNK]) = (hashes[at], positions[at]);
                kept += usize::from(!answer);
            }
            open = kept;
        }
    }
}

pub(crate) fn contains_many(
    newest_first: impl Iterator<Item = impl LayerReader> + Clone,
    backend: SupportedBackend,
    batch: &Batch<'_>,
    found: &mut [bool],
) {
    in_each_layer(newest_first, backend, batch, found, scan_layer);
}
