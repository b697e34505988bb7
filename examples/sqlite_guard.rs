//! A service that keeps a filter in front of a SQLite table, and recovers after a crash: `sqlite_guard FOLDER SECONDS`.
//!
//! Two threads write and delete rows, many of them again and again, while a third saves the filter. Kill it whenever
//! you like. Each start checks what it recovered against the table.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use coucal::{ConcurrentGrowingFilter, Key, TableGuard};
use rusqlite::{Connection, OptionalExtension};

/// The triggers keep a log of the rows that came and went, in the same transactions.
const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS users (email TEXT PRIMARY KEY, visits INTEGER NOT NULL);
    CREATE TABLE IF NOT EXISTS log (position INTEGER PRIMARY KEY AUTOINCREMENT, email TEXT, was_created INTEGER);
    CREATE TRIGGER IF NOT EXISTS created AFTER INSERT ON users BEGIN INSERT INTO log VALUES (NULL, new.email, 1); END;
    CREATE TRIGGER IF NOT EXISTS deleted AFTER DELETE ON users BEGIN INSERT INTO log VALUES (NULL, old.email, 0); END;";

struct Users {
    database: Mutex<Connection>,
    guard: TableGuard,
    saved: PathBuf,
}

impl Users {
    fn open(folder: &Path) -> Result<Self> {
        let (database, saved) = (Connection::open(folder.join("users.sqlite"))?, folder.join("users.coucal"));
        database.execute_batch(SCHEMA)?;
        let (guard, position) = match saved.try_exists()? {
            true => TableGuard::load(&saved)?,
            false => (TableGuard::new(ConcurrentGrowingFilter::new(1000, 0.001)?), 0),
        };
        {
            let mut missed =
                database.prepare("SELECT email, was_created FROM log WHERE position > ?1 ORDER BY position")?;
            for entry in
                missed.query_map([i64::try_from(position)?], |row| Ok((row.get::<_, String>(0)?, row.get(1)?)))?
            {
                let (email, was_created) = entry?;
                guard.replay(email, was_created)?;
            }
        }
        println!("recovered {} keys, starting from position {position} of the log", guard.filter().len());
        Ok(Self { database: Mutex::new(database), guard, saved })
    }

    fn database(&self) -> MutexGuard<'_, Connection> {
        self.database.lock().expect("no thread panics")
    }

    fn visits(&self, email: &str) -> Result<Option<i64>> {
        if !self.guard.may_contain(email) {
            return Ok(None);
        }
        Ok(self
            .database()
            .query_row("SELECT visits FROM users WHERE email = ?1", [email], |row| row.get(0))
            .optional()?)
    }

    fn visit(&self, email: &str) -> Result<bool> {
        let upsert =
            "INSERT INTO users VALUES (?1, 1) ON CONFLICT DO UPDATE SET visits = visits + 1 RETURNING visits = 1";
        self.guard.write(email, || Ok(self.database().query_row(upsert, [email], |row| row.get(0))?))
    }

    fn delete(&self, email: &str) -> Result<bool> {
        self.guard.delete(email, || Ok(self.database().execute("DELETE FROM users WHERE email = ?1", [email])? == 1))
    }

    /// The log's last entry is kept, so that the next save still finds its position.
    fn save(&self) -> Result<()> {
        let last =
            || self.database().query_row("SELECT ifnull(max(position), 0) FROM log", [], |row| row.get::<_, i64>(0));
        let position = self.guard.save(&self.saved, || anyhow::Ok(last()?.try_into()?))?;
        self.database().execute("DELETE FROM log WHERE position < ?1", [i64::try_from(position)?])?;
        Ok(())
    }

    /// A real service would not read its whole table. This one does, to show that recovery was exact.
    fn check(&self) -> Result<()> {
        let emails: Vec<String> = self
            .database()
            .prepare("SELECT email FROM users")?
            .query_map([], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        ensure!(self.guard.filter().len() == emails.len(), "the filter has too many or too few keys");
        for email in &emails {
            ensure!(self.visits(email)?.is_some(), "the filter hid a row");
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let [_, folder, seconds] = &std::env::args().collect::<Vec<_>>()[..] else {
        bail!("usage: sqlite_guard FOLDER SECONDS")
    };
    let users = &Users::open(Path::new(folder))?;
    users.check()?;
    let end = Instant::now() + Duration::from_secs(seconds.parse()?);
    let serve = move |writer: u64| {
        (0u64..).take_while(|_| Instant::now() < end).try_for_each(|request| {
            let email = format!("user{}@example.com", request.stable_hash(writer) % 2000);
            if request % 4 == 0 { users.delete(&email) } else { users.visit(&email) }.map(drop)
        })
    };
    thread::scope(|scope| {
        let writers = [0, 1].map(|writer| scope.spawn(move || serve(writer)));
        while !writers.iter().any(|writer| writer.is_finished()) {
            thread::sleep(Duration::from_millis(100));
            users.save()?;
        }
        writers.into_iter().try_for_each(|writer| writer.join().expect("no thread panics"))
    })?;
    users.check()
}
