//! Keeping a filter in step with the table that it stands in front of.
//!
//! One rule makes this safe: a copy of a key goes in early and comes out late. A spare copy costs a little of the
//! false-positive rate, and a missing one hides a row.

mod change;
mod queue;
mod saving;

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::fmt;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use self::change::{Change, TableReader};
use self::queue::RemovalQueue;
use crate::error::{BuildError, InsertError};
use crate::filters::{ConcurrentGrowingFilter, FilterMut};
use crate::key::reading::{self, Reading};
use crate::key::{Key, ListFlags, Stable};

/// A filter that holds a copy of the key of each row of a table, and never calls a row absent that a query can see.
///
/// Tell it of every change to the table, from any thread: through [`begin`](Self::begin) for a transaction, or through
/// [`write`](Self::write) and [`delete`](Self::delete) for a single statement. A query that reads from a snapshot needs
/// a [`reader`](Self::reader). No method holds a lock while your code runs.
///
/// ```
/// use std::collections::HashSet;
///
/// let mut table = HashSet::from(["ada", "grace"]);
/// let guard = coucal::TableGuard::from_keys(&table)?;
/// let reader = guard.reader(); // a report begins, on a snapshot that has both rows
///
/// let mut change = guard.begin();
/// change.insert("alan")?; // before the row is written
/// table.insert("alan");
/// table.remove("ada");
/// change.remove("ada"); // after the row is deleted
/// change.committed();
///
/// assert!(guard.may_contain("alan") && reader.may_contain("ada"));
/// drop(reader);
/// assert!(!guard.may_contain("ada"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct TableGuard {
    filter: ConcurrentGrowingFilter,
    queue: Mutex<RemovalQueue>,
    /// The position in each file that this guard has saved or loaded. Saves hold its lock while they write.
    saved: Mutex<BTreeMap<PathBuf, u64>>,
}

impl TableGuard {
    /// Starts on a table that has rows. Give it the key of every row, however often a key repeats.
    ///
    /// # Errors
    /// If there is no memory for the keys.
    pub fn from_keys(keys: impl IntoIterator<Item: Key>) -> Result<Self, BuildError> {
        const LEAST_CAPACITY: usize = 1000;
        let keys = keys.into_iter();
        let mut filter = ConcurrentGrowingFilter::builder().capacity(keys.size_hint().0.max(LEAST_CAPACITY)).build()?;
        filter.insert_iter(keys).map_err(|error| BuildError::Refused(error.cause))?;
        Ok(Self::new(filter))
    }

    /// Takes over a filter with settings of your own. Fill it with `insert_many`, so that it has a copy for each row.
    ///
    /// `build_from` stores a key that repeats only once. If it has dropped any, deleting one row could hide another,
    /// so the guard then keeps the keys of deleted rows.
    pub fn new(filter: ConcurrentGrowingFilter) -> Self {
        let labels = &filter.labels;
        labels.set_flags(labels.flags().with(ListFlags::SKIPPED_KEYS, labels.has_dropped_repeats));
        Self { filter, queue: Mutex::default(), saved: Mutex::default() }
    }

    /// The filter, for batch lookups and statistics.
    pub fn filter(&self) -> &ConcurrentGrowingFilter {
        &self.filter
    }

    /// Whether the table is worth asking for this key.
    pub fn may_contain(&self, key: impl Key) -> bool {
        self.filter.contains(key)
    }

    /// Starts to follow a transaction.
    pub fn begin(&self) -> Change<'_> {
        Change { guard: self, inserted: Vec::new(), removals: Vec::new() }
    }

    /// Starts a reader. Call it before a snapshot or a read transaction begins.
    pub fn reader(&self) -> TableReader<'_> {
        TableReader { guard: self, start: self.queue().begin_reader() }
    }

    /// How many removals are waiting for readers to end. Each takes about 32 bytes, so a count that only rises shows a
    /// reader that was never dropped.
    pub fn queued_removals(&self) -> usize {
        self.queue().len()
    }

    /// Runs `commit`, which inserts or updates the row of `key`, commits, and says whether the row is new.
    ///
    /// # Errors
    /// If the filter refuses the key, and `commit` is then not run. Also those of `commit`. The row may exist all the
    /// same, as after a lost connection, so the key stays in the filter.
    pub fn write<E: From<InsertError>>(
        &self,
        key: impl Key,
        commit: impl FnOnce() -> Result<bool, E>,
    ) -> Result<bool, E> {
        let mut change = self.begin();
        change.insert(key)?;
        let is_new = commit()?;
        // After an update no row needs the new copy, just as after a rollback.
        if is_new {
            change.committed()
        } else {
            change.rolled_back()
        }
        Ok(is_new)
    }

    /// Runs `commit`, which deletes the row of `key`, commits, and says whether there was one.
    ///
    /// # Errors
    /// Those of `commit`. The key then stays in the filter.
    pub fn delete<E>(&self, key: impl Key, commit: impl FnOnce() -> Result<bool, E>) -> Result<bool, E> {
        let (mut change, was_there) = (self.begin(), commit()?);
        if was_there {
            change.remove(key);
        }
        change.committed();
        Ok(was_there)
    }

    fn read(&self, key: &impl Key) -> Reading {
        reading::read(&self.filter.labels, &Stable, key)
    }

    fn has_a_copy_for_each_row(&self) -> bool {
        !self.filter.labels.flags().has(ListFlags::SKIPPED_KEYS)
    }

    /// No code that can panic runs under the lock.
    fn queue(&self) -> MutexGuard<'_, RemovalQueue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn remove(&self, copies: impl IntoIterator<Item = Reading>) {
        copies.into_iter().for_each(|copy| _ = copy.remove(&mut &self.filter.table));
    }
}

impl fmt::Debug for TableGuard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TableGuard")
            .field("filter", &self.filter)
            .field("queued_removals", &self.queued_removals())
            .finish()
    }
}
