//! Timing every backend and layout on one workload, in interleaved rounds.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use coucal::{Backend, CuckooFilter, Key, Layout};
use serde::Serialize;

use super::workload::Workload;
use crate::report;

pub const RATE: f64 = 0.001;

/// No round starts after this long, or after this many.
const BUDGET: Duration = Duration::from_secs(6);
const MOST_ROUNDS: usize = 201;

/// Scripts read these names.
#[derive(Serialize)]
pub struct Trial {
    pub keys: String,
    pub items: usize,
    pub rounds: usize,
    pub rows: Vec<Row>,
}

/// Times are medians over the rounds.
#[derive(Serialize)]
pub struct Row {
    pub layout: String,
    pub backend: String,
    pub batch_lookup_ns: f64,
    pub speedup_over_scalar: f64,
    pub single_lookup_ns: f64,
    pub insert_ns: f64,
    pub remove_ns: f64,
    pub bits_per_key: f64,
    pub measured_rate: f64,
}

/// What one backend made of the workload.
#[derive(Clone, Default)]
struct Evidence {
    table_digest: u64,
    held: Vec<bool>,
    absent: Vec<bool>,
    batch: Vec<bool>,
    single: Vec<bool>,
}

impl Evidence {
    fn check_against(&self, scalar: &Self) -> Result<()> {
        ensure!(self.held.iter().all(|&found| found), "it lost a key");
        ensure!(self.batch == self.single, "its batch and single lookups differ");
        ensure!(
            self.batch == scalar.batch && self.absent == scalar.absent,
            "its answers differ from the scalar backend's"
        );
        ensure!(self.table_digest == scalar.table_digest, "its bytes differ from the scalar backend's");
        Ok(())
    }
}

struct Entrant {
    filter: CuckooFilter,
    evidence: Evidence,
    /// For each round: batch lookup, single lookup, insert and remove.
    samples: Vec<[f64; 4]>,
}

fn nanoseconds_each<T>(count: usize, work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = black_box(work());
    (start.elapsed().as_secs_f64() * 1e9 / count as f64, result)
}

impl Entrant {
    fn round<K: Key>(&mut self, Workload { keys, absent, queries, .. }: &Workload<K>) -> Result<()> {
        let Self { filter, evidence, samples } = self;
        let (insert, inserted) = nanoseconds_each(keys.len(), || filter.insert_many(keys));
        inserted?;
        if samples.is_empty() {
            let answers = |keys: &[K]| {
                let mut found = vec![false; keys.len()];
                filter.contains_many(keys, &mut found);
                found
            };
            let (held, absent, batch) = (answers(keys), answers(absent), answers(queries));
            *evidence =
                Evidence { table_digest: filter.to_bytes().stable_hash(0), held, absent, single: batch.clone(), batch };
        }
        let answers = queries.iter().zip(&mut evidence.single);
        let (single, ()) =
            nanoseconds_each(queries.len(), || answers.for_each(|(key, found)| *found = filter.contains(key)));
        let (batch, ()) = nanoseconds_each(queries.len(), || filter.contains_many(queries, &mut evidence.batch));
        let (remove, removed) = nanoseconds_each(keys.len(), || filter.remove_many(keys));
        ensure!(removed == keys.len(), "the {} backend could not remove every key", filter.backend());
        samples.push([batch, single, insert, remove]);
        Ok(())
    }

    fn medians(&self) -> [f64; 4] {
        std::array::from_fn(|operation| {
            let mut times: Vec<f64> = self.samples.iter().map(|round| round[operation]).collect();
            times.sort_by(f64::total_cmp);
            times[times.len() / 2]
        })
    }

    fn row(&self, scalar: &Self) -> Result<Row> {
        let (layout, backend) = (self.filter.layout().to_string(), self.filter.backend().to_string());
        self.evidence.check_against(&scalar.evidence).map_err(|error| {
            error.context(format!("the {backend} backend is wrong on the {layout} layout; please report this"))
        })?;
        let ([batch_lookup_ns, single_lookup_ns, insert_ns, remove_ns], absent) =
            (self.medians(), &self.evidence.absent);
        Ok(Row {
            layout,
            backend,
            batch_lookup_ns,
            speedup_over_scalar: scalar.medians()[0] / batch_lookup_ns,
            single_lookup_ns,
            insert_ns,
            remove_ns,
            bits_per_key: report::bits_per_key(self.filter.size_in_bytes() as u64, self.filter.capacity()),
            measured_rate: absent.iter().filter(|&&found| found).count() as f64 / absent.len() as f64,
        })
    }
}

pub fn run<K: Key>(workload: &Workload<K>) -> Result<Trial> {
    let items = workload.keys.len();
    let mut entrants: Vec<Entrant> = Vec::new();
    for layout in [Layout::Packed, Layout::SemiSorted] {
        for backend in Backend::available() {
            let filter = CuckooFilter::builder()
                .capacity(items)
                .false_positive_rate(RATE)
                .layout(layout)
                .backend(backend)
                .build()?;
            entrants.push(Entrant { filter, evidence: Evidence::default(), samples: Vec::new() });
        }
    }

    let progress = report::progress(format_args!("timing {}", report::keys(items)), Some(1000));
    let (start, mut rounds, count) = (Instant::now(), 0, entrants.len() as f64);
    while rounds < MOST_ROUNDS && (rounds == 0 || start.elapsed() < BUDGET) {
        for (done, entrant) in (1u32..).zip(&mut entrants) {
            entrant.round(workload)?;
            let rounds_done = rounds as f64 + f64::from(done) / count;
            let by_time = start.elapsed().div_duration_f64(BUDGET).min(rounds_done / (rounds + 1) as f64);
            progress.set_position((1000.0 * by_time.max(rounds_done / MOST_ROUNDS as f64)) as u64);
        }
        rounds += 1;
    }

    // Each layout's first entrant is the scalar one.
    let layouts = entrants.chunks(Backend::available().count());
    let rows =
        layouts.flat_map(|layout| layout.iter().map(|entrant| entrant.row(&layout[0]))).collect::<Result<_>>()?;
    Ok(Trial { keys: workload.description.clone(), items, rounds, rows })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_disagreement_fails_the_benchmark() {
        let answers = vec![true, false];
        let scalar = Evidence {
            table_digest: 1,
            held: vec![true],
            absent: answers.clone(),
            batch: answers.clone(),
            single: answers,
        };
        assert!(scalar.check_against(&scalar).is_ok());
        let faults: [fn(&mut Evidence); 5] = [
            |evidence| evidence.table_digest = 2,
            |evidence| evidence.held[0] = false,
            |evidence| evidence.absent[1] = true,
            |evidence| evidence.single[0] = false,
            |evidence| (evidence.batch[1], evidence.single[1]) = (true, true),
        ];
        for fault in faults {
            let mut evidence = scalar.clone();
            fault(&mut evidence);
            assert!(evidence.check_against(&scalar).is_err());
        }
    }
}
