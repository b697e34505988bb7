//! Python objects as the keys that the same values are in Rust.

use std::borrow::Cow;
use std::net::IpAddr;

use coucal::front_end::{KeyForms, Spelling};
use coucal::{Key, Prehashed};
use pyo3::exceptions::{PyOverflowError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyByteArray, PyBytes, PyFloat, PyInt, PyMemoryView, PyString, PyTuple, PyType};

use crate::mistakes::Fields;

/// The hash of a null that is a field of a struct.
pub const NULL_FIELD: Prehashed = Prehashed(0);

/// Tuples are hashed by recursion, which must not run out of stack.
pub const MOST_NESTING: u32 = 32;

/// A Python object as a key. Text and bytes are left for the filter to hash, since it may have a key type.
#[derive(Clone)]
pub enum PyKey<'a> {
    Text(Cow<'a, [u8]>),
    Bytes(Cow<'a, [u8]>),
    Hashed(u64, KeyForms),
    /// A hash, and its [other one](RowKey::other_hash).
    Wide(u64, u64),
    Tuple(u64, Fields),
}

/// What a batch needs to know of a key besides its hash.
pub trait RowKey: Key {
    /// Past 64 bits, a whole number has one hash as an integer and another as a float. A lookup tries both.
    #[inline(always)]
    fn other_hash(&self, _seed: u64) -> Option<u64> {
        None
    }

    #[inline(always)]
    fn fields(&self) -> Option<Fields> {
        None
    }
}

macro_rules! plain_keys {
    ($($type:ty),*) => { $(impl RowKey for $type {})* };
}
plain_keys!(i8, i16, i32, i64, u8, u16, u32, u64, bool, &str, &[u8], Prehashed);

/// The bits of the integer that a float is, if that has 65 to 128 of them.
#[inline(always)]
fn wide_integer(number: f64) -> Option<u128> {
    let is_positive = (u64::MAX as f64..u128::MAX as f64).contains(&number);
    let is_negative = (i128::MIN as f64..i64::MIN as f64).contains(&number);
    (is_positive | is_negative).then(|| if is_positive { number as u128 } else { (number as i128).cast_unsigned() })
}

impl RowKey for f64 {
    #[inline(always)]
    fn other_hash(&self, seed: u64) -> Option<u64> {
        wide_integer(*self).map(|integer| integer.stable_hash(seed))
    }
}

impl RowKey for PyKey<'_> {
    #[inline(always)]
    fn other_hash(&self, _seed: u64) -> Option<u64> {
        if let Self::Wide(_, other) = self { Some(*other) } else { None }
    }

    #[inline(always)]
    fn fields(&self) -> Option<Fields> {
        if let Self::Tuple(_, fields) = self { Some(*fields) } else { None }
    }
}

/// An integer past 64 bits, with the float that is nearest to it.
fn wide(integer: u128, nearest: f64, seed: u64) -> PyKey<'static> {
    match wide_integer(nearest) == Some(integer) {
        true => PyKey::Wide(integer.stable_hash(seed), nearest.stable_hash(seed)),
        false => PyKey::of(integer, seed),
    }
}

impl PyKey<'_> {
    fn into_owned(self) -> PyKey<'static> {
        match self {
            Self::Text(text) => PyKey::Text(text.into_owned().into()),
            Self::Bytes(bytes) => PyKey::Bytes(bytes.into_owned().into()),
            Self::Hashed(hash, forms) => PyKey::Hashed(hash, forms),
            Self::Wide(hash, other) => PyKey::Wide(hash, other),
            Self::Tuple(hash, fields) => PyKey::Tuple(hash, fields),
        }
    }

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
            Self::Hashed(hash, _) | Self::Wide(hash, _) | Self::Tuple(hash, _) => *hash,
        }
    }

    #[inline(always)]
    fn spelling(&self) -> Option<Spelling<'_>> {
        match self {
            Self::Text(text) => Some(Spelling::Text(text)),
            Self::Bytes(bytes) => Some(Spelling::Bytes(bytes)),
            _ => None,
        }
    }

    #[inline(always)]
    fn form(&self) -> KeyForms {
        match self {
            Self::Text(_) | Self::Bytes(_) => KeyForms::TEXT,
            Self::Hashed(_, form) => *form,
            Self::Wide(..) | Self::Tuple(..) => KeyForms::OTHER,
        }
    }
}

/// The key of `digits / 10^places`, which is a decimal or a time in nanoseconds. `docs/python.md` gives the rule.
pub fn exact_number(mut digits: i128, mut places: i32, seed: u64) -> PyKey<'static> {
    while places > 0 && digits % 10 == 0 {
        (digits, places) = (digits / 10, if digits == 0 { 0 } else { places - 1 });
    }
    while let Some(more) = digits.checked_mul(10).filter(|_| places < 0) {
        (digits, places) = (more, if more == 0 { 0 } else { places + 1 });
    }
    match places {
        0 if (i64::MIN.into()..=u64::MAX.into()).contains(&digits) => PyKey::of(digits as u64, seed),
        0 => wide(digits.cast_unsigned(), digits as f64, seed),
        // Both are exact as doubles, so the quotient is the nearest double, and no other such decimal has it.
        1..=22 if digits.unsigned_abs() < 10u128.pow(15) => {
            PyKey::of(digits as f64 / 10u128.pow(places as u32) as f64, seed)
        }
        _ => PyKey::of((digits, places), seed),
    }
}

/// The key that a tuple is, from the hashes of its fields.
pub fn tuple(hashes: &[[u8; 8]], fields: Fields, seed: u64) -> PyKey<'static> {
    PyKey::Tuple(hashes.as_flattened().stable_hash(seed), fields)
}

/// A missing value is no key, and nor is a tuple that holds one. In a tuple within a tuple it is a null field of a struct.
#[inline(always)]
pub fn read<'a>(key: &'a Bound<'_, PyAny>, seed: u64) -> PyResult<Option<PyKey<'a>>> {
    match key.cast_exact::<PyString>() {
        Ok(text) => Ok(Some(PyKey::Text(text.to_str()?.as_bytes().into()))),
        Err(_) => read_any(key, seed, 0),
    }
}

fn integer(key: &Bound<'_, PyAny>, seed: u64) -> PyResult<PyKey<'static>> {
    if let Ok(number) = key.extract::<i64>().or_else(|_| key.extract::<u64>().map(u64::cast_signed)) {
        return Ok(PyKey::of(number, seed));
    }
    let signed = key.extract::<i128>().map(|number| wide(number.cast_unsigned(), number as f64, seed));
    signed.or_else(|_| key.extract::<u128>().map(|number| wide(number, number as f64, seed))).map_err(|error| {
        if !error.is_instance_of::<PyOverflowError>(key.py()) {
            return error;
        }
        PyOverflowError::new_err("an integer key must be from -2**127 to 2**128 - 1; give a larger one as bytes")
    })
}

fn read_any<'a>(key: &'a Bound<'_, PyAny>, seed: u64, depth: u32) -> PyResult<Option<PyKey<'a>>> {
    static CLASSES: [PyOnceLock<Py<PyType>>; 3] = [const { PyOnceLock::new() }; 3];
    let is_a = |at: usize, module: &str, class: &str| key.is_instance(CLASSES[at].import(key.py(), module, class)?);
    Ok(Some(if key.is_instance_of::<PyInt>() {
        integer(key, seed)?
    } else if let Ok(bytes) = key.cast::<PyBytes>() {
        PyKey::Bytes(bytes.as_bytes().into())
    } else if let Ok(text) = key.cast::<PyString>() {
        PyKey::Text(text.to_str()?.as_bytes().into())
    } else if key.is_none() {
        return Ok(None);
    } else if let Ok(number) = key.cast::<PyFloat>() {
        let number = number.value();
        number.other_hash(seed).map_or(PyKey::of(number, seed), |other| PyKey::Wide(number.stable_hash(seed), other))
    } else if depth >= MOST_NESTING {
        return Err(PyValueError::new_err(format!("a key's tuples are nested more than {MOST_NESTING} deep")));
    } else if let Ok(fields) = key.cast::<PyTuple>() {
        let (mut hashes, mut seen) = (Vec::with_capacity(fields.len()), Fields::of_tuple(fields.len()));
        for field in fields {
            let read = read_any(&field, seed, depth + 1)?;
            if read.is_none() && depth == 0 {
                return Ok(None);
            }
            read.iter().for_each(|field| seen.add(field.form(), field.fields().unwrap_or_default()));
            hashes.push(read.map_or(NULL_FIELD.0, |field| field.stable_hash(seed)).to_le_bytes());
        }
        tuple(&hashes, seen, seed)
    } else if key.is_instance_of::<PyByteArray>() || key.is_instance_of::<PyMemoryView>() {
        PyKey::Bytes(PyByteArray::from(key)?.to_vec().into())
    } else if is_a(0, "uuid", "UUID")? {
        PyKey::Hashed(key.getattr(intern!(key.py(), "bytes"))?.extract::<&[u8]>()?.stable_hash(seed), KeyForms::UUIDS)
    } else if is_a(1, "ipaddress", "IPv4Address")? || is_a(2, "ipaddress", "IPv6Address")? {
        PyKey::of(key.extract::<IpAddr>()?, seed)
    } else {
        static SIMPLIFY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let simpler = SIMPLIFY.import(key.py(), "coucal._values", "simplify")?.call1((key,))?;
        match simpler.extract::<(Bound<'_, PyAny>, Option<i32>)>()? {
            (digits, Some(places)) => exact_number(digits.extract()?, places, seed),
            (simpler, None) => return Ok(read_any(&simpler, seed, depth)?.map(PyKey::into_owned)),
        }
    }))
}
