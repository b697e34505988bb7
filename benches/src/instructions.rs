//! Instructions for 10,000 operations on a full filter. `ci/instructions` compares them with committed counts.
#![allow(missing_docs)]

use std::hint::black_box;

use coucal::Backend::{self, Avx2, Scalar, Sse2};
use coucal::CuckooFilter;
use coucal::Layout::{self, Packed, SemiSorted};
use coucal_benches::{RATE, id, query_numbers, url};
use iai_callgrind::{library_benchmark, library_benchmark_group, main};

const KEYS: usize = 10_000;

/// Results are returned with their inputs, so that freeing those is not counted.
struct Case<K> {
    filter: CuckooFilter,
    keys: Vec<K>,
    found: Vec<bool>,
}

fn empty<K>(layout: Layout, backend: Backend, key: fn(u64) -> K) -> Case<K> {
    let filter =
        CuckooFilter::builder().capacity(KEYS).false_positive_rate(RATE).layout(layout).backend(backend).build();
    Case { filter: filter.unwrap(), keys: (0..KEYS as u64).map(key).collect(), found: vec![false; KEYS] }
}

fn full<K: coucal::Key>(layout: Layout, backend: Backend, key: fn(u64) -> K) -> Case<K> {
    let mut case = empty(layout, backend, key);
    case.filter.insert_many(&case.keys).unwrap();
    case
}

fn half_hits<K: coucal::Key>(layout: Layout, backend: Backend, key: fn(u64) -> K) -> Case<K> {
    Case { keys: query_numbers(KEYS, KEYS, 50).map(key).collect(), ..full(layout, backend, key) }
}

#[library_benchmark]
#[bench::packed_scalar(half_hits(Packed, Scalar, id))]
#[bench::packed_sse2(half_hits(Packed, Sse2, id))]
#[bench::packed_avx2(half_hits(Packed, Avx2, id))]
#[bench::semi_sorted_scalar(half_hits(SemiSorted, Scalar, id))]
#[bench::semi_sorted_sse2(half_hits(SemiSorted, Sse2, id))]
#[bench::semi_sorted_avx2(half_hits(SemiSorted, Avx2, id))]
#[bench::urls_scalar(half_hits(Packed, Scalar, url))]
#[bench::urls_sse2(half_hits(Packed, Sse2, url))]
#[bench::urls_avx2(half_hits(Packed, Avx2, url))]
fn batch_lookup<K: coucal::Key>(mut case: Case<K>) -> Case<K> {
    case.filter.contains_many(&case.keys, &mut case.found);
    case
}

// The other operations are the same source on every backend.

#[library_benchmark]
#[bench::packed(half_hits(Packed, Scalar, id))]
#[bench::semi_sorted(half_hits(SemiSorted, Scalar, id))]
fn single_lookup(mut case: Case<u64>) -> Case<u64> {
    case.keys.iter().zip(&mut case.found).for_each(|(key, found)| *found = case.filter.contains(key));
    case
}

#[library_benchmark]
#[bench::packed(empty(Packed, Scalar, id))]
#[bench::semi_sorted(empty(SemiSorted, Scalar, id))]
fn batch_insert(mut case: Case<u64>) -> Case<u64> {
    case.filter.insert_many(&case.keys).unwrap();
    case
}

#[library_benchmark]
#[bench::packed(full(Packed, Scalar, id))]
#[bench::semi_sorted(full(SemiSorted, Scalar, id))]
fn batch_remove(mut case: Case<u64>) -> Case<u64> {
    black_box(case.filter.remove_many(&case.keys));
    case
}

library_benchmark_group!(name = filter; benchmarks = batch_lookup, single_lookup, batch_insert, batch_remove);
main!(library_benchmark_groups = filter);
