//! Hashing Python objects as the same values hash in Rust.

use std::net::IpAddr;

use coucal::{Key, Prehashed};
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyFloat, PyInt, PyMemoryView, PyString, PyTuple};

/// Tuples are hashed by recursion, which must not run out of stack.
const MOST_NESTING: u32 = 32;

#[inline(always)]
pub fn hash(key: &Bound<'_, PyAny>, seed: u64) -> PyResult<Prehashed> {
    match key.cast_exact::<PyString>() {
        Ok(text) => Ok(Prehashed(text.to_str()?.stable_hash(seed))),
        Err(_) => hash_any(key, seed, 0).map(Prehashed),
    }
}

fn hash_integer(key: &Bound<'_, PyAny>, seed: u64) -> PyResult<u64> {
    let signed = key.extract::<i64>().map(|number| number.stable_hash(seed));
    signed.or_else(|_| key.extract::<u64>().map(|number| number.stable_hash(seed))).map_err(|error| {
        if !error.is_instance_of::<PyOverflowError>(key.py()) {
            return error;
        }
        PyOverflowError::new_err("an integer key must be from -2**63 to 2**64 - 1; give a larger one as bytes or str")
    })
}

/// Whether `key` is of a class of this module. A module that nobody has imported has no instances.
fn is_instance(key: &Bound<'_, PyAny>, module: &str, class: &str) -> PyResult<bool> {
    let module = key.py().import("sys")?.getattr("modules")?.call_method1("get", (module,))?;
    Ok(!module.is_none() && key.is_instance(&module.getattr(class)?)?)
}

fn hash_any(key: &Bound<'_, PyAny>, seed: u64, depth: u32) -> PyResult<u64> {
    if key.is_instance_of::<PyInt>() {
        hash_integer(key, seed)
    } else if let Ok(bytes) = key.cast::<PyBytes>() {
        Ok(bytes.as_bytes().stable_hash(seed))
    } else if let Ok(text) = key.cast::<PyString>() {
        Ok(text.to_str()?.stable_hash(seed))
    } else if let Ok(number) = key.cast::<PyFloat>() {
        Ok(number.value().stable_hash(seed))
    } else if let Ok(fields) = key.cast::<PyTuple>() {
        if depth >= MOST_NESTING {
            return Err(PyValueError::new_err(format!("a key's tuples are nested more than {MOST_NESTING} deep")));
        }
        let hashes = fields.iter().map(|field| hash_any(&field, seed, depth + 1).map(u64::to_le_bytes));
        Ok(hashes.collect::<PyResult<Vec<_>>>()?.as_flattened().stable_hash(seed))
    } else if key.is_instance_of::<PyByteArray>() || key.is_instance_of::<PyMemoryView>() {
        Ok(PyByteArray::from(key)?.to_vec().stable_hash(seed))
    } else if is_instance(key, "uuid", "UUID")? {
        Ok(key.getattr("bytes")?.extract::<&[u8]>()?.stable_hash(seed))
    } else if is_instance(key, "ipaddress", "IPv4Address")? || is_instance(key, "ipaddress", "IPv6Address")? {
        Ok(key.extract::<IpAddr>()?.stable_hash(seed))
    } else if is_instance(key, "numpy", "floating")? {
        Ok(key.extract::<f64>()?.stable_hash(seed))
    } else if is_instance(key, "numpy", "integer")? || is_instance(key, "numpy", "bool_")? {
        hash_integer(&key.call_method0("__int__")?, seed)
    } else {
        let name = key.get_type().name()?;
        Err(PyTypeError::new_err(format!(
            "a key cannot be a {name}; use str, bytes, int, float, a UUID, an IP address, or a tuple of those"
        )))
    }
}
