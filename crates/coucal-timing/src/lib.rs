//! Interleaved timing: every job runs once in each round, so that noise falls on all of them alike.
//!
//! This crate is an internal of `coucal` and may change in any release.

use std::hint::black_box;
use std::time::{Duration, Instant};

/// Adds up the time of the parts of a job that count, and the operations that they did.
#[derive(Default)]
pub struct Stopwatch {
    elapsed: Duration,
    operations: usize,
}

impl Stopwatch {
    /// Times `work`, which does this many operations.
    #[inline]
    pub fn time<T>(&mut self, operations: usize, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = black_box(work());
        self.add(operations, start.elapsed());
        result
    }

    /// Adds operations that were timed elsewhere, such as in another process.
    pub fn add(&mut self, operations: usize, elapsed: Duration) {
        self.elapsed += elapsed;
        self.operations += operations;
    }

    /// The mean time of an operation.
    pub fn nanoseconds(&self) -> f64 {
        self.elapsed.as_secs_f64() * 1e9 / self.operations.max(1) as f64
    }
}

/// One figure for each round.
#[derive(Clone, Debug, Default)]
pub struct Samples(Vec<f64>);

impl Samples {
    /// Adds a round's figure.
    pub fn push(&mut self, sample: f64) {
        self.0.push(sample);
    }

    fn quantile(&self, share: f64) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted.get(((sorted.len() as f64 - 1.0) * share).round() as usize).copied().unwrap_or(f64::NAN)
    }

    /// The middle figure.
    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    /// Half of the range that the middle half of the figures lie in, as a share of the median.
    pub fn spread(&self) -> f64 {
        (self.quantile(0.75) - self.quantile(0.25)) / 2.0 / self.median()
    }

    /// Each figure divided by the other job's in the same round, which cancels noise that hit both.
    pub fn over(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(ours, theirs)| ours / theirs).collect())
    }
}

/// Some work. It is given the number of the round, and times the parts that count.
pub type Job<'a> = Box<dyn FnMut(usize, &mut Stopwatch) + 'a>;

/// Runs the jobs in turn until `go_on`, given the rounds done, says no. It gives each job's nanoseconds an operation.
pub fn interleave_while(jobs: &mut [Job<'_>], mut go_on: impl FnMut(usize) -> bool) -> Vec<Samples> {
    let mut samples = vec![Samples::default(); jobs.len()];
    for round in (0..).take_while(|&round| go_on(round)) {
        for (job, samples) in jobs.iter_mut().zip(&mut samples) {
            let mut stopwatch = Stopwatch::default();
            job(round, &mut stopwatch);
            samples.push(stopwatch.nanoseconds());
        }
    }
    samples
}

/// Each job's median nanoseconds an operation over this many rounds.
pub fn medians(rounds: usize, jobs: &mut [Job<'_>]) -> Vec<f64> {
    interleave_while(jobs, |round| round < rounds).iter().map(Samples::median).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_wild_round_moves_neither_the_median_nor_the_spread() {
        let samples = Samples(vec![9.0, 1000.0, 10.0, 11.0, 8.0]);
        assert_eq!((samples.median(), samples.spread(), samples.over(&samples).spread()), (10.0, 0.1, 0.0));
    }

    #[test]
    fn jobs_take_turns() {
        let order = std::cell::RefCell::new(Vec::new());
        let job = |name: char| -> Job<'_> {
            let order = &order;
            Box::new(move |round, _| order.borrow_mut().push((round, name)))
        };
        medians(2, &mut [job('a'), job('b')]);
        assert_eq!(order.into_inner(), [(0, 'a'), (0, 'b'), (1, 'a'), (1, 'b')]);
    }
}
