//! Reading Arrow arrays, and so Polars and pandas columns, through Arrow's C data interface.

use std::ffi::{CStr, c_char, c_int, c_void};

use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::types::{Float32Type, Float64Type};
use arrow_array::{Array, ArrayAccessor, ArrayRef, downcast_integer_array, make_array};
use arrow_schema::DataType;
use coucal::Key;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::batch::Batch;

/// `struct ArrowArrayStream`. The library's own reader takes only streams of whole tables.
#[repr(C)]
struct Stream {
    get_schema: unsafe extern "C" fn(*mut Self, *mut FFI_ArrowSchema) -> c_int,
    get_next: unsafe extern "C" fn(*mut Self, *mut FFI_ArrowArray) -> c_int,
    get_last_error: unsafe extern "C" fn(*mut Self) -> *const c_char,
    release: Option<unsafe extern "C" fn(*mut Self)>,
    private_data: *mut c_void,
}

fn contents<T>(capsule: &Bound<'_, PyAny>, name: &CStr) -> PyResult<*mut T> {
    Ok(capsule.cast::<PyCapsule>()?.pointer_checked(Some(name))?.as_ptr().cast())
}

/// # Safety
/// The schema must describe the array.
unsafe fn import(array: FFI_ArrowArray, schema: &FFI_ArrowSchema) -> PyResult<ArrayRef> {
    // SAFETY: the caller's.
    unsafe { from_ffi(array, schema) }.map(make_array).map_err(|error| PyValueError::new_err(error.to_string()))
}

/// The chunks of a column, or `None` if the object does not offer itself as one.
pub fn chunks(column: &Bound<'_, PyAny>) -> PyResult<Option<Vec<ArrayRef>>> {
    if let Some(export) = column.getattr_opt(intern!(column.py(), "__arrow_c_array__"))? {
        let (schema, array): (Bound<'_, PyAny>, Bound<'_, PyAny>) = export.call0()?.extract()?;
        // SAFETY: the capsules' names say what they hold. The array is moved out, and the schema is only borrowed.
        return unsafe {
            let schema = &*contents::<FFI_ArrowSchema>(&schema, c"arrow_schema")?;
            Ok(Some(vec![import(FFI_ArrowArray::from_raw(contents(&array, c"arrow_array")?), schema)?]))
        };
    }
    // pandas offers a stream but cannot make one without pyarrow, or of mixed objects. It can still be iterated.
    let export = column.getattr_opt(intern!(column.py(), "__arrow_c_stream__"))?;
    let Some(Ok(capsule)) = export.map(|export| export.call0()) else { return Ok(None) };
    let stream = contents::<Stream>(&capsule, c"arrow_array_stream")?;
    let check = |code: c_int| {
        (code == 0)
            .then_some(())
            .ok_or_else(|| PyValueError::new_err(format!("the Arrow stream failed with code {code}")))
    };
    let (mut schema, mut chunks) = (FFI_ArrowSchema::empty(), Vec::new());
    // SAFETY: the capsule is new, so its stream is live, and releases it when it is dropped. Chunks outlive their stream.
    unsafe {
        check(((*stream).get_schema)(stream, &mut schema))?;
        loop {
            let mut array = FFI_ArrowArray::empty();
            check(((*stream).get_next)(stream, &mut array))?;
            if array.is_released() {
                return Ok(Some(chunks));
            }
            chunks.push(import(array, &schema)?);
        }
    }
}

/// Appends the keys of a chunk to a batch, and notes which elements are null.
pub fn read(array: &dyn Array, batch: &mut Batch<'_>) -> PyResult<()> {
    batch.reserve(array.len())?;
    match array.as_any_dictionary_opt() {
        Some(dictionary) if !dictionary.values().is_empty() => {
            let indexes = dictionary.normalized_keys().into_iter().enumerate();
            read_rows(dictionary.values(), indexes.map(|(at, index)| array.is_valid(at).then_some(index)), batch)
        }
        _ => read_rows(array, (0..array.len()).map(Some), batch),
    }
}

fn read_rows(array: &dyn Array, rows: impl Iterator<Item = Option<usize>>, batch: &mut Batch<'_>) -> PyResult<()> {
    fn append(array: impl ArrayAccessor<Item: Key>, rows: impl Iterator<Item = Option<usize>>, batch: &mut Batch<'_>) {
        for row in rows.map(|row| row.filter(|&row| array.is_valid(row))) {
            batch.is_key.get_or_insert_default().push(row.is_some());
            row.into_iter().for_each(|row| batch.push(array.value(row)));
        }
    }
    downcast_integer_array! {
        array => append(array, rows, batch),
        DataType::Float32 => append(array.as_primitive::<Float32Type>(), rows, batch),
        DataType::Float64 => append(array.as_primitive::<Float64Type>(), rows, batch),
        DataType::Boolean => append(array.as_boolean(), rows, batch),
        DataType::Utf8 => append(array.as_string::<i32>(), rows, batch),
        DataType::LargeUtf8 => append(array.as_string::<i64>(), rows, batch),
        DataType::Utf8View => append(array.as_string_view(), rows, batch),
        DataType::Binary => append(array.as_binary::<i32>(), rows, batch),
        DataType::LargeBinary => append(array.as_binary::<i64>(), rows, batch),
        DataType::BinaryView => append(array.as_binary_view(), rows, batch),
        DataType::FixedSizeBinary(_) => append(array.as_fixed_size_binary(), rows, batch),
        DataType::Null => batch.is_key.get_or_insert_default().extend(rows.map(|_| false)),
        DataType::Dictionary(..) if array.as_any_dictionary().values().is_empty() => {
            batch.is_key.get_or_insert_default().extend(rows.map(|_| false));
        }
        other => return Err(PyTypeError::new_err(format!("a column of {other} cannot be keys; cast it to numbers, strings or bytes"))),
    }
    Ok(())
}
