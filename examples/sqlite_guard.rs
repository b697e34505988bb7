//! A service that keeps a filter in front of a SQLite table, and recovers after a crash: `sqlite_guard FOLDER SECONDS`.
//!
//! Two threads run transactions of several rows, and roll some back. A third reads from snapshots, and a fourth saves
//! the filter. Kill it whenever you like. Each start checks what it recovered against the table.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, bail, ensure};
use coucal::{Key, TableGuard};
use rusqlite::{Connection, TransactionBehavior};

/// The triggers keep a log of the rows that came and went, in the same transactions.
const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS users (email TEXT PRIMARY KEY, visits INTEGER NOT NULL);
    CREATE TABLE IF NOT EXISTS log (position INTEGER PRIMARY KEY AUTOINCREMENT, email TEXT, was_created INTEGER);
    CREATE TRIGGER IF NOT EXISTS created AFTER INSERT ON users BEGIN INSERT INTO log VALUES (NULL, new.email, 1); END;
    CREATE TRIGGER IF NOT EXISTS deleted AFTER DELETE ON users BEGIN INSERT INTO log VALUES (NULL, old.email, 0); END;";

const UPSERT: &str =
    "INSERT INTO users VALUES (?1, 1) ON CONFLICT DO UPDATE SET visits = visits + 1 RETURNING visits = 1";

struct Users {
    guard: TableGuard,
    database: PathBuf,
    saved: PathBuf,
}

fn emails(connection: &Connection) -> Result<Vec<String>> {
    Ok(connection.prepare("SELECT email FROM users")?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

impl Users {
    fn open(folder: &Path) -> Result<Self> {
        let (database, saved) = (folder.join("users.sqlite"), folder.join("users.coucal"));
        let connection = Connection::open(&database)?;
        connection.execute_batch(SCHEMA)?;
        if !saved.try_exists()? {
            return Ok(Self { guard: TableGuard::from_keys(emails(&connection)?)?, database, saved });
        }
        let (guard, position) = TableGuard::load(&saved)?;
        let mut missed =
            connection.prepare("SELECT email, was_created FROM log WHERE position > ?1 ORDER BY position")?;
        for entry in missed.query_map([i64::try_from(position)?], |row| Ok((row.get::<_, String>(0)?, row.get(1)?)))? {
            let (email, was_created) = entry?;
            guard.replay(email, was_created)?;
        }
        println!("recovered from position {position} of the log");
        Ok(Self { guard, database, saved })
    }

    fn connect(&self) -> Result<Connection> {
        let connection = Connection::open(&self.database)?;
        connection.busy_timeout(Duration::from_secs(600))?;
        Ok(connection)
    }

    /// Visits and deletes a few users in one transaction. After an error the change is dropped, which removes nothing.
    fn write(&self, connection: &mut Connection, request: u64) -> Result<()> {
        let (mut change, transaction) =
            (self.guard.begin(), connection.transaction_with_behavior(TransactionBehavior::Immediate)?);
        for choice in (0..5).map(|statement| request.stable_hash(statement)) {
            let email = format!("user{}@example.com", choice / 4 % 500);
            let leaves_a_spare_copy = if choice % 4 == 0 {
                transaction.execute("DELETE FROM users WHERE email = ?1", [&email])? == 1
            } else {
                change.insert(&email)?;
                !transaction.query_row(UPSERT, [&email], |row| row.get::<_, bool>(0))?
            };
            if leaves_a_spare_copy {
                change.remove(&email);
            }
        }
        if request.is_multiple_of(5) {
            transaction.rollback()?;
            change.rolled_back();
        } else {
            transaction.commit()?;
            change.committed();
        }
        Ok(())
    }

    /// A real service would ask the guard first, and skip the query. This one reads every row of a snapshot, to show
    /// that the guard hides none, and gives their number.
    fn check_snapshot(&self, connection: &mut Connection) -> Result<usize> {
        let reader = self.guard.reader();
        let snapshot = connection.transaction()?;
        let visible = emails(&snapshot)?;
        thread::sleep(Duration::from_millis(5));
        ensure!(visible.iter().all(|email| reader.may_contain(email)), "the filter hid a row");
        Ok(visible.len())
    }

    /// The log's last entry is kept, so that the next save still finds its position.
    fn save(&self, connection: &Connection) -> Result<()> {
        let last = || connection.query_row("SELECT ifnull(max(position), 0) FROM log", [], |row| row.get::<_, i64>(0));
        let position = self.guard.save(&self.saved, || anyhow::Ok(last()?.try_into()?))?;
        connection.execute("DELETE FROM log WHERE position < ?1", [i64::try_from(position)?])?;
        thread::sleep(Duration::from_millis(20));
        Ok(())
    }

    fn report(&self) -> Result<()> {
        let rows = self.check_snapshot(&mut self.connect()?)?;
        println!("{rows} rows, none hidden, and {} spare copies", self.guard.filter().len() - rows);
        Ok(())
    }
}

fn main() -> Result<()> {
    let [_, folder, seconds] = &std::env::args().collect::<Vec<_>>()[..] else {
        bail!("usage: sqlite_guard FOLDER SECONDS")
    };
    let users = &Users::open(Path::new(folder))?;
    users.report()?;
    let (end, seed) =
        (Instant::now() + Duration::from_secs(seconds.parse()?), SystemTime::UNIX_EPOCH.elapsed()?.as_nanos());
    let serve = move |thread: u64| {
        let connection = &mut users.connect()?;
        (0u64..).take_while(|_| Instant::now() < end).try_for_each(|turn| match thread {
            0 => users.save(connection),
            1 => users.check_snapshot(connection).map(drop),
            _ => users.write(connection, (seed, thread, turn).stable_hash(0)),
        })
    };
    thread::scope(|scope| {
        for thread in 0..4 {
            // An error ends the service at once, and does not wait for the other threads.
            scope.spawn(move || {
                if let Err(error) = serve(thread) {
                    eprintln!("{error:#}");
                    std::process::exit(1);
                }
            });
        }
    });
    users.report()
}
