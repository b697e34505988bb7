from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from ipaddress import IPv4Address, IPv6Address
from os import PathLike
from typing import Any, Literal, Protocol, TypeAlias, TypeVar, final, overload
from uuid import UUID

_Key: TypeAlias = (
    str
    | bytes
    | bytearray
    | memoryview
    | int
    | float
    | UUID
    | IPv4Address
    | IPv6Address
    | Decimal
    | date
    | time
    | timedelta
    | tuple[_Key, ...]
    | None
)
_KeyType: TypeAlias = Literal["text", "u64", "ip", "hex", "uuid", "text-ignore-case"]
_Layout: TypeAlias = Literal["packed", "semi-sorted"]
_Filter = TypeVar("_Filter", bound=Filter)

class _Array(Protocol):
    def __array__(self) -> Any: ...

class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> Any: ...

_Column: TypeAlias = _Array | _ArrowStream

class FullError(Exception): ...
class DamagedFileError(ValueError): ...
class PatchError(ValueError): ...

class Filter:
    def __contains__(self, key: _Key, /) -> bool: ...
    def __len__(self) -> int: ...
    def add(self, key: _Key, /) -> None: ...
    def add_unique(self, key: _Key, /) -> bool: ...
    def remove(self, key: _Key, /) -> None: ...
    def update(self, keys: _Column | Iterable[_Key], /) -> None: ...
    @overload
    def contains_many(self, keys: _Column, /) -> Any: ...
    @overload
    def contains_many(self, keys: Iterable[_Key], /) -> list[bool]: ...
    @overload
    def add_unique_many(self, keys: _Column, /) -> Any: ...
    @overload
    def add_unique_many(self, keys: Iterable[_Key], /) -> list[bool]: ...
    def remove_many(self, keys: _Column | Iterable[_Key], /) -> None: ...
    def _add_packed(self, packed: bytes, forms: int) -> None: ...
    def _set_note(self, note: bytes) -> None: ...
    def diff(self, newer: Filter, /) -> bytes: ...
    def apply(self, patch: bytes | bytearray, /) -> None: ...
    def digest(self) -> str: ...
    def merge(self, other: Filter, /) -> None: ...
    def clear(self) -> None: ...
    def copy(self: _Filter) -> _Filter: ...  # noqa: PYI019, as Python 3.10 has no Self
    def save(self, path: str | PathLike[str]) -> None: ...
    def to_bytes(self) -> bytes: ...
    @property
    def capacity(self) -> int: ...
    @property
    def false_positive_rate(self) -> float: ...
    @property
    def key_type(self) -> _KeyType: ...
    @property
    def ignore_case(self) -> bool: ...
    @property
    def seed(self) -> int: ...
    @property
    def size_in_bytes(self) -> int: ...

@final
class CuckooFilter(Filter):
    def __new__(
        cls,
        capacity: int,
        false_positive_rate: float = 0.001,
        *,
        key_type: _KeyType = "text",
        ignore_case: bool = False,
        layout: _Layout | None = None,
        seed: int | None = None,
    ) -> CuckooFilter: ...
    @staticmethod
    def from_keys(
        keys: _Column | Iterable[_Key],
        /,
        false_positive_rate: float = 0.001,
        *,
        capacity: int | None = None,
        key_type: _KeyType = "text",
        ignore_case: bool = False,
        layout: _Layout | None = None,
        seed: int | None = None,
    ) -> CuckooFilter: ...

@final
class GrowingFilter(Filter):
    def __new__(
        cls,
        capacity: int = 1000,
        false_positive_rate: float = 0.001,
        *,
        key_type: _KeyType = "text",
        ignore_case: bool = False,
        layout: _Layout | None = None,
        grow_to: int | None = None,
        seed: int | None = None,
    ) -> GrowingFilter: ...
    @staticmethod
    def from_keys(
        keys: _Column | Iterable[_Key],
        /,
        false_positive_rate: float = 0.001,
        *,
        capacity: int | None = None,
        key_type: _KeyType = "text",
        ignore_case: bool = False,
        layout: _Layout | None = None,
        seed: int | None = None,
    ) -> GrowingFilter: ...

@final
class BlockedFilter(Filter):
    def __new__(
        cls,
        capacity: int,
        false_positive_rate: float = 0.001,
        *,
        key_type: _KeyType = "text",
        ignore_case: bool = False,
        layout: _Layout | None = None,
        seed: int | None = None,
    ) -> BlockedFilter: ...
    @staticmethod
    def from_keys(
        keys: _Column | Iterable[_Key],
        /,
        false_positive_rate: float = 0.001,
        *,
        capacity: int | None = None,
        key_type: _KeyType = "text",
        ignore_case: bool = False,
        layout: _Layout | None = None,
        seed: int | None = None,
    ) -> BlockedFilter: ...

@final
class BloomFilter(Filter):
    def __new__(
        cls,
        capacity: int,
        false_positive_rate: float = 0.001,
        *,
        key_type: _KeyType = "text",
        ignore_case: bool = False,
        seed: int | None = None,
    ) -> BloomFilter: ...
    @staticmethod
    def from_keys(
        keys: _Column | Iterable[_Key],
        /,
        false_positive_rate: float = 0.001,
        *,
        capacity: int | None = None,
        key_type: _KeyType = "text",
        ignore_case: bool = False,
        seed: int | None = None,
    ) -> BloomFilter: ...

@final
class CountingBloomFilter(Filter):
    def __new__(
        cls,
        capacity: int,
        false_positive_rate: float = 0.001,
        *,
        key_type: _KeyType = "text",
        ignore_case: bool = False,
        seed: int | None = None,
    ) -> CountingBloomFilter: ...
    @staticmethod
    def from_keys(
        keys: _Column | Iterable[_Key],
        /,
        false_positive_rate: float = 0.001,
        *,
        capacity: int | None = None,
        key_type: _KeyType = "text",
        ignore_case: bool = False,
        seed: int | None = None,
    ) -> CountingBloomFilter: ...

@final
class ExpiringFilter(Filter):
    def __new__(
        cls,
        window: float | timedelta,
        false_positive_rate: float = 0.001,
        *,
        capacity: int | None = None,
        manual_clock: bool = False,
        memory_limit: int | None = None,
        key_type: _KeyType = "text",
        ignore_case: bool = False,
        seed: int | None = None,
    ) -> ExpiringFilter: ...
    def add_for(self, key: _Key, lifetime: float | timedelta, /) -> None: ...
    def advance_to(self, time: float | datetime, /) -> None: ...
    @property
    def window(self) -> float: ...

def load(path: str | PathLike[str], *, mmap: bool = False, verify: bool = True) -> Filter: ...
def from_bytes(data: bytes | bytearray, /) -> Filter: ...
