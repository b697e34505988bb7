//! Importing arrays through Arrow's C data interface.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::Arc;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::{ArrayRef, StructArray, make_array};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType, Field, FieldRef};
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::{arrow_types, errors};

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

/// `make_array` applies a struct's offset twice to a struct within it, so structs are put together here.
fn array_of(data: &ArrayData) -> Result<ArrayRef, ArrowError> {
    let DataType::Struct(fields) = data.data_type() else { return Ok(make_array(data.clone())) };
    let columns = data.child_data().iter().map(|child| Ok(array_of(child)?.slice(data.offset(), data.len())));
    let columns: Vec<ArrayRef> = columns.collect::<Result<_, ArrowError>>()?;
    let field = |(field, column): (&FieldRef, &ArrayRef)| Field::new(field.name(), column.data_type().clone(), true);
    let fields = fields.iter().zip(&columns).map(field).collect();
    Ok(Arc::new(StructArray::try_new_with_length(fields, columns, data.nulls().cloned(), data.len())?))
}

/// Hands over an array, unless it is empty.
///
/// # Safety
/// The schema must describe the array.
unsafe fn import(array: FFI_ArrowArray, schema: &FFI_ArrowSchema, take: Take<'_>) -> PyResult<()> {
    if array.is_empty() {
        return Ok(());
    }
    // SAFETY: the caller's.
    let mut data = unsafe { from_ffi(array, schema) }.map_err(errors::of_arrow)?;
    // The interface allows buffers at any address, and the library does not.
    data.align_buffers();
    take(array_of(&data).map_err(errors::of_arrow)?)
}

type Take<'a> = &'a mut dyn FnMut(ArrayRef) -> PyResult<()>;

/// Hands over the chunks of a column or a frame, each as it arrives.
pub fn each_chunk(column: &Bound<'_, PyAny>, take: Take<'_>) -> PyResult<()> {
    let export = intern!(column.py(), "__arrow_c_array__");
    if column.hasattr(export)? {
        let (schema, array): (Bound<'_, PyAny>, Bound<'_, PyAny>) = column.call_method0(export)?.extract()?;
        // SAFETY: the capsules' names say what they hold. The array is moved out, and the schema is only borrowed.
        return unsafe {
            let schema = &*contents::<FFI_ArrowSchema>(&schema, c"arrow_schema")?;
            arrow_types::check(schema, 0)?;
            import(FFI_ArrowArray::from_raw(contents(&array, c"arrow_array")?), schema, take)
        };
    }
    let capsule = column.call_method0(intern!(column.py(), "__arrow_c_stream__"))?;
    let stream = contents::<Stream>(&capsule, c"arrow_array_stream")?;
    let mut schema = FFI_ArrowSchema::empty();
    // SAFETY: the capsule is new, so its stream is live, and releases it when it is dropped. Chunks outlive their
    // stream. An error's text is null or lives until the next call.
    unsafe {
        let check = |code: c_int| {
            let cause =
                || ((*stream).get_last_error)(stream).as_ref().map(|text| CStr::from_ptr(text).to_string_lossy());
            (code == 0).then_some(()).ok_or_else(|| {
                PyValueError::new_err(format!("the Arrow stream failed: {}", cause().unwrap_or_default()))
            })
        };
        check(((*stream).get_schema)(stream, &mut schema))?;
        arrow_types::check(&schema, 0)?;
        loop {
            // A query engine works out the chunk in this call, and its threads may need the GIL.
            let (mut array, address) = (FFI_ArrowArray::empty(), stream as usize);
            check(column.py().detach(|| ((*(address as *mut Stream)).get_next)(address as *mut Stream, &mut array)))?;
            if array.is_released() {
                return Ok(());
            }
            import(array, &schema, take)?;
        }
    }
}
