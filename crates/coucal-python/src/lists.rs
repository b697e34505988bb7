//! Reading a Python list, whose objects lie all over memory, and making one of answers.

use std::ops::Range;

use coucal::front_end::prefetch;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyByteArray, PyList, PyString};

use crate::keys;
use crate::rows::{Reader, Rows};

/// How many objects are fetched at a time, before the first of them is read.
const GROUP: usize = 32;

/// Reads some items, or fewer if a key's own code shortens the list.
pub fn read(list: &Bound<'_, PyList>, range: Range<usize>, reader: Reader) -> PyResult<Rows> {
    // SAFETY: the GIL is held, and each caller has just checked that `at` is within the list.
    let address = |at: usize| unsafe { ffi::PyList_GetItem(list.as_ptr(), at as ffi::Py_ssize_t) };
    let (mut rows, mut length) = (Rows::new(reader, range.len())?, list.len());
    for at in range {
        if at >= length {
            break;
        } else if at + GROUP < length {
            // A short string's text follows its header, and may reach into the next line.
            let later = address(at + GROUP).cast::<u8>();
            [0, 64].into_iter().for_each(|offset| prefetch(later.wrapping_add(offset)));
        }
        // SAFETY: the list keeps the item alive until Python code runs. None does before it has a reference of its own.
        let item = unsafe { Borrowed::from_ptr(list.py(), address(at)) };
        if let Ok(text) = item.cast_exact::<PyString>() {
            rows.push(Some(text.to_str()?));
        } else {
            rows.push(keys::read(&item.to_owned(), reader.parser.seed)?);
            length = list.len();
        }
    }
    Ok(rows)
}

/// A list of `bool`, from a byte for each.
pub fn of_answers<'py>(answers: &Bound<'py, PyByteArray>) -> PyResult<Bound<'py, PyAny>> {
    let py = answers.py();
    // SAFETY: `PyList_New` returns a new reference, or null with an error set. `PyList::new` would panic on that.
    let list = unsafe { Bound::from_owned_ptr_or_err(py, ffi::PyList_New(answers.len() as ffi::Py_ssize_t)) }?;
    // A branch on each answer would often be mispredicted.
    let objects = [false, true].map(|answer| PyBool::new(py, answer));
    // SAFETY: no Python code runs in this loop, so the bytes stay as they are.
    for (at, &answer) in unsafe { answers.as_bytes() }.iter().enumerate() {
        let object = objects[usize::from(answer & 1)].to_owned();
        // SAFETY: the list has a place for each answer, and takes over the reference.
        unsafe { ffi::PyList_SetItem(list.as_ptr(), at as ffi::Py_ssize_t, object.into_ptr()) };
    }
    Ok(list)
}
