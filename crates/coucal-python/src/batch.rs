//! Many keys at once, from an array, a column or any iterable, and their answers in the matching form.

use coucal::front_end::{KeyForms, KeyParser};
use coucal::{Key, KeyType, Prehashed};
use pyo3::exceptions::{PyMemoryError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyList, PyString};

use crate::keys::PyKey;
use crate::{arrow, keys, numpy};

/// Keys that can be read without the GIL.
pub enum Keys<'a> {
    Integers(&'a [u64]),
    Hashes(Vec<Prehashed>),
    /// For a filter with a key type, which must see the text itself.
    Spelled(Vec<PyKey<'static>>),
}

/// Evaluates `$body` with `$slice` bound to the keys as a slice, whatever their type.
macro_rules! with_slice {
    ($keys:expr, |$slice:ident| $body:expr) => {
        match $keys {
            $crate::batch::Keys::Integers($slice) => $body,
            $crate::batch::Keys::Hashes($slice) => $body,
            $crate::batch::Keys::Spelled($slice) => $body,
        }
    };
}
pub(crate) use with_slice;

pub struct Batch<'a> {
    /// Without the nulls.
    pub keys: Keys<'a>,
    /// What the keys that were hashed here stand for.
    pub forms: KeyForms,
    /// For an Arrow column, which of its elements are keys.
    pub is_key: Option<Vec<bool>>,
    is_array: bool,
    seed: u64,
}

impl<'a> Batch<'a> {
    /// Reads all the keys before any is used, so that a bad one changes nothing.
    pub fn read(keys: &'a Bound<'_, PyAny>, KeyParser { key_type, seed }: KeyParser) -> PyResult<Self> {
        let empty = if key_type == KeyType::Text { Keys::Hashes(Vec::new()) } else { Keys::Spelled(Vec::new()) };
        let mut batch = Self { keys: empty, forms: KeyForms::NONE, is_key: None, is_array: true, seed };
        if let Ok(list) = keys.cast_exact::<PyList>() {
            batch.reserve(list.len())?;
            for key in list {
                batch.push(keys::read(&key, seed)?);
            }
            batch.is_array = false;
        } else if keys.is_instance_of::<PyString>() || keys.is_instance_of::<PyBytes>() {
            return Err(PyTypeError::new_err("this takes many keys, and a string is one; put it in a list"));
        } else if numpy::is_array(keys)? {
            if !numpy::read(keys, &mut batch)? {
                batch.push_each(keys)?;
            }
        } else if let Some(chunks) = arrow::chunks(keys)? {
            batch.is_key = Some(Vec::new());
            keys.py().detach(|| chunks.iter().try_for_each(|chunk| arrow::read(chunk, &mut batch)))?;
        } else {
            batch.push_each(keys)?;
            batch.is_array = keys.hasattr("__array__")?;
        }
        Ok(batch)
    }

    pub fn reserve(&mut self, more: usize) -> PyResult<()> {
        let outcome = match &mut self.keys {
            Keys::Hashes(hashes) => hashes.try_reserve(more),
            Keys::Spelled(keys) => keys.try_reserve(more),
            Keys::Integers(_) => Ok(()),
        };
        outcome.map_err(|error| PyMemoryError::new_err(error.to_string()))
    }

    #[inline(always)]
    pub fn push(&mut self, key: impl Key) {
        match &mut self.keys {
            Keys::Hashes(hashes) => {
                hashes.push(Prehashed(key.stable_hash(self.seed)));
                self.forms = self.forms | key.form();
            }
            Keys::Spelled(keys) => keys.push(PyKey::of(key, self.seed)),
            Keys::Integers(_) => unreachable!("a borrowed array is a whole batch"),
        }
    }

    fn push_each(&mut self, keys: &Bound<'_, PyAny>) -> PyResult<()> {
        keys.try_iter()?.enumerate().try_for_each(|(at, key)| {
            // Ctrl-C must be able to stop an endless iterator that is written in C.
            if at % (1 << 20) == 0 {
                keys.py().check_signals()?;
            }
            keys::read(&key?, self.seed).map(|key| self.push(key))
        })
    }

    /// A NumPy array for an array, if NumPy is there, and otherwise a list. A null is not found.
    pub fn answers<'py>(&self, py: Python<'py>, mut found: Vec<bool>) -> PyResult<Bound<'py, PyAny>> {
        if let Some(is_key) = &self.is_key {
            let mut answers = found.into_iter();
            found = is_key.iter().map(|&is_key| is_key && answers.next() == Some(true)).collect();
        }
        let Some(Ok(numpy)) = self.is_array.then(|| py.import("numpy")) else {
            return Ok(PyList::new(py, found)?.into_any());
        };
        let bytes: Vec<u8> = found.into_iter().map(u8::from).collect();
        numpy.call_method1("frombuffer", (PyByteArray::new(py, &bytes), "bool"))
    }
}
