//! A service that keeps a filter in step with its log, and recovers after a crash: `recovery FOLDER SECONDS`.
//!
//! Replaying a removal twice can lose a key, and so can skipping an insert. So each snapshot is saved with
//! the exact position in the log that it matches, and recovery replays only what follows that.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::RwLock;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use coucal::{ConcurrentGrowingFilter, LoadError};

/// A record of the log is `+` or `-`, and then a key.
type Record = [u8; 9];

fn key_of(record: &Record) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|at| record[1 + at]))
}

struct Service {
    filter: ConcurrentGrowingFilter,
    log: File,
    /// Writers share this, so they run side by side. A snapshot takes it alone, for a moment.
    writing: RwLock<()>,
    snapshot_path: PathBuf,
}

impl Service {
    fn apply(&self, record: &Record) -> Result<()> {
        if record[0] == b'+' {
            return Ok(self.filter.insert(key_of(record))?);
        }
        ensure!(self.filter.remove(key_of(record)), "a key was lost");
        Ok(())
    }

    fn write(&self, sign: u8, key: u64) -> Result<()> {
        let mut record = [sign; 9];
        record[1..].copy_from_slice(&key.to_le_bytes());
        let _writing = self.writing.read().expect("no thread panics");
        (&self.log).write_all(&record)?;
        self.apply(&record)
    }

    fn save(&self) -> Result<()> {
        let (snapshot, position) = {
            let _alone = self.writing.write().expect("no thread panics");
            (self.filter.snapshot(), self.log.metadata()?.len())
        };
        // The log must be on disk up to the position before a snapshot that names it is.
        self.log.sync_data()?;
        Ok(snapshot.save_with_note(&self.snapshot_path, &position.to_le_bytes())?)
    }

    fn recover(folder: &Path) -> Result<Self> {
        let snapshot_path = folder.join("filter.coucal");
        let (filter, position) = match ConcurrentGrowingFilter::load_with_note(&snapshot_path) {
            Ok((filter, note)) => (filter, u64::from_le_bytes(note.as_slice().try_into()?)),
            Err(LoadError::Io(error)) if error.kind() == ErrorKind::NotFound => {
                (ConcurrentGrowingFilter::new(1000, 0.001)?, 0)
            }
            Err(error) => return Err(error.into()),
        };
        let log = File::options().append(true).create(true).open(folder.join("log"))?;
        let bytes = fs::read(folder.join("log"))?;
        // A crash can leave part of a record at the end.
        let (records, _torn) = bytes.as_chunks();
        log.set_len(size_of_val(records) as u64)?;

        let service = Self { filter, log, writing: RwLock::new(()), snapshot_path };
        let missed =
            records.get(position as usize / size_of::<Record>()..).context("the log is shorter than the snapshot")?;
        missed.iter().try_for_each(|record| service.apply(record))?;
        service.check_against(records)?;
        println!(
            "recovered {} keys from a snapshot at byte {position} and {} later records",
            service.filter.len(),
            missed.len()
        );
        Ok(service)
    }

    /// A real service would not read its whole log. This one does, to show that recovery was exact.
    fn check_against(&self, records: &[Record]) -> Result<()> {
        let mut live = HashSet::new();
        for record in records {
            ensure!(if record[0] == b'+' { live.insert(key_of(record)) } else { live.remove(&key_of(record)) });
        }
        ensure!(
            live.len() == self.filter.len() && live.iter().all(|key| self.filter.contains(key)),
            "recovery went wrong"
        );
        Ok(())
    }
}

fn main() -> Result<()> {
    let [_, folder, seconds] = &std::env::args().collect::<Vec<_>>()[..] else {
        anyhow::bail!("usage: recovery FOLDER SECONDS")
    };
    let service = &Service::recover(Path::new(folder))?;
    let (end, first_key) =
        (Instant::now() + Duration::from_secs(seconds.parse()?), service.log.metadata()?.len() << 24);
    // Each writer has keys of its own, and removes every other one that it adds.
    let write = move |writer: u64| -> Result<()> {
        for key in (first_key + 2 * writer..).step_by(4).take_while(|_| Instant::now() < end) {
            service.write(b'+', key)?;
            service.write(b'+', key + 1)?;
            service.write(b'-', key)?;
        }
        Ok(())
    };
    thread::scope(|scope| {
        let writers = [0, 1].map(|writer| scope.spawn(move || write(writer)));
        while !writers.iter().any(|writer| writer.is_finished()) {
            thread::sleep(Duration::from_millis(100));
            service.save()?;
        }
        writers.into_iter().try_for_each(|writer| writer.join().expect("no thread panics"))
    })
}
