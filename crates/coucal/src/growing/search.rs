//! Batch lookups in all layers of a filter, whether in plain memory, saved bytes or shared memory.

use coucal_simd::SupportedBackend;
use coucal_simd::batch::{BLOCK, Batch};
use coucal_simd::segments::LayerReader;

/// Keys of a batch that are hashed at once and then looked up in each layer.
const CHUNK: usize = 1024;

/// Fewer keys than this are looked up one by one, which needs no buffers.
const SHORT_BATCH: usize = 12;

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
    let (mut hashes, mut positions, mut answers) = ([0; CHUNK], [0u16; CHUNK], [false; CHUNK]);
    for (start, found) in (0..).step_by(CHUNK).zip(found.chunks_mut(CHUNK)) {
        let mut open = backend.hashes(batch, start, &mut hashes).len();
        let mut layers = newest_first.clone().peekable();
        let mut is_newest = true;
        while let Some(layer) = layers.next() {
            let blocks = open.div_ceil(BLOCK);
            scan_layer(layer, &hashes.as_chunks().0[..blocks], &mut answers.as_chunks_mut().0[..blocks]);
            let answers = &answers[..open];
            if core::mem::take(&mut is_newest) {
                found.copy_from_slice(answers);
                (0..).zip(&mut positions[..open]).for_each(|(position, slot)| *slot = position);
            } else {
                answers.iter().zip(&positions).for_each(|(&answer, &at)| found[usize::from(at)] = answer);
            }
            if layers.peek().is_some() {
                open = 0;
                for (at, &answer) in answers.iter().enumerate() {
                    (hashes[open % CHUNK], positions[open % CHUNK]) = (hashes[at], positions[at]);
                    open += usize::from(!answer);
                }
            }
        }
    }
}

pub(crate) fn contains_many(
    newest_first: impl Iterator<Item: LayerReader> + Clone,
    backend: SupportedBackend,
    batch: &Batch<'_>,
    found: &mut [bool],
) {
    if found.len() < SHORT_BATCH {
        for (answer, &hash) in found.iter_mut().zip(batch.hashes(0, &mut [0; SHORT_BATCH])) {
            *answer = backend.layers_contain(newest_first.clone(), hash);
        }
    } else {
        in_each_layer(newest_first, backend, batch, found, |layer, hashes, found| {
            backend.scan_layer(layer, hashes, found)
        });
    }
}
