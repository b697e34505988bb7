"""Cuckoo filters: fast approximate sets that can delete."""

from .coucal import (
    BlockedFilter,
    BloomFilter,
    CountingBloomFilter,
    CuckooFilter,
    DamagedFileError,
    ExpiringFilter,
    Filter,
    FullError,
    GrowingFilter,
    PatchError,
    from_bytes,
    load,
)

__all__ = [
    "BlockedFilter",
    "BloomFilter",
    "CountingBloomFilter",
    "CuckooFilter",
    "DamagedFileError",
    "ExpiringFilter",
    "Filter",
    "FullError",
    "GrowingFilter",
    "PatchError",
    "from_bytes",
    "load",
]
