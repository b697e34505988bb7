//! One reader of a shared filter, alone and beside a writer that never rests.

use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Barrier, RwLock};

use anyhow::Result;
use coucal::{ConcurrentFilter, CuckooFilter};
use coucal_benches::{RATE, id, query_numbers};

use crate::timing::{self, Lookup, median, one_by_one, seconds};
use crate::{entrants, report};

/// Replaces one key with another.
type Churn<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// The reader's nanoseconds per lookup and the writer's per replacement. `oldest` is the number of
/// the next key to go, of the `held` that the filter has.
fn race(queries: &[u64], lookup: &Lookup<'_, u64>, churn: Churn<'_>, oldest: &mut u64, held: u64) -> (f64, f64) {
    let (start, done, first) = (Barrier::new(2), AtomicBool::new(false), *oldest);
    let mut found = vec![true; queries.len()];
    let time = std::thread::scope(|threads| {
        threads.spawn(|| {
            start.wait();
            while !done.load(Relaxed) {
                churn(id(*oldest), id(*oldest + held));
                *oldest += 1;
            }
        });
        start.wait();
        let time = seconds(|| lookup(queries, black_box(&mut found)));
        done.store(true, Relaxed);
        time
    });
    (time * 1e9 / queries.len() as f64, time * 1e9 / (*oldest - first) as f64)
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
        let alone = timing::lookups(&queries, &readers.each_ref());

        let (mut oldest, mut samples) = ([0; 3], [const { (Vec::new(), Vec::new()) }; 3]);
        for _ in 0..11 {
            for i in 0..3 {
                // The queries follow the keys, so that half of them stay present.
                let queries: Vec<u64> = query_numbers(size, 1 << 19, 50).map(|number| id(number + oldest[i])).collect();
                samples[i].extend([race(&queries, &readers[i], writers[i], &mut oldest[i], size as u64)]);
            }
        }
        let raced = samples.map(|(reads, writes)| (median(reads), median(writes)));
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
