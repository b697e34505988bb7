//! Interleaved timing: every job runs once per round, so that noise falls on all alike.

use std::time::Instant;

/// Some work, given the number of the round.
pub type Job<'a> = Box<dyn FnMut(usize) + 'a>;

pub fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// The median nanoseconds per operation of each job, where one run does `operations` of them.
pub fn interleaved(rounds: usize, operations: usize, mut jobs: Vec<Job<'_>>) -> Vec<f64> {
    let mut samples = vec![Vec::new(); jobs.len()];
    for round in 0..rounds {
        for (job, samples) in jobs.iter_mut().zip(&mut samples) {
            samples.push(seconds(|| job(round)) * 1e9 / operations as f64);
        }
    }
    samples.into_iter().map(median).collect()
}

/// Answers queries one call at a time.
#[inline(always)]
pub fn one_by_one<K>(queries: &[K], found: &mut [bool], contains: impl Fn(&K) -> bool) {
    for (answer, query) in found.iter_mut().zip(queries) {
        *answer = contains(query);
    }
}

/// Sets an answer for each query.
pub type Lookup<'a, K> = Box<dyn Fn(&[K], &mut [bool]) + 'a>;

/// The median nanoseconds per query of each way to look up. Each round takes the next million queries.
pub fn lookups<K>(queries: &[K], ways: &[&Lookup<'_, K>]) -> Vec<f64> {
    let slices: Vec<&[K]> = queries.chunks_exact(queries.len().min(1 << 20)).collect();
    let job = |way: usize| -> Job<'_> {
        let (slices, mut found) = (&slices, vec![true; slices[0].len()]);
        Box::new(move |round| ways[way](slices[round % slices.len()], std::hint::black_box(&mut found)))
    };
    interleaved(21, slices[0].len(), (0..ways.len()).map(job).collect())
}

/// The share of `keys` that a filter says it has.
pub fn share_found<K>(keys: &[K], lookup: &Lookup<'_, K>) -> f64 {
    let mut found = vec![false; keys.len()];
    lookup(keys, &mut found);
    found.iter().filter(|&&found| found).count() as f64 / keys.len() as f64
}
