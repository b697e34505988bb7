//! One transaction's changes to a guard, and one reader's view of it.

use alloc::vec::Vec;
use core::fmt;

use super::TableGuard;
use crate::error::InsertError;
use crate::key::Key;
use crate::key::reading::Reading;

/// What one transaction does to the table's keys. [`TableGuard::begin`] makes one.
///
/// It holds no lock, so it may be kept across an `await`. End it with [`committed`](Self::committed) or
/// [`rolled_back`](Self::rolled_back). If you do not know what the database did, as after a commit that failed or a
/// rollback to a savepoint, drop it: it then removes nothing, which leaves spare copies and hides no row.
#[must_use = "a change that is dropped removes nothing"]
pub struct Change<'a> {
    pub(super) guard: &'a TableGuard,
    /// The hashes of the copies that went in.
    pub(super) inserted: Vec<u64>,
    pub(super) removals: Vec<Reading>,
}

impl Change<'_> {
    /// Adds a copy of a key at once. Call it **before** the statement that may create its row.
    ///
    /// # Errors
    /// If the filter refuses the key. Do not write the row then.
    pub fn insert(&mut self, key: impl Key) -> Result<(), InsertError> {
        self.inserted.try_reserve(1).map_err(|_| InsertError::OutOfMemory)?;
        self.guard.filter.insert(&key)?;
        self.inserted.extend(match self.guard.read(&key) {
            Reading::Hash(hash) => Some(hash),
            Reading::Irregular(key) => key.hash_to_store().ok(),
        });
        Ok(())
    }

    /// Notes that one copy of a key is not needed once the transaction has committed. Call it **after** a statement
    /// has deleted the key's row, or has turned out to update a row and not to create one.
    pub fn remove(&mut self, key: impl Key) {
        self.removals.push(self.guard.read(&key));
    }

    /// Says that the database has committed. The noted copies come out when every reader that began before now has ended.
    pub fn committed(self) {
        if !self.removals.is_empty() && self.guard.has_a_copy_for_each_row() {
            let free = self.guard.queue().add(self.removals);
            self.guard.remove(free);
        }
    }

    /// Says that the database has confirmed a rollback of the whole transaction. The inserted copies come out.
    pub fn rolled_back(self) {
        self.guard.remove(self.inserted.into_iter().map(Reading::Hash));
    }
}

impl fmt::Debug for Change<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Change")
            .field("inserted", &self.inserted.len())
            .field("removals", &self.removals.len())
            .finish()
    }
}

/// Keeps present every row that a snapshot or a read transaction can see. [`TableGuard::reader`] makes one.
///
/// Take it before the transaction begins, and drop it when that has ended. Until then, later removals wait in a queue.
#[derive(Debug)]
#[must_use = "a reader protects rows only until it is dropped"]
pub struct TableReader<'a> {
    pub(super) guard: &'a TableGuard,
    pub(super) start: u64,
}

impl TableReader<'_> {
    /// Whether the snapshot is worth asking for this key.
    pub fn may_contain(&self, key: impl Key) -> bool {
        self.guard.may_contain(key)
    }
}

impl Drop for TableReader<'_> {
    fn drop(&mut self) {
        let free = self.guard.queue().end_reader(self.start);
        self.guard.remove(free);
    }
}
