//! Both layouts of the blocked filter, beside the cuckoo filter.

use coucal::{BlockedFilter, CuckooFilter, Filter, FilterMut, Layout, Remove};
use coucal_benches::jobs::{compare, lookup_job, one_by_one, share_found};
use coucal_benches::{RATE, half_present, id, ids, query_numbers, report};
use coucal_timing::Job;

use crate::split_block::{self, SplitBlock};

const NAMES: [&str; 3] = ["CuckooFilter", "packed lines", "semi-sorted lines"];

pub fn empty(capacity: usize, layout: Layout) -> BlockedFilter {
    BlockedFilter::builder().capacity(capacity).false_positive_rate(RATE).layout(layout).build().unwrap()
}

fn filled<F: FilterMut>(mut filter: F, keys: &[u64]) -> F {
    filter.insert_many(keys).unwrap();
    filter
}

fn describe(filter: &impl Filter, absent: &[u64]) -> [String; 2] {
    let rate = share_found(absent, &|keys, found| filter.contains_many(keys, found));
    [format!("{:.2}", 8.0 * filter.size_in_bytes() as f64 / filter.len() as f64), format!("{:.4}%", 100.0 * rate)]
}

/// Replaces the oldest keys of a filter that holds [`ids`].
fn churn_job<'a>(mut filter: impl Remove + 'a) -> Job<'a> {
    const STEP: u64 = 200_000;
    let held = filter.len() as u64;
    Box::new(move |round, watch| {
        let mut oldest = round as u64 * STEP..(round as u64 + 1) * STEP;
        assert!(
            watch.time(STEP as usize, || oldest
                .all(|old| filter.remove(id(old)) && filter.insert(id(old + held)).is_ok()))
        );
    })
}

pub fn run(size: usize) {
    let (keys, queries) = (&ids(size), &half_present(size));
    let title = |what: &str| format!("{what}, {} keys", report::number(size));
    let new_cuckoo = || filled(CuckooFilter::new(size, RATE).unwrap(), keys);
    let new_lines = |layout| filled(empty(size, layout), keys);
    let (cuckoo, [packed, sorted]) = (new_cuckoo(), [Layout::Packed, Layout::SemiSorted].map(new_lines));

    let absent: Vec<u64> = query_numbers(size, 8 << 20, 0).map(id).collect();
    let cells = [describe(&cuckoo, &absent), describe(&packed, &absent), describe(&sorted, &absent)];
    let rows = NAMES.into_iter().zip(cells).map(|(name, [bits, rate])| [name.to_owned(), bits, rate]);
    report::table(&title("Sizes"), ["", "bits a key", "measured rate"], rows);

    let bloom = SplitBlock::with_keys(keys);
    let batches = [
        lookup_job(queries, |keys, found| cuckoo.contains_many(keys, found)),
        lookup_job(queries, |keys, found| packed.contains_many(keys, found)),
        lookup_job(queries, |keys, found| sorted.contains_many(keys, found)),
        lookup_job(queries, |keys, found| bloom.contains_many(keys, found)),
    ];
    compare(&title("Batch lookups"), 41, NAMES.into_iter().chain([split_block::NAME]).zip(batches).collect());

    let singles = [
        lookup_job(queries, |keys, found| one_by_one(keys, found, |key| cuckoo.contains(key))),
        lookup_job(queries, |keys, found| one_by_one(keys, found, |key| packed.contains(key))),
        lookup_job(queries, |keys, found| one_by_one(keys, found, |key| sorted.contains(key))),
    ];
    compare(&title("Single lookups"), 21, NAMES.into_iter().zip(singles).collect());

    let inserts: [Job<'_>; 3] = [
        Box::new(|_, watch| drop(watch.time(size, new_cuckoo))),
        Box::new(|_, watch| drop(watch.time(size, || new_lines(Layout::Packed)))),
        Box::new(|_, watch| drop(watch.time(size, || new_lines(Layout::SemiSorted)))),
    ];
    compare(&title("Batch inserts"), (10_000_000 / size).clamp(3, 41), NAMES.into_iter().zip(inserts).collect());

    let churn = [churn_job(cuckoo), churn_job(packed), churn_job(sorted)];
    compare(&title("One removal and one insert at capacity"), 21, NAMES.into_iter().zip(churn).collect());
}
