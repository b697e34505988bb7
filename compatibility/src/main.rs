//! Times today's code beside the last release, in one process.

use coucal_benches::jobs::{compare, lookup_job, one_by_one};
use coucal_benches::{RATE, half_present, id, ids, query_numbers, report};
use coucal_timing::Job;

const LARGE: usize = 62_000_000;

/// Compares the same job on both versions. `$body` sees the version as the module `$version`.
macro_rules! on_both {
    ($title:expr, $rounds:expr, |$version:ident| $body:expr $(, $more:expr)*) => {{
        let release = {
            use released as $version;
            $body
        };
        let today = {
            use coucal as $version;
            $body
        };
        compare($title, $rounds, vec![("the release", release), ("today", today) $(, $more)*]);
    }};
}

/// A full filter of one version.
macro_rules! filled {
    ($version:ident, $keys:expr) => {{
        let mut filter = $version::CuckooFilter::new($keys.len(), RATE).unwrap();
        filter.insert_many($keys).unwrap();
        filter
    }};
}

fn lookups(size: usize) {
    let (keys, queries, size) = (ids(size), half_present(size), report::number(size));
    on_both!(&format!("Single lookups, {size} keys"), 41, |version| {
        let filter = filled!(version, &keys);
        lookup_job(&queries, move |keys, found| one_by_one(keys, found, |key| filter.contains(key)))
    });
    on_both!(&format!("Batch lookups, {size} keys"), 41, |version| {
        let filter = filled!(version, &keys);
        lookup_job(&queries, move |keys, found| filter.contains_many(keys, found))
    });
}

fn short_strings() {
    let text = |number: u64| format!("{:016x}", id(number))[..4 + (id(!number) % 13) as usize].to_owned();
    let mut keys: Vec<String> = (0..120_000).map(text).collect();
    keys.sort_unstable();
    keys.dedup();
    let queries: Vec<String> = query_numbers(120_000, 1 << 20, 50).map(text).collect();
    on_both!("Batch lookups of strings of 4 to 16 bytes, 120,000 keys", 41, |version| {
        let filter = filled!(version, &keys);
        lookup_job(&queries, move |keys, found| filter.contains_many(keys, found))
    });
}

fn building() {
    let keys = &ids(LARGE);
    let build_from = |threads: usize| -> Job<'_> {
        let builder = coucal::CuckooFilter::builder().false_positive_rate(RATE).threads(threads);
        Box::new(move |_, watch| drop(watch.time(LARGE, || builder.clone().build_from(keys).unwrap())))
    };
    on_both!(
        "Building 62,000,000 keys, with insert_many unless said",
        3,
        |version| {
            let job: Job<'_> = Box::new(|_, watch| drop(watch.time(LARGE, || filled!(version, keys))));
            job
        },
        ("today, build_from", build_from(1)),
        ("today, build_from with two threads", build_from(2))
    );
}

/// Each round replaces a million keys, so the later rounds are in the steady state.
fn churn() {
    let keys = ids(LARGE);
    on_both!("Churn at capacity in batches of 1,000, 62,000,000 keys", 15, |version| {
        let mut filter = filled!(version, &keys);
        let job: Job<'_> = Box::new(move |round, watch| {
            for first in (round as u64 * 1_000_000..).step_by(1000).take(1000) {
                let [old, new] =
                    [first, first + LARGE as u64].map(|first| (first..first + 1000).map(id).collect::<Vec<u64>>());
                assert!(watch.time(1000, || filter.remove_many(&old) == 1000 && filter.insert_many(&new).is_ok()));
            }
        });
        job
    });
}

fn growing() {
    let keys = &ids(10_000_000);
    for (title, batch) in
        [("Growing from 1,000 to 10M keys, in one batch", true), ("The same, one key at a time", false)]
    {
        on_both!(title, 3, |version| {
            let job: Job<'_> = Box::new(move |_, watch| {
                let mut filter = version::GrowingFilter::new(1000, RATE).unwrap();
                watch.time(keys.len(), || match batch {
                    true => filter.insert_many(keys).unwrap(),
                    false => keys.iter().for_each(|key| filter.insert(key).unwrap()),
                });
            });
            job
        });
    }
}

/// Arguments pick sections by name.
fn main() {
    let sections: [(&str, fn()); 6] = [
        ("small", || lookups(120_000)),
        ("strings", short_strings),
        ("large", || lookups(LARGE)),
        ("building", building),
        ("churn", churn),
        ("growing", growing),
    ];
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    sections
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name))
        .for_each(|(_, run)| run());
}
