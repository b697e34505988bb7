//! Batches that change a filter.
//!
//! They go in steps, with the lock given up in between, because a signal's handler may use the filter. If a step is
//! refused, the earlier ones are undone.

use coucal::{AnyFilter, Filter, FilterMut, Key, Prehashed};
use pyo3::exceptions::{PyKeyError, PyTypeError};
use pyo3::prelude::*;

use crate::errors;
use crate::rows::Rows;
use crate::store::{Contents, Store};

/// So many of the slowest inserts take under a tenth of a second.
const STEP: usize = 1 << 16;

/// Removes one copy of each key, and says how many there were. A kind that cannot remove refuses an empty list too.
pub fn remove_keys(filter: &mut AnyFilter, keys: &[impl Key]) -> PyResult<usize> {
    match keys {
        [key] => filter.remove(key).map(usize::from),
        _ => filter.remove_many(keys),
    }
    .map_err(|error| PyTypeError::new_err(error.to_string()))
}

/// With `stored`, it skips the keys that seem present, and marks the others there.
fn add_in_steps(py: Python<'_>, store: &Store, rows: &Rows, mut stored: Option<&mut [bool]>) -> PyResult<()> {
    for (start, keys) in (0..).step_by(STEP).zip(rows.hashes.chunks(STEP)) {
        py.check_signals()?;
        store.write(py, |filter| {
            let refusal = match &mut stored {
                None => filter.insert_all(keys).err().map(|cause| (cause, 0)),
                Some(stored) => filter
                    .insert_unique_many(keys, &mut stored[start..][..keys.len()])
                    .err()
                    .map(|error| (error.cause, error.inserted)),
            };
            let Some((cause, done)) = refusal else {
                filter.record_given(rows.forms);
                return Ok(());
            };
            let added = (0..start + done).filter(|&at| stored.as_ref().is_none_or(|stored| stored[at]));
            // `add` has tried the keys on a copy first if the kind cannot take them back.
            _ = filter.remove_iter(added.map(|at| rows.hashes[at]));
            Err(errors::of_insert(cause))
        })?;
    }
    Ok(())
}

pub fn add(py: Python<'_>, store: &Store, rows: &Rows, mut stored: Option<&mut [bool]>) -> PyResult<()> {
    // A kind that cannot take keys back tries them on a copy first, unless they are sure to fit.
    let is_one_step = rows.len() <= STEP && stored.is_none();
    let copy = store.write(py, |filter| {
        let is_sure = match filter.kind().expires() {
            true => filter.details().memory_limit.is_none(),
            false => filter.len().saturating_add(rows.len()) <= filter.capacity(),
        };
        (!(filter.can_remove() || is_one_step || is_sure)).then(|| crate::store::try_clone(filter)).transpose()
    })?;
    if let Some(copy) = copy {
        add_in_steps(py, &Store::new(Contents::Owned(copy)), rows, stored.as_deref_mut())?;
    }
    add_in_steps(py, store, rows, stored)
}

fn remove_in_steps<K: Key + Sync>(py: Python<'_>, store: &Store, keys: &[K]) -> PyResult<()> {
    let absent =
        || PyKeyError::new_err("a key is absent, or is listed more often than it was added; nothing was removed");
    store.write(py, |filter| remove_keys(filter, &keys[..0]))?;
    for keys in keys.chunks(STEP) {
        py.check_signals()?;
        store.write(py, |filter| filter.contains_iter(keys).all(|found| found).then_some(()).ok_or_else(absent))?;
    }
    for (start, step) in (0..).step_by(STEP).zip(keys.chunks(STEP)) {
        py.check_signals()?;
        store.write(py, |filter| match step.iter().position(|key| filter.remove(key) != Ok(true)) {
            None => Ok(()),
            Some(done) => filter.insert_all(&keys[..start + done]).map_err(errors::of_insert).and(Err(absent())),
        })?;
    }
    Ok(())
}

pub fn remove(py: Python<'_>, store: &Store, rows: &Rows) -> PyResult<()> {
    remove_in_steps::<Prehashed>(py, store, &rows.hashes).and_then(|()| remove_in_steps(py, store, &rows.spelled))
}
