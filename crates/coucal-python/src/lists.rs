//! Reading a Python list, whose objects lie all over memory.

use std::ops::Range;

use coucal::front_end::prefetch;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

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
