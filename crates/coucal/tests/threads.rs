//! `ConcurrentFilter` under real threads. `ci/threads` also runs these under ThreadSanitizer.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;

use coucal::{ConcurrentFilter, CuckooFilter};

/// Runs `read` over and over on two threads while two others churn a filter that is over 95% full.
fn while_churning(read: impl Fn(&ConcurrentFilter, &[u64]) + Sync) {
    // The table is small and overfilled, so that the keys being read are moved all the time.
    let filter = ConcurrentFilter::new(600, 0.001).unwrap();
    let stable: Vec<u64> =
        (0..).take_while(|&key| filter.load_factor() <= 0.95 && filter.insert(key).is_ok()).collect();
    assert!(filter.load_factor() > 0.95);
    let (done, churned) = (AtomicBool::new(false), AtomicUsize::new(0));
    thread::scope(|threads| {
        for _ in 0..2 {
            threads.spawn(|| {
                read(&filter, &stable);
                while !done.load(Relaxed) {
                    read(&filter, &stable);
                }
            });
        }
        let churn = |writer: u64| {
            for key in (writer << 32..).take(100_000).filter(|key| filter.insert(key).is_ok()) {
                churned.fetch_add(filter.remove(key).into(), Relaxed);
            }
        };
        let writers = [1, 2].map(|writer| threads.spawn(move || churn(writer))).map(|writer| writer.join());
        done.store(true, Relaxed);
        assert!(writers.iter().all(Result::is_ok));
    });
    assert!(churned.into_inner() > 190_000 && filter.len() == stable.len());
}

#[test]
fn readers_never_miss_a_key_that_is_being_moved() {
    while_churning(|filter, stable| {
        assert!(stable.iter().all(|key| filter.contains(key) && filter.count(key) > 0));
        let mut found = vec![false; stable.len()];
        filter.contains_many(stable, &mut found);
        assert!(!found.contains(&false));
    });
}

#[test]
fn a_filter_saved_during_writes_is_whole() {
    while_churning(|filter, stable| {
        let saved = CuckooFilter::from_bytes(&filter.to_bytes()).unwrap();
        assert!(stable.iter().all(|key| saved.contains(key)));
    });
}

#[test]
fn of_racing_unique_inserts_exactly_one_stores() {
    let filter = ConcurrentFilter::new(20_000, 1e-8).unwrap();
    let stored: usize = thread::scope(|threads| {
        let race = || (0..20_000).filter(|key| filter.insert_unique(key).unwrap()).count();
        [(); 4].map(|()| threads.spawn(race)).into_iter().map(|racer| racer.join().unwrap()).sum()
    });
    assert_eq!((stored, filter.len()), (20_000, 20_000));
}
