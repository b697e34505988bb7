//! Taking turns at replacing a filter file.
//!
//! The lock is on a separate file, `.NAME.lock`. NFS locks only files that are open for writing, and on
//! Windows a lock on the filter itself would block its readers and the rename.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use coucal::AnyFilter;
use coucal::front_end::replace_file;
use same_file::Handle;

use crate::{filter, report, store};

/// The right to replace a file, which one run has at a time.
pub struct Lock {
    path: PathBuf,
    lock_path: PathBuf,
    _held: Handle,
}

fn open_lock_file(path: &Path) -> io::Result<Handle> {
    Handle::from_file(match File::options().read(true).write(true).create(true).truncate(false).open(path) {
        // Another user made it. On local disks, a lock needs only the right to read.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => File::open(path).map_err(|_| error)?,
        outcome => outcome?,
    })
}

impl Lock {
    pub fn take(path: &Path) -> Result<Self> {
        let target = store::target(path);
        let name = [".".as_ref(), target.file_name().unwrap_or_default(), ".lock".as_ref()];
        let lock_path = target.with_file_name(OsString::from_iter(name));
        let failed = || format!("cannot lock {} through {}", path.display(), lock_path.display());
        let mut has_waited = false;
        // The run that held the lock has deleted its file, so look again after each wait.
        loop {
            let held = open_lock_file(&lock_path).with_context(failed)?;
            match held.as_file().try_lock() {
                Err(TryLockError::WouldBlock) => {
                    if !std::mem::replace(&mut has_waited, true) {
                        report::note(format_args!("waiting for another run to finish with {}", path.display()));
                    }
                    held.as_file().lock().with_context(failed)?;
                }
                Err(TryLockError::Error(error)) => return Err(error).with_context(failed),
                Ok(()) => {}
            }
            if Handle::from_path(&lock_path).is_ok_and(|now| now == held) {
                return Ok(Self { path: path.to_owned(), lock_path, _held: held });
            }
        }
    }

    /// Replaces the file, and keeps the lock.
    pub fn write(&self, filter: &AnyFilter) -> Result<()> {
        self.write_with(&|file| filter.write_to(file))
    }

    /// The same, for a file that is not a filter.
    pub fn write_with(&self, write: &dyn Fn(&File) -> io::Result<()>) -> Result<()> {
        replace_file(&self.path, write)
            .with_context(|| format!("cannot write {}, which is unchanged", self.path.display()))
    }

    /// Replaces the file, and reports what was done and what it now holds.
    pub fn save(self, filter: &AnyFilter, done: &str) -> Result<()> {
        self.write(filter)?;
        report::note(format_args!("{}: {done}; holds {}", self.path.display(), filter::summary(filter)));
        Ok(())
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // On Windows, a name cannot be opened again while a run that waits has its deleted file open.
        if cfg!(unix) {
            let _ = fs::remove_file(&self.lock_path);
        }
    }
}
