//! Which Arrow types are keys: those whose equality is known. A type is never read just because its storage could be.

use arrow_schema::DataType;
use arrow_schema::ffi::FFI_ArrowSchema;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::keys::MOST_NESTING;

/// Two values of these extension types are equal just when their storage is.
const EXTENSIONS: [&str; 3] = ["arrow.uuid", "arrow.json", "arrow.bool8"];

pub fn refusal(what: impl std::fmt::Display) -> PyErr {
    PyTypeError::new_err(format!("a column of {what} cannot be keys; cast it to numbers, text or bytes first"))
}

/// Refuses a type that is no key, before any of its arrays is imported.
pub fn check(schema: &FFI_ArrowSchema, depth: u32) -> PyResult<()> {
    let metadata = schema.metadata().map_err(crate::errors::of_arrow)?;
    if let Some(name) = metadata.get("ARROW:extension:name").filter(|name| !EXTENSIONS.contains(&name.as_str())) {
        let details = metadata.get("ARROW:extension:metadata").filter(|details| details.starts_with('{'));
        return Err(refusal(format_args!("the extension type {name}{}", details.map_or("", String::as_str))));
    } else if depth > MOST_NESTING {
        return Err(refusal(format_args!("structs that are nested more than {MOST_NESTING} deep")));
    }
    schema.children().chain(schema.dictionary()).try_for_each(|inner| check(inner, depth + 1))?;
    let is_simple = |data_type: &DataType| match data_type {
        DataType::Interval(_) | DataType::FixedSizeBinary(0) => false,
        DataType::Null | DataType::Boolean | DataType::FixedSizeBinary(_) => true,
        DataType::Binary | DataType::LargeBinary | DataType::BinaryView => true,
        _ => data_type.is_primitive() || data_type.is_string(),
    };
    match DataType::try_from(schema).map_err(|_| refusal(format_args!("Arrow's type {:?}", schema.format())))? {
        DataType::Struct(_) => Ok(()),
        DataType::Dictionary(_, values) if is_simple(&values) => Ok(()),
        other => is_simple(&other).then_some(()).ok_or_else(|| refusal(other)),
    }
}
