//! Hashing keys into one sorted list with no repeats, in 8 bytes a key.

use alloc::borrow::Cow;
use alloc::vec;
use alloc::vec::Vec;

use coucal_core::error::OutOfMemory;
use coucal_core::memory::Words;
use coucal_simd::SupportedBackend;
use coucal_simd::batch::Batch;

use super::hashing::with_batch;
use crate::error::InsertError;
use crate::key::{KeyHasher, Prehashed, Stable};
use crate::table::{CHUNK, Threads};

/// The hashes are split by up to this many top bits. Writing to more places at once is slow.
const MOST_PART_BITS: u32 = 10;

/// Parts of about this many hashes are sorted within the L2 cache.
const PART_HASHES: usize = 32 << 10;

/// The bits that one pass of the radix sort orders by.
const DIGIT_BITS: u32 = 11;

/// Hashes keys a chunk at a time, and hands each chunk to `take`.
fn each_chunk<K>(
    hasher: &impl KeyHasher<K>,
    keys: &[K],
    seed: u64,
    backend: SupportedBackend,
    take: &mut dyn FnMut(&[u64]),
) {
    let mut buffer = [0; CHUNK];
    with_batch(hasher, keys, seed, |batch| {
        (0..keys.len()).step_by(CHUNK).for_each(|start| take(backend.hashes(&batch, start, &mut buffer)))
    });
}

/// The distinct hashes of the keys, in rising order. `Prehashed` keys that are like that already are borrowed.
pub(crate) fn sorted_hashes<'a, K: Sync, H: KeyHasher<K> + Sync>(
    hasher: &H,
    keys: &'a [K],
    seed: u64,
    backend: SupportedBackend,
    threads: Threads,
) -> Result<Cow<'a, [u64]>, OutOfMemory> {
    if let Some(Batch::Hashes(hashes)) = H::in_place(keys, seed, super::TOKEN)
        && hashes.is_sorted_by(|earlier, later| earlier < later)
    {
        return Ok(Cow::Borrowed(hashes));
    }
    if keys.len() <= CHUNK {
        let mut hashes = vec![0; keys.len()];
        with_batch(hasher, keys, seed, |batch| _ = batch.hashes(0, &mut hashes));
        hashes.sort_unstable();
        hashes.dedup();
        return Ok(Cow::Owned(hashes));
    }
    let shares: Vec<&[K]> = keys.chunks(keys.len().div_ceil(threads.0).max(1)).collect();
    sort(keys.len(), shares.len(), threads, &|share, take| each_chunk(hasher, shares[share], seed, backend, take))
        .map(Cow::Owned)
}

/// Sorts hashes and drops their repeats.
///
/// # Errors
/// If there is no memory for a second list.
pub fn sort_distinct(hashes: &mut Vec<Prehashed>, threads: usize) -> Result<(), InsertError> {
    let threads = Threads(threads).for_keys(hashes.len());
    if let Cow::Owned(sorted) = sorted_hashes(&Stable, hashes, 0, SupportedBackend::detect(), threads)? {
        hashes.clear();
        hashes.extend(sorted.into_iter().map(Prehashed));
    }
    Ok(())
}

/// The same for plain hashes, with no second list.
pub(crate) fn sort_in_place(mut hashes: Vec<u64>, threads: Threads) -> Vec<u64> {
    let part_bits = part_bits(hashes.len());
    let part_of = |hash: u64| (hash >> (64 - part_bits)) as usize;
    let mut lengths = vec![0; 1 << part_bits];
    hashes.iter().for_each(|&hash| lengths[part_of(hash)] += 1);

    // For each part, the places that do not have their hash yet. Each swap gives one of them its hash.
    let mut open = Vec::from_iter(lengths.iter().scan(0, |end, &length| {
        *end += length;
        Some(*end - length..*end)
    }));
    while open.iter().any(|places| !places.is_empty()) {
        for part in 0..open.len() {
            for at in open[part].clone() {
                let place = open[part_of(hashes[at])].next().expect("the hash was counted");
                coucal_core::memory::prefetch(hashes.as_ptr().wrapping_add(place + 8));
                hashes.swap(at, place);
            }
        }
    }
    sort_parts(hashes, lengths, threads)
}

fn part_bits(hashes: usize) -> u32 {
    (hashes / PART_HASHES).next_power_of_two().trailing_zeros().clamp(1, MOST_PART_BITS)
}

/// Hands over the hashes of one share of the keys.
type HashShare<'a> = &'a (dyn Fn(usize, &mut dyn FnMut(&[u64])) + Sync);

/// The keys are hashed twice: once to count how many fall in each part, and once to write them there.
fn sort(len: usize, shares: usize, threads: Threads, hash_share: HashShare<'_>) -> Result<Vec<u64>, OutOfMemory> {
    let part_bits = part_bits(len);
    let part_of = |hash: u64| (hash >> (64 - part_bits)) as usize;
    let mut counts = vec![vec![0usize; 1 << part_bits]; shares];
    threads.each(counts.iter_mut().enumerate(), |(share, counts)| {
        hash_share(share, &mut |hashes| hashes.iter().for_each(|&hash| counts[part_of(hash)] += 1));
    });

    let mut all = Words::zeroed(8 * len as u64)?.0;
    let (mut rest, mut places) = (all.as_mut_slice(), Vec::from_iter((0..shares).map(|_| Vec::new())));
    for (part, share) in (0..1 << part_bits).flat_map(|part| (0..shares).map(move |share| (part, share))) {
        places[share].push(rest.split_off_mut(..counts[share][part]).unwrap_or_default().iter_mut());
    }
    threads.each(places.into_iter().enumerate(), |(share, mut places)| {
        hash_share(share, &mut |hashes| {
            for &hash in hashes {
                let place = places[part_of(hash)].next().expect("a key's hash changed between two calls");
                // The CPU's own prefetcher cannot follow this many streams.
                coucal_core::memory::prefetch(core::ptr::from_ref(place).wrapping_add(8));
                *place = hash;
            }
        });
    });

    let lengths = (0..1 << part_bits).map(|part| counts.iter().map(|counts| counts[part]).sum()).collect();
    Ok(sort_parts(all, lengths, threads))
}

/// Sorts hashes that are already split by their top bits into parts of these lengths, and drops their repeats.
fn sort_parts(mut all: Vec<u64>, lengths: Vec<usize>, threads: Threads) -> Vec<u64> {
    let part_bits = lengths.len().ilog2();
    // Each part's length, and then how many of its hashes are distinct.
    let mut lengths = Vec::from_iter(lengths.into_iter().map(|length| (length, 0)));
    let mut rest = all.as_mut_slice();
    let mut parts: Vec<_> =
        lengths.iter_mut().map(|(length, kept)| (rest.split_off_mut(..*length).unwrap_or_default(), kept)).collect();
    threads.each(parts.chunks_mut(16), |parts| {
        let mut scratch = Vec::new();
        parts.iter_mut().for_each(|(part, kept)| **kept = sort_part(part, part_bits, &mut scratch));
    });

    let (mut start, mut end) = (0, 0);
    for (length, kept) in lengths {
        if start != end {
            all.copy_within(start..start + kept, end);
        }
        (start, end) = (start + length, end + kept);
    }
    all.truncate(end);
    all
}

/// Sorts hashes whose top `part_bits` are equal, moves the distinct ones to the front, and says how many those are.
fn sort_part(part: &mut [u64], part_bits: u32, scratch: &mut Vec<u64>) -> usize {
    scratch.clear();
    // A part is only very large if keys repeat or were chosen. It is then sorted in place.
    if (256..1 << 24).contains(&part.len()) && scratch.try_reserve(part.len()).is_ok() {
        scratch.resize(part.len(), 0);
        let shift = 64 - part_bits - 2 * DIGIT_BITS;
        sort_by_digit(part, scratch, shift);
        sort_by_digit(scratch, part, shift + DIGIT_BITS);
        // Few hashes agree in all the bits that are now in order.
        part.chunk_by_mut(|a, b| a >> shift == b >> shift).filter(|run| run.len() > 1).for_each(<[u64]>::sort_unstable);
    } else {
        part.sort_unstable();
    }
    let mut kept = part.len().min(1);
    for at in 1..part.len() {
        let is_new = part[at] != part[at - 1];
        part[kept] = part[at];
        kept += usize::from(is_new);
    }
    kept
}

/// One stable pass of a radix sort.
fn sort_by_digit(from: &[u64], to: &mut [u64], shift: u32) {
    let digit = |hash: u64| (hash >> shift) as usize % (1 << DIGIT_BITS);
    let mut starts = [0u32; 1 << DIGIT_BITS];
    from.iter().for_each(|&hash| starts[digit(hash)] += 1);
    starts.iter_mut().fold(0, |before, count| before + core::mem::replace(count, before));
    for &hash in from {
        to[starts[digit(hash)] as usize] = hash;
        starts[digit(hash)] += 1;
    }
}
