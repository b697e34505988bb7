//! The paths beside the headline: other rates, layouts, key types and forms of batch, merging and building.

use std::hint::black_box;

use coucal::{CuckooBuilder, CuckooFilter, Filter, Key, KeyType, Layout};
use coucal_benches::jobs::{compare, lookup_job, one_by_one};
use coucal_benches::{RATE, half_present, id, ids, query_numbers, report, url};
use coucal_timing::Job;

const KEYS: usize = 120_000;
const ROUNDS: usize = 41;

fn builder(capacity: usize) -> CuckooBuilder {
    CuckooFilter::builder().capacity(capacity).false_positive_rate(RATE)
}

fn filled<K: Key>(builder: CuckooBuilder, keys: &[K]) -> CuckooFilter {
    let mut filter = builder.build().unwrap();
    filter.insert_many(keys).unwrap();
    filter
}

type Named<'a> = (&'a str, CuckooFilter);

/// Makes a job from a filter, its keys and some queries.
type MakeJob = dyn for<'a> Fn(&'a CuckooFilter, &'a [u64], &'a [u64]) -> Job<'a>;

/// Compares filters that hold `keys` at each operation.
fn operations(filters: &[Named<'_>], keys: &[u64]) {
    let queries = half_present(keys.len());
    let each = |title: &str, job: &MakeJob| {
        compare(title, ROUNDS, filters.iter().map(|(name, filter)| (*name, job(filter, keys, &queries))).collect());
    };
    each("Single lookups", &|filter, _, queries| {
        lookup_job(queries, |keys, found| one_by_one(keys, found, |key| filter.contains(key)))
    });
    each("Batch lookups", &|filter, _, queries| lookup_job(queries, |keys, found| filter.contains_many(keys, found)));
    each("Batch inserts, from empty to capacity", &|filter, keys, _| {
        let mut filter = filter.clone();
        Box::new(move |_, watch| {
            filter.clear();
            watch.time(keys.len(), || filter.insert_many(keys).unwrap());
        })
    });
    each("Batch removals, from capacity to empty", &|filter, keys, _| {
        Box::new(move |_, watch| {
            let mut filter = filter.clone();
            assert_eq!(watch.time(keys.len(), || filter.remove_many(keys)), keys.len());
        })
    });
}

fn key_type_job<'a, K: Key + 'a>(key: fn(u64) -> K) -> Job<'a> {
    let filter = filled(builder(KEYS), &(0..KEYS as u64).map(key).collect::<Vec<K>>());
    let queries: Vec<K> = query_numbers(KEYS, 1 << 20, 50).map(key).collect();
    let mut found = vec![false; queries.len()];
    Box::new(move |_, watch| watch.time(queries.len(), || filter.contains_many(&queries, &mut found)))
}

pub fn in_cache() {
    println!("\n{} keys, half of the queries present", report::number(KEYS));
    let (keys, queries) = (ids(KEYS), half_present(KEYS));
    let widths = [("packed, 13 bits", 13), ("packed, 17 bits", 17), ("packed, 20 bits", 20), ("packed, 24 bits", 24)];
    let mut filters = Vec::from(widths.map(|(name, bits)| (name, filled(builder(KEYS).fingerprint_bits(bits), &keys))));
    filters.push(("semi-sorted, 13 bits", filled(builder(KEYS).layout(Layout::SemiSorted), &keys)));
    operations(&filters, &keys);

    let key_types = vec![
        ("u64", key_type_job(id)),
        ("u32", key_type_job(|n| (n as u32).wrapping_mul(0x9E37_79B1))),
        ("i32", key_type_job(|n| (n as i32).wrapping_mul(0x1E37_79B1))),
        ("16 bytes", key_type_job(|n| (u128::from(id(n)) << 64 | u128::from(n)).to_le_bytes())),
        ("(u32, u64)", key_type_job(|n| (n as u32 % 100, id(n)))),
    ];
    compare("Batch lookups by key type", ROUNDS, key_types);

    let (filter, mut rows, mut bitmap) = (&filters[0].1, Vec::new(), vec![0; queries.len() / 8]);
    let select = move |keys: &[u64], _: &mut [bool]| {
        rows.clear();
        filter.select(keys, black_box(&mut rows));
    };
    let forms = vec![
        ("contains_many", lookup_job(&queries, |keys, found| filter.contains_many(keys, found))),
        ("select", lookup_job(&queries, select)),
        ("contains_bitmap", lookup_job(&queries, |keys, _| filter.contains_bitmap(keys, black_box(&mut bitmap)))),
        (
            "contains_iter",
            lookup_job(&queries, |keys, _| _ = black_box(filter.contains_iter(keys).filter(|&found| found).count())),
        ),
    ];
    compare("Forms of batch", ROUNDS, forms);
}

pub fn merging() {
    let keys = ids(62_000_000);
    let (first, second) = keys.split_at(keys.len() / 2);
    let halves = [first, second].map(|half| filled(builder(keys.len()), half));
    let join = |work: fn(&mut CuckooFilter, &CuckooFilter, &[u64])| -> Job<'_> {
        let halves = &halves;
        Box::new(move |_, watch| {
            let mut all = halves[0].clone();
            watch.time(second.len(), || work(&mut all, &halves[1], second));
        })
    };
    let jobs = vec![
        ("insert_many of one half's keys", join(|all, _, keys| all.insert_many(keys).unwrap())),
        ("merge", join(|all, other, _| all.merge(other).unwrap())),
    ];
    compare("Joining two halves of 62,000,000 keys", 3, jobs);
}

pub fn ignoring_case() {
    let name: fn(u64) -> String = |n| format!("Ads{:x}.Example", id(n) >> 32);
    for (title, text) in [("host names of 19 bytes", name), ("URLs of 60 bytes", url)] {
        let keys: Vec<String> = (0..KEYS as u64).map(text).collect();
        let queries: Vec<String> = query_numbers(KEYS, 1 << 20, 50).map(text).collect();
        let filters = [("plain", KeyType::Text), ("ignoring case", KeyType::TextIgnoreCase)]
            .map(|(name, key_type)| (name, filled(builder(KEYS).key_type(key_type), &keys)));
        let single = filters.each_ref().map(|(name, filter)| {
            (*name, lookup_job(&queries, |keys, found| one_by_one(keys, found, |key| filter.contains(key))))
        });
        compare(&format!("Single lookups of {title}"), ROUNDS, single.into());
        let batch = filters
            .each_ref()
            .map(|(name, filter)| (*name, lookup_job(&queries, |keys, found| filter.contains_many(keys, found))));
        compare(&format!("Batch lookups of {title}"), ROUNDS, batch.into());
    }
}

pub fn building() {
    let keys = &ids(62_000_000);
    let build_from = |threads: usize| -> Job<'_> {
        let builder = builder(keys.len()).threads(threads);
        Box::new(move |_, watch| drop(watch.time(keys.len(), || builder.clone().build_from(keys).unwrap())))
    };
    let insert_many: Job<'_> = Box::new(|_, watch| drop(watch.time(keys.len(), || filled(builder(keys.len()), keys))));
    let jobs = vec![("insert_many", insert_many), ("build_from", build_from(1)), ("on two threads", build_from(2))];
    compare("Building a filter of 62M keys", 3, jobs);
}
