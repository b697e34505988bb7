//! From keys of any type to the hashes and batches that a filter's state takes.

use coucal_simd::batch::{BLOCK, Batch};

use super::KeyHasher;
use crate::state::{Lookups, TOKEN};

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
    let fill = |start: usize, hashes: &mut [u64]| {
        let mut later = keys.get(start + BLOCK..).unwrap_or_default().iter();
        for (slot, key) in hashes.iter_mut().zip(&keys[start..]) {
            if let Some(later) = later.next() {
                H::prefetch(later, TOKEN);
            }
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
    with_batch(hasher, keys, state.params().seed, |batch| state.contains_many(&batch, found));
}
