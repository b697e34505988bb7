//! The methods that every kind of filter has.

use std::io::Write;
use std::path::PathBuf;

use coucal::front_end::{KeyForms, KeyParser, ListFlags};
use coucal::{AnyFilter, FileHeader, Filter, FilterMut, Key, KeyType, Prehashed};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use crate::batch::{self, Answers};
use crate::keys::{PyKey, RowKey};
use crate::rows::{Reader, Rows};
use crate::store::{Contents, Store, with_filter};
use crate::{changes, errors, hashes, keys, kinds, mistakes};

fn falses(count: usize) -> PyResult<Vec<bool>> {
    let mut list = Vec::new();
    errors::reserve(&mut list, count)?;
    list.resize(count, false);
    Ok(list)
}

/// An approximate set. A key that was added is always found, and any other is found at the false-positive rate.
///
/// Unlike a set, it cannot list its keys, and each add stores another copy. Threads may share it.
#[pyclass(name = "Filter", module = "coucal", subclass, frozen, weakref)]
pub struct PyFilter {
    pub store: Store,
    pub parser: KeyParser,
    /// Whether the command line built it.
    is_from_text: bool,
}

impl PyFilter {
    pub fn new(contents: Contents) -> Self {
        let parser = with_filter!(&contents, |filter| KeyParser { key_type: filter.key_type(), seed: filter.seed() });
        let is_from_text = with_filter!(&contents, |filter| filter.list_flags().has(ListFlags::TIDIED));
        Self { parser, is_from_text, store: Store::new(contents) }
    }

    #[inline(never)]
    fn contains_with_care(&self, py: Python<'_>, key: &PyKey<'_>) -> PyResult<bool> {
        let (other, fields) = (key.other_hash(self.parser.seed).map(Prehashed), key.fields().unwrap_or_default());
        self.store.read_briefly(py, |contents| {
            with_filter!(contents, |filter| {
                mistakes::check_lookup(filter, key.form(), fields, false)?;
                Ok(filter.contains(key) || other.is_some_and(|hash| filter.contains(hash)))
            })
        })?
    }

    #[inline(always)]
    pub fn check_to_store(&self, key: &PyKey<'_>) -> PyResult<()> {
        key.fields().map_or(Ok(()), |fields| fields.check_to_store(self.parser.key_type))
    }

    fn rows_to_store(&self, keys: &Bound<'_, PyAny>) -> PyResult<Rows> {
        let rows = batch::read_all(keys, Reader::to_store(self.parser))?;
        rows.check_to_store().map(|()| rows)
    }
}

#[pymethods]
impl PyFilter {
    fn __contains__(&self, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        let Some(read) = keys::read(key, self.parser.seed)? else { return Ok(false) };
        if self.is_from_text || matches!(read, PyKey::Wide(..)) {
            return self.contains_with_care(key.py(), &read);
        }
        self.store.read_briefly(key.py(), |contents| with_filter!(contents, |filter| filter.contains(&read)))
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        self.store.read_briefly(py, |contents| with_filter!(contents, |filter| filter.len()))
    }

    fn __sizeof__(&self, py: Python<'_>) -> PyResult<usize> {
        let tables =
            |contents: &Contents| if let Contents::Owned(filter) = contents { filter.size_in_bytes() } else { 0 };
        Ok(size_of::<Self>() + self.store.read_briefly(py, tables)?)
    }

    /// Store a copy of a key. Raises FullError if there is no room, and ValueError for text that is not of the key type.
    #[pyo3(signature = (key, /))]
    fn add(&self, key: &Bound<'_, PyAny>) -> PyResult<()> {
        let Some(read) = keys::read(key, self.parser.seed)? else { return Ok(()) };
        self.check_to_store(&read)?;
        self.store.write_briefly(key.py(), |filter| filter.insert(&read).map_err(errors::of_insert))
    }

    /// Store a key unless it seems present, and return whether it was stored. Never remove a key that was not.
    #[pyo3(signature = (key, /))]
    fn add_unique(&self, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        let Some(read) = keys::read(key, self.parser.seed)? else { return Ok(false) };
        self.check_to_store(&read)?;
        self.store.write_briefly(key.py(), |filter| filter.insert_unique(&read).map_err(errors::of_insert))
    }

    /// Remove one copy of a key, or raise KeyError. Only remove keys that you added: any other can lose a key.
    #[pyo3(signature = (key, /))]
    fn remove(&self, key: &Bound<'_, PyAny>) -> PyResult<()> {
        let read = keys::read(key, self.parser.seed)?;
        if self.store.write_briefly(key.py(), |filter| changes::remove_keys(filter, read.as_slice()))? == 1 {
            Ok(())
        } else {
            Err(PyKeyError::new_err((key.clone().unbind(),)))
        }
    }

    /// Add all the keys of an iterable, an array, a column or a frame, or none. Missing values are skipped.
    #[pyo3(signature = (keys, /))]
    fn update(&self, keys: &Bound<'_, PyAny>) -> PyResult<()> {
        let mut rows = self.rows_to_store(keys)?;
        rows.drop_missing()?;
        changes::add(keys.py(), &self.store, &rows, None)
    }

    /// Call add_unique on all the keys, or on none, and return its answers as contains_many would.
    #[pyo3(signature = (keys, /))]
    fn add_unique_many<'py>(&self, keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let mut rows = self.rows_to_store(keys)?;
        let (mut stored, answers) = (falses(rows.len())?, Answers::new(keys.py()));
        let (missing, mut end) = (rows.drop_missing()?, rows.len());
        changes::add(keys.py(), &self.store, &rows, Some(&mut stored[..end]))?;
        // From the last, each run of answers moves up by the missing rows before it.
        for (before, &row) in missing.iter().enumerate().rev() {
            stored.copy_within(row - before..end, row + 1);
            (stored[row], end) = (false, row - before);
        }
        answers.extend(&stored)?;
        answers.finish(batch::is_column(keys)?)
    }

    /// Remove one copy of each key. If any is absent, remove none and raise KeyError. Only remove keys that you added.
    #[pyo3(signature = (keys, /))]
    fn remove_many(&self, keys: &Bound<'_, PyAny>) -> PyResult<()> {
        let mut rows = batch::read_all(keys, Reader::to_find(self.parser))?;
        rows.drop_missing()?;
        changes::remove(keys.py(), &self.store, &rows)
    }

    /// Look up many keys. Returns a NumPy array of bool for an array, a column or a frame, and otherwise a list.
    #[pyo3(signature = (keys, /))]
    fn contains_many<'py>(&self, keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (reader, answers) = (Reader::to_find(self.parser), Answers::new(keys.py()));
        let is_column = batch::is_column(keys)?;
        batch::each_piece(keys, reader, &mut |piece| {
            let mut found = falses(piece.len())?;
            self.store.read(keys.py(), |contents| {
                with_filter!(contents, |filter| piece.look_up(filter, reader, is_column, &mut found))
            })??;
            answers.extend(&found)
        })?;
        answers.finish(is_column)
    }

    /// Add hashes that coucal.spark has gathered.
    fn _add_packed(&self, py: Python<'_>, packed: &[u8], forms: u8) -> PyResult<()> {
        let mut rows = hashes::unpack(self.parser, packed)?;
        rows.forms = KeyForms::from_byte(forms).unwrap_or_default();
        changes::add(py, &self.store, &rows, None)
    }

    /// Set the bytes that end the filter's file, in which coucal.spark records the types of its keys.
    fn _set_note(&self, py: Python<'_>, note: Vec<u8>) -> PyResult<()> {
        self.store.write(py, |filter| {
            *filter.note_mut() = note;
            Ok(())
        })
    }

    /// Add the keys of a filter that has the same kind and settings.
    #[pyo3(signature = (other, /))]
    fn merge(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
        // Holding both locks could deadlock with a merge the other way.
        let other = other.store.read(py, Contents::to_owned_filter)??;
        self.store.write(py, |filter| filter.merge(&other).map_err(errors::of_merge))
    }

    /// Return the patch that gives this filter the contents of a newer one with the same settings.
    #[pyo3(signature = (newer, /))]
    fn diff<'py>(&self, py: Python<'py>, newer: &Self) -> PyResult<Bound<'py, PyBytes>> {
        let newer = newer.store.read(py, Contents::to_owned_filter)??;
        let patch =
            self.store.read(py, |contents| contents.with_owned(|old| old.diff(&newer)))??.map_err(errors::of_patch)?;
        PyBytes::new_with(py, patch.len(), |mut bytes| Ok(bytes.write_all(&patch)?))
    }

    /// Apply a patch, or raise PatchError and change nothing.
    #[pyo3(signature = (patch, /))]
    fn apply(&self, py: Python<'_>, patch: PyBackedBytes) -> PyResult<()> {
        self.store.write(py, |filter| filter.apply(&patch).map_err(errors::of_patch))
    }

    /// Return a digest of the settings and contents, which is equal in the filters that one patch applies to.
    fn digest(&self, py: Python<'_>) -> PyResult<String> {
        let digest =
            self.store.read(py, |contents| contents.with_owned(AnyFilter::digest))??.map_err(errors::of_patch)?;
        Ok(format!("{digest:032x}"))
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
        kinds::wrap(py, Contents::Owned(self.store.read(py, Contents::to_owned_filter)??))
    }

    /// Write the filter to a file. An old file is replaced in one step.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        let saved = self.store.read(py, |contents| contents.with_owned(|filter| filter.save(&path)))??;
        saved.map_err(|error| errors::of_io(error, &path))
    }

    /// Return the bytes of the filter's file.
    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        // Python's memory cannot be had under the lock, so another thread may change the length meanwhile.
        loop {
            let mut header = [0; FileHeader::BYTES];
            let _stops_when_full = self.store.read(py, |contents| contents.write_to(&mut header[..]))?;
            let (length, mut is_whole) =
                (FileHeader::from_bytes(&header).map_err(errors::of_load)?.file_bytes(), false);
            let bytes = PyBytes::new_with(py, length as usize, |mut bytes| {
                self.store.read(py, |contents| is_whole = contents.write_to(&mut bytes).is_ok() && bytes.is_empty())
            })?;
            if is_whole {
                return Ok(bytes);
            }
        }
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        Ok((py.import("coucal")?.getattr("from_bytes")?, (self.to_bytes(py)?,)))
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        let (py, filter, class) = (this.py(), this.get(), this.get_type().name()?);
        let (keys, capacity, rate) = (filter.__len__(py)?, filter.capacity(py)?, filter.false_positive_rate(py)?);
        Ok(format!(
            "<{class} len={keys} capacity={capacity} false_positive_rate={rate} size_in_bytes={}>",
            filter.size_in_bytes(py)?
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
    fn capacity(&self, py: Python<'_>) -> PyResult<usize> {
        self.store.read_briefly(py, |contents| with_filter!(contents, |filter| filter.capacity()))
    }

    /// The false-positive rate that the filter promises.
    #[getter]
    fn false_positive_rate(&self, py: Python<'_>) -> PyResult<f64> {
        self.store.read_briefly(py, |contents| with_filter!(contents, |filter| filter.false_positive_rate()))
    }

    /// The size of the filter's tables.
    #[getter]
    fn size_in_bytes(&self, py: Python<'_>) -> PyResult<usize> {
        self.store.read_briefly(py, |contents| with_filter!(contents, |filter| filter.size_in_bytes()))
    }
}
