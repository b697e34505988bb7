//! The atomics and locks of the shared filters: the real ones, or loom's when it is exploring them.

#[cfg(not(loom))]
pub(crate) use std::sync::{Mutex, MutexGuard, atomic::AtomicU64};

#[cfg(not(loom))]
pub(crate) use arc_swap::ArcSwap;
#[cfg(loom)]
pub(crate) use loom::sync::{Mutex, MutexGuard, atomic::AtomicU64};

/// Takes a lock, poisoned or not. Only a caller's hasher or stream can panic under one, and they run between whole operations.
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// What loom sees of an `ArcSwap`: a release store and an acquire load of the current version's number.
#[cfg(loom)]
pub(crate) struct ArcSwap<T> {
    current: AtomicU64,
    versions: std::sync::Mutex<alloc::vec::Vec<std::sync::Arc<T>>>,
}

#[cfg(loom)]
impl<T> ArcSwap<T> {
    pub(crate) fn new(value: std::sync::Arc<T>) -> Self {
        Self { current: AtomicU64::new(0), versions: std::sync::Mutex::new(alloc::vec![value]) }
    }

    pub(crate) fn load(&self) -> std::sync::Arc<T> {
        let current = self.current.load(core::sync::atomic::Ordering::Acquire);
        self.versions.lock().unwrap()[current as usize].clone()
    }

    pub(crate) fn load_full(&self) -> std::sync::Arc<T> {
        self.load()
    }

    pub(crate) fn store(&self, value: std::sync::Arc<T>) {
        self.versions.lock().unwrap().push(value);
        let newest = self.versions.lock().unwrap().len() - 1;
        self.current.store(newest as u64, core::sync::atomic::Ordering::Release);
    }
}
