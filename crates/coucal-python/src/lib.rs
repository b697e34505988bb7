//! coucal for Python. `docs/python.md` is its manual, and `python/coucal` has its types and the parts in Python.

#[allow(unsafe_code)]
mod arrow;
mod arrow_types;
mod batch;
mod changes;
mod columns;
mod errors;
mod expiring;
mod filter;
mod hashes;
mod keys;
mod kinds;
#[allow(unsafe_code)]
mod lists;
mod mistakes;
mod rows;
#[allow(unsafe_code)]
mod store;

use pyo3::prelude::*;

/// Cuckoo filters: fast approximate sets that can delete.
#[pymodule(name = "coucal")]
mod module {
    #[pymodule_export]
    use super::errors::{DamagedFileError, FullError, PatchError};
    #[pymodule_export]
    use super::expiring::ExpiringFilter;
    #[pymodule_export]
    use super::filter::PyFilter;
    #[pymodule_export]
    use super::hashes::Hashes;
    #[pymodule_export]
    use super::kinds::{
        BlockedFilter, BloomFilter, CountingBloomFilter, CuckooFilter, GrowingFilter, from_bytes, load,
    };
}
