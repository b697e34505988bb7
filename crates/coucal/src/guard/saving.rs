//! Saving a guard while its table changes, and recovering after a crash.

use std::path::Path;
use std::sync::PoisonError;
use std::{fs, io};

use super::TableGuard;
use crate::error::{InsertError, LoadError};
use crate::filters::{ConcurrentGrowingFilter, GrowingFilter, GrowingSnapshot};
use crate::key::reading::Reading;
use crate::key::{Key, Stable};

impl TableGuard {
    /// Saves the filter with a position in the table's log of changes, and gives the position that the file then has.
    /// Writers go on all the while.
    ///
    /// `position` must give one that covers every commit which finished before this call, and the log must be on disk
    /// up to there. If another save of this guard has put a later position in the file meanwhile, that file stays.
    ///
    /// # Errors
    /// Those of `position` and of the file system. The old file is then whole.
    pub fn save<E: From<io::Error>>(
        &self,
        path: impl AsRef<Path>,
        position: impl FnOnce() -> Result<u64, E>,
    ) -> Result<u64, E> {
        // A row that was created up to the position had its copy before the snapshot. A row that is deleted after the
        // position still has its copy there, because the reader holds the removal back.
        let (path, reader) = (path.as_ref(), self.reader());
        let (position, snapshot) = (position()?, self.filter.snapshot());
        // What is still queued now had not been applied at the snapshot. No reader outlives a restart, so the file needs none of it.
        let earlier_removals = self.queue().waiting_before(reader.start);
        drop(reader);

        let mut saved = self.saved.lock().unwrap_or_else(PoisonError::into_inner);
        let in_the_file = fs::canonicalize(path).ok().and_then(|file| saved.get(&file).copied());
        if let Some(later) = in_the_file.filter(|&other| other > position) {
            return Ok(later);
        }
        self.write_file(path, snapshot, &earlier_removals, &position.to_le_bytes())?;
        saved.extend(fs::canonicalize(path).map(|file| (file, position)));
        Ok(position)
    }

    fn write_file(&self, path: &Path, snapshot: GrowingSnapshot, removals: &[Reading], note: &[u8]) -> io::Result<()> {
        if removals.is_empty() {
            return snapshot.save_with_note(path, note);
        }
        let GrowingSnapshot { table: frozen, labels } = snapshot;
        let mut table = self.filter.table.thaw(frozen).map_err(|_| io::ErrorKind::OutOfMemory)?;
        removals.iter().for_each(|removal| _ = removal.remove(&mut table));
        GrowingFilter { table, labels, hasher: Stable }.save_with_note(path, note)
    }

    /// Loads what [`save`](Self::save) wrote, and gives its position. [`replay`](Self::replay) the log after that.
    ///
    /// Changes that were under way during the save can then have a spare copy, so `len` may exceed the rows.
    ///
    /// # Errors
    /// If the file cannot be read, or is not a sound one from `save`.
    pub fn load(path: impl AsRef<Path>) -> Result<(Self, u64), LoadError> {
        let (filter, note) = ConcurrentGrowingFilter::load_with_note(&path)?;
        let position = note.try_into().map_err(|_| LoadError::Damaged("it has no position in a log"))?;
        let position = u64::from_le_bytes(position);
        let saved = fs::canonicalize(path).into_iter().map(|file| (file, position));
        Ok((Self { saved: std::sync::Mutex::new(saved.collect()), ..Self::new(filter) }, position))
    }

    /// Follows one entry of the log: a row that was created, or else deleted. Updates are not replayed.
    ///
    /// # Errors
    /// If the filter refuses the key.
    pub fn replay(&self, key: impl Key, was_created: bool) -> Result<(), InsertError> {
        if was_created { self.write(key, || Ok(true)) } else { self.delete(key, || Ok(true)) }.map(drop)
    }
}
