//! A filter that Python threads share.
//!
//! Work under the lock never needs the GIL, and no thread waits for the lock while it holds the GIL.

use std::cell::UnsafeCell;
use std::fs::File;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::{PoisonError, RwLock};

use coucal::{AnyFilter, AnyView, Filter, FilterKind, LoadError};
use memmap2::Mmap;
use pyo3::exceptions::{PyRuntimeError, PyTypeError};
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
            Self::Owned(filter) => try_clone(filter),
            Self::Mapped(view) => AnyFilter::from_bytes(view.get_ref()).map_err(errors::of_load),
        }
    }

    /// Runs `work` on the filter, which for a mapped one is a copy.
    pub fn with_owned<T>(&self, work: impl FnOnce(&AnyFilter) -> T) -> PyResult<T> {
        match self {
            Self::Owned(filter) => Ok(work(filter)),
            Self::Mapped(_) => Ok(work(&self.to_owned_filter()?)),
        }
    }

    pub fn write_to(&self, mut output: impl std::io::Write) -> std::io::Result<()> {
        match self {
            Self::Owned(filter) => filter.write_to(output),
            Self::Mapped(view) => output.write_all(view.get_ref()),
        }
    }

    fn writable(&mut self) -> PyResult<&mut AnyFilter> {
        match self {
            Self::Owned(filter) => Ok(filter),
            Self::Mapped(_) => Err(PyTypeError::new_err("a memory-mapped filter is read-only; change its copy()")),
        }
    }
}

/// A copy. `clone` would end the process if it had no memory, so that is asked for first.
pub fn try_clone(filter: &AnyFilter) -> PyResult<AnyFilter> {
    let mut room = Vec::<u8>::new();
    errors::reserve(&mut room, filter.size_in_bytes() / 8 * 9)?;
    drop(std::hint::black_box(room));
    Ok(filter.clone())
}

pub struct Store {
    contents: UnsafeCell<Contents>,
    /// Taken by calls that have released the GIL.
    lock: RwLock<()>,
    /// How many such calls are under way, and in which process. These change only under the GIL.
    detached: AtomicUsize,
    process: AtomicU32,
    /// Whether there is a [`SoleUse`]. This too changes only under the GIL.
    is_in_sole_use: AtomicBool,
}

/// The proof that nothing else uses a store's contents: it is made only when no other call is under way, and no call
/// starts until it is dropped. That holds even if Python code runs meanwhile.
struct SoleUse<'a>(&'a Store);

impl<'a> SoleUse<'a> {
    #[inline(always)]
    fn new(store: &'a Store, _holds_the_gil: Python<'_>) -> Option<Self> {
        (store.detached.load(Relaxed) == 0 && !store.is_in_sole_use.load(Relaxed)).then(|| {
            store.is_in_sole_use.store(true, Relaxed);
            Self(store)
        })
    }

    #[inline(always)]
    fn contents(&mut self) -> &mut Contents {
        // SAFETY: while `self` exists, `new` makes no other, and `detach` refuses to run.
        unsafe { &mut *self.0.contents.get() }
    }
}

impl Drop for SoleUse<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.is_in_sole_use.store(false, Relaxed);
    }
}

// SAFETY: the contents are used either under `lock`, or through a `SoleUse`. The module does not declare itself free of
// the GIL, so Python keeps one.
unsafe impl Sync for Store {}

impl Store {
    pub fn new(contents: Contents) -> Self {
        let (detached, process, is_in_sole_use) = Default::default();
        Self { contents: contents.into(), lock: RwLock::new(()), detached, process, is_in_sole_use }
    }

    /// Runs `work` with the GIL released. It is told whether it may wait for the lock, which it may not in the child
    /// of a fork that left behind a thread that had it.
    fn detach<T: Send>(&self, py: Python<'_>, work: impl FnOnce(bool) -> Option<T> + Send) -> PyResult<T> {
        if self.is_in_sole_use.load(Relaxed) {
            return Err(PyRuntimeError::new_err("the filter was used from within one of its own methods"));
        }
        let process = std::process::id();
        if self.process.load(Relaxed) != process && (self.detached.load(Relaxed) == 0 || self.lock.try_write().is_ok())
        {
            self.process.store(process, Relaxed);
        }
        let may_wait = self.process.load(Relaxed) == process;
        self.detached.fetch_add(1, Relaxed);
        let outcome = py.detach(|| work(may_wait));
        self.detached.fetch_sub(1, Relaxed);
        outcome.ok_or_else(|| {
            PyRuntimeError::new_err("the process was forked while another thread was using this filter; load it again")
        })
    }

    pub fn read<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&Contents) -> T + Send) -> PyResult<T> {
        self.detach(py, |may_wait| {
            let _held = if may_wait {
                self.lock.read().unwrap_or_else(PoisonError::into_inner)
            } else {
                self.lock.try_read().ok()?
            };
            // SAFETY: the lock is held for reading.
            Some(work(unsafe { &*self.contents.get() }))
        })
    }

    pub fn write<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut AnyFilter) -> PyResult<T> + Send,
    ) -> PyResult<T> {
        self.detach(py, |may_wait| {
            let _held = may_wait.then(|| self.lock.write().unwrap_or_else(PoisonError::into_inner))?;
            // SAFETY: the lock is held for writing.
            Some(unsafe { &mut *self.contents.get() }.writable().and_then(work))
        })?
    }

    /// For work that is shorter than releasing the GIL would be, or even than taking a lock.
    #[inline(always)]
    pub fn read_briefly<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&Contents) -> T + Send) -> PyResult<T> {
        let Some(mut sole_use) = SoleUse::new(self, py) else { return self.read(py, work) };
        Ok(work(sole_use.contents()))
    }

    #[inline(always)]
    pub fn write_briefly<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut AnyFilter) -> PyResult<T> + Send,
    ) -> PyResult<T> {
        let Some(mut sole_use) = SoleUse::new(self, py) else { return self.write(py, work) };
        sole_use.contents().writable().and_then(work)
    }
}
