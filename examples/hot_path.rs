//! A service's hot path: a request loop that prefetches, one key against many filters, and a filter that is swapped
//! under its readers.
//!
//! `cargo run --release -p coucal-examples --example hot_path`

use std::sync::Arc;
use std::thread;

use anyhow::{Result, ensure};
use arc_swap::ArcSwap;
use coucal::{CuckooFilter, Filter};

fn user(number: u64) -> String {
    format!("user-{number}")
}

/// A request is a user and some amounts. It gives their sum, unless the user may be banned.
fn serve(banned: &impl Filter, request: &str) -> Option<u64> {
    let (user, amounts) = request.split_once(' ')?;
    let user = banned.hash_key(user);
    banned.prefetch(user);
    // The filter's memory arrives while the rest is parsed.
    let total = amounts.split(',').map(|amount| amount.parse::<u64>().ok()).sum();
    if banned.contains(user) { None } else { total }
}

fn request_loop() -> Result<()> {
    let banned = CuckooFilter::builder().build_from_iter((0..100_000).step_by(10).map(user))?;
    let served = (0..1000).filter_map(|number| serve(&banned, &format!("{} 3,4,5", user(number)))).count();
    println!("served {served} of 1000 requests");
    Ok(())
}

/// As in a storage engine, where each table on disk has a filter of its keys.
fn many_filters() -> Result<()> {
    let filter_of = |table: u64| CuckooFilter::builder().build_from_iter((1000 * table..).take(1000).map(user));
    let filters = (0..32).map(filter_of).collect::<Result<Vec<_>, _>>()?;

    let key = filters[0].hash_key("user-7007");
    filters.iter().for_each(|filter| filter.prefetch(key));
    let tables = Vec::from_iter((0..filters.len()).filter(|&table| filters[table].contains(key)));
    println!("{} may be in the tables {tables:?}", key.key());
    Ok(())
}

/// Each new list is built on the side. Readers never wait, and each request sees one whole filter.
fn swapping() -> Result<()> {
    let list = |day: u64| CuckooFilter::builder().seed(day).build_from_iter((0..1000 * day).map(user));
    let banned = ArcSwap::from_pointee(list(1)?);
    thread::scope(|threads| {
        let reader = threads.spawn(|| (0..100_000).all(|_| serve(&*banned.load(), "user-7 1").is_none()));
        (2..=20).try_for_each(|day| list(day).map(|filter| banned.store(Arc::new(filter))))?;
        ensure!(reader.join().is_ok_and(|was_refused| was_refused), "a banned user was served");
        Ok(())
    })?;
    println!("after 19 swaps the list has {} users", banned.load().len());
    Ok(())
}

fn main() -> Result<()> {
    request_loop()?;
    many_filters()?;
    swapping()
}
