//! One job that `compare release` times. It is built against the release and against this code, so it may only use
//! what both have.
//!
//! With no argument it lists its jobs. Given a job's number, it runs a round for each line of its input, and prints
//! the round's nanoseconds a key.

use std::hint::black_box;
use std::time::Duration;

use coucal::{CuckooFilter, ExpiringFilter, GrowingFilter, Key, Layout};
use coucal_benches::jobs::{lookup_job, one_by_one};
use coucal_benches::{RATE, half_present, id, ids, query_numbers};
use coucal_timing::{Job, Stopwatch};

const SMALL: usize = 120_000;
const LARGE: usize = 62_000_000;

/// A title, a number of rounds, and what makes the job.
type Entry = (&'static str, usize, fn() -> Job<'static>);

const JOBS: [Entry; 17] = [
    ("Single lookups, 120,000 keys", 41, || single_lookups(SMALL)),
    ("Batch lookups, 120,000 keys", 41, || batch_lookups(&ids(SMALL), half_present(SMALL))),
    ("Batch lookups of strings of 4 to 16 bytes, 120,000 keys", 41, short_strings),
    ("Batch inserts, 120,000 keys", 41, || batch_inserts(SMALL)),
    ("Single lookups, 62M keys", 41, || single_lookups(LARGE)),
    ("Batch lookups, 62M keys", 41, || batch_lookups(&ids(LARGE), half_present(LARGE))),
    ("Batch inserts, 62M keys", 3, || batch_inserts(LARGE)),
    ("Churn at capacity in batches of 1,000, 62M keys", 15, churn),
    ("Calls of 8 keys in a growing filter, 62M keys", 21, growing_calls),
    ("Small filters: new, 100 keys", 41, || small(|keys| CuckooFilter::new(keys.len(), RATE).unwrap())),
    ("Small filters: build_from, 100 keys", 41, || small(|keys| CuckooFilter::builder().build_from(keys).unwrap())),
    ("Semi-sorted inserts in a batch, 10M keys", 7, semi_sorted_inserts),
    ("Expiring inserts, 120,000 keys a window", 21, || expiring(SMALL, false)),
    ("Expiring inserts, 10M keys a window", 13, || expiring(10_000_000, false)),
    ("Expiring lookups, 120,000 keys a window", 41, || expiring(SMALL, true)),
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

fn growing_calls() -> Job<'static> {
    let mut filter = GrowingFilter::new(1000, RATE).unwrap();
    filter.insert_many(&ids(LARGE)).unwrap();
    lookup_job(half_present(LARGE).leak(), move |keys, found| {
        // Each call's keys depend on the last one's answers, so that the CPU cannot start it early.
        let (mut start, zero) = (0, black_box(0));
        while let Some(keys) = keys.get(start..start + 8) {
            filter.contains_many(keys, &mut found[start..start + 8]);
            start += 8 + (found[start..start + 8].iter().filter(|&&found| found).count() & zero);
        }
    })
}

/// It times a whole filter, and not a key.
fn small(build: fn(&[u64]) -> CuckooFilter) -> Job<'static> {
    let keys = ids(100_000);
    Box::new(move |_, watch| watch.time(1000, || keys.chunks(100).for_each(|keys| drop(black_box(build(keys))))))
}

fn semi_sorted_inserts() -> Job<'static> {
    let keys = ids(10_000_000);
    Box::new(move |_, watch| {
        let mut filter = CuckooFilter::builder().capacity(keys.len()).layout(Layout::SemiSorted).build().unwrap();
        watch.time(keys.len(), || filter.insert_many(&keys).unwrap());
    })
}

/// A steady stream, in batches of 1,000 keys. After two windows, each round is a twelfth of one.
fn expiring(size: usize, times_lookups: bool) -> Job<'static> {
    const WINDOW: Duration = Duration::from_secs(600);
    let mut filter = ExpiringFilter::builder().window(WINDOW).capacity(size).manual_clock().build().unwrap();
    let mut sent = 0;
    let mut send = move |filter: &mut ExpiringFilter, count: usize, watch: &mut Stopwatch| {
        for _ in 0..count / 1000 {
            let keys = Vec::from_iter((sent..sent + 1000).map(id));
            let _in_range = filter.advance_to(WINDOW.mul_f64(sent as f64 / size as f64));
            watch.time(1000, || filter.insert_many(&keys).unwrap());
            sent += 1000;
        }
    };
    send(&mut filter, 2 * size, &mut Stopwatch::default());
    if times_lookups {
        let queries = Vec::from_iter(query_numbers(size, 1 << 20, 50).map(|number| id(number + size as u64)));
        return lookup_job(queries.leak(), move |keys, found| filter.contains_many(keys, found));
    }
    Box::new(move |_, watch| send(&mut filter, (size / 12).max(120_000), watch))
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
