//! The values of an Arrow array as keys.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayAccessor, ArrayRef, ArrowPrimitiveType, FixedSizeBinaryArray, Float64Array, Int64Array};
use arrow_array::{downcast_integer_array, make_array};
use arrow_schema::{DataType, TimeUnit};
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;

use crate::arrow_types;
use crate::errors::{self, reserve};
use crate::keys::{RowKey, exact_number};
use crate::rows::{Reader, Rows};

/// The array that a `Packed` column of `coucal._pieces` stands for.
pub fn unpack(kind: &str, values: &[u8], missing: Option<&[u8]>, rows: usize) -> PyResult<ArrayRef> {
    fn decoded<T>(values: &[u8], decode: fn([u8; 8]) -> T) -> PyResult<Vec<T>> {
        let mut numbers = Vec::new();
        reserve(&mut numbers, values.len() / 8)?;
        numbers.extend(values.as_chunks().0.iter().map(|&bytes| decode(bytes)));
        Ok(numbers)
    }
    let nulls =
        missing.filter(|missing| missing.contains(&1)).map(|missing| missing.iter().map(|&byte| byte == 0).collect());
    let data_type = match kind {
        "bytes" => return Ok(Arc::new(FixedSizeBinaryArray::new((values.len() / rows) as i32, values.into(), nulls))),
        "float" => return Ok(Arc::new(Float64Array::new(decoded(values, f64::from_ne_bytes)?.into(), nulls))),
        "s" => DataType::Duration(TimeUnit::Second),
        "ms" => DataType::Duration(TimeUnit::Millisecond),
        "us" => DataType::Duration(TimeUnit::Microsecond),
        _ => DataType::Int64,
    };
    let integers = Int64Array::new(decoded(values, i64::from_ne_bytes)?.into(), nulls);
    retyped(&integers, data_type)
}

/// The values as they lie, if they are 64-bit integers. The filter hashes those in vectors.
pub fn integers(array: &dyn Array) -> Option<&[u64]> {
    let signed = || array.as_primitive_opt::<Int64Type>().map(|array| array.values().inner().typed_data());
    array.as_primitive_opt::<UInt64Type>().map(|array| &array.values()[..]).or_else(signed)
}

/// Where an array stands among the keys, which matters if it is a struct.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// Its fields are the columns of a frame.
    Frame,
    /// It is the whole of the keys, so a struct of one field stands for that field.
    Top,
    Within,
}

pub fn read(array: &dyn Array, reader: Reader, place: Place) -> PyResult<Rows> {
    if let Some(tuples) = array.as_struct_opt() {
        let mut rows = match tuples.columns() {
            [field] if place == Place::Top => read(field, reader, Place::Within)?.into_struct(),
            fields => {
                let fields = fields.iter().map(|field| read(field, reader.for_fields(), Place::Within));
                Rows::of_fields(reader, &mut fields.collect::<PyResult<Vec<_>>>()?, place == Place::Frame)?
            }
        };
        return rows.add_missing((0..array.len()).filter(|&row| array.is_null(row))).map(|()| rows);
    }
    let mut rows = Rows::new(reader, array.len())?;
    match array.as_any_dictionary_opt() {
        _ if array.logical_null_count() == array.len() => (0..array.len()).for_each(|_| rows.push(None::<u64>)),
        Some(dictionary) => {
            let indexes = dictionary.normalized_keys().into_iter().enumerate();
            read_values(
                dictionary.values(),
                indexes.map(|(at, index)| array.is_valid(at).then_some(index)),
                &mut rows,
            )?;
        }
        None => read_values(array, (0..array.len()).map(Some), &mut rows)?,
    }
    Ok(rows)
}

fn nanoseconds(unit: TimeUnit) -> i128 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1000,
        TimeUnit::Nanosecond => 1,
    }
}

fn read_values(array: &dyn Array, indexes: impl Iterator<Item = Option<usize>>, rows: &mut Rows) -> PyResult<()> {
    #[inline(never)]
    fn append<A: ArrayAccessor, K: RowKey>(
        array: A,
        indexes: impl Iterator<Item = Option<usize>>,
        rows: &mut Rows,
        key: impl Fn(A::Item) -> K,
    ) {
        let nulls = array.nulls();
        for index in indexes {
            rows.push(index.filter(|&at| nulls.is_none_or(|nulls| nulls.is_valid(at))).map(|at| key(array.value(at))));
        }
    }
    /// Reads whole numbers that stand for `number * factor / 10^places`.
    fn exact<T: ArrowPrimitiveType<Native: Into<i128>>>(
        array: &dyn Array,
        indexes: impl Iterator<Item = Option<usize>>,
        rows: &mut Rows,
        factor: i128,
        places: i8,
    ) {
        let seed = rows.reader.parser.seed;
        append(array.as_primitive::<T>(), indexes, rows, |number| {
            exact_number(number.into() * factor, places.into(), seed)
        });
    }
    use std::convert::identity;
    downcast_integer_array! {
        array => append(array, indexes, rows, identity),
        DataType::Float16 => append(array.as_primitive::<Float16Type>(), indexes, rows, f64::from),
        DataType::Float32 => append(array.as_primitive::<Float32Type>(), indexes, rows, f64::from),
        DataType::Float64 => append(array.as_primitive::<Float64Type>(), indexes, rows, identity),
        DataType::Boolean => append(array.as_boolean(), indexes, rows, identity),
        DataType::Utf8 => append(array.as_string::<i32>(), indexes, rows, identity),
        DataType::LargeUtf8 => append(array.as_string::<i64>(), indexes, rows, identity),
        DataType::Utf8View => append(array.as_string_view(), indexes, rows, identity),
        DataType::Binary => append(array.as_binary::<i32>(), indexes, rows, identity),
        DataType::LargeBinary => append(array.as_binary::<i64>(), indexes, rows, identity),
        DataType::BinaryView => append(array.as_binary_view(), indexes, rows, identity),
        DataType::FixedSizeBinary(_) => append(array.as_fixed_size_binary(), indexes, rows, identity),
        DataType::Date32 => exact::<Date32Type>(array, indexes, rows, 86_400 * nanoseconds(TimeUnit::Second), 0),
        DataType::Date64 => exact::<Date64Type>(array, indexes, rows, nanoseconds(TimeUnit::Millisecond), 0),
        DataType::Time32(unit) => exact::<Int32Type>(&retyped(array, DataType::Int32)?, indexes, rows, nanoseconds(*unit), 0),
        DataType::Timestamp(unit, _) | DataType::Duration(unit) | DataType::Time64(unit) => {
            exact::<Int64Type>(&retyped(array, DataType::Int64)?, indexes, rows, nanoseconds(*unit), 0);
        }
        DataType::Decimal32(_, places) => exact::<Decimal32Type>(array, indexes, rows, 1, *places),
        DataType::Decimal64(_, places) => exact::<Decimal64Type>(array, indexes, rows, 1, *places),
        DataType::Decimal128(_, places) => exact::<Decimal128Type>(array, indexes, rows, 1, *places),
        DataType::Decimal256(_, places) => {
            let (decimals, seed) = (array.as_primitive::<Decimal256Type>(), rows.reader.parser.seed);
            for index in indexes {
                let digits = index.filter(|&at| decimals.is_valid(at)).map(|at| narrowed(decimals.value(at), *places));
                rows.push(digits.transpose()?.map(|(digits, places)| exact_number(digits, places, seed)));
            }
        }
        other => return Err(arrow_types::refusal(other)),
    }
    Ok(())
}

type Digits256 = <Decimal256Type as ArrowPrimitiveType>::Native;

/// The digits and places of a wide decimal, without as many of its trailing zeros as it takes to fit.
fn narrowed(mut digits: Digits256, places: i8) -> PyResult<(i128, i32)> {
    let (ten, mut places) = (Digits256::from_i128(10), i32::from(places));
    while digits.to_i128().is_none() && digits % ten == Digits256::ZERO {
        (digits, places) = (digits / ten, places - 1);
    }
    Ok((digits.to_i128().ok_or_else(|| PyOverflowError::new_err("a decimal key can have at most 38 digits"))?, places))
}

/// The same bytes as another type of that width.
fn retyped(array: &dyn Array, data_type: DataType) -> PyResult<ArrayRef> {
    array.to_data().into_builder().data_type(data_type).build().map(make_array).map_err(errors::of_arrow)
}
