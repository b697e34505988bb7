//! Batch lookups, written once for every vector.

use core::mem::MaybeUninit;

use coucal_core::memory::PREFETCH_ABOVE_BYTES;

use crate::batch::{BLOCK, Batch};
use crate::hash;
use crate::hashing::{Buffer, hash_block, hash_block_out_of_line, prefetch_later_keys, vectors, widened};
use crate::lanes::{Lanes, MAX_LANES};
use crate::locate::{LocatedKeys, ScannedTable};
use crate::scan::Scan;

/// Looks up one key.
#[inline(always)]
pub(crate) fn contains<S: Scan>(buckets: ScannedTable<'_>, hash: u64) -> bool {
    let mut room = MaybeUninit::uninit();
    let mut keys = S::prepare(buckets).located_keys::<1>(&mut room);
    keys.locate(0, hash);
    S::scan_one(&keys)
}

/// Looks up a batch, with one answer in `found` for each key.
#[inline(always)]
pub(crate) fn contains_many<V: Lanes, S: Scan>(buckets: ScannedTable<'_>, batch: Batch<'_>, found: &mut [bool]) {
    let buckets = S::prepare(buckets);
    let (blocks, rest) = found.as_chunks_mut::<BLOCK>();
    // The widest lanes are only given tables that need no prefetching.
    if V::COUNT < MAX_LANES && buckets.size_in_bytes() > PREFETCH_ABOVE_BYTES {
        overlapped::<V, S, true>(buckets, batch, blocks);
    } else if V::COUNT > 1 {
        overlapped::<V, S, false>(buckets, batch, blocks);
    } else {
        staged::<V, S, BLOCK>(buckets, batch, 0, blocks);
    }
    contains_few::<V, S>(buckets, batch, blocks.len() * BLOCK, rest);
}

/// Looks up less than a block, from key `start` on, in steps that need no large buffers.
///
/// It uses `V::Hashing` throughout: a vector load of freshly stored scalars defeats store forwarding.
#[inline(always)]
pub(crate) fn contains_few<V: Lanes, S: Scan>(
    buckets: ScannedTable<'_>,
    batch: Batch<'_>,
    start: usize,
    found: &mut [bool],
) {
    let buckets = S::prepare(buckets);
    let (steps, singles) = found.as_chunks_mut::<MAX_LANES>();
    staged::<V::Hashing, S, MAX_LANES>(buckets, batch, start, steps);
    if !singles.is_empty() {
        let mut buffer = [0; MAX_LANES];
        for (answer, &hash) in singles.iter_mut().zip(batch.hashes(start + steps.len() * MAX_LANES, &mut buffer)) {
            *answer = contains::<S>(buckets, hash);
        }
    }
}

/// Runs each stage as a loop of its own over a block: short dependency chains let the CPU overlap
/// more keys. One lane has too few registers to do better.
#[inline(always)]
fn staged<V: Lanes, S: Scan, const N: usize>(
    buckets: ScannedTable<'_>,
    batch: Batch<'_>,
    first: usize,
    blocks: &mut [[bool; N]],
) {
    if blocks.is_empty() {
        return;
    }
    let (mut room, mut buffer) = (MaybeUninit::uninit(), Buffer([0; N]));
    let mut keys = buckets.located_keys::<N>(&mut room);
    for (block, answers) in blocks.iter_mut().enumerate() {
        let hashes = &hash_block::<V, N>(batch, first + block * N, &mut buffer)[..N];
        for at in vectors::<V, N>() {
            keys.locate(at, V::load(&hashes[at..]));
        }
        for at in vectors::<V, N>() {
            S::scan::<V, N>(&keys, at).store_nonzero(&mut answers[at..]);
        }
    }
}

/// Room for two blocks of located keys: the one being scanned and the next.
const RING: usize = 2 * BLOCK;

/// Locates a vector of keys, and starts loading their buckets if `PREFETCH` is set.
#[inline(always)]
fn fetch<V: Lanes, const PREFETCH: bool>(keys: &mut LocatedKeys<'_, RING>, at: usize, hashes: &[u64]) {
    keys.locate(at, V::load(hashes));
    if PREFETCH {
        for key in at..at + V::COUNT {
            keys.prefetch(key);
        }
    }
}

/// Where a block's keys are in the ring.
#[inline(always)]
fn ring(block: usize) -> usize {
    block % 2 * BLOCK
}

/// Scans one block, and locates the next from its `hashes`.
#[inline(always)]
fn advance<V: Lanes, S: Scan, const PREFETCH: bool>(
    keys: &mut LocatedKeys<'_, RING>,
    block: usize,
    hashes: &[u64],
    answers: &mut [bool; BLOCK],
) {
    for at in vectors::<V, BLOCK>() {
        fetch::<V, PREFETCH>(keys, ring(block + 1) + at, &hashes[at..]);
        S::scan::<V, RING>(keys, ring(block) + at).store_nonzero(&mut answers[at..]);
    }
}

/// [`advance`] with the hashes in `buffer`, which it replaces with those of the block after. `hashed` hashes that block's keys.
#[inline(always)]
fn advance_hashing<V: Lanes, S: Scan, const PREFETCH: bool>(
    keys: &mut LocatedKeys<'_, RING>,
    block: usize,
    Buffer(buffer): &mut Buffer<BLOCK>,
    answers: &mut [bool; BLOCK],
    hashed: impl Fn(usize) -> V::Hashing,
) {
    for at in vectors::<V, BLOCK>() {
        S::scan::<V, RING>(keys, ring(block) + at).store_nonzero(&mut answers[at..]);
        fetch::<V, PREFETCH>(keys, ring(block + 1) + at, &buffer[at..]);
        for at in (0..V::COUNT / V::Hashing::COUNT).map(|i| at + i * V::Hashing::COUNT) {
            hashed(at).store(&mut buffer[at..]);
        }
    }
}

/// Scans one block while it locates the next, a vector at a time. Arithmetic then hides behind
/// loads, and the memory system is never idle and never flooded.
#[inline(always)]
fn overlapped<V: Lanes, S: Scan, const PREFETCH: bool>(
    buckets: ScannedTable<'_>,
    batch: Batch<'_>,
    blocks: &mut [[bool; BLOCK]],
) {
    let Some((last, others)) = blocks.split_last_mut() else { return };
    // Both calls come before the table's constants are loaded, as no vector register survives a call.
    let (mut first_buffer, mut buffer) = (Buffer([0; BLOCK]), Buffer([0; BLOCK]));
    let first = &hash_block_out_of_line::<V>(batch, 0, &mut first_buffer)[..BLOCK];
    if !others.is_empty() {
        hash_block_out_of_line::<V>(batch, BLOCK, &mut buffer);
    }
    let mut room = MaybeUninit::uninit();
    let mut keys = buckets.located_keys::<RING>(&mut room);
    for at in vectors::<V, BLOCK>() {
        fetch::<V, PREFETCH>(&mut keys, at, &first[at..]);
    }

    if let Some((next_to_last, early)) = others.split_last_mut() {
        // A loop that hashes keeps the hashes of the next block in the buffer.
        let last_hashes: &[u64] = match batch {
            Batch::Words { words, seed } => {
                for (block, (answers, words)) in
                    early.iter_mut().zip(words[2 * BLOCK..].as_chunks::<BLOCK>().0).enumerate()
                {
                    prefetch_later_keys(words);
                    advance_hashing::<V, S, PREFETCH>(
                        &mut keys,
                        block,
                        &mut buffer,
                        answers,
                        #[inline(always)]
                        |at| hash::of_words(V::Hashing::load(&words[at..]), seed),
                    );
                }
                &buffer.0
            }
            Batch::HalfWords { halves, sign_bit, seed } => {
                for (block, (answers, halves)) in
                    early.iter_mut().zip(halves[2 * BLOCK..].as_chunks::<BLOCK>().0).enumerate()
                {
                    prefetch_later_keys(halves);
                    advance_hashing::<V, S, PREFETCH>(
                        &mut keys,
                        block,
                        &mut buffer,
                        answers,
                        #[inline(always)]
                        |at| hash::of_words(widened(&halves[at..], sign_bit), seed),
                    );
                }
                &buffer.0
            }
            Batch::DoubleWords { keys: doubles, seed } => {
                for (block, (answers, doubles)) in
                    early.iter_mut().zip(doubles[2 * BLOCK..].as_chunks::<BLOCK>().0).enumerate()
                {
                    prefetch_later_keys(doubles);
                    advance_hashing::<V, S, PREFETCH>(
                        &mut keys,
                        block,
                        &mut buffer,
                        answers,
                        #[inline(always)]
                        |at| hash::of_double_words(&doubles[at..], seed),
                    );
                }
                &buffer.0
            }
            Batch::Hashes(hashes) => {
                for (block, (answers, hashes)) in
                    early.iter_mut().zip(hashes[BLOCK..].as_chunks::<BLOCK>().0).enumerate()
                {
                    advance::<V, S, PREFETCH>(&mut keys, block, hashes, answers);
                }
                &hashes[(early.len() + 1) * BLOCK..][..BLOCK]
            }
            Batch::Keys { fill, .. } => {
                // These are hashed a block sooner than need be: a vector load of freshly stored scalars has to wait.
                let (mut current, mut next) = (&mut buffer, &mut Buffer([0; BLOCK]));
                for (block, answers) in early.iter_mut().enumerate() {
                    fill((block + 2) * BLOCK, &mut next.0);
                    advance::<V, S, PREFETCH>(&mut keys, block, &current.0, answers);
                    core::mem::swap(&mut current, &mut next);
                }
                &{ current.0 }
            }
        };
        advance::<V, S, PREFETCH>(&mut keys, early.len(), last_hashes, next_to_last);
    }
    for at in vectors::<V, BLOCK>() {
        S::scan::<V, RING>(&keys, ring(others.len()) + at).store_nonzero(&mut last[at..]);
    }
}
