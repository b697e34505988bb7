//! The kinds of job that several benchmarks time.

use std::hint::black_box;

use coucal_timing::{Job, medians};

use crate::report;

/// Sets an answer for each query.
pub type Lookup<'a, K> = Box<dyn Fn(&[K], &mut [bool]) + 'a>;

/// Answers queries one call at a time.
#[inline(always)]
pub fn one_by_one<K>(queries: &[K], found: &mut [bool], contains: impl Fn(&K) -> bool) {
    for (answer, query) in found.iter_mut().zip(queries) {
        *answer = contains(query);
    }
}

/// A job that looks up the next million queries in each round.
pub fn lookup_job<'a, K>(queries: &'a [K], mut lookup: impl FnMut(&[K], &mut [bool]) + 'a) -> Job<'a> {
    let slices: Vec<&[K]> = queries.chunks_exact(queries.len().min(1 << 20)).collect();
    let mut found = vec![true; slices[0].len()];
    Box::new(move |round, watch| {
        watch.time(found.len(), || lookup(slices[round % slices.len()], black_box(&mut found)))
    })
}

/// The median nanoseconds a query of each way to look up.
pub fn lookups<K>(queries: &[K], ways: &[&Lookup<'_, K>]) -> Vec<f64> {
    medians(21, &mut ways.iter().map(|way| lookup_job(queries, way)).collect::<Vec<_>>())
}

/// The share of `keys` that a filter says it has.
pub fn share_found<K>(keys: &[K], lookup: &dyn Fn(&[K], &mut [bool])) -> f64 {
    let mut found = vec![false; keys.len()];
    lookup(keys, &mut found);
    found.iter().filter(|&&found| found).count() as f64 / keys.len() as f64
}

/// Times named jobs in turn, and prints each one's time beside the first one's.
pub fn compare(title: &str, rounds: usize, jobs: Vec<(&str, Job<'_>)>) {
    let (names, mut jobs): (Vec<&str>, Vec<Job<'_>>) = jobs.into_iter().unzip();
    let times = medians(rounds, &mut jobs);
    let row = |(name, time): (&&str, &f64)| [name.to_string(), format!("{time:.2}"), format!("{:.2}", time / times[0])];
    report::table(title, ["", "ns a key", "time over the first"], names.iter().zip(&times).map(row));
}
