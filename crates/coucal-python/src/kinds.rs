//! A class for each kind of filter, and opening saved ones.

use std::path::PathBuf;

use coucal::front_end::KeyParser;
use coucal::{AnyBuilder, AnyFilter, Filter, FilterKind, FilterMut, KeyType, Layout, LoadError};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::expiring::ExpiringFilter;
use crate::filter::PyFilter;
use crate::hashes::Hashes;
use crate::store::Contents;
use crate::{batch, errors};

/// The one of `choices` that is displayed as `name`.
fn choose<T: Copy + ToString>(setting: &str, choices: &[T], name: &str) -> PyResult<T> {
    choices.iter().copied().find(|choice| choice.to_string() == name).ok_or_else(|| {
        let names: Vec<String> = choices.iter().map(T::to_string).collect();
        PyValueError::new_err(format!("{setting} must be one of {}, not {name:?}", names.join(", ")))
    })
}

fn from_keys<'py>(
    keys: &Bound<'py, PyAny>,
    builder: AnyBuilder,
    capacity: Option<usize>,
) -> PyResult<Bound<'py, PyAny>> {
    // Wrong settings are refused before any key is read.
    let empty = builder.clone().capacity(0).build().map_err(errors::of_build)?;
    let mut hashes = Hashes::new(KeyParser { key_type: empty.key_type(), seed: empty.seed() })?;
    hashes.update(keys)?;
    let builder = capacity.into_iter().fold(builder.threads(batch::cores()), AnyBuilder::capacity);
    let mut filter = keys.py().detach(|| builder.build_from(&hashes.rows.hashes)).map_err(errors::of_build)?;
    filter.record_given(hashes.rows.forms);
    wrap(keys.py(), Contents::Owned(filter))
}

/// Defines a class for each kind. They differ only in their names, and in whether a capacity must be given.
macro_rules! classes {
    ($($(#[$doc:meta])* $class:ident: $kind:ident, capacity $(= $capacity:tt)?;)*) => {
        $(
            $(#[$doc])*
            #[pyclass(module = "coucal", extends = PyFilter, frozen)]
            pub struct $class;

            #[pymethods]
            impl $class {
                #[new]
                #[pyo3(signature = (
                    capacity $(= $capacity)?, false_positive_rate = 0.001, *,
                    key_type = "text", ignore_case = false, layout = None, grow_to = None, seed = None,
                ))]
                fn new(
                    capacity: usize,
                    false_positive_rate: f64,
                    key_type: &str,
                    ignore_case: bool,
                    layout: Option<&str>,
                    grow_to: Option<usize>,
                    seed: Option<u64>,
                ) -> PyResult<(Self, PyFilter)> {
                    let builder = AnyBuilder::new(FilterKind::$kind).capacity(capacity).grow_to(grow_to);
                    let builder = Settings { false_positive_rate, key_type, ignore_case, layout, seed }.apply(builder)?;
                    Ok((Self, PyFilter::new(Contents::Owned(builder.build().map_err(errors::of_build)?))))
                }

                /// Make a filter that holds each distinct key once. It sizes itself, and uses all cores.
                #[staticmethod]
                #[pyo3(signature = (
                    keys, /, false_positive_rate = 0.001, *,
                    capacity = None, key_type = "text", ignore_case = false, layout = None, seed = None,
                ))]
                fn from_keys<'py>(
                    keys: &Bound<'py, PyAny>,
                    false_positive_rate: f64,
                    capacity: Option<usize>,
                    key_type: &str,
                    ignore_case: bool,
                    layout: Option<&str>,
                    seed: Option<u64>,
                ) -> PyResult<Bound<'py, PyAny>> {
                    let settings = Settings { false_positive_rate, key_type, ignore_case, layout, seed };
                    from_keys(keys, settings.apply(AnyBuilder::new(FilterKind::$kind))?, capacity)
                }
            }
        )*

        /// An instance of the class for the filter's kind.
        pub fn wrap(py: Python<'_>, contents: Contents) -> PyResult<Bound<'_, PyAny>> {
            let (kind, filter) = (contents.kind(), PyFilter::new(contents));
            Ok(match kind {
                $(FilterKind::$kind => Bound::new(py, ($class, filter))?.into_any(),)*
                FilterKind::Expiring => Bound::new(py, (ExpiringFilter, filter))?.into_any(),
                _ => Bound::new(py, filter)?.into_any(),
            })
        }
    };
}

classes! {
    /// A filter of fixed capacity that can remove keys, and is smaller than a Bloom filter at low rates.
    CuckooFilter: Cuckoo, capacity;
    /// A filter that grows past its first capacity, and can remove keys. It is at its best up to grow_to keys.
    GrowingFilter: Growing, capacity = 1000;
    /// Like CuckooFilter, with faster batches when too large for the cache. It is 30% larger, unless semi-sorted.
    BlockedFilter: Blocked, capacity;
    /// A filter that cannot remove keys.
    BloomFilter: Bloom, capacity;
    /// A Bloom filter that can remove keys, at four times the size.
    CountingBloomFilter: CountingBloom, capacity;
}

/// The keywords that every class takes.
pub struct Settings<'a> {
    pub false_positive_rate: f64,
    pub key_type: &'a str,
    pub ignore_case: bool,
    pub layout: Option<&'a str>,
    pub seed: Option<u64>,
}

impl Settings<'_> {
    pub fn apply(&self, builder: AnyBuilder) -> PyResult<AnyBuilder> {
        let key_type = choose("key_type", KeyType::ALL, self.key_type)?.ignoring_case(self.ignore_case);
        let layout =
            self.layout.map(|name| choose("layout", &[Layout::Packed, Layout::SemiSorted], name)).transpose()?;
        let builder = builder.false_positive_rate(self.false_positive_rate).key_type(key_type).layout(layout);
        Ok(builder.seed(self.seed.unwrap_or(coucal::DEFAULT_SEED)))
    }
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
    let contents = contents.map_err(|error| match error {
        LoadError::Io(cause) => errors::of_io(cause, &path),
        error => errors::of_load(error),
    });
    wrap(py, contents?)
}

/// Open the bytes of a filter file of any kind.
#[pyfunction]
#[pyo3(signature = (data, /))]
pub fn from_bytes(py: Python<'_>, data: PyBackedBytes) -> PyResult<Bound<'_, PyAny>> {
    wrap(py, Contents::Owned(py.detach(|| AnyFilter::from_bytes(&data)).map_err(errors::of_load)?))
}
