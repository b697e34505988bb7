//! Batch lookups, written once for every vector: hash and locate a block of keys, then scan the
//! block before it while the new one's buckets are fetched.

use coucal_core::batch::{BLOCK, Batch, PREFETCH_ABOVE_BYTES};

use crate::hash;
use crate::lanes::{Lanes, MAX_LANES};
use crate::locate::{Buckets, Spots};
use crate::scan::Scan;

/// Looks up one key.
#[inline(always)]
pub(crate) fn contains<S: Scan>(buckets: &Buckets<'_>, hash: u64) -> bool {
    let mut spots = buckets.spots::<1>();
    spots.locate(0, hash);
    S::both::<u64, 1>(&spots, 0) != 0
}

/// Looks up a batch, with one answer in `found` for each key.
#[inline(always)]
pub(crate) fn contains_many<V: Lanes, S: Scan>(buckets: Buckets<'_>, batch: Batch<'_>, found: &mut [bool]) {
    let far = buckets.size_in_bytes() > PREFETCH_ABOVE_BYTES;
    let (blocks, rest) = found.as_chunks_mut::<BLOCK>();
    let rest_start = blocks.len() * BLOCK;
    if !blocks.is_empty() {
        let [mut current, mut next] = [&mut buckets.spots::<BLOCK>(), &mut buckets.spots::<BLOCK>()];
        let mut hashes = [0; BLOCK];
        if far {
            locate::<V, BLOCK>(current, batch, 0, &mut hashes);
            (0..BLOCK).for_each(|at| current.prefetch(at));
        }
        for (start, answers) in (0..).step_by(BLOCK).zip(blocks) {
            if !far {
                locate::<V, BLOCK>(current, batch, start, &mut hashes);
            } else if start + BLOCK < rest_start {
                locate::<V, BLOCK>(next, batch, start + BLOCK, &mut hashes);
                scan::<V, S, BLOCK>(current, answers, Some(next));
                core::mem::swap(&mut current, &mut next);
                continue;
            }
            scan::<V, S, BLOCK>(current, answers, None);
        }
    }

    // Short batches, and the end of long ones, go by steps that need no large buffers.
    const STEP: usize = MAX_LANES;
    let (steps, singles) = rest.as_chunks_mut::<STEP>();
    let singles_start = rest_start + steps.len() * STEP;
    for (start, answers) in (rest_start..).step_by(STEP).zip(steps) {
        let mut spots = buckets.spots::<STEP>();
        locate::<V, STEP>(&mut spots, batch, start, &mut [0; STEP]);
        scan::<V, S, STEP>(&spots, answers, None);
    }
    if !singles.is_empty() {
        for (answer, &hash) in singles.iter_mut().zip(batch.hashes(singles_start, &mut [0; STEP])) {
            *answer = contains::<S>(&buckets, hash);
        }
    }
}

/// Hashes and locates the `N` keys from `start` on.
#[inline(always)]
fn locate<V: Lanes, const N: usize>(spots: &mut Spots<'_, N>, batch: Batch<'_>, start: usize, buffer: &mut [u64; N]) {
    let vectors = || (0..N / V::COUNT).map(|vector| vector * V::COUNT);
    let hashes: &[u64] = match batch {
        Batch::Words { words, seed } if V::HASHES => {
            let (words, seed_mask) = (&words[start..start + N], hash::seed_mask(seed));
            for at in vectors() {
                hash::begin(V::load(&words[at..]), seed_mask).store(&mut buffer[at..]);
            }
            for at in vectors() {
                hash::finish(V::load(&buffer[at..])).store(&mut buffer[at..]);
            }
            buffer
        }
        Batch::Hashes(hashes) => &hashes[start..],
        _ => batch.hashes(start, buffer),
    };
    let hashes = &hashes[..N];
    for at in vectors() {
        spots.locate(at, V::load(&hashes[at..]));
    }
}

/// Scans located keys. Prefetches for the keys `ahead` are spread among the scans, so that the
/// memory system is never idle and never flooded.
#[inline(always)]
fn scan<V: Lanes, S: Scan, const N: usize>(
    spots: &Spots<'_, N>,
    answers: &mut [bool; N],
    ahead: Option<&Spots<'_, N>>,
) {
    for at in (0..N / V::COUNT).map(|vector| vector * V::COUNT) {
        if let Some(ahead) = ahead {
            (at..at + V::COUNT).for_each(|key| ahead.prefetch(key));
        }
        S::both::<V, N>(spots, at).store_nonzero(&mut answers[at..]);
    }
}
