//! The work behind the methods that read a filter.

use core::fmt;

use coucal_simd::batch::{BLOCK, Batch};

use crate::key::hashing::{self, check_answers, each_run, with_batch};
use crate::key::reading::{self, Reading, Run};
use crate::key::{KeyHasher, Labels, TOKEN};
use crate::table::{CHUNK, Lookups, to_usize};

/// With fewer keys than this, setting up a batch can cost more than it saves.
const FEW_KEYS: usize = 11;

/// A filter's table, labels and hasher.
pub(crate) type Parts<'a, T, H> = (&'a T, &'a Labels, &'a H);

#[inline(always)]
pub(crate) fn contains<K>(
    (table, labels, hasher): Parts<'_, impl Lookups + ?Sized, impl KeyHasher<K>>,
    key: &K,
) -> bool {
    match reading::read(labels, hasher, key) {
        Reading::Hash(hash) => table.contains(hash),
        Reading::Irregular(key) => key.is_in(&|hash| table.contains(hash)),
    }
}

#[inline(always)]
pub(crate) fn prefetch<K>((table, labels, hasher): Parts<'_, impl Lookups + ?Sized, impl KeyHasher<K>>, key: &K) {
    match reading::read(labels, hasher, key) {
        Reading::Hash(hash) => table.prefetch(hash),
        Reading::Irregular(key) => key.prefetch(&|hash| table.prefetch(hash)),
    }
}

pub(crate) fn count<K>(labels: &Labels, hasher: &impl KeyHasher<K>, key: &K, count: impl Fn(u64) -> u64) -> usize {
    to_usize(match reading::read(labels, hasher, key) {
        Reading::Hash(hash) => count(hash),
        Reading::Irregular(key) => key.hashes().map(count).fold(0, u64::saturating_add),
    })
}

/// Leaves out the table, and the seed, which may be secret.
pub(crate) fn describe(table: &dyn Lookups, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    f.debug_struct(name)
        .field("len", &table.len())
        .field("capacity", &table.capacity())
        .field("false_positive_rate", &table.params().rate)
        .field("size_in_bytes", &table.size_in_bytes())
        .finish_non_exhaustive()
}

#[inline]
#[track_caller]
pub(crate) fn contains_many<K, H: KeyHasher<K>>(
    (table, labels, hasher): Parts<'_, impl Lookups + ?Sized, H>,
    keys: &[K],
    found: &mut [bool],
) {
    check_answers(keys.len(), found.len());
    match (keys, found) {
        ([key], [found]) => *found = contains((table, labels, hasher), key),
        (_, found) if keys.len() < FEW_KEYS && table.is_faster_key_by_key() => {
            contains_each(table, labels, hasher, keys, found)
        }
        (_, found) => contains_batch((table, labels, hasher), keys, found),
    }
}

/// With the table as an argument of its own, the compiler knows that it does not change, and loads its constants once.
#[inline]
fn contains_each<K>(
    table: &(impl Lookups + ?Sized),
    labels: &Labels,
    hasher: &impl KeyHasher<K>,
    keys: &[K],
    found: &mut [bool],
) {
    keys.iter().zip(found).for_each(|(key, found)| *found = contains((table, labels, hasher), key));
}

#[inline(never)]
fn contains_batch<K, H: KeyHasher<K>>(
    (table, labels, hasher): Parts<'_, impl Lookups + ?Sized, H>,
    keys: &[K],
    found: &mut [bool],
) {
    let seed = labels.parser.seed;
    if reading::needs_reading(labels, hasher, keys) {
        return contains_many_spelled((table, labels, hasher), keys, found);
    }
    if keys.len() >= 4 * BLOCK && H::in_place(keys, seed, TOKEN).is_none() && hasher.word(&keys[0], TOKEN).is_some() {
        return contains_many_words(table, seed, hasher, keys, found);
    }
    with_batch(hasher, keys, seed, |batch| table.contains_many(&batch, found));
}

/// Looks up text in a filter that has a key type.
#[inline(never)]
fn contains_many_spelled<K, H: KeyHasher<K>>(
    (table, labels, hasher): Parts<'_, impl Lookups + ?Sized, H>,
    keys: &[K],
    found: &mut [bool],
) {
    if reading::only_folds(labels) {
        return hashing::with_folded_batch(hasher, keys, labels.parser.seed, |batch| {
            table.contains_many(&batch, found)
        });
    }
    let Ok(()) = each_run::<K, H, core::convert::Infallible>(labels, hasher, keys.iter(), |start, run, _| {
        match run {
            Run::Batch(batch) => table.contains_many(&batch, &mut found[start..][..batch.len()]),
            Run::Irregular(key) => found[start] = key.is_in(&|hash| table.contains(hash)),
        }
        Ok(())
    });
}

/// Looks up keys that are numbers but do not lie in memory as `u64`. They are widened a chunk at a time.
#[inline(never)]
fn contains_many_words<K, H: KeyHasher<K>>(
    table: &(impl Lookups + ?Sized),
    seed: u64,
    hasher: &H,
    keys: &[K],
    found: &mut [bool],
) {
    let mut buffer = [0; CHUNK];
    for (keys, found) in keys.chunks(CHUNK).zip(found.chunks_mut(CHUNK)) {
        let words = &mut buffer[..keys.len()];
        if words.iter_mut().zip(keys).all(|(slot, key)| hasher.word(key, TOKEN).map(|word| *slot = word).is_some()) {
            table.contains_many(&Batch::Words { words, seed }, found);
        } else {
            with_batch(hasher, keys, seed, |batch| table.contains_many(&batch, found));
        }
    }
}
