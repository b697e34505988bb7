//! A filter in front of a SQLite table, so that lookups of missing rows rarely reach the database.
//!
//! `cargo run --release -p coucal-examples --example sqlite_guard`

use std::time::Instant;

use anyhow::{Result, ensure};
use coucal::GrowingFilter;
use rusqlite::{Connection, OptionalExtension};

struct Users {
    database: Connection,
    /// Holds one copy of each email in the table.
    guard: GrowingFilter,
}

impl Users {
    /// The filter goes first: a key without a row costs a query, but a row without a key is never found.
    fn add(&mut self, email: &str, name: &str) -> Result<()> {
        self.guard.insert(email)?;
        let outcome = self.database.execute("INSERT INTO users VALUES (?1, ?2)", (email, name));
        if outcome.is_err() {
            self.guard.remove(email);
        }
        Ok(outcome.map(drop)?)
    }

    /// Only the database knows that the key was really there, and only then is removing it safe.
    fn delete(&mut self, email: &str) -> Result<()> {
        if self.database.execute("DELETE FROM users WHERE email = ?1", [email])? == 1 {
            self.guard.remove(email);
        }
        Ok(())
    }

    /// The names of those of `emails` that exist, how many queries that took, and the seconds.
    fn names(&self, emails: &[String], guarded: bool) -> Result<(Vec<String>, usize, f64)> {
        let (start, mut worth_asking) = (Instant::now(), vec![true; emails.len()]);
        if guarded {
            self.guard.contains_many(emails, &mut worth_asking);
        }
        let mut select = self.database.prepare("SELECT name FROM users WHERE email = ?1")?;
        let (mut names, mut queries) = (Vec::new(), 0);
        for (email, _) in emails.iter().zip(worth_asking).filter(|&(_, ask)| ask) {
            names.extend(select.query_row([email], |row| row.get::<_, String>(0)).optional()?);
            queries += 1;
        }
        Ok((names, queries, start.elapsed().as_secs_f64()))
    }
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let database = Connection::open(folder.path().join("users.sqlite"))?;
    let mut users = Users { database, guard: GrowingFilter::new(50_000, 0.001)? };
    let email = |id: u32| format!("user{id}@example.com");

    users.database.execute_batch("CREATE TABLE users (email TEXT PRIMARY KEY, name TEXT NOT NULL); BEGIN")?;
    (0..50_000).try_for_each(|id| users.add(&email(id), &format!("User {id}")))?;
    (0..60_000).step_by(2).try_for_each(|id| users.delete(&email(id)))?;
    users.database.execute_batch("COMMIT")?;

    let requests: Vec<String> = (0..250_000).map(email).collect();
    let (expected, all_queries, plain_seconds) = users.names(&requests, false)?;
    let (names, queries, seconds) = users.names(&requests, true)?;
    ensure!(names == expected && names.len() == 25_000, "the filter hid a row");

    println!("{} lookups, {} rows, a filter of {} bytes", requests.len(), names.len(), users.guard.size_in_bytes());
    println!("without the filter: {all_queries:>6} queries in {plain_seconds:.3} s");
    println!("with the filter:    {queries:>6} queries in {seconds:.3} s");
    println!("saved:              {:>6} queries and {:.3} s", all_queries - queries, plain_seconds - seconds);
    Ok(())
}
