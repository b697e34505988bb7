//! One job that `compare release` times. It is built against the release and against this code, so it may only use
//! what both have.
//!
//! With no argument it lists its jobs. Given a job's number, it runs a round for each line of its input, and prints
//! the round's nanoseconds a key.

use coucal::{CuckooFilter, GrowingFilter, Key};
use coucal_benches::jobs::{lookup_job, one_by_one};
use coucal_benches::{RATE, half_present, id, ids, query_numbers};
use coucal_timing::{Job, Stopwatch};

const SMALL: usize = 120_000;
const LARGE: usize = 62_000_000;

/// A title, a number of rounds, and what makes the job.
type Entry = (&'static str, usize, fn() -> Job<'static>);

const JOBS: [Entry; 10] = [
    ("Single lookups, 120,000 keys", 41, || single_lookups(SMALL)),
    ("Batch lookups, 120,000 keys", 41, || batch_lookups(&ids(SMALL), half_present(SMALL))),
    ("Batch lookups of strings of 4 to 16 bytes, 120,000 keys", 41, short_strings),
    ("Batch inserts, 120,000 keys", 41, || batch_inserts(SMALL)),
    ("Single lookups, 62M keys", 41, || single_lookups(LARGE)),
    ("Batch lookups, 62M keys", 41, || batch_lookups(&ids(LARGE), half_present(LARGE))),
    ("Batch inserts, 62M keys", 3, || batch_inserts(LARGE)),
    ("Churn at capacity in batches of 1,000, 62M keys", 15, churn),
    ("Growing to 10M keys in one batch", 3, || growing(|filter, keys| filter.insert_many(keys).unwrap())),
    ("Growing to 10M keys one at a time", 3, || {
        growing(|filter, keys| keys.iter().for_each(|key| filter.insert(key).unwrap()))
    }),
];

fn filled<K: Key>(keys: &[K]) -> CuckooFilter {
    let mut filter = CuckooFilter::new(keys.len(), RATE).unwrap();
    filter.insert_many(keys).unwrap();
    filter
}

fn single_lookups(size: usize) -> Job<'static> {
    let filter = filled(&ids(size));
    lookup_job(half_present(size).leak(), move |keys, found| one_by_one(keys, found, |key| filter.contains(key)))
}

fn batch_lookups<K: Key + 'static>(keys: &[K], queries: Vec<K>) -> Job<'static> {
    let filter = filled(keys);
    lookup_job(queries.leak(), move |keys, found| filter.contains_many(keys, found))
}

fn short_strings() -> Job<'static> {
    let text = |number: u64| format!("{:016x}", id(number))[..4 + (id(!number) % 13) as usize].to_owned();
    let mut keys: Vec<String> = (0..SMALL as u64).map(text).collect();
    keys.sort_unstable();
    keys.dedup();
    batch_lookups(&keys, query_numbers(SMALL, 1 << 20, 50).map(text).collect())
}

fn batch_inserts(size: usize) -> Job<'static> {
    let keys = ids(size);
    Box::new(move |_, watch| drop(watch.time(size, || filled(&keys))))
}

/// Each round replaces a million keys, so the later rounds are in the steady state.
fn churn() -> Job<'static> {
    let mut filter = filled(&ids(LARGE));
    Box::new(move |round, watch| {
        for first in (round as u64 * 1_000_000..).step_by(1000).take(1000) {
            let [old, new] = [first, first + LARGE as u64].map(|first| Vec::from_iter((first..first + 1000).map(id)));
            assert!(watch.time(1000, || filter.remove_many(&old) == 1000 && filter.insert_many(&new).is_ok()));
        }
    })
}

fn growing(insert: fn(&mut GrowingFilter, &[u64])) -> Job<'static> {
    let keys = ids(10_000_000);
    Box::new(move |_, watch| {
        let mut filter = GrowingFilter::new(1000, RATE).unwrap();
        watch.time(keys.len(), || insert(&mut filter, &keys));
    })
}

fn main() {
    let Some(number) = std::env::args().nth(1) else {
        return JOBS.iter().for_each(|(title, rounds, _)| println!("{rounds} {title}"));
    };
    let mut job = JOBS[number.parse::<usize>().expect("the number of a job")].2();
    for (round, _) in std::io::stdin().lines().enumerate() {
        let mut watch = Stopwatch::default();
        job(round, &mut watch);
        println!("{}", watch.nanoseconds());
    }
}
