"""What the rarer types of value stand for. The compiled module asks here about a value that it does not know."""

import sys
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Any

NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9, "m": 60 * 10**9, "h": 3600 * 10**9}
NANOSECONDS |= {"D": 24 * NANOSECONDS["h"], "W": 7 * 24 * NANOSECONDS["h"]}


def is_a(value: object, module: str, *classes: str) -> bool:
    """Whether a value is of one of a module's classes. A module that nobody has imported has no instances."""
    return any(isinstance(value, getattr(sys.modules.get(module), name, ())) for name in classes)


def nanoseconds(span: timedelta) -> int:
    return ((span.days * 86400 + span.seconds) * 10**6 + span.microseconds) * 1000


def simplify(value: Any) -> tuple[object, int | None]:
    """A simpler key and None, or the digits of an exact number and its places after the point. None is no key."""
    if is_a(value, "pandas", "Timestamp", "Timedelta"):
        value = value.asm8
    if type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None, None
    if is_a(value, "numpy", "datetime64", "timedelta64"):
        unit, step = sys.modules["numpy"].datetime_data(value.dtype)
        if str(value) == "NaT":
            return None, None
        if unit not in NANOSECONDS:
            return simplify(value.astype(f"{value.dtype.kind}8[{'D' if unit in 'YM' else 'ns'}]"))
        return int(value.astype("int64")) * step * NANOSECONDS[unit], 0
    if is_a(value, "numpy", "floating"):
        return float(value), None
    if is_a(value, "numpy", "integer", "bool_", "void"):
        return value.item(), None
    if is_a(value, "pyarrow", "Scalar"):
        return value.as_py(), None
    if isinstance(value, datetime):
        return nanoseconds(value - datetime(1970, 1, 1, tzinfo=None if value.utcoffset() is None else timezone.utc)), 0
    if isinstance(value, date):
        return nanoseconds(value - date(1970, 1, 1)), 0
    if isinstance(value, time):
        return simplify(datetime.combine(date(1970, 1, 1), value))
    if isinstance(value, timedelta):
        return nanoseconds(value), 0
    if isinstance(value, Decimal):
        sign, digits, exponent = value.as_tuple()
        if not isinstance(exponent, int):
            return float(value), None
        # Trailing zeros do not count towards the 38 digits.
        kept = len(bytes(digits).rstrip(b"\0")) if len(digits) > 38 else len(digits)
        if kept > 39 or abs(number := int(Decimal((sign, digits[:kept] or (0,), 0)))) >= 2**127:
            raise OverflowError("a decimal key can have at most 38 digits")
        return number, kept - len(digits) - exponent
    raise TypeError(
        f"a key cannot be a {type(value).__name__}; use str, bytes, a number, a date or time, a UUID, an IP address, "
        "or a tuple of those"
    )


def seconds(value: Any, is_point: bool) -> float:
    """A length of time in seconds. If a point in time is wanted, its seconds since 1970."""
    is_span = isinstance(value, timedelta) or is_a(value, "numpy", "timedelta64")
    if isinstance(value, datetime) and is_point:
        return value.timestamp()
    if is_span or (is_point and is_a(value, "numpy", "datetime64")):
        count, _ = simplify(value)
        return count / 10**9 if isinstance(count, int) else float("nan")
    if hasattr(value, "__float__") and not is_a(value, "numpy", "datetime64", "ndarray"):
        return float(value)
    raise TypeError(f"{value!r} is neither a number of seconds nor a {'datetime' if is_point else 'timedelta'}")
