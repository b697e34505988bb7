//! From keys of any type to the hashes and batches that a filter's state takes.

use coucal_simd::batch::{BLOCK, Batch};
use coucal_simd::hash::of_word;
use coucal_simd::prefetch_later_keys;

use super::KeyHasher;
use crate::state::{Lookups, TOKEN};

/// Keys that pass through a buffer on the stack at a time. The pipeline restarts for each chunk, so it is not small.
pub(crate) const CHUNK: usize = 1024;

#[inline(always)]
pub(crate) fn hash<K>(hasher: &impl KeyHasher<K>, key: &K, seed: u64) -> u64 {
    hasher.hash_key(key, seed, TOKEN)
}

/// Runs `work` on the keys as a [`Batch`], so that `work` is compiled once for all key types.
#[inline]
pub(crate) fn with_batch<K, H: KeyHasher<K>, R>(
    hasher: &H,
    keys: &[K],
    seed: u64,
    work: impl FnOnce(Batch<'_>) -> R,
) -> R {
    // With its own copy of the seed, the loop works out what the hash needs of it once, and not for each key.
    let fill = move |start: usize, hashes: &mut [u64]| {
        prefetch_later_keys(&keys[start..start + hashes.len()]);
        // Near the end it looks less far ahead, which spares a check for each key.
        let later = &keys[(start + BLOCK).min(keys.len().saturating_sub(hashes.len()))..];
        for ((slot, key), later) in hashes.iter_mut().zip(&keys[start..]).zip(later) {
            H::prefetch(later, TOKEN);
            *slot = hash(hasher, key, seed);
        }
    };
    work(H::in_place(keys, seed, TOKEN).unwrap_or(Batch::Keys { len: keys.len(), fill: &fill }))
}

/// Panics unless a batch was given room for one answer for each key.
#[inline]
#[track_caller]
pub(crate) fn check_answers(keys: usize, answers: usize) {
    assert!(keys == answers, "the batch has {keys} keys but room for {answers} answers");
}

#[inline]
#[track_caller]
pub(crate) fn contains_many<K, H: KeyHasher<K>>(
    state: &(impl Lookups + ?Sized),
    hasher: &H,
    keys: &[K],
    found: &mut [bool],
) {
    check_answers(keys.len(), found.len());
    let seed = state.params().seed;
    if keys.len() >= 4 * BLOCK && H::in_place(keys, seed, TOKEN).is_none() && hasher.word(&keys[0], TOKEN).is_some() {
        return contains_many_words(state, hasher, keys, found);
    }
    with_batch(hasher, keys, seed, |batch| state.contains_many(&batch, found));
}

/// Looks up keys that are numbers but do not lie in memory as `u64`. They are widened a chunk at a time.
#[inline(never)]
fn contains_many_words<K, H: KeyHasher<K>>(
    state: &(impl Lookups + ?Sized),
    hasher: &H,
    keys: &[K],
    found: &mut [bool],
) {
    let (seed, mut buffer) = (state.params().seed, [0; CHUNK]);
    for (keys, found) in keys.chunks(CHUNK).zip(found.chunks_mut(CHUNK)) {
        let words = &mut buffer[..keys.len()];
        if words.iter_mut().zip(keys).all(|(slot, key)| hasher.word(key, TOKEN).map(|word| *slot = word).is_some()) {
            state.contains_many(&Batch::Words { words, seed }, found);
        } else {
            with_batch(hasher, keys, seed, |batch| state.contains_many(&batch, found));
        }
    }
}

/// Takes the next keys of an iterator, as many as `buffer` holds, and makes a batch of them.
#[inline]
pub(crate) fn next_batch<'a, K>(
    hasher: &impl KeyHasher<K>,
    keys: &mut impl Iterator<Item = K>,
    seed: u64,
    buffer: &'a mut [u64],
) -> Batch<'a> {
    // Numbers are left for the backend to hash, as long as every key is one. For most types that is known at compile time.
    let (mut count, mut all_words) = (0, true);
    while count < buffer.len() {
        let Some(key) = keys.next() else { break };
        buffer[count] = match hasher.word(&key, TOKEN) {
            Some(word) if all_words => word,
            Some(_) | None => {
                if core::mem::take(&mut all_words) {
                    buffer[..count].iter_mut().for_each(|word| *word = of_word(*word, seed));
                }
                hash(hasher, &key, seed)
            }
        };
        count += 1;
    }
    if all_words { Batch::Words { words: &buffer[..count], seed } } else { Batch::Hashes(&buffer[..count]) }
}
