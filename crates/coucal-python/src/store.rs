//! A filter that Python threads share.
//!
//! Work under the lock never needs the GIL, and no thread waits for the lock while it holds the GIL.

use std::fs::File;
use std::path::Path;
use std::sync::{PoisonError, RwLock};

use coucal::{AnyFilter, AnyView, FilterKind, LoadError};
use memmap2::Mmap;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::errors;

#[allow(clippy::large_enum_variant, reason = "Python keeps it on the heap")]
pub enum Contents {
    Owned(AnyFilter),
    Mapped(AnyView<Mmap>),
}

/// Evaluates `$body` with `$filter` bound to something that implements `coucal::Filter`.
macro_rules! with_filter {
    ($contents:expr, |$filter:ident| $body:expr) => {
        match $contents {
            $crate::store::Contents::Owned($filter) => $body,
            $crate::store::Contents::Mapped($filter) => $body,
        }
    };
}
pub(crate) use with_filter;

impl Contents {
    #[allow(unsafe_code)]
    pub fn map(path: &Path, verify: bool) -> Result<Self, LoadError> {
        // SAFETY: a mapped file must not change. coucal only ever renames a new file over an old one, and
        // the docstring of `load` tells users not to write into one.
        let bytes = unsafe { Mmap::map(&File::open(path)?) }?;
        if verify { AnyView::new(bytes) } else { AnyView::new_unverified(bytes) }.map(Self::Mapped)
    }

    pub fn kind(&self) -> FilterKind {
        match self {
            Self::Owned(filter) => filter.kind(),
            Self::Mapped(view) => view.header().kind(),
        }
    }

    pub fn to_owned_filter(&self) -> PyResult<AnyFilter> {
        match self {
            Self::Owned(filter) => Ok(filter.clone()),
            Self::Mapped(view) => AnyFilter::from_bytes(view.get_ref()).map_err(errors::of_load),
        }
    }

    fn writable(&mut self) -> PyResult<&mut AnyFilter> {
        match self {
            Self::Owned(filter) => Ok(filter),
            Self::Mapped(_) => Err(PyTypeError::new_err("a memory-mapped filter is read-only; change its copy()")),
        }
    }
}

pub struct Store(RwLock<Contents>);

impl Store {
    pub fn new(contents: Contents) -> Self {
        Self(RwLock::new(contents))
    }

    /// Reads with the GIL released.
    pub fn read<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&Contents) -> T + Send) -> T {
        py.detach(|| work(&self.0.read().unwrap_or_else(PoisonError::into_inner)))
    }

    /// Writes with the GIL released.
    pub fn write<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut AnyFilter) -> PyResult<T> + Send,
    ) -> PyResult<T> {
        py.detach(|| work(self.0.write().unwrap_or_else(PoisonError::into_inner).writable()?))
    }

    /// For work that is shorter than releasing the GIL would be.
    #[inline(always)]
    pub fn read_briefly<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&Contents) -> T + Send) -> T {
        match self.0.try_read() {
            Ok(contents) => work(&contents),
            Err(_) => self.read(py, work),
        }
    }

    #[inline(always)]
    pub fn write_briefly<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut AnyFilter) -> PyResult<T> + Send,
    ) -> PyResult<T> {
        if let Ok(mut contents) = self.0.try_write() {
            return work(contents.writable()?);
        }
        self.write(py, work)
    }
}
