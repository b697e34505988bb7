//! The methods that every kind of filter has.

use std::path::PathBuf;

use coucal::front_end::KeyParser;
use coucal::{Filter, FilterMut, KeyType};
use pyo3::exceptions::{PyKeyError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::batch::{Batch, with_slice};
use crate::store::{Contents, Store, with_filter};
use crate::{errors, keys, kinds};

/// An approximate set. A key that was added is always found, and any other is found at the false-positive rate.
///
/// Unlike a set, it cannot list its keys, and each add stores another copy. Threads may share it.
#[pyclass(name = "Filter", module = "coucal", subclass, frozen)]
pub struct PyFilter {
    pub store: Store,
    pub parser: KeyParser,
}

impl PyFilter {
    pub fn new(contents: Contents) -> Self {
        let parser = with_filter!(&contents, |filter| KeyParser { key_type: filter.key_type(), seed: filter.seed() });
        Self { parser, store: Store::new(contents) }
    }

    fn to_vec(&self, py: Python<'_>) -> Vec<u8> {
        self.store.read(py, |contents| match contents {
            Contents::Owned(filter) => filter.to_bytes(),
            Contents::Mapped(view) => view.get_ref().to_vec(),
        })
    }
}

#[pymethods]
impl PyFilter {
    fn __contains__(&self, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        let read = keys::read(key, self.parser.seed)?;
        Ok(self.store.read_briefly(key.py(), |contents| with_filter!(contents, |filter| filter.contains(&read))))
    }

    fn __len__(&self, py: Python<'_>) -> usize {
        self.store.read_briefly(py, |contents| with_filter!(contents, |filter| filter.len()))
    }

    /// Store a copy of a key. Raises FullError if there is no room, and ValueError for text that is not of the key type.
    #[pyo3(signature = (key, /))]
    fn add(&self, key: &Bound<'_, PyAny>) -> PyResult<()> {
        let read = keys::read(key, self.parser.seed)?;
        self.store.write_briefly(key.py(), |filter| filter.insert(&read).map_err(errors::of_insert))
    }

    /// Store a key unless it seems present, and return whether it was stored. Never remove a key that was not.
    #[pyo3(signature = (key, /))]
    fn add_unique(&self, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        let read = keys::read(key, self.parser.seed)?;
        self.store.write_briefly(key.py(), |filter| filter.insert_unique(&read).map_err(errors::of_insert))
    }

    /// Remove one copy of a key, or raise KeyError. Only remove keys that you added: any other can lose a key.
    #[pyo3(signature = (key, /))]
    fn remove(&self, key: &Bound<'_, PyAny>) -> PyResult<()> {
        let read = keys::read(key, self.parser.seed)?;
        let removed = self.store.write_briefly(key.py(), |filter| match filter.can_remove() {
            true => Ok(filter.remove(&read)),
            false => Err(PyTypeError::new_err(format!("a {} filter cannot remove keys", filter.kind()))),
        })?;
        if removed { Ok(()) } else { Err(PyKeyError::new_err((key.clone().unbind(),))) }
    }

    /// Add all the keys of an iterable, a NumPy array or an Arrow column, or none. Nulls are skipped.
    #[pyo3(signature = (keys, /))]
    fn update(&self, keys: &Bound<'_, PyAny>) -> PyResult<()> {
        let batch = Batch::read(keys, self.parser)?;
        self.store.write(keys.py(), |filter| {
            with_slice!(&batch.keys, |keys| filter.insert_all(keys)).map_err(errors::of_insert)?;
            filter.record_given(batch.forms);
            Ok(())
        })
    }

    /// Look up many keys. Returns a NumPy array of bool for an array or a column, and otherwise a list.
    #[pyo3(signature = (keys, /))]
    fn contains_many<'py>(&self, keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let batch = Batch::read(keys, self.parser)?;
        let mut found = vec![false; with_slice!(&batch.keys, |keys| keys.len())];
        self.store.read(keys.py(), |contents| {
            with_filter!(contents, |filter| with_slice!(&batch.keys, |keys| filter.contains_many(keys, &mut found)));
        });
        batch.answers(keys.py(), found)
    }

    /// Add the keys of a filter that has the same kind and settings.
    #[pyo3(signature = (other, /))]
    fn merge(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
        // Holding both locks could deadlock with a merge the other way.
        let other = other.store.read(py, Contents::to_owned_filter)?;
        self.store.write(py, |filter| filter.merge(&other).map_err(errors::of_merge))
    }

    /// Remove every key.
    fn clear(&self, py: Python<'_>) -> PyResult<()> {
        self.store.write(py, |filter| {
            filter.clear();
            Ok(())
        })
    }

    /// Return a copy in memory, which can be changed even if this filter is memory-mapped.
    fn copy<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        kinds::wrap(py, Contents::Owned(self.store.read(py, Contents::to_owned_filter)?))
    }

    /// Write the filter to a file. An old file is replaced in one step.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.store.read(py, |contents| match contents {
            Contents::Owned(filter) => Ok(filter.save(&path)?),
            Contents::Mapped(_) => Ok(contents.to_owned_filter()?.save(&path)?),
        })
    }

    /// Return the bytes of the filter's file.
    fn to_bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &self.to_vec(py))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        Ok((py.import("coucal")?.getattr("from_bytes")?, (self.to_bytes(py),)))
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        let (py, filter, class) = (this.py(), this.get(), this.get_type().name()?);
        let (keys, capacity, rate) = (filter.__len__(py), filter.capacity(py), filter.false_positive_rate(py));
        Ok(format!(
            "<{class} len={keys} capacity={capacity} false_positive_rate={rate} size_in_bytes={}>",
            filter.size_in_bytes(py)
        ))
    }

    /// The seed of the hash.
    #[getter]
    fn seed(&self) -> u64 {
        self.parser.seed
    }

    /// What text keys stand for: text, u64, ip, hex, uuid or text-ignore-case.
    #[getter]
    fn key_type(&self) -> &'static str {
        self.parser.key_type.name()
    }

    /// Whether text keys that differ only in case are one key.
    #[getter]
    fn ignore_case(&self) -> bool {
        self.parser.key_type == KeyType::TextIgnoreCase
    }

    /// How many keys fit. A growing filter then grows.
    #[getter]
    fn capacity(&self, py: Python<'_>) -> usize {
        self.store.read_briefly(py, |contents| with_filter!(contents, |filter| filter.capacity()))
    }

    /// The false-positive rate that the filter promises.
    #[getter]
    fn false_positive_rate(&self, py: Python<'_>) -> f64 {
        self.store.read_briefly(py, |contents| with_filter!(contents, |filter| filter.false_positive_rate()))
    }

    /// The size of the filter's tables.
    #[getter]
    fn size_in_bytes(&self, py: Python<'_>) -> usize {
        self.store.read_briefly(py, |contents| with_filter!(contents, |filter| filter.size_in_bytes()))
    }
}
