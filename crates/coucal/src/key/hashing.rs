//! From keys of any type to the hashes and batches that a table takes.

use core::borrow::Borrow;

use coucal_simd::batch::{BLOCK, Batch};
use coucal_simd::hash::of_word;
use coucal_simd::prefetch_later_keys;

use super::reading::{self, Irregular, Reading, Run, Spelling};
use super::{KeyForms, KeyHasher, KeyParser, KeyType, Labels, folding};
use crate::key::TOKEN;
use crate::table::CHUNK;

#[inline(always)]
fn hash<K>(hasher: &impl KeyHasher<K>, key: &K, seed: u64) -> u64 {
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
    let fill = move |start: usize, hashes: &mut [u64]| fill::<K, H>(keys, start, hashes, |key| hash(hasher, key, seed));
    work(H::in_place(keys, seed, TOKEN).unwrap_or(Batch::Keys { len: keys.len(), fill: &fill }))
}

/// Hashes the keys from `start` on, and starts loading later ones.
#[inline(always)]
fn fill<K, H: KeyHasher<K>>(keys: &[K], start: usize, hashes: &mut [u64], hash: impl Fn(&K) -> u64) {
    prefetch_later_keys(&keys[start..start + hashes.len()]);
    // Near the end it looks less far ahead, which spares a check for each key.
    let later = &keys[(start + BLOCK).min(keys.len().saturating_sub(hashes.len()))..];
    for ((slot, key), later) in hashes.iter_mut().zip(&keys[start..]).zip(later) {
        H::prefetch(later, TOKEN);
        *slot = hash(key);
    }
}

/// Panics unless a batch was given room for one answer for each key.
#[inline]
#[track_caller]
pub(crate) fn check_answers(keys: usize, answers: usize) {
    assert!(keys == answers, "the batch has {keys} keys but room for {answers} answers");
}

/// [`with_batch`], for a filter that [only folds](reading::only_folds) its keys.
#[inline]
pub(crate) fn with_folded_batch<K, H: KeyHasher<K>>(hasher: &H, keys: &[K], seed: u64, work: impl FnOnce(Batch<'_>)) {
    let parser = KeyParser { key_type: KeyType::TextIgnoreCase, seed };
    let fold = move |key: &K| match hasher.spelling(key, TOKEN) {
        Some(Spelling::Text(text) | Spelling::Bytes(text) | Spelling::TextOrBytes(text)) => folding::hash(text, seed),
        Some(Spelling::Character(character)) => folding::hash(character.encode_utf8(&mut [0; 4]).as_bytes(), seed),
        None => hash(hasher, key, seed),
    };
    let folded = move |key: &K| hasher.kept_hash(key, parser, TOKEN).unwrap_or_else(|| fold(key));
    let fill = move |start: usize, hashes: &mut [u64]| fill::<K, H>(keys, start, hashes, folded);
    work(Batch::Keys { len: keys.len(), fill: &fill });
}

/// Takes the next keys of an iterator, as many as `buffer` holds, and makes a batch of them. It also gives their
/// forms, and the irregular key that follows them, if it stopped at one.
#[inline]
pub(crate) fn next_batch<'a, K, H: KeyHasher<K>>(
    labels: &Labels,
    hasher: &H,
    keys: &mut impl Iterator<Item: Borrow<K>>,
    buffer: &'a mut [u64],
) -> (Batch<'a>, KeyForms, Option<Irregular>) {
    // Numbers are left for the backend to hash, as long as every key is one. For most types that is known at compile time.
    let (seed, mut count, mut all_words, mut forms, mut irregular) =
        (labels.parser.seed, 0, true, KeyForms::NONE, None);
    while count < buffer.len() {
        let Some(key) = keys.next() else { break };
        let key: &K = key.borrow();
        forms = forms | hasher.form(key, TOKEN);
        buffer[count] = match hasher.word(key, TOKEN) {
            Some(word) if all_words => word,
            Some(_) | None => {
                if core::mem::take(&mut all_words) {
                    buffer[..count].iter_mut().for_each(|word| *word = of_word(*word, seed));
                }
                match reading::read(labels, hasher, key) {
                    Reading::Hash(hash) => hash,
                    Reading::Irregular(key) => {
                        irregular = Some(key);
                        break;
                    }
                }
            }
        };
        count += 1;
    }
    let batch =
        if all_words { Batch::Words { words: &buffer[..count], seed } } else { Batch::Hashes(&buffer[..count]) };
    (batch, forms, irregular)
}

/// Hands the keys of an iterator to `visit` in runs, each with its position and its forms, until that fails.
#[inline]
pub(crate) fn each_run<K, H: KeyHasher<K>, E>(
    labels: &Labels,
    hasher: &H,
    keys: impl Iterator<Item: Borrow<K>>,
    mut visit: impl FnMut(usize, Run<'_>, KeyForms) -> Result<(), E>,
) -> Result<(), E> {
    let (mut keys, mut start, buffer) = (keys.fuse(), 0, &mut [0; CHUNK]);
    loop {
        let (batch, forms, irregular) = next_batch::<K, H>(labels, hasher, &mut keys, buffer);
        if !batch.is_empty() {
            visit(start, Run::Batch(batch), forms)?;
        }
        start += batch.len();
        match irregular {
            Some(key) => visit(start, Run::Irregular(key), KeyForms::NONE).map(|()| start += 1)?,
            None if batch.is_empty() => return Ok(()),
            None => {}
        }
    }
}
