//! The shared filters under real threads. `ci/threads` also runs these under ThreadSanitizer.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;

use coucal::{ConcurrentFilter, ConcurrentGrowingFilter, CuckooFilter, FilterMut, GrowingFilter, Key, TableGuard};

/// ThreadSanitizer is slow, so it sets `COUCAL_CASES_PERCENT` to churn fewer keys.
fn scaled(keys: usize) -> usize {
    keys * std::env::var("COUCAL_CASES_PERCENT").map_or(100, |percent| percent.parse().unwrap()) / 100
}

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
            for key in (writer << 32..).take(scaled(100_000)).filter(|key| filter.insert(key).is_ok()) {
                churned.fetch_add(filter.remove(key).into(), Relaxed);
            }
        };
        let writers = [1, 2].map(|writer| threads.spawn(move || churn(writer))).map(|writer| writer.join());
        done.store(true, Relaxed);
        assert!(writers.iter().all(Result::is_ok));
    });
    assert!(churned.into_inner() > scaled(190_000) && filter.len() == stable.len());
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

fn race_unique_inserts<F: FilterMut + Copy + Send>(filter: F) {
    let stored: usize = thread::scope(|threads| {
        let race = |mut filter: F| move || (0..20_000).filter(|key| filter.insert_unique(key).unwrap()).count();
        [(); 4].map(|()| threads.spawn(race(filter))).into_iter().map(|racer| racer.join().unwrap()).sum()
    });
    assert_eq!((stored, filter.len()), (20_000, 20_000));
}

#[test]
fn of_racing_unique_inserts_exactly_one_stores() {
    race_unique_inserts(&ConcurrentFilter::new(20_000, 1e-8).unwrap());
    race_unique_inserts(&ConcurrentGrowingFilter::new(100, 1e-7).unwrap());
    race_unique_inserts(
        &ConcurrentGrowingFilter::builder().capacity(100).grow_to(0).false_positive_rate(1e-7).build().unwrap(),
    );
}

/// Runs `read` over and over while two writers grow a filter through rebuilds and splits, and remove every third key.
fn while_growing(read: impl Fn(&ConcurrentGrowingFilter, &[u64]) + Sync) {
    // A high rate makes keys collide across layers, which is what can lose one.
    let (filter, stable) = (
        ConcurrentGrowingFilter::builder().capacity(50).false_positive_rate(0.2).grow_to(5000).build().unwrap(),
        (0..500).collect::<Vec<u64>>(),
    );
    filter.insert_many(&stable).unwrap();
    let kept = |writer: u64| (writer << 32..).take(45_000).filter(|key| key % 3 != 0);
    let write = |writer: u64| {
        for key in (writer << 32..).take(45_000) {
            filter.insert(key).unwrap();
            assert!(key % 3 != 0 || filter.remove(key));
        }
    };
    thread::scope(|threads| {
        let writers = [1, 2].map(|writer| threads.spawn(move || write(writer)));
        read(&filter, &stable);
        while !writers.iter().all(|writer| writer.is_finished()) {
            read(&filter, &stable);
        }
    });
    assert!(filter.len() == 60_500 && filter.expected_false_positive_rate() <= 0.2);
    assert!(kept(1).chain(kept(2)).chain(stable).all(|key| filter.remove(key)) && filter.load_factor() == 0.0);
}

#[test]
fn readers_never_miss_a_key_while_its_segment_is_rebuilt_or_split() {
    while_growing(|filter, stable| {
        let mut found = vec![false; stable.len()];
        filter.contains_many(stable, &mut found);
        assert!(!found.contains(&false) && stable.iter().all(|key| filter.contains(key) && filter.count(key) > 0));
    });
}

#[test]
fn a_growing_filter_is_saved_as_of_one_instant_and_can_be_shrunk_during_writes() {
    while_growing(|filter, stable| {
        let mut saved = GrowingFilter::from_bytes(&filter.to_bytes()).unwrap();
        assert_eq!(saved.remove_many(stable), stable.len());
        filter.shrink_to_fit();
    });
}

#[test]
fn a_snapshot_keeps_its_instant_while_the_filter_moves_on() {
    let (folder, filter) = (tempfile::tempdir().unwrap(), ConcurrentGrowingFilter::new(100, 0.001).unwrap());
    (0..5000).for_each(|key| filter.insert(key % 2000).unwrap());
    let (snapshot, before) = (filter.snapshot(), filter.clone());
    thread::scope(|threads| {
        threads.spawn(|| (0..5000).for_each(|key| assert!(filter.remove(key % 2000) && filter.insert(-key).is_ok())));
        snapshot.save_with_note(folder.path().join("saved"), b"note").unwrap();
    });
    assert!(ConcurrentGrowingFilter::load(folder.path().join("saved")).unwrap() == before && filter != before);
}

#[test]
fn writers_that_fill_and_empty_a_filter_at_its_memory_limit_lose_no_key() {
    let filter = &ConcurrentGrowingFilter::builder().capacity(50).grow_to(2000).memory_limit(20_000).build().unwrap();
    let write = |writer: u64| {
        let fill_and_empty = |round: u64| {
            let keys =
                Vec::from_iter((writer << 32 | round << 16..).take(12_000).filter(|key| filter.insert(key).is_ok()));
            assert!(filter.size_in_bytes() <= 20_000 && keys.iter().all(|key| filter.remove(key)));
            keys.len()
        };
        Vec::from_iter((0..10).map(fill_and_empty))
    };
    let stored = thread::scope(|threads| {
        [1, 2].map(|writer| threads.spawn(move || write(writer))).map(|each| each.join().unwrap()).concat()
    });
    // One writer may find the filter full of the other's keys. But the limit holds thousands, and not 12,000.
    assert!(stored.iter().sum::<usize>() > 20_000 && stored.iter().all(|&keys| keys < 12_000), "{stored:?}");
    assert!(filter.is_empty() && filter.layers() == 1 && filter.size_in_bytes() < 1000);
}

#[test]
fn a_guard_holds_one_copy_of_each_row_and_recovers_from_a_save_and_the_log() {
    let (folder, guard) =
        (tempfile::tempdir().unwrap(), TableGuard::new(ConcurrentGrowingFilter::new(10, 0.2).unwrap()));
    let (path, table) = (folder.path().join("saved"), Mutex::new((HashSet::new(), Vec::new())));
    let commit = |key: u64, creates: bool| {
        let (rows, log) = &mut *table.lock().unwrap();
        let changed = if creates { rows.insert(key) } else { rows.remove(&key) };
        log.extend(changed.then_some((key, creates)));
        assert!(!creates || guard.may_contain(key));
        Ok::<_, coucal::InsertError>(changed)
    };
    let serve = |writer: u64| {
        for (request, key) in (0..20_000u64).map(|request| (request, request.stable_hash(writer) % 3000)) {
            if request % 3 == 0 {
                guard.delete(key, || commit(key, false))
            } else {
                guard.write(key, || commit(key, true))
            }
            .unwrap();
            if request == 10_000 + writer {
                guard.save(&path, || std::io::Result::Ok(table.lock().unwrap().1.len() as u64)).unwrap();
            }
        }
    };
    thread::scope(|threads| [1, 2].map(|writer| threads.spawn(move || serve(writer))).map(|each| each.join().unwrap()));

    let ((rows, log), (recovered, position)) = (table.into_inner().unwrap(), TableGuard::load(&path).unwrap());
    log[position as usize..].iter().for_each(|&(key, was_created)| recovered.replay(key, was_created).unwrap());
    assert!(guard.filter().len() == rows.len() && recovered.filter().len() >= rows.len());
    assert!(rows.iter().all(|key| guard.may_contain(key) && recovered.may_contain(key)));
}

#[test]
fn writers_that_wait_for_each_other_and_a_save_all_finish() {
    let (folder, guard) = (tempfile::tempdir().unwrap(), TableGuard::from_keys([0]).unwrap());
    let (row_lock, is_inside) = (Mutex::new(()), std::sync::Barrier::new(2));
    let held = row_lock.lock().unwrap();
    thread::scope(|threads| {
        threads.spawn(|| {
            guard.write(1, || {
                is_inside.wait();
                Ok::<_, coucal::InsertError>(row_lock.lock().is_ok())
            })
        });
        is_inside.wait();
        let write =
            || guard.write(2, || Ok::<_, coucal::InsertError>(true)).map(u64::from).map_err(std::io::Error::other);
        assert_eq!(guard.save(folder.path().join("saved"), write).unwrap(), 1);
        drop(held);
    });
    assert_eq!(guard.filter().len(), 3);
}
