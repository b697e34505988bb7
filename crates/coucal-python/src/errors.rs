//! The exception for each error of the library.

use std::io::{self, ErrorKind};
use std::path::Path;

use coucal::{BuildError, InsertError, LoadError, MergeError};
use pyo3::create_exception;
use pyo3::exceptions::{PyException, PyMemoryError, PyOSError, PyTypeError, PyValueError};
use pyo3::prelude::*;

create_exception!(coucal, FullError, PyException, "The filter has no room for a key. It is unchanged.");
create_exception!(
    coucal,
    DamagedFileError,
    PyValueError,
    "The bytes are not a filter, are damaged, or need a newer coucal."
);

create_exception!(
    coucal,
    PatchError,
    PyValueError,
    "The patch is damaged or for other contents. The filter is unchanged."
);

/// Makes room in a list. Without this, a lack of memory would end the process.
pub fn reserve<T>(list: &mut Vec<T>, more: usize) -> PyResult<()> {
    list.try_reserve(more).map_err(|error| PyMemoryError::new_err(error.to_string()))
}

/// An `OSError` with its `errno` and `filename`.
pub fn of_io(error: io::Error, path: &Path) -> PyErr {
    // An error in making a temporary file has kept only its kind.
    let name = match error.kind() {
        ErrorKind::NotFound => "ENOENT",
        ErrorKind::PermissionDenied => "EACCES",
        ErrorKind::NotADirectory => "ENOTDIR",
        ErrorKind::ReadOnlyFilesystem => "EROFS",
        ErrorKind::StorageFull => "ENOSPC",
        ErrorKind::InvalidInput if path.is_dir() => "EISDIR",
        _ => return with_number(error.raw_os_error(), &error, path),
    };
    with_number(Python::attach(|py| py.import("errno")?.getattr(name)?.extract()).ok(), &error, path)
}

fn with_number(errno: Option<i32>, error: &io::Error, path: &Path) -> PyErr {
    PyOSError::new_err((errno, error.to_string(), path.as_os_str().to_owned()))
}

pub fn of_arrow(error: arrow_schema::ArrowError) -> PyErr {
    PyValueError::new_err(error.to_string())
}

pub fn of_patch(error: coucal::PatchError) -> PyErr {
    match error {
        coucal::PatchError::Refused(cause) => of_insert(cause),
        coucal::PatchError::Unsupported(_) => PyTypeError::new_err(error.to_string()),
        _ => PatchError::new_err(error.to_string()),
    }
}

pub fn of_build(error: BuildError) -> PyErr {
    match error {
        BuildError::OutOfMemory { .. } => PyMemoryError::new_err(error.to_string()),
        _ => PyValueError::new_err(error.to_string()),
    }
}

pub fn of_insert(error: InsertError) -> PyErr {
    match error {
        InsertError::OutOfMemory => PyMemoryError::new_err(error.to_string()),
        InsertError::InvalidKey(_) | InsertError::LifetimeTooLong => PyValueError::new_err(error.to_string()),
        _ => FullError::new_err(error.to_string()),
    }
}

pub fn of_merge(error: MergeError) -> PyErr {
    match error {
        MergeError::Mismatch { .. } => PyValueError::new_err(error.to_string()),
        MergeError::Refused(InsertError::OutOfMemory) => PyMemoryError::new_err(error.to_string()),
        _ => FullError::new_err(error.to_string()),
    }
}

pub fn of_load(error: LoadError) -> PyErr {
    match error {
        LoadError::Io(cause) => cause.into(),
        LoadError::OutOfMemory { .. } => PyMemoryError::new_err(error.to_string()),
        _ => DamagedFileError::new_err(error.to_string()),
    }
}
