//! The shared filters: one reader alone and beside a writer that never rests, and writers side by side.

use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Barrier, RwLock};

use anyhow::Result;
use coucal::{ConcurrentFilter, ConcurrentGrowingFilter, CuckooFilter, GrowingFilter};
use coucal_benches::jobs::{Lookup, compare, lookup_job, lookups, one_by_one};
use coucal_benches::{RATE, id, query_numbers};
use coucal_benches::{half_present, ids, report};
use coucal_timing::{Job, Samples, Stopwatch};

use crate::entrants;

/// Replaces one key with another.
type Churn<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// The reader's nanoseconds per lookup and the writer's per replacement. `oldest` is the number of
/// the next key to go, of the `held` that the filter has.
fn race(queries: &[u64], lookup: &Lookup<'_, u64>, churn: Churn<'_>, oldest: &mut u64, held: u64) -> (f64, f64) {
    let (start, done, first) = (Barrier::new(2), AtomicBool::new(false), *oldest);
    let mut found = vec![true; queries.len()];
    let mut watch = Stopwatch::default();
    std::thread::scope(|threads| {
        threads.spawn(|| {
            start.wait();
            while !done.load(Relaxed) {
                churn(id(*oldest), id(*oldest + held));
                *oldest += 1;
            }
        });
        start.wait();
        watch.time(queries.len(), || lookup(queries, black_box(&mut found)));
        done.store(true, Relaxed);
    });
    (watch.nanoseconds(), watch.nanoseconds() * queries.len() as f64 / (*oldest - first) as f64)
}

pub fn run() -> Result<()> {
    for size in [120_000, 15_000_000] {
        let keys: Vec<u64> = (0..size as u64).map(id).collect();
        let mut plain = CuckooFilter::new(size, RATE)?;
        plain.insert_many(&keys)?;
        let (shared, locked) = (ConcurrentFilter::from(plain.clone()), RwLock::new(plain.clone()));
        let peer = entrants::atomic_cuckoo(size);
        keys.iter().for_each(|key| _ = peer.insert(key));

        let names = ["ConcurrentFilter", "atomic-cuckoo-filter", "RwLock<CuckooFilter>", "CuckooFilter"];
        let sizes = [shared.size_in_bytes(), 2 * peer.capacity(), plain.size_in_bytes(), plain.size_in_bytes()];
        let readers: [Lookup<'_, u64>; 4] = [
            Box::new(|keys, found| one_by_one(keys, found, |key| shared.contains(key))),
            Box::new(|keys, found| one_by_one(keys, found, |key| peer.contains(key))),
            Box::new(|keys, found| one_by_one(keys, found, |key| locked.read().unwrap().contains(key))),
            Box::new(|keys, found| one_by_one(keys, found, |key| plain.contains(key))),
        ];
        let writers: [Churn<'_>; 3] = [
            &|old, new| _ = (shared.remove(old), shared.insert(new)),
            &|old, new| _ = (peer.remove(&old), peer.insert(&new)),
            &|old, new| {
                locked.write().unwrap().remove(old);
                _ = locked.write().unwrap().insert(new);
            },
        ];
        let queries: Vec<u64> = query_numbers(size, 1 << 20, 50).map(id).collect();
        let alone = lookups(&queries, &readers.each_ref());

        let (mut oldest, mut samples) = ([0; 3], <[(Samples, Samples); 3]>::default());
        for _ in 0..11 {
            for i in 0..3 {
                // The queries follow the keys, so that half of them stay present.
                let queries: Vec<u64> = query_numbers(size, 1 << 19, 50).map(|number| id(number + oldest[i])).collect();
                let (read, write) = race(&queries, &readers[i], writers[i], &mut oldest[i], size as u64);
                samples[i].0.push(read);
                samples[i].1.push(write);
            }
        }
        let raced = samples.map(|(reads, writes)| (reads.median(), writes.median()));
        let rows = (0..4).map(|i| {
            let [read, write] = raced
                .get(i)
                .map_or_else(Default::default, |&(read, write)| [read, write].map(|time| format!("{time:.1}")));
            [
                names[i].to_owned(),
                format!("{:.2}", 8.0 * sizes[i] as f64 / size as f64),
                format!("{:.1}", alone[i]),
                read,
                write,
            ]
        });
        let header =
            ["filter", "bits/key", "lookup ns, alone", "lookup ns, with a writer", "writer's remove + insert ns"];
        report::table(&format!("{size} u64 keys, half of the queries present"), header, rows);
        report::ratio("alone, time over CuckooFilter", alone[0] / alone[3]);
        report::ratio("with a writer, speed over atomic-cuckoo-filter", raced[1].0 / raced[0].0);
        report::ratio("with a writer, speed over RwLock<CuckooFilter>", raced[2].0 / raced[0].0);
    }
    Ok(())
}

pub fn growing() -> Result<()> {
    const KEYS: usize = 10_000_000;
    let (keys, queries) = (ids(KEYS), half_present(KEYS));
    let writers = |threads: usize, write: fn(&ConcurrentGrowingFilter, &[u64])| -> Job<'_> {
        let keys = &keys;
        Box::new(move |_, watch| {
            let filter = &ConcurrentGrowingFilter::new(1000, RATE).unwrap();
            let all = || {
                std::thread::scope(|scope| {
                    keys.chunks(KEYS / threads).for_each(|keys| _ = scope.spawn(move || write(filter, keys)))
                })
            };
            watch.time(KEYS, all);
        })
    };
    let batch = |filter: &ConcurrentGrowingFilter, keys: &[u64]| filter.insert_many(keys).unwrap();
    let single =
        |filter: &ConcurrentGrowingFilter, keys: &[u64]| keys.iter().for_each(|key| filter.insert(key).unwrap());
    let alone = |write: fn(&mut GrowingFilter, &[u64])| -> Job<'_> {
        let keys = &keys;
        Box::new(move |_, watch| {
            let mut filter = GrowingFilter::new(1000, RATE).unwrap();
            watch.time(KEYS, || write(&mut filter, keys));
        })
    };
    let plain_batch = alone(|filter, keys| filter.insert_many(keys).unwrap());
    let plain_single = alone(|filter, keys| keys.iter().for_each(|key| filter.insert(key).unwrap()));
    for (title, plain, write) in [
        ("Growing from 1,000 to 10M keys, in batches", plain_batch, batch as fn(&_, &_)),
        ("The same, one key at a time", plain_single, single),
    ] {
        let jobs =
            vec![("GrowingFilter", plain), ("one writer", writers(1, write)), ("two writers", writers(2, write))];
        compare(title, 3, jobs);
    }

    let mut plain = GrowingFilter::new(1000, RATE)?;
    plain.insert_many(&keys)?;
    let shared = ConcurrentGrowingFilter::from(plain.clone());
    let jobs = vec![
        ("GrowingFilter", lookup_job(&queries, |keys, found| plain.contains_many(keys, found))),
        ("ConcurrentGrowingFilter", lookup_job(&queries, |keys, found| shared.contains_many(keys, found))),
    ];
    compare("A lone reader's batches at 10M keys, half of the queries present", 21, jobs);
    Ok(())
}
