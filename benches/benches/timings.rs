//! Timings of every operation. Pick some by name: `cargo bench -p coucal-benches --bench timings -- L2/u64/packed/avx2`.

use std::cell::LazyCell;
use std::hint::black_box;
use std::time::{Duration, Instant};

use coucal::{Backend, CuckooFilter, Key, Layout};
use coucal_benches::{RATE, id, query_numbers, url};
use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};

/// Tables of 0.2 MB, 7 MB and 105 MB.
const SIZES: [(&str, usize); 3] = [("L2", 120_000), ("L3", 4_000_000), ("memory", 62_000_000)];

/// Keys in one iteration of a lookup or of churn.
const STEP: usize = 1 << 20;

/// Calls `work` on the keys with these numbers, which are made a step at a time, and gives the time that it took.
fn timed<K>(key: fn(u64) -> K, numbers: std::ops::Range<u64>, mut work: impl FnMut(&[K])) -> Duration {
    let step = |first: u64| {
        let keys: Vec<K> = (first..numbers.end).take(1 << 16).map(key).collect();
        let start = Instant::now();
        work(&keys);
        start.elapsed()
    };
    numbers.clone().step_by(1 << 16).map(step).sum()
}

fn lookups<K: Key>(
    group: &mut BenchmarkGroup<'_, WallTime>,
    key: fn(u64) -> K,
    size: usize,
    full: &LazyCell<CuckooFilter, impl FnOnce() -> CuckooFilter>,
) {
    group.throughput(Throughput::Elements(STEP as u64));
    for (mix, present) in [("hits", 100), ("misses", 0), ("half hits", 50)] {
        let queries: LazyCell<Vec<K>, _> = LazyCell::new(|| query_numbers(size, STEP, present).map(key).collect());
        let mut found = vec![false; STEP];
        group.bench_function(format!("batch lookup, {mix}"), |bencher| {
            let (filter, queries) = (&**full, &*queries);
            bencher.iter(|| filter.contains_many(queries, black_box(&mut found)));
        });
        group.bench_function(format!("single lookup, {mix}"), |bencher| {
            let (filter, queries) = (&**full, &*queries);
            bencher.iter(|| queries.iter().filter(|&key| filter.contains(key)).count());
        });
    }
}

fn updates<K: Key>(
    group: &mut BenchmarkGroup<'_, WallTime>,
    key: fn(u64) -> K,
    size: u64,
    full: &LazyCell<CuckooFilter, impl FnOnce() -> CuckooFilter>,
) {
    type Update<K> = fn(&mut CuckooFilter, &[K]);
    let ways: [(&str, bool, Update<K>); 4] = [
        ("batch insert", true, |filter, keys| filter.insert_many(keys).unwrap()),
        ("single insert", true, |filter, keys| keys.iter().for_each(|key| filter.insert(key).unwrap())),
        ("batch remove", false, |filter, keys| assert_eq!(filter.remove_many(keys), keys.len())),
        ("single remove", false, |filter, keys| assert!(keys.iter().all(|key| filter.remove(key)))),
    ];
    group.throughput(Throughput::Elements(size));
    for (name, from_empty, update) in ways {
        group.bench_function(name, |bencher| {
            let once = |_| {
                let mut filter = CuckooFilter::clone(full);
                if from_empty {
                    filter.clear();
                }
                timed(key, 0..size, |keys| update(&mut filter, keys))
            };
            bencher.iter_custom(|iterations| (0..iterations).map(once).sum());
        });
    }

    let replaced = size.min(STEP as u64);
    group.throughput(Throughput::Elements(replaced));
    let mut state: Option<(CuckooFilter, u64)> = None;
    group.bench_function("churn at capacity", |bencher| {
        let (filter, oldest) = state.get_or_insert_with(|| (CuckooFilter::clone(full), 0));
        let mut once = |_| {
            let pairs: Vec<(K, K)> = (*oldest..*oldest + replaced).map(|old| (key(old), key(old + size))).collect();
            *oldest += replaced;
            let start = Instant::now();
            assert!(pairs.iter().all(|(old, new)| filter.remove(old) && filter.insert(new).is_ok()));
            start.elapsed()
        };
        bencher.iter_custom(|iterations| (0..iterations).map(&mut once).sum());
    });
}

fn with_keys<K: Key>(criterion: &mut Criterion, kind: &str, key: fn(u64) -> K) {
    for (place, size) in SIZES {
        for layout in [Layout::Packed, Layout::SemiSorted] {
            for backend in Backend::available() {
                // Only the tables that the chosen benchmarks need are ever filled.
                let full = LazyCell::new(|| {
                    let builder = CuckooFilter::builder().capacity(size).false_positive_rate(RATE);
                    let mut filter = builder.layout(layout).backend(backend).build().unwrap();
                    timed(key, 0..size as u64, |keys| filter.insert_many(keys).unwrap());
                    filter
                });
                let mut group = criterion.benchmark_group(format!("{place}/{kind}/{layout}/{backend}"));
                group.sampling_mode(SamplingMode::Flat).sample_size(10);
                group.warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
                lookups(&mut group, key, size, &full);
                updates(&mut group, key, size as u64, &full);
            }
        }
    }
}

fn all(criterion: &mut Criterion) {
    with_keys(criterion, "u64", id);
    with_keys(criterion, "url", url);
}

criterion_group!(timings, all);
criterion_main!(timings);
