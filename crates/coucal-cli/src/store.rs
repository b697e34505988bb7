//! Filter files: opening them, locking them against other runs, and what may be overwritten.

use std::fs::{File, TryLockError};
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use coucal::{AnyFilter, FileHeader, LoadError};
use same_file::Handle;

use crate::{filter, lines, report};

const MAGIC: [u8; 8] = FileHeader::MAGIC;

/// The first bytes of a regular file. Anything else could block, or lose what is read from it.
fn start_of(path: &Path) -> Option<Vec<u8>> {
    let mut start = Vec::new();
    path.is_file().then(|| File::open(path)?.take(MAGIC.len() as u64).read_to_end(&mut start))?.ok()?;
    Some(start)
}

/// Reads a filter file with `read`. `keys` is the command's other argument, in case the two are swapped.
fn open<T>(path: &Path, keys: Option<&Path>, read: impl Fn(&Path) -> Result<T, LoadError>) -> Result<T> {
    let name = path.display();
    read(path).map_err(|error| {
        match keys.filter(|keys| {
            start_of(path).is_none_or(|start| start != MAGIC) && start_of(keys).is_some_and(|start| start == MAGIC)
        }) {
            Some(keys) => anyhow!("the arguments look swapped: give the filter {} first, then {name}", keys.display()),
            None => anyhow!(error).context(format!("cannot open the filter {name}")),
        }
    })
}

pub fn load(path: &Path, keys: Option<&Path>) -> Result<AnyFilter> {
    open(path, keys, |path| AnyFilter::load(path))
}

pub fn header(path: &Path, keys: Option<&Path>) -> Result<FileHeader> {
    open(path, keys, |path| FileHeader::read_from(File::open(path)?))
}

/// Refuses an output path that is the key list.
pub fn check_apart(output: &Path, keys: Option<&Path>) -> Result<()> {
    let regular = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let list = lines::named_file(keys).map_or_else(|| Handle::stdin().ok(), regular);
    let same = list.is_some() && list == regular(output);
    ensure!(!same, "the output {} is the key list itself; choose another path", output.display());
    Ok(())
}

/// Refuses an output path that holds anything but a filter, which is likely a list named by mistake.
pub fn check_replaceable(output: &Path) -> Result<()> {
    let name = output.display();
    ensure!(output != Path::new("-"), "a filter is written to a file, not to standard output; give -o a path");
    let foreign = start_of(output).is_some_and(|start| !MAGIC.starts_with(&start));
    ensure!(
        !foreign,
        "the output {name} exists and is not a filter; are the arguments swapped? If not, delete it first"
    );
    Ok(())
}

/// The right to replace a file, which one run has at a time.
pub struct Lock<'a> {
    path: &'a Path,
    _held: Option<Handle>,
}

impl<'a> Lock<'a> {
    pub fn take(path: &'a Path) -> Result<Self> {
        let failed = || format!("cannot lock {}", path.display());
        // The run that held the lock has renamed a new file into place, so look again after each wait.
        while path.is_file() {
            let held = Handle::from_path(path).with_context(failed)?;
            match held.as_file().try_lock() {
                Err(TryLockError::WouldBlock) => {
                    report::note(format_args!("waiting for another run to finish with {}", path.display()));
                    held.as_file().lock().with_context(failed)?;
                }
                outcome => outcome.with_context(failed)?,
            }
            if Handle::from_path(path).is_ok_and(|now| now == held) {
                return Ok(Self { path, _held: Some(held) });
            }
        }
        Ok(Self { path, _held: None })
    }

    /// Replaces the file, and reports what was done and what it now holds.
    pub fn save(self, filter: &AnyFilter, done: &str) -> Result<()> {
        let name = self.path.display();
        filter.save(self.path).with_context(|| format!("cannot write {name}, which is unchanged"))?;
        report::note(format_args!("{name}: {done}; holds {}", filter::summary(filter)));
        Ok(())
    }
}
