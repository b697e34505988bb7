//! Python objects as the keys that the same values are in Rust.

use std::borrow::Cow;
use std::net::IpAddr;

use coucal::Key;
use coucal::front_end::{KeyForms, Spelling};
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyFloat, PyInt, PyMemoryView, PyString, PyTuple};

/// Tuples are hashed by recursion, which must not run out of stack.
const MOST_NESTING: u32 = 32;

/// A Python object as a key. Text and bytes are left for the filter to hash, since it may have a key type.
#[derive(Clone)]
pub enum PyKey<'a> {
    Text(Cow<'a, [u8]>),
    Bytes(Cow<'a, [u8]>),
    Hashed(u64, KeyForms),
}

impl PyKey<'_> {
    /// A copy of a Rust key that needs no GIL and borrows nothing.
    pub fn of(key: impl Key, seed: u64) -> Self {
        match key.spelling() {
            Some(Spelling::Text(text)) => Self::Text(text.to_vec().into()),
            Some(Spelling::Bytes(bytes)) => Self::Bytes(bytes.to_vec().into()),
            _ => Self::Hashed(key.stable_hash(seed), key.form()),
        }
    }
}

impl Key for PyKey<'_> {
    #[inline(always)]
    fn stable_hash(&self, seed: u64) -> u64 {
        match self {
            Self::Text(bytes) | Self::Bytes(bytes) => bytes.stable_hash(seed),
            Self::Hashed(hash, _) => *hash,
        }
    }

    #[inline(always)]
    fn spelling(&self) -> Option<Spelling<'_>> {
        match self {
            Self::Text(text) => Some(Spelling::Text(text)),
            Self::Bytes(bytes) => Some(Spelling::Bytes(bytes)),
            Self::Hashed(..) => None,
        }
    }

    #[inline(always)]
    fn form(&self) -> KeyForms {
        if let Self::Hashed(_, form) = self { *form } else { KeyForms::TEXT }
    }
}

#[inline(always)]
pub fn read<'a>(key: &'a Bound<'_, PyAny>, seed: u64) -> PyResult<PyKey<'a>> {
    match key.cast_exact::<PyString>() {
        Ok(text) => Ok(PyKey::Text(text.to_str()?.as_bytes().into())),
        Err(_) => read_any(key, seed, 0),
    }
}

fn integer(key: &Bound<'_, PyAny>, seed: u64) -> PyResult<PyKey<'static>> {
    let signed = key.extract::<i64>().map(|number| PyKey::of(number, seed));
    signed.or_else(|_| key.extract::<u64>().map(|number| PyKey::of(number, seed))).map_err(|error| {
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

fn read_any<'a>(key: &'a Bound<'_, PyAny>, seed: u64, depth: u32) -> PyResult<PyKey<'a>> {
    if key.is_instance_of::<PyInt>() {
        integer(key, seed)
    } else if let Ok(bytes) = key.cast::<PyBytes>() {
        Ok(PyKey::Bytes(bytes.as_bytes().into()))
    } else if let Ok(text) = key.cast::<PyString>() {
        Ok(PyKey::Text(text.to_str()?.as_bytes().into()))
    } else if let Ok(number) = key.cast::<PyFloat>() {
        Ok(PyKey::of(number.value(), seed))
    } else if let Ok(fields) = key.cast::<PyTuple>() {
        if depth >= MOST_NESTING {
            return Err(PyValueError::new_err(format!("a key's tuples are nested more than {MOST_NESTING} deep")));
        }
        let hashes = fields.iter().map(|field| Ok(read_any(&field, seed, depth + 1)?.stable_hash(seed).to_le_bytes()));
        Ok(PyKey::Hashed(hashes.collect::<PyResult<Vec<_>>>()?.as_flattened().stable_hash(seed), KeyForms::OTHER))
    } else if key.is_instance_of::<PyByteArray>() || key.is_instance_of::<PyMemoryView>() {
        Ok(PyKey::Bytes(PyByteArray::from(key)?.to_vec().into()))
    } else if is_instance(key, "uuid", "UUID")? {
        Ok(PyKey::Hashed(key.getattr("bytes")?.extract::<&[u8]>()?.stable_hash(seed), KeyForms::UUIDS))
    } else if is_instance(key, "ipaddress", "IPv4Address")? || is_instance(key, "ipaddress", "IPv6Address")? {
        Ok(PyKey::of(key.extract::<IpAddr>()?, seed))
    } else if is_instance(key, "numpy", "floating")? {
        Ok(PyKey::of(key.extract::<f64>()?, seed))
    } else if is_instance(key, "numpy", "integer")? || is_instance(key, "numpy", "bool_")? {
        integer(&key.call_method0("__int__")?, seed)
    } else {
        let name = key.get_type().name()?;
        Err(PyTypeError::new_err(format!(
            "a key cannot be a {name}; use str, bytes, int, float, a UUID, an IP address, or a tuple of those"
        )))
    }
}
