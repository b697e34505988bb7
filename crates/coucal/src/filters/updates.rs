//! The work behind the methods that change a filter. Each function takes a `&mut` or a `&` of one.

use core::borrow::Borrow;
use core::convert::Infallible;

use super::FilterMut;
use crate::error::{BatchError, InsertError};
use crate::key::hashing::{each_run, with_batch};
use crate::key::reading::{self, Reading, Run};
use crate::key::{KeyForms, KeyHasher, Labels, ListFlags, Stable, TOKEN};
use crate::table::Updates;

#[inline(always)]
pub(crate) fn insert<K, H: KeyHasher<K>>(mut filter: impl FilterMut<H>, key: K) -> Result<(), InsertError> {
    filter.update(
        TOKEN,
        #[inline(always)]
        |table, labels, hasher| match reading::read(labels, hasher, &key) {
            Reading::Hash(hash) => table.insert(hash).map(|()| labels.record(reading::forms(hasher, [&key]))),
            Reading::Irregular(key) => key.insert(table, labels),
        },
    )
}

#[inline]
pub(crate) fn insert_unique<K, H: KeyHasher<K>>(mut filter: impl FilterMut<H>, key: K) -> Result<bool, InsertError> {
    filter.update(TOKEN, |table, labels, hasher| match reading::read(labels, hasher, &key) {
        Reading::Hash(hash) => table.insert_unique(hash).inspect(|_| labels.record(reading::forms(hasher, [&key]))),
        Reading::Irregular(key) => key.insert_unique(table, labels),
    })
}

pub(crate) fn insert_all<K, H: KeyHasher<K>>(mut filter: impl FilterMut<H>, keys: &[K]) -> Result<(), InsertError> {
    filter.update(TOKEN, |table, labels, hasher| {
        let seed = labels.parser.seed;
        match reading::hashes_to_store(labels, hasher, keys)? {
            Some(parsed) => with_batch(&Stable, &parsed, seed, |batch| table.insert_all(batch)),
            None => with_batch(hasher, keys, seed, |batch| table.insert_all(batch)),
        }
        .map(|()| labels.record(reading::forms(hasher, keys)))
    })
}

#[inline]
pub(crate) fn remove<K, H: KeyHasher<K>>(mut filter: impl FilterMut<H>, key: K) -> bool {
    filter.update(
        TOKEN,
        #[inline(always)]
        |table, labels, hasher| reading::read(labels, hasher, &key).remove(table),
    )
}

pub(crate) fn remove_many<K, H: KeyHasher<K>>(mut filter: impl FilterMut<H>, keys: &[K]) -> usize {
    filter.update(TOKEN, |table, labels, hasher| match reading::needs_reading(labels, hasher, keys) {
        true => remove_each::<K, H>(table, labels, hasher, keys.iter()),
        false => with_batch(hasher, keys, labels.parser.seed, |batch| table.remove_many(batch)),
    })
}

pub(crate) fn remove_iter<K, H: KeyHasher<K>>(
    mut filter: impl FilterMut<H>,
    keys: impl IntoIterator<Item = K>,
) -> usize {
    filter.update(TOKEN, |table, labels, hasher| remove_each::<K, H>(table, labels, hasher, keys.into_iter()))
}

pub(crate) fn clear<H>(mut filter: impl FilterMut<H>) {
    // In this order, a key that another thread inserts meanwhile and that stays is recorded.
    filter.update(TOKEN, |table, labels, _| {
        labels.set_history(KeyForms::NONE, ListFlags::default());
        table.clear();
    });
}

pub(crate) fn insert_many<K, H: KeyHasher<K>>(mut filter: impl FilterMut<H>, keys: &[K]) -> Result<(), BatchError> {
    filter.update(TOKEN, |table, labels, hasher| insert_slice(table, labels, hasher, keys, None))
}

#[inline]
pub(super) fn insert_slice<K, H: KeyHasher<K>>(
    table: &mut dyn Updates,
    labels: &Labels,
    hasher: &H,
    keys: &[K],
    stored: Option<&mut [bool]>,
) -> Result<(), BatchError> {
    if reading::needs_reading(labels, hasher, keys) {
        return insert_each::<K, H>(table, labels, hasher, keys.iter(), stored);
    }
    let outcome = with_batch(hasher, keys, labels.parser.seed, |batch| table.insert_many(batch, stored));
    labels.record(reading::forms(hasher, &keys[..outcome.map_or_else(|error| error.inserted, |()| keys.len())]));
    outcome
}

#[inline(never)]
pub(super) fn insert_each<K, H: KeyHasher<K>>(
    table: &mut dyn Updates,
    labels: &Labels,
    hasher: &H,
    keys: impl Iterator<Item: Borrow<K>>,
    mut stored: Option<&mut [bool]>,
) -> Result<(), BatchError> {
    each_run::<K, H, _>(labels, hasher, keys, |start, run, forms| {
        let outcome = match (run, stored.as_deref_mut()) {
            (Run::Batch(batch), stored) => {
                table.insert_many(batch, stored.map(|stored| &mut stored[start..][..batch.len()]))
            }
            (Run::Irregular(key), Some(stored)) => {
                key.insert_unique(table, labels).map(|is_new| stored[start] = is_new).map_err(BatchError::at_start)
            }
            (Run::Irregular(key), None) => key.insert(table, labels).map_err(BatchError::at_start),
        };
        if !matches!(outcome, Err(BatchError { inserted: 0, .. })) {
            labels.record(forms);
        }
        outcome.map_err(|error| BatchError { inserted: start + error.inserted, ..error })
    })
}

#[inline(never)]
fn remove_each<K, H: KeyHasher<K>>(
    table: &mut dyn Updates,
    labels: &Labels,
    hasher: &H,
    keys: impl Iterator<Item: Borrow<K>>,
) -> usize {
    let mut removed = 0;
    let Ok(()) = each_run::<K, H, Infallible>(labels, hasher, keys, |_, run, _| {
        removed += match run {
            Run::Batch(batch) => table.remove_many(batch),
            Run::Irregular(key) => key.remove(table).into(),
        };
        Ok(())
    });
    removed
}
