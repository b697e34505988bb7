//! Does 10,000 of each operation, and prints their names. `ci/instructions` runs it under Callgrind, which counts
//! the instructions of each call of [`counted`].

use std::hint::black_box;

use coucal::{Backend, CuckooFilter, Key, Layout};
use coucal_benches::jobs::one_by_one;
use coucal_benches::{RATE, id, ids, query_numbers, url};

const KEYS: usize = 10_000;

#[inline(never)]
fn counted(work: &mut dyn FnMut()) {
    black_box(work)();
    // Otherwise the call above becomes a jump, and Callgrind does not see this function end.
    black_box(());
}

fn count(name: &str, mut work: impl FnMut()) {
    println!("{name}");
    counted(&mut work);
}

fn empty(layout: Layout, backend: Backend) -> CuckooFilter {
    CuckooFilter::builder().capacity(KEYS).false_positive_rate(RATE).layout(layout).backend(backend).build().unwrap()
}

fn batch_lookups<K: Key>(name: &str, layout: Layout, key: fn(u64) -> K) {
    let queries: Vec<K> = query_numbers(KEYS, KEYS, 50).map(key).collect();
    for backend in [Backend::Scalar, Backend::Sse2, Backend::Avx2] {
        let (mut filter, mut found) = (empty(layout, backend), vec![false; KEYS]);
        filter.insert_many(&(0..KEYS as u64).map(key).collect::<Vec<K>>()).unwrap();
        count(&format!("batch_lookup/{name}_{backend}"), || filter.contains_many(&queries, &mut found));
    }
}

/// Given the filter as an argument, the compiler knows that it does not change, and loads its constants once.
#[inline(never)]
fn look_up_each(filter: &CuckooFilter, queries: &[u64], found: &mut [bool]) {
    one_by_one(queries, found, |key| filter.contains(key));
}

/// These operations are the same source on every backend.
fn other_operations(name: &str, layout: Layout) {
    let (keys, queries): (Vec<u64>, Vec<u64>) = (ids(KEYS), query_numbers(KEYS, KEYS, 50).map(id).collect());
    let (mut filter, mut found) = (empty(layout, Backend::Scalar), vec![false; KEYS]);
    count(&format!("batch_insert/{name}"), || filter.insert_many(&keys).unwrap());
    count(&format!("single_lookup/{name}"), || look_up_each(&filter, &queries, &mut found));
    count(&format!("batch_remove/{name}"), || assert_eq!(filter.remove_many(&keys), KEYS));
}

fn main() {
    for (name, layout) in [("packed", Layout::Packed), ("semi_sorted", Layout::SemiSorted)] {
        batch_lookups(name, layout, id);
        other_operations(name, layout);
    }
    batch_lookups("urls", Layout::Packed, url);
}
