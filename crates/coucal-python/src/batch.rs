//! Many keys at once, from an array, a column or any iterable, and their answers in the matching form.

use coucal::Prehashed;
use pyo3::exceptions::{PyMemoryError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyList, PyString};

use crate::{arrow, keys, numpy};

/// Keys that can be read without the GIL.
pub enum Keys<'a> {
    Integers(&'a [u64]),
    Hashes(Vec<Prehashed>),
}

/// Evaluates `$body` with `$slice` bound to the keys as a slice, whatever their type.
macro_rules! with_slice {
    ($keys:expr, |$slice:ident| $body:expr) => {
        match $keys {
            $crate::batch::Keys::Integers($slice) => $body,
            $crate::batch::Keys::Hashes($slice) => $body,
        }
    };
}
pub(crate) use with_slice;

pub fn reserved(length: usize) -> PyResult<Vec<Prehashed>> {
    let mut hashes = Vec::new();
    hashes.try_reserve(length).map_err(|error| PyMemoryError::new_err(error.to_string()))?;
    Ok(hashes)
}

pub struct Batch<'a> {
    /// Without the nulls.
    pub keys: Keys<'a>,
    /// For an Arrow column, which of its elements are keys.
    is_key: Option<Vec<bool>>,
    is_array: bool,
}

fn hash_each(keys: &Bound<'_, PyAny>, seed: u64) -> PyResult<Keys<'static>> {
    let hashes = keys.try_iter()?.enumerate().map(|(at, key)| {
        // Ctrl-C must be able to stop an endless iterator that is written in C.
        if at % (1 << 20) == 0 {
            keys.py().check_signals()?;
        }
        keys::hash(&key?, seed)
    });
    hashes.collect::<PyResult<_>>().map(Keys::Hashes)
}

impl<'a> Batch<'a> {
    /// Reads all the keys before any is used, so that a bad one changes nothing.
    pub fn read(keys: &'a Bound<'_, PyAny>, seed: u64) -> PyResult<Self> {
        if let Ok(list) = keys.cast_exact::<PyList>() {
            let mut hashes = reserved(list.len())?;
            for key in list {
                hashes.push(keys::hash(&key, seed)?);
            }
            return Ok(Self { keys: Keys::Hashes(hashes), is_key: None, is_array: false });
        } else if keys.is_instance_of::<PyString>() || keys.is_instance_of::<PyBytes>() {
            return Err(PyTypeError::new_err("this takes many keys, and a string is one; put it in a list"));
        } else if numpy::is_array(keys)? {
            let keys = numpy::read(keys, seed)?.map_or_else(|| hash_each(keys, seed), Ok)?;
            return Ok(Self { keys, is_key: None, is_array: true });
        }
        let Some(chunks) = arrow::chunks(keys)? else {
            return Ok(Self { keys: hash_each(keys, seed)?, is_key: None, is_array: keys.hasattr("__array__")? });
        };
        keys.py().detach(|| {
            let mut hashes = Vec::new();
            chunks.iter().try_for_each(|chunk| arrow::hash(chunk, seed, &mut hashes))?;
            let is_key = Some(hashes.iter().map(Option::is_some).collect());
            Ok(Self { keys: Keys::Hashes(hashes.into_iter().flatten().collect()), is_key, is_array: true })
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
