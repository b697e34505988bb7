//! Batch lookups in all layers of a filter, whether in plain memory, saved bytes or shared memory.

use coucal_simd::SupportedBackend;
use coucal_simd::batch::{BLOCK, Batch};
use coucal_simd::segments::{self, LayerReader};

/// Keys of a batch that are hashed at once and then looked up in each layer. The pipeline restarts for each such chunk.
const LONG_CHUNK: usize = 2048;

/// Batches up to this length get smaller buffers, which are quicker to set up.
const SHORT_CHUNK: usize = 512;

/// Fewer keys than this are looked up one by one, which needs no large buffers.
const SHORT_BATCH: usize = 12;

/// The same in a large table, where they are prefetched first. More keys take less time as a padded block.
const SHORT_PREFETCHED_BATCH: usize = 22;

/// Looks up a batch in every layer. The newest layers hold most keys, so keys found there are left out of later passes.
///
/// `scan_layer` is given whole blocks, of which the last is padded.
#[inline(always)]
pub(crate) fn in_each_layer<L>(
    newest_first: impl Iterator<Item = L> + Clone,
    backend: SupportedBackend,
    batch: &Batch<'_>,
    found: &mut [bool],
    scan_layer: impl Fn(L, &[[u64; BLOCK]], &mut [[bool; BLOCK]]),
) {
    if found.len() <= SHORT_CHUNK {
        in_chunks::<L, SHORT_CHUNK>(newest_first, backend, batch, found, scan_layer);
    } else {
        in_chunks::<L, LONG_CHUNK>(newest_first, backend, batch, found, scan_layer);
    }
}

#[inline(never)]
fn in_chunks<L, const CHUNK: usize>(
    newest_first: impl Iterator<Item = L> + Clone,
    backend: SupportedBackend,
    batch: &Batch<'_>,
    found: &mut [bool],
    scan_layer: impl Fn(L, &[[u64; BLOCK]], &mut [[bool; BLOCK]]),
) {
    // As one tuple, these would take twice the stack in an unoptimised build.
    let mut hashes = [0; CHUNK];
    let mut positions = [0u16; CHUNK];
    let mut answers = [false; CHUNK];
    for (start, found) in (0..).step_by(CHUNK).zip(found.chunks_mut(CHUNK)) {
        let mut open = backend.hashes(batch, start, &mut hashes).len();
        for (layers_done, layer) in newest_first.clone().enumerate() {
            if layers_done != 0 {
                let mut kept = 0;
                for (at, &answer) in answers[..open].iter().enumerate() {
                    let position = if layers_done == 1 { at as u16 } else { positions[at] };
                    (hashes[kept % CHUNK], positions[kept % CHUNK]) = (hashes[at], position);
                    kept += usize::from(!answer);
                }
                open = kept;
            }
            let blocks = open.div_ceil(BLOCK);
            scan_layer(layer, &hashes.as_chunks().0[..blocks], &mut answers.as_chunks_mut().0[..blocks]);
            if layers_done == 0 {
                found.copy_from_slice(&answers[..open]);
            } else {
                answers[..open].iter().zip(&positions).for_each(|(&answer, &at)| found[usize::from(at)] = answer);
            }
        }
    }
}

#[inline(always)]
pub(crate) fn prefetch(layers: impl Iterator<Item: LayerReader>, hash: u64) {
    layers.for_each(|layer| segments::prefetch(layer, hash));
}

pub(crate) fn contains_many(
    newest_first: impl Iterator<Item: LayerReader> + Clone,
    backend: SupportedBackend,
    is_large: bool,
    batch: &Batch<'_>,
    found: &mut [bool],
) {
    if found.len() < if is_large { SHORT_PREFETCHED_BATCH } else { SHORT_BATCH } {
        let buffer = &mut [0; BLOCK];
        let hashes = batch.prefetched(0, buffer, is_large, |hash| prefetch(newest_first.clone(), hash));
        for (answer, &hash) in found.iter_mut().zip(hashes) {
            *answer = backend.layers_contain(newest_first.clone(), hash);
        }
    } else {
        in_each_layer(newest_first, backend, batch, found, |layer, hashes, found| {
            backend.scan_layer(layer, hashes, found)
        });
    }
}
