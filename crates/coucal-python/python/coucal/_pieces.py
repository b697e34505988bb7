"""Cutting any container of keys into pieces of bounded size that the compiled module reads.

A piece is a list of Python values, an object that exports Arrow data, a `Packed` column, a `Struct` column, or a tuple
of those, which are the columns of a frame. No library is imported here that the caller has not used.
"""

import io
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from ._values import is_a

ROWS = 1 << 20
OBJECTS = 1 << 16


class Packed(NamedTuple):
    """Values of one size in the machine's byte order, and a byte for each that says whether it is missing."""

    kind: str
    rows: int
    values: bytes
    missing: bytes | None


class Struct(NamedTuple):
    """The pieces of its fields, and the rows at which the struct itself is null."""

    fields: tuple[object, ...]
    nulls: list[int]


def exports_arrow(keys: object) -> bool:
    return hasattr(keys, "__arrow_c_array__") or hasattr(keys, "__arrow_c_stream__")


def is_column(keys: object) -> bool:
    """Whether the answers for these keys should be an array."""
    return hasattr(keys, "__array__") or exports_arrow(keys) or is_a(keys, "pyspark.sql", "DataFrame")


def check_padding(array: Any) -> None:
    """NumPy pads bytes with zeros and drops them again, and with them any that a binary key ends in."""
    is_padded = is_binary = False
    for start in range(0, len(array), OBJECTS):
        values = [value for value in array[start : start + OBJECTS].tolist() if value is not None]
        is_padded |= any(len(value) < array.itemsize for value in values)
        text = b" ".join(values).decode(errors="replace")
        is_binary |= "\ufffd" in text or any(chr(control) in text for control in range(9))
    if is_padded and is_binary:
        raise ValueError(
            f"an array of dtype S{array.itemsize} drops the zero bytes that binary keys end in; "
            f'use array.view("V{array.itemsize}") if all have that length, and otherwise a list'
        )


def of_numpy(array: Any, missing: Any = None) -> object:
    import numpy as np

    if np.ma.isMaskedArray(array) and not array.dtype.names:
        array, missing = array.data, np.ma.getmaskarray(array)
    kind = array.dtype.kind
    if array.ndim != 1:
        raise ValueError("an array of keys and each of its fields must have one dimension; use ravel() to flatten it")
    if array.dtype.names:
        return tuple(of_numpy(array[name], missing) for name in array.dtype.names)
    if kind in "iub":
        name, values = "integer", array.astype(np.int64, copy=False)
    elif kind == "f":
        name, values = "float", array.astype(np.float64, copy=False)
    elif kind in "mM" and np.datetime_data(array.dtype)[0] not in ("ps", "fs", "as"):
        unit = np.datetime_data(array.dtype)[0]
        name = unit if unit in ("ns", "us", "ms") else "s"
        values = array.astype(f"{kind}8[{name}]")
    elif kind == "V" and array.itemsize:
        name, values = "bytes", array
    else:
        # Here and in an array of floats, NaN is how NumPy and pandas write a missing value.
        keys = [None if isinstance(key, float | np.floating) and np.isnan(key) else key for key in array.tolist()]
        return keys if missing is None else [None if gone else key for key, gone in zip(keys, missing, strict=True)]
    if kind in "fmM":
        missing = np.isnan(values) if missing is None else missing | np.isnan(values)
    return Packed(name, len(values), values.tobytes(), None if missing is None else np.asarray(missing, bool).tobytes())


def of_pandas(column: Any, missing: Any = None) -> object:
    """`column` is a series, an index or one of pandas' own arrays."""
    import numpy as np

    array = getattr(column, "array", column)
    if is_a(getattr(array, "dtype", None), "pandas", "CategoricalDtype"):
        if len(array.categories) == 0:
            return [None] * len(array)
        return of_pandas(array.categories.take(np.maximum(array.codes, 0)), array.codes < 0)
    if getattr(array.dtype, "storage", "").startswith("pyarrow"):
        return (
            array if missing is None else array.take(np.where(missing, -1, range(len(array))), allow_fill=True)
        ).__arrow_array__()
    missing = np.asarray(array.isna()) if missing is None else missing
    if getattr(array, "tz", None) is not None:
        array = array.tz_convert(None)
    if is_a(array, "pandas.arrays", "IntegerArray", "FloatingArray", "BooleanArray"):
        return of_numpy(array.to_numpy(array.dtype.numpy_dtype, na_value=0), missing)
    return of_numpy(np.asarray(array), missing)


def of_polars(column: Any) -> object:
    """Polars exports objects as their addresses, and some other types in ways of its own."""
    name = column.dtype.base_type().__name__
    if name == "Struct":
        fields = tuple(of_polars(field) for field in column.struct.unnest())
        return Struct(fields, column.is_null().arg_true().to_list())
    return column.to_list() if name in ("Object", "Null", "Int128", "UInt128") else column


def pieces(keys: Any) -> Iterator[object]:
    if isinstance(keys, str | bytes | bytearray) or isinstance(keys, memoryview) and keys.itemsize == 1:
        raise TypeError("this takes many keys, and a string is one; put it in a list")
    if isinstance(keys, io.IOBase) or is_a(keys, "fileinput", "FileInput"):
        raise TypeError("the lines of a file keep their line ends; give file.read().splitlines()")
    if is_a(keys, "pyspark.sql", "DataFrame"):
        from .spark import key_columns

        keys = key_columns(keys, "*").toArrow()
    if is_a(keys, "polars", "LazyFrame"):
        raise TypeError("a LazyFrame has no rows yet; call its collect() first")
    if is_a(keys, "pandas", "MultiIndex"):
        keys = keys.to_frame(index=False, allow_duplicates=True)
    if is_a(keys, "pandas", "DataFrame"):
        for start in range(0, len(keys), ROWS):
            yield tuple(of_pandas(column) for _, column in keys.iloc[start : start + ROWS].items())
    elif is_a(keys, "pandas", "Series", "Index") or is_a(keys, "pandas.api.extensions", "ExtensionArray"):
        array = getattr(keys, "array", keys)
        rows = OBJECTS if array.dtype.kind == "O" and getattr(array.dtype, "storage", "") != "pyarrow" else ROWS
        yield from (of_pandas(array[start : start + rows]) for start in range(0, len(array), rows))
    elif is_a(keys, "polars", "DataFrame"):
        yield from (tuple(map(of_polars, keys.slice(start, ROWS))) for start in range(0, len(keys), ROWS))
    elif is_a(keys, "polars", "Series"):
        rows = OBJECTS if keys.dtype.is_object() else ROWS
        yield from (of_polars(keys.slice(start, rows)) for start in range(0, len(keys), rows))
    elif is_a(keys, "numpy", "ndarray"):
        if keys.ndim != 1:
            raise ValueError("an array of keys must have one dimension; use ravel() to flatten it")
        if keys.dtype.kind == "S":
            check_padding(keys)
        rows = OBJECTS if keys.dtype.kind in "OSUT" else ROWS
        yield from (of_numpy(keys[start : start + rows]) for start in range(0, len(keys), rows))
    elif exports_arrow(keys):
        yield keys
    else:
        values = iter(keys)
        yield from iter(lambda: list(islice(values, OBJECTS)), [])
