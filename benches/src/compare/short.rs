//! Short calls to filters that stay in the cache.

use std::hint::black_box;
use std::time::Duration;

use anyhow::Result;
use coucal::{AnyView, BlockedFilter, BloomFilter, ConcurrentFilter, ConcurrentGrowingFilter, CountingBloomFilter};
use coucal::{CuckooFilter, ExpiringFilter, Filter, GrowingFilter, Layout};
use coucal_benches::jobs::{compare, lookup_job, one_by_one};
use coucal_benches::{id, ids, query_numbers, report};
use coucal_timing::{Job, interleave_while};

const KEYS: usize = 120_000;

/// The filter is hidden anew for each call, as it would be from one request to the next.
fn in_calls<'a, F>(
    filter: &'a F,
    queries: &'a [u64],
    length: usize,
    call: impl Fn(&F, &[u64], &mut [bool]) + 'a,
) -> Job<'a> {
    lookup_job(queries, move |queries, found| {
        for (queries, found) in queries.chunks(length).zip(found.chunks_mut(length)) {
            call(black_box(filter), queries, found);
        }
    })
}

fn batch_over_loop(name: &str, filter: &impl Filter) -> [String; 9] {
    let queries = &Vec::from_iter(query_numbers(KEYS, 1 << 16, 50).map(id));
    std::array::from_fn(|length| {
        if length == 0 {
            return name.to_owned();
        }
        let batch = in_calls(filter, queries, length, |filter, keys, found| filter.contains_many(keys, found));
        let single = in_calls(filter, queries, length, |filter, keys, found| {
            one_by_one(keys, found, |key| filter.contains(key))
        });
        let times = interleave_while(&mut [batch, single], |round| round < 41);
        format!("{:.2}", times[0].over(&times[1]).median())
    })
}

fn one_key_in_many_filters() -> Result<()> {
    const FILTERS: usize = 32;
    let name = |number: u64| format!("customer/{:016x}/orders/2026-03", id(number));
    let filter = |first| CuckooFilter::builder().build_from_iter((first..KEYS as u64).step_by(FILTERS).map(name));
    let filters = (0..FILTERS as u64).map(filter).collect::<Result<Vec<_>, _>>()?;
    let queries = Vec::from_iter(query_numbers(KEYS, 1 << 14, 50).map(name));
    assert_eq!(queries[0].len(), 40);

    let each_time = |key: &String| filters.iter().filter(|filter| filter.contains(key)).count() == 1;
    let once = |key: &String| {
        let key = filters[0].hash_key(key);
        filters.iter().filter(|filter| filter.contains(key)).count() == 1
    };
    let jobs = vec![
        ("hashed for each filter", lookup_job(&queries, |keys, found| one_by_one(keys, found, each_time))),
        ("hashed once", lookup_job(&queries, |keys, found| one_by_one(keys, found, once))),
    ];
    compare("A key of 40 bytes in 32 filters, which hold 120,000 keys in all", 41, jobs);
    Ok(())
}

pub fn run() -> Result<()> {
    let (keys, sorted) = (&ids(KEYS), Layout::SemiSorted);
    let cuckoo = CuckooFilter::builder().build_from(keys)?;
    let rows = [
        batch_over_loop("CuckooFilter", &cuckoo),
        batch_over_loop("semi-sorted", &CuckooFilter::builder().layout(sorted).build_from(keys)?),
        batch_over_loop("packed lines", &BlockedFilter::builder().build_from(keys)?),
        batch_over_loop("semi-sorted lines", &BlockedFilter::builder().layout(sorted).build_from(keys)?),
        batch_over_loop("ConcurrentFilter", &ConcurrentFilter::from(cuckoo.clone())),
        batch_over_loop("AnyView", &AnyView::new(cuckoo.to_bytes())?),
        batch_over_loop("GrowingFilter", &GrowingFilter::builder().capacity(1000).build_from(keys)?),
        batch_over_loop(
            "ConcurrentGrowingFilter",
            &ConcurrentGrowingFilter::builder().capacity(1000).build_from(keys)?,
        ),
        batch_over_loop(
            "ExpiringFilter",
            &ExpiringFilter::builder().window(Duration::from_secs(3600)).build_from(keys)?,
        ),
        batch_over_loop("BloomFilter", &BloomFilter::builder().build_from(keys)?),
        batch_over_loop("CountingBloomFilter", &CountingBloomFilter::builder().build_from(keys)?),
    ];
    let title = "contains_many over a loop of contains, by keys a call, with 120,000 keys";
    report::table(title, ["", "1", "2", "3", "4", "5", "6", "7", "8"], rows);
    one_key_in_many_filters()
}
