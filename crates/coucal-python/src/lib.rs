//! coucal for Python. `docs/python.md` is its manual, and `coucal.pyi` has its types.

#[allow(unsafe_code)]
mod arrow;
mod batch;
mod errors;
mod expiring;
mod filter;
mod keys;
mod kinds;
#[allow(unsafe_code)]
mod numpy;
mod store;

use pyo3::prelude::*;

/// Cuckoo filters: fast approximate sets that can delete.
#[pymodule(name = "coucal")]
mod module {
    #[pymodule_export]
    use super::errors::{DamagedFileError, FullError};
    #[pymodule_export]
    use super::expiring::ExpiringFilter;
    #[pymodule_export]
    use super::filter::PyFilter;
    #[pymodule_export]
    use super::kinds::{
        BlockedFilter, BloomFilter, CountingBloomFilter, CuckooFilter, GrowingFilter, from_bytes, load,
    };
}
