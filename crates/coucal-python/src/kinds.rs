//! A class for each kind of filter, and opening saved ones.

use std::path::PathBuf;

use coucal::{AnyFilter, BuildError, FilterKind};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::errors;
use crate::filter::PyFilter;
use crate::store::Contents;

fn base(built: Result<impl Into<AnyFilter>, BuildError>) -> PyResult<PyFilter> {
    Ok(PyFilter::new(Contents::Owned(built.map_err(errors::of_build)?.into())))
}

/// A filter of fixed capacity that can remove keys, and is smaller than a Bloom filter at low rates.
#[pyclass(module = "coucal", extends = PyFilter, frozen)]
pub struct CuckooFilter;

#[pymethods]
impl CuckooFilter {
    #[new]
    #[pyo3(signature = (capacity, false_positive_rate = 0.001, *, seed = 0))]
    fn new(capacity: usize, false_positive_rate: f64, seed: u64) -> PyResult<(Self, PyFilter)> {
        let builder = coucal::CuckooFilter::builder().capacity(capacity).false_positive_rate(false_positive_rate);
        Ok((Self, base(builder.seed(seed).build())?))
    }
}

/// A filter that grows past its first capacity, and can remove keys. It is at its best up to grow_to keys.
#[pyclass(module = "coucal", extends = PyFilter, frozen)]
pub struct GrowingFilter;

#[pymethods]
impl GrowingFilter {
    #[new]
    #[pyo3(signature = (capacity = 1000, false_positive_rate = 0.001, *, seed = 0, grow_to = None))]
    fn new(capacity: usize, false_positive_rate: f64, seed: u64, grow_to: Option<usize>) -> PyResult<(Self, PyFilter)> {
        let builder = coucal::GrowingFilter::builder().capacity(capacity).false_positive_rate(false_positive_rate);
        Ok((Self, base(builder.seed(seed).grow_to(grow_to.unwrap_or(0)).build())?))
    }
}

/// Like CuckooFilter, but 30% larger, and faster when too large for the cache.
#[pyclass(module = "coucal", extends = PyFilter, frozen)]
pub struct BlockedFilter;

#[pymethods]
impl BlockedFilter {
    #[new]
    #[pyo3(signature = (capacity, false_positive_rate = 0.001, *, seed = 0))]
    fn new(capacity: usize, false_positive_rate: f64, seed: u64) -> PyResult<(Self, PyFilter)> {
        let builder = coucal::BlockedFilter::builder().capacity(capacity).false_positive_rate(false_positive_rate);
        Ok((Self, base(builder.seed(seed).build())?))
    }
}

/// A filter that cannot remove keys.
#[pyclass(module = "coucal", extends = PyFilter, frozen)]
pub struct BloomFilter;

#[pymethods]
impl BloomFilter {
    #[new]
    #[pyo3(signature = (capacity, false_positive_rate = 0.001, *, seed = 0))]
    fn new(capacity: usize, false_positive_rate: f64, seed: u64) -> PyResult<(Self, PyFilter)> {
        let builder = coucal::BloomFilter::builder().capacity(capacity).false_positive_rate(false_positive_rate);
        Ok((Self, base(builder.seed(seed).build())?))
    }
}

/// A Bloom filter that can remove keys, at four times the size.
#[pyclass(module = "coucal", extends = PyFilter, frozen)]
pub struct CountingBloomFilter;

#[pymethods]
impl CountingBloomFilter {
    #[new]
    #[pyo3(signature = (capacity, false_positive_rate = 0.001, *, seed = 0))]
    fn new(capacity: usize, false_positive_rate: f64, seed: u64) -> PyResult<(Self, PyFilter)> {
        let builder =
            coucal::CountingBloomFilter::builder().capacity(capacity).false_positive_rate(false_positive_rate);
        Ok((Self, base(builder.seed(seed).build())?))
    }
}

/// An instance of the class for the filter's kind.
pub fn wrap(py: Python<'_>, contents: Contents) -> PyResult<Bound<'_, PyAny>> {
    let kind = match &contents {
        Contents::Owned(filter) => filter.kind(),
        Contents::Mapped(view) => view.header().kind(),
    };
    let filter = PyFilter::new(contents);
    Ok(match kind {
        FilterKind::Cuckoo => Bound::new(py, (CuckooFilter, filter))?.into_any(),
        FilterKind::Growing => Bound::new(py, (GrowingFilter, filter))?.into_any(),
        FilterKind::Blocked => Bound::new(py, (BlockedFilter, filter))?.into_any(),
        FilterKind::Bloom => Bound::new(py, (BloomFilter, filter))?.into_any(),
        FilterKind::CountingBloom => Bound::new(py, (CountingBloomFilter, filter))?.into_any(),
        _ => Bound::new(py, filter)?.into_any(),
    })
}

/// Open a filter file of any kind.
///
/// With mmap, the filter is read-only and answers from the file itself. Replace such a file only by renaming
/// a new one over it, as save does. verify=False then skips the checksum, so that it opens at once.
#[pyfunction]
#[pyo3(signature = (path, *, mmap = false, verify = true))]
pub fn load(py: Python<'_>, path: PathBuf, mmap: bool, verify: bool) -> PyResult<Bound<'_, PyAny>> {
    let contents =
        py.detach(|| if mmap { Contents::map(&path, verify) } else { AnyFilter::load(&path).map(Contents::Owned) });
    wrap(py, contents.map_err(errors::of_load)?)
}

/// Open the bytes of a filter file of any kind.
#[pyfunction]
#[pyo3(signature = (data, /))]
pub fn from_bytes(py: Python<'_>, data: PyBackedBytes) -> PyResult<Bound<'_, PyAny>> {
    wrap(py, Contents::Owned(py.detach(|| AnyFilter::from_bytes(&data)).map_err(errors::of_load)?))
}
