//! Batch lookups, written once for every vector.

use core::mem::MaybeUninit;

use coucal_core::memory::stays_in_cache;

use crate::batch::{BLOCK, Batch};
use crate::hash;
use crate::hashing::{Buffer, hash_block, hash_block_out_of_line, prefetch_later_keys, vectors};
use crate::lanes::{Lanes, MAX_LANES};
use crate::locate::{LocatedKeys, ScannedTable};
use crate::scan::Scan;

/// Looks up one key.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn contains<S: Scan>(buckets: ScannedTable<'_>, hash: u64) -> bool {
    let mut room = MaybeUninit::uninit();
    let mut keys = S::prepare(buckets).located_keys::<1>(&mut room);
    keys.locate(0, hash);
    S::scan_one(&keys)
}

/// Looks up whole blocks from the start of a batch.
///
/// Each specialisation is compiled for every backend, so only the default scan has one for tables that need no
/// prefetching and for hashing inside its loop.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn contains_blocks<V: Lanes, S: Scan>(
    buckets: ScannedTable<'_>,
    batch: Batch<'_>,
    blocks: &mut [[bool; BLOCK]],
) {
    let buckets = S::prepare(buckets);
    // The widest lanes are only given tables that need no prefetching.
    let prefetches = V::COUNT < MAX_LANES && !stays_in_cache(buckets.size_in_bytes());
    if S::IS_DEFAULT && prefetches {
        overlapped::<V, S>(buckets, batch, blocks, true);
    } else if S::IS_DEFAULT && V::COUNT > 1 {
        overlapped::<V, S>(buckets, batch, blocks, false);
    } else if V::COUNT > 1 || prefetches {
        overlapped::<V, S>(buckets, batch, blocks, prefetches);
    } else {
        staged::<V, S, BLOCK>(buckets, batch, 0, blocks);
    }
}

/// Looks up less than a block, from key `start` on, in steps that need no large buffers.
///
/// It uses `V::Hashing` throughout: a vector load of freshly stored scalars defeats store forwarding.
#[cfg_attr(optimised, inline(always))]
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
        one_by_one::<S>(buckets, &batch, start + steps.len() * MAX_LANES, singles);
    }
}

/// Looks up the keys from `start` on singly, which is the same code for every backend.
#[inline(never)]
pub(crate) fn one_by_one<S: Scan>(buckets: ScannedTable<'_>, batch: &Batch<'_>, start: usize, found: &mut [bool]) {
    let mut buffer = [0; MAX_LANES];
    for (start, found) in (start..).step_by(MAX_LANES).zip(found.chunks_mut(MAX_LANES)) {
        for (answer, &hash) in found.iter_mut().zip(batch.hashes(start, &mut buffer)) {
            *answer = contains::<S>(buckets, hash);
        }
    }
}

/// Runs each stage as a loop of its own over a block: short dependency chains let the CPU overlap
/// more keys. One lane has too few registers to do better.
#[cfg_attr(optimised, inline(always))]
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
        let hashes = &match S::IS_DEFAULT {
            true => hash_block::<V, N>(batch, first + block * N, &mut buffer),
            false => hash_block_out_of_line::<V, N>(batch, first + block * N, &mut buffer),
        }[..N];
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

/// Locates a vector of keys, and starts loading their buckets if `prefetches` is set.
#[cfg_attr(optimised, inline(always))]
fn fetch<V: Lanes>(keys: &mut LocatedKeys<'_, RING>, at: usize, hashes: &[u64], prefetches: bool) {
    keys.locate(at, V::load(hashes));
    if prefetches {
        for key in at..at + V::COUNT {
            keys.prefetch(key);
        }
    }
}

/// Where a block's keys are in the ring.
#[cfg_attr(optimised, inline(always))]
fn ring(block: usize) -> usize {
    block % 2 * BLOCK
}

/// Scans one block, and locates the next from its `hashes`.
#[cfg_attr(optimised, inline(always))]
fn advance<V: Lanes, S: Scan>(
    keys: &mut LocatedKeys<'_, RING>,
    block: usize,
    hashes: &[u64],
    answers: &mut [bool; BLOCK],
    prefetches: bool,
) {
    for at in vectors::<V, BLOCK>() {
        fetch::<V>(keys, ring(block + 1) + at, &hashes[at..], prefetches);
        S::scan::<V, RING>(keys, ring(block) + at).store_nonzero(&mut answers[at..]);
    }
}

/// [`advance`] with the hashes in `buffer`, which it replaces with those of `words`, the keys of the block after.
#[cfg_attr(optimised, inline(always))]
fn advance_hashing<V: Lanes, S: Scan>(
    keys: &mut LocatedKeys<'_, RING>,
    block: usize,
    Buffer(buffer): &mut Buffer<BLOCK>,
    answers: &mut [bool; BLOCK],
    prefetches: bool,
    (words, seed): (&[u64; BLOCK], u64),
) {
    prefetch_later_keys(words);
    for at in vectors::<V, BLOCK>() {
        S::scan::<V, RING>(keys, ring(block) + at).store_nonzero(&mut answers[at..]);
        fetch::<V>(keys, ring(block + 1) + at, &buffer[at..], prefetches);
        for at in (0..V::COUNT / V::Hashing::COUNT).map(|i| at + i * V::Hashing::COUNT) {
            hash::of_words(V::Hashing::load(&words[at..]), seed).store(&mut buffer[at..]);
        }
    }
}

/// Scans one block while it locates the next, a vector at a time. Arithmetic then hides behind
/// loads, and the memory system is never idle and never flooded.
#[cfg_attr(optimised, inline(always))]
fn overlapped<V: Lanes, S: Scan>(
    buckets: ScannedTable<'_>,
    batch: Batch<'_>,
    blocks: &mut [[bool; BLOCK]],
    prefetches: bool,
) {
    let Some((last, others)) = blocks.split_last_mut() else { return };
    // Both calls come before the table's constants are loaded, as no vector register survives a call.
    let [mut current, mut next] = [&mut Buffer([0; BLOCK]), &mut Buffer([0; BLOCK])];
    hash_block_out_of_line::<V, BLOCK>(batch, 0, next);
    if !others.is_empty() {
        hash_block_out_of_line::<V, BLOCK>(batch, BLOCK, current);
    }
    let mut room = MaybeUninit::uninit();
    let mut keys = buckets.located_keys::<RING>(&mut room);
    for at in vectors::<V, BLOCK>() {
        fetch::<V>(&mut keys, at, &next.0[at..], prefetches);
    }

    // At the start of each step, `current` has the hashes of the block after the one that is scanned.
    let (steps, mut done) = (others.len(), 0);
    if S::IS_DEFAULT
        && steps > 1
        && let Batch::Words { words, seed } = batch
    {
        done = steps - 1;
        for (block, (answers, words)) in others[..done].iter_mut().zip(words[2 * BLOCK..].as_chunks().0).enumerate() {
            advance_hashing::<V, S>(&mut keys, block, current, answers, prefetches, (words, seed));
        }
    }
    for (block, answers) in (done..).zip(&mut others[done..]) {
        // Keys are hashed a block sooner than need be: a vector load of freshly stored scalars has to wait.
        if block + 1 < steps {
            hash_block_out_of_line::<V, BLOCK>(batch, (block + 2) * BLOCK, next);
        }
        advance::<V, S>(&mut keys, block, &current.0, answers, prefetches);
        core::mem::swap(&mut current, &mut next);
    }
    for at in vectors::<V, BLOCK>() {
        S::scan::<V, RING>(&keys, ring(steps) + at).store_nonzero(&mut last[at..]);
    }
}
