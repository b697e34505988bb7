//! Timing every backend and layout on one workload, in interleaved rounds.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use coucal::{AnyBuilder, AnyFilter, Backend, Filter, FilterKind, FilterMut, Key, Layout};
use coucal_timing::{Samples, Stopwatch};

use super::results::{Calls, NOISY_SPREAD, Row, Trial};
use super::workload::Workload;
use crate::report;

/// No round starts after this long, or after this many.
const BUDGET: Duration = Duration::from_secs(6);
const MOST_ROUNDS: usize = 201;

/// With fewer rounds, a spread means little.
const ROUNDS_TO_RANK: usize = 5;

const LAYOUTS: [(&str, FilterKind, Layout); 4] = [
    ("packed", FilterKind::Cuckoo, Layout::Packed),
    ("semi-sorted", FilterKind::Cuckoo, Layout::SemiSorted),
    ("blocked", FilterKind::Blocked, Layout::Packed),
    ("blocked semi-sorted", FilterKind::Blocked, Layout::SemiSorted),
];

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
        let agrees = self.batch == scalar.batch && self.absent == scalar.absent;
        ensure!(agrees, "its answers differ from the scalar backend's");
        ensure!(self.table_digest == scalar.table_digest, "its bytes differ from the scalar backend's");
        Ok(())
    }
}

struct Entrant {
    layout: String,
    backend: Backend,
    filter: AnyFilter,
    evidence: Evidence,
    /// Batch lookup, single lookup, insert and remove.
    samples: [Samples; 4],
    /// Lookups at each length of `--batch`.
    calls: Vec<(usize, Samples)>,
}

fn timed<T>(samples: &mut Samples, keys: usize, work: impl FnOnce() -> T) -> T {
    let mut watch = Stopwatch::default();
    let result = watch.time(keys, work);
    samples.push(watch.nanoseconds());
    result
}

fn look_up_each<K: Key>(filter: &impl Filter, keys: &[K], found: &mut [bool]) {
    keys.iter().zip(found).for_each(|(key, found)| *found = filter.contains(key));
}

impl Entrant {
    fn new(layout: &str, backend: Backend, filter: AnyFilter, call_lengths: &[usize]) -> Self {
        let calls = call_lengths.iter().map(|&length| (length, Samples::default())).collect();
        let (evidence, samples) = Default::default();
        Self { layout: layout.to_owned(), backend, filter, evidence, samples, calls }
    }

    /// Fills the filter, times lookups and empties it. `evidence` is gathered in the first round.
    fn round<K: Key>(&mut self, Workload { keys, absent, queries, .. }: &Workload<K>) -> Result<()> {
        let Self { filter, evidence, samples: [batch, single, insert, remove], calls, .. } = self;
        timed(insert, keys.len(), || filter.insert_many(keys))?;
        if evidence.held.is_empty() {
            let answers = |keys: &[K]| filter.contains_iter(keys).collect::<Vec<bool>>();
            let (held, absent, batch) = (answers(keys), answers(absent), answers(queries));
            *evidence =
                Evidence { table_digest: filter.to_bytes().stable_hash(0), held, absent, single: batch.clone(), batch };
        }
        // A program holds the concrete type, so its single lookups pay for no dispatch.
        timed(single, queries.len(), || match &*filter {
            AnyFilter::Cuckoo(filter) => look_up_each(filter, queries, &mut evidence.single),
            AnyFilter::Blocked(filter) => look_up_each(filter, queries, &mut evidence.single),
            filter => look_up_each(filter, queries, &mut evidence.single),
        });
        timed(batch, queries.len(), || filter.contains_many(queries, &mut evidence.batch));
        for (length, samples) in calls {
            let mut found = vec![false; queries.len()];
            let batches = queries.chunks(*length).zip(found.chunks_mut(*length));
            timed(samples, queries.len(), || batches.for_each(|(keys, found)| filter.contains_many(keys, found)));
            ensure!(found == evidence.batch, "the {} backend is wrong in calls of {length} keys", self.backend);
        }
        let removed = timed(remove, keys.len(), || filter.remove_many(keys))?;
        ensure!(removed == keys.len(), "the {} backend could not remove every key", self.backend);
        Ok(())
    }

    fn row(&self, scalar: &Self) -> Result<Row> {
        let (layout, backend) = (self.layout.clone(), self.backend.to_string());
        let wrong = || format!("the {backend} backend is wrong on the {layout} layout; please report this");
        self.evidence.check_against(&scalar.evidence).with_context(wrong)?;
        let ([batch, single, insert, remove], absent) = (&self.samples, &self.evidence.absent);
        let speedup = scalar.samples[0].over(batch);
        let calls = |keys, times: &Samples| Calls { keys, lookup_ns: times.median(), lookup_spread: times.spread() };
        Ok(Row {
            layout,
            backend,
            batch_lookup_ns: batch.median(),
            batch_lookup_spread: Some(batch.spread()),
            speedup_over_scalar: speedup.median(),
            speedup_spread: Some(speedup.spread()),
            single_lookup_ns: single.median(),
            single_lookup_spread: Some(single.spread()),
            insert_ns: insert.median(),
            insert_spread: Some(insert.spread()),
            remove_ns: remove.median(),
            remove_spread: Some(remove.spread()),
            bits_per_key: report::bits_per_key(self.filter.size_in_bytes() as u64, self.filter.capacity()),
            measured_rate: absent.iter().filter(|&&found| found).count() as f64 / absent.len() as f64,
            batches: self.calls.iter().map(|(keys, times)| calls(*keys, times)).collect(),
        })
    }
}

/// For each layout that can keep the rate, one entrant for each backend, the scalar one first.
fn entrants(items: usize, rate: f64, call_lengths: &[usize]) -> Result<Vec<Entrant>> {
    let mut entrants = Vec::new();
    for (name, kind, layout) in LAYOUTS {
        let builder = || AnyBuilder::new(kind).capacity(items).false_positive_rate(rate).layout(layout);
        if let (FilterKind::Blocked, Err(error)) = (kind, builder().estimate()) {
            report::note(format_args!("The {name} filter is left out: {error}"));
            continue;
        }
        for backend in Backend::available() {
            let mut filter = builder().build()?;
            filter.set_backend(backend)?;
            entrants.push(Entrant::new(name, backend, filter, call_lengths));
        }
    }
    Ok(entrants)
}

pub fn run<K: Key>(workload: &Workload<K>, rate: f64, call_lengths: &[usize]) -> Result<Trial> {
    let items = workload.keys.len();
    let mut entrants = entrants(items, rate, call_lengths)?;
    let progress = report::progress(format_args!("timing {}", report::keys(items)), Some(1000));
    let (start, mut rounds, count) = (Instant::now(), 0, entrants.len() as f64);
    // Slow rounds get more time, so that there are enough of them to rank backends.
    let budget = |rounds: usize| if rounds < ROUNDS_TO_RANK { 4 * BUDGET } else { BUDGET };
    while rounds < MOST_ROUNDS && (rounds == 0 || start.elapsed() < budget(rounds)) {
        for (done, entrant) in (1u32..).zip(&mut entrants) {
            entrant.round(workload)?;
            let rounds_done = rounds as f64 + f64::from(done) / count;
            let by_time =
                start.elapsed().div_duration_f64(BUDGET).min(rounds_done / (rounds + 1).max(ROUNDS_TO_RANK) as f64);
            progress.set_position((1000.0 * by_time.max(rounds_done / MOST_ROUNDS as f64)) as u64);
        }
        rounds += 1;
    }

    let layouts = entrants.chunks(Backend::available().count());
    let rows: Vec<Row> =
        layouts.flat_map(|layout| layout.iter().map(|entrant| entrant.row(&layout[0]))).collect::<Result<_>>()?;
    let too_noisy = rounds < ROUNDS_TO_RANK || rows.iter().any(|row| row.speedup_spread > Some(NOISY_SPREAD));
    Ok(Trial { keys: workload.description.clone(), items, false_positive_rate: rate, rounds, too_noisy, rows })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_disagreement_fails_the_benchmark() {
        let [absent, batch, single] = [[true, false]; 3].map(Vec::from);
        let scalar = Evidence { table_digest: 1, held: vec![true], absent, batch, single };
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
