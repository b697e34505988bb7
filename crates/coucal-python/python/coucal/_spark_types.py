"""Which of Spark's types a filter can follow, alone and against each other."""

from typing import Any

import pyarrow as pa
from pyspark.sql import types

#: Equal values of these have equal hashes. Text is among them unless it has a collation or a fixed length.
_PLAIN = "void boolean byte short integer long float double decimal binary date time timestamp timestamp_ntz"
_INTEGER_DIGITS = {8: 3, 16: 5, 32: 10, 64: 20}


def is_padded(field: types.StructField) -> bool:
    """Whether a column is or holds a `char(n)`, which Spark pads before it compares it with another."""
    declared = (field.metadata or {}).get("__CHAR_VARCHAR_TYPE_STRING", field.dataType.simpleString())
    return "char(" in declared.replace("varchar(", "")


def is_followed(data_type: types.DataType) -> bool:
    if isinstance(data_type, types.StructType):
        return len(data_type) > 0 and all(is_followed(field.dataType) for field in data_type)
    if isinstance(data_type, types.StringType | types.VarcharType | types.CharType):
        return getattr(data_type, "collation", None) in (None, "UTF8_BINARY")
    return isinstance(data_type, types.DayTimeIntervalType) or data_type.typeName() in _PLAIN.split()


def describe(arrow_type: pa.DataType) -> Any:
    """A type as JSON: a list for a struct, and otherwise a name and the digits before and after a number's point."""
    if pa.types.is_struct(arrow_type):
        return [describe(field.type) for field in arrow_type]
    if pa.types.is_integer(arrow_type):
        return {"name": "exact", "whole": _INTEGER_DIGITS[arrow_type.bit_width], "places": 0}
    if pa.types.is_decimal(arrow_type):
        return {"name": "exact", "whole": arrow_type.precision - arrow_type.scale, "places": arrow_type.scale}
    name = str(arrow_type).removeprefix("large_").split("[")[0].replace("binary", "string")
    return {"name": "instant" if getattr(arrow_type, "tz", None) else name}


def agree(one: Any, other: Any, is_utc: bool) -> bool:
    """Whether all the values of two described types that Spark calls equal have equal hashes."""
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(agree(*pair, is_utc) for pair in zip(one, other, strict=True))
    if {"name": "null"} in (one, other):
        return True
    if isinstance(one, list) or isinstance(other, list):
        return False
    names = {one["name"], other["name"]}
    whole, places = (max(one.get(part, 0), other.get(part, 0)) for part in ("whole", "places"))
    if "exact" in names:
        # Spark casts both to one type, which must not round either.
        most = {"exact": 38, "double": 15, "float": 5 * (places == 0)}
        return all(whole + places <= most.get(name, 0) for name in names)
    times = {"date32", "timestamp"} | ({"instant"} if is_utc else set())
    return len(names) == 1 or names <= {"float", "double"} or names <= times
