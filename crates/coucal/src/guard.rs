//! Keeping a filter in step with the table that it stands in front of.

use std::io;
use std::path::Path;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use crate::error::{InsertError, LoadError};
use crate::filters::ConcurrentGrowingFilter;
use crate::key::Key;

/// A filter that holds one copy of each key of a table, however often a row is written.
///
/// Make every change to the table through [`write`](Self::write) and [`delete`](Self::delete), from any thread. They
/// change the filter at the right moments, so a row that a query can see is never reported absent.
///
/// ```
/// use std::collections::HashMap;
///
/// use coucal::{ConcurrentGrowingFilter, InsertError, TableGuard};
///
/// let (guard, mut table) = (TableGuard::new(ConcurrentGrowingFilter::new(1000, 0.001)?), HashMap::new());
/// for name in ["Ada", "Ada Lovelace"] {
///     guard.write("ada", || Ok::<_, InsertError>(table.insert("ada", name).is_none()))?;
/// }
/// assert!(guard.may_contain("ada") && guard.filter().len() == 1);
///
/// guard.delete("ada", || Ok::<_, InsertError>(table.remove("ada").is_some()))?;
/// assert!(!guard.may_contain("ada"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct TableGuard {
    filter: ConcurrentGrowingFilter,
    /// Changes share this, so they run side by side. A save takes it alone, for a moment.
    changing: RwLock<()>,
}

impl TableGuard {
    /// Takes over a filter that holds each key of the table once.
    pub fn new(filter: ConcurrentGrowingFilter) -> Self {
        Self { filter, changing: RwLock::new(()) }
    }

    /// The filter, for batch lookups and statistics.
    pub fn filter(&self) -> &ConcurrentGrowingFilter {
        &self.filter
    }

    /// Whether the table is worth asking for this key.
    pub fn may_contain(&self, key: impl Key) -> bool {
        self.filter.contains(key)
    }

    fn begin_change(&self) -> RwLockReadGuard<'_, ()> {
        self.changing.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `commit`, which inserts or updates the row of `key`, commits, and says whether the row is new.
    /// It must not call this guard's `write`, `delete` or `save`.
    ///
    /// # Errors
    /// If the filter refuses the key, and `commit` is then not run. Also those of `commit`. The row may exist all the
    /// same, as after a lost connection, so the key stays in the filter.
    pub fn write<E: From<InsertError>>(
        &self,
        key: impl Key,
        commit: impl FnOnce() -> Result<bool, E>,
    ) -> Result<bool, E> {
        let _changing = self.begin_change();
        self.filter.insert(&key)?;
        let is_new = commit()?;
        if !is_new {
            self.filter.remove(key);
        }
        Ok(is_new)
    }

    /// Runs `commit`, which deletes the row of `key`, commits, and says whether there was one.
    /// It must not call this guard's `write`, `delete` or `save`.
    ///
    /// # Errors
    /// Those of `commit`. The key then stays in the filter.
    pub fn delete<E>(&self, key: impl Key, commit: impl FnOnce() -> Result<bool, E>) -> Result<bool, E> {
        let _changing = self.begin_change();
        let was_there = commit()?;
        if was_there {
            self.filter.remove(key);
        }
        Ok(was_there)
    }

    /// Saves the filter with the position in the table's log of changes that it matches, and gives that position.
    ///
    /// Changes wait while `position` reads it, and go on while the file is written. The log must be on disk up to
    /// there when `position` returns.
    ///
    /// # Errors
    /// Those of `position` and of the file system. The old file is then whole.
    pub fn save<E: From<io::Error>>(
        &self,
        path: impl AsRef<Path>,
        position: impl FnOnce() -> Result<u64, E>,
    ) -> Result<u64, E> {
        let alone = self.changing.write().unwrap_or_else(PoisonError::into_inner);
        let (snapshot, position) = (self.filter.snapshot(), position()?);
        drop(alone);
        snapshot.save_with_note(path, &position.to_le_bytes())?;
        Ok(position)
    }

    /// Loads what [`save`](Self::save) wrote, and gives its position. [`replay`](Self::replay) the log after that.
    ///
    /// # Errors
    /// If the file cannot be read, or is not a sound one from `save`.
    pub fn load(path: impl AsRef<Path>) -> Result<(Self, u64), LoadError> {
        let (filter, note) = ConcurrentGrowingFilter::load_with_note(path)?;
        let position = note.try_into().map_err(|_| LoadError::Damaged("it has no position in a log"))?;
        Ok((Self::new(filter), u64::from_le_bytes(position)))
    }

    /// Follows one entry of the log: a row that was created, or else deleted. Updates are not replayed.
    ///
    /// # Errors
    /// If the filter refuses the key.
    pub fn replay(&self, key: impl Key, was_created: bool) -> Result<(), InsertError> {
        if was_created { self.write(key, || Ok(true)) } else { self.delete(key, || Ok(true)) }.map(drop)
    }
}
