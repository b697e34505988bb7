//! Sessions that expire. Request threads turn away unknown tokens without taking the store's lock.
//!
//! `cargo run --release -p coucal-examples --example session_store`

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use anyhow::{Result, ensure};
use coucal::{ConcurrentFilter, CuckooMap, InsertError};

/// Seconds, on the example's own clock.
const LIFETIME: u64 = 60;
const LOGINS_A_SECOND: u64 = 500;

#[derive(Default)]
struct Store {
    users: CuckooMap<String, u64>,
    /// Oldest first.
    expiries: VecDeque<(u64, String)>,
}

struct Sessions {
    live: ConcurrentFilter,
    store: Mutex<Store>,
    store_reads: AtomicUsize,
}

impl Sessions {
    fn log_in(&self, token: String, user: u64, now: u64) -> Result<(), InsertError> {
        self.live.insert(&token)?;
        let mut store = self.store.lock().unwrap();
        store.expiries.push_back((now + LIFETIME, token.clone()));
        store.users.insert(token, user);
        Ok(())
    }

    /// The filter only ever says no. A yes may be a false positive, so the store has the last word.
    fn user(&self, token: &str) -> Option<u64> {
        if !self.live.contains(token) {
            return None;
        }
        self.store_reads.fetch_add(1, Relaxed);
        self.store.lock().unwrap().users.get(token).copied()
    }

    /// Each token is removed exactly once for its one insert, which is what makes removal safe.
    fn expire(&self, now: u64) {
        let mut store = self.store.lock().unwrap();
        while let Some((_, token)) = store.expiries.pop_front_if(|(expiry, _)| *expiry <= now) {
            store.users.remove(&token);
            self.live.remove(&token);
        }
    }
}

fn main() -> Result<()> {
    let live = ConcurrentFilter::new((LIFETIME * LOGINS_A_SECOND) as usize, 0.001)?;
    let sessions = Sessions { live, store: Mutex::default(), store_reads: AtomicUsize::new(0) };
    let token = |user: u64| format!("s:{user:x}");
    let (seconds, forged) = (600, 1_000_000);

    thread::scope(|threads| -> Result<()> {
        let flood = threads.spawn(|| (0..forged).all(|n: usize| sessions.user(&format!("forged:{n}")).is_none()));
        for now in 0..seconds {
            sessions.expire(now);
            (now * LOGINS_A_SECOND..(now + 1) * LOGINS_A_SECOND)
                .try_for_each(|user| sessions.log_in(token(user), user, now))?;
        }
        ensure!(flood.join().is_ok_and(|all_refused| all_refused), "a forged token was let in");
        Ok(())
    })?;
    println!("{} of {forged} forged tokens reached the store", sessions.store_reads.load(Relaxed));

    let (all, first_live) = (seconds * LOGINS_A_SECOND, (seconds - LIFETIME) * LOGINS_A_SECOND);
    ensure!(
        (0..all).all(|user| sessions.user(&token(user)) == (user >= first_live).then_some(user)),
        "a session is wrong"
    );
    println!(
        "{all} sessions began and {} are live, in a filter of {} bytes",
        sessions.live.len(),
        sessions.live.size_in_bytes()
    );
    Ok(())
}
