//! The exception for each error of the library.

use coucal::{BuildError, InsertError, LoadError, MergeError};
use pyo3::exceptions::{PyException, PyMemoryError, PyValueError};
use pyo3::{PyErr, create_exception};

create_exception!(coucal, FullError, PyException, "The filter has no room for a key. It is unchanged.");
create_exception!(
    coucal,
    DamagedFileError,
    PyValueError,
    "The bytes are not a filter, are damaged, or need a newer coucal."
);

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
