//! One key for each request, and calls of a few keys, in filters that are far larger than the cache.
//!
//! A fence follows each request and each call. Without it the CPU would start on the next one early, which it cannot do
//! in a service, where much else lies between them.

use std::cell::Cell;
use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use coucal::{AnyView, BlockedFilter, BloomFilter, ConcurrentFilter, ConcurrentGrowingFilter, CountingBloomFilter};
use coucal::{CuckooFilter, ExpiringFilter, FilterMut, GrowingFilter, Key, Layout};
use coucal_benches::{RATE, half_present, id, ids, report};
use coucal_timing::{Job, Samples, interleave_while};

use crate::chart;
use crate::contestants::{Contestant, Ours, Rival};
use crate::entrants::{SBBF, Sbbf};
use crate::split_block::{self, SplitBlock};

/// The other work of a request.
const WORK: Duration = Duration::from_nanos(200);

const LENGTHS: [usize; 10] = [1, 2, 4, 8, 16, 31, 32, 48, 64, 1024];
const ROUNDS: usize = 31;

/// About how many keys a job of calls looks up in a round.
const KEYS_A_ROUND: usize = 1 << 14;

const CUCKOO: &str = "CuckooFilter";
const CHARTED: [&str; 7] = [CUCKOO, "packed lines", "GrowingFilter", "qfilter", "fastbloom", SBBF, split_block::NAME];

#[inline(always)]
fn fence() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has SSE2.
    unsafe {
        std::arch::x86_64::_mm_lfence();
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: these are in the base instruction set, and change no state.
    unsafe {
        std::arch::asm!("dsb ld", "isb", options(nostack, preserves_flags));
    }
}

/// A chain of multiplications, each of which waits for the one before.
#[inline(never)]
fn other_work(state: u64, steps: u32) -> u64 {
    (0..steps).fold(state, |state, _| state.wrapping_mul(state | 1))
}

/// Each request gets its key, does its other work, and then needs the answer.
#[inline(always)]
fn requests<T>(keys: &[u64], steps: u32, start: impl Fn(u64) -> T, finish: impl Fn(T) -> bool) -> u64 {
    keys.iter().fold(1, |state, &key| {
        let started = black_box(start(key));
        let state = other_work(state, steps);
        fence();
        let found = finish(started);
        fence();
        state | u64::from(found) << 1
    })
}

/// Hands out queries that no job has had lately, so that none finds its lines in the cache.
struct Queries {
    all: Vec<u64>,
    taken: Cell<usize>,
}

impl Queries {
    fn job<'a>(&'a self, count: usize, mut work: impl FnMut(&[u64]) + 'a) -> Job<'a> {
        Box::new(move |_, watch| {
            let start = self.taken.replace(self.taken.get() + count) % (self.all.len() - count);
            // The keys themselves are in the cache, as those of a request are.
            let keys = self.all[start..][..count].to_vec();
            watch.time(count, || work(&keys));
        })
    }
}

struct Field<'a> {
    queries: &'a Queries,
    steps: u32,
    size: usize,
    only: &'a str,
    /// Each filter's name, bits a key and measured rate.
    filters: Vec<[String; 3]>,
    /// For each filter: requests without prefetching and with it, and then calls of each length.
    jobs: Vec<Job<'a>>,
}

impl Field<'_> {
    fn enter<C: Contestant + 'static>(&mut self, name: &str, build: impl FnOnce() -> Result<C>) -> Result<()> {
        if name != CUCKOO && !name.contains(self.only) {
            return Ok(());
        }
        let (filter, steps, size): (&'static C, _, _) = (Box::leak(Box::new(build()?)), self.steps, self.size as u64);
        assert!((0..size).step_by(997).all(|held| filter.contains(id(held))), "{name} lost a key");
        let wrong = (size..size + 1_000_000).filter(|&absent| filter.contains(id(absent))).count();
        let bits = 8.0 * filter.bytes() as f64 / size as f64;
        self.filters.push([name.to_owned(), format!("{bits:.1}"), report::percent(wrong as f64 / 1e6)]);

        let plain = move |keys: &[u64]| _ = black_box(requests(keys, steps, |key| key, |key| filter.contains(key)));
        let early =
            move |keys: &[u64]| _ = black_box(requests(keys, steps, |key| filter.start(key), |key| filter.finish(key)));
        self.jobs.extend([self.queries.job(10_000, plain), self.queries.job(10_000, early)]);
        for length in LENGTHS {
            let mut found = vec![false; length];
            self.jobs.push(self.queries.job(KEYS_A_ROUND / length * length, move |keys| {
                for keys in keys.chunks_exact(length) {
                    filter.call(keys, black_box(&mut found));
                    fence();
                }
            }));
        }
        Ok(())
    }

    fn enter_all(&mut self, keys: &[u64]) -> Result<()> {
        fn filled<F: FilterMut>(mut filter: F, keys: &[u64]) -> Result<Ours<F>> {
            Ok(filter.insert_many(keys).map(|()| Ours(filter))?)
        }
        let (size, hashes) = (keys.len(), || keys.iter().map(|key| key.stable_hash(0)));
        let Ours(cuckoo) = filled(CuckooFilter::new(size, RATE)?, keys)?;
        let grown = std::cell::LazyCell::new(|| {
            GrowingFilter::new(1000, RATE).map_err(Into::into).and_then(|empty| filled(empty, keys)).unwrap().0
        });
        self.enter(CUCKOO, || Ok(Ours(cuckoo.clone())))?;
        for (name, layout) in [("packed lines", Layout::Packed), ("semi-sorted lines", Layout::SemiSorted)] {
            self.enter(name, || filled(BlockedFilter::builder().capacity(size).layout(layout).build()?, keys))?;
        }
        self.enter("ConcurrentFilter", || Ok(Ours(ConcurrentFilter::from(cuckoo.clone()))))?;
        self.enter("AnyView", || Ok(Ours(AnyView::new(cuckoo.to_bytes())?)))?;
        self.enter("GrowingFilter", || Ok(Ours(grown.clone())))?;
        self.enter("ConcurrentGrowingFilter", || Ok(Ours(ConcurrentGrowingFilter::from(grown.clone()))))?;
        let expiring = ExpiringFilter::builder().window(Duration::from_secs(24 * 3600)).capacity(size);
        self.enter("ExpiringFilter", || filled(expiring.build()?, keys))?;
        self.enter("BloomFilter", || filled(BloomFilter::new(size, RATE)?, keys))?;
        self.enter("CountingBloomFilter", || filled(CountingBloomFilter::new(size, RATE)?, keys))?;
        self.enter("qfilter", || {
            let mut filter = qfilter::Filter::new(size as u64, RATE)?;
            hashes().try_for_each(|hash| filter.insert_fingerprint(true, hash).map(drop))?;
            Ok(Rival { bytes: filter.memory_usage(), filter })
        })?;
        self.enter("fastbloom", || {
            let mut filter = fastbloom::BloomFilter::with_false_pos(RATE).expected_items(size);
            hashes().for_each(|hash| _ = filter.insert_hash(hash));
            Ok(Rival { bytes: filter.num_bits() / 8, filter })
        })?;
        let split_block_bytes = size * split_block::BITS_PER_KEY / 8;
        self.enter(SBBF, || Ok(Rival { filter: Sbbf::with_keys(keys), bytes: split_block_bytes }))?;
        self.enter(split_block::NAME, || Ok(Rival { filter: SplitBlock::with_keys(keys), bytes: split_block_bytes }))
    }
}

fn steps_for(work: Duration) -> u32 {
    const TRIED: u32 = 10_000_000;
    let start = Instant::now();
    black_box(other_work(black_box(3), black_box(TRIED)));
    (f64::from(TRIED) * work.div_duration_f64(start.elapsed())) as u32
}

pub fn run(size: usize, only: &str, chart: Option<&Path>) -> Result<()> {
    let (queries, steps) = (&Queries { all: half_present(size), taken: Cell::new(0) }, steps_for(WORK));
    let no_lookup = queries.job(10_000, |keys| _ = black_box(requests(keys, steps, |key| key, |key| key == 0)));
    let mut field = Field { queries, steps, size, only, filters: Vec::new(), jobs: vec![no_lookup] };
    field.enter_all(&ids(size))?;
    let samples = interleave_while(&mut field.jobs, |round| round < ROUNDS);
    let medians = Vec::from_iter(samples.iter().map(Samples::median));
    let (work, times) = (medians[0], medians[1..].as_chunks::<{ 2 + LENGTHS.len() }>().0);
    let (keys, filters) = (report::number(size), || field.filters.iter().zip(times));

    report::table(
        &format!("Nanoseconds that a lookup adds to a request with {work:.0} ns of other work, {keys} keys"),
        ["", "bits a key", "measured rate", "plain", "prefetched", "prefetched over plain"],
        filters().map(|([name, bits, rate], times)| {
            let [plain, early] = [times[0] - work, times[1] - work];
            let figures = [format!("{plain:.0}"), format!("{early:.0}"), format!("{:.2}", early / plain)];
            [name, bits, rate, &figures[0], &figures[1], &figures[2]].map(String::clone)
        }),
    );
    let header: [String; 1 + LENGTHS.len()] = row(String::new(), |at| LENGTHS[at].to_string());
    report::table(
        "Nanoseconds a key, by keys a call",
        header.each_ref().map(String::as_str),
        filters().map(|([name, ..], times)| row(name.clone(), |at| format!("{:.1}", times[2 + at]))),
    );
    let call = |times: &[f64], length: usize| {
        length as f64 * times[2 + LENGTHS.iter().position(|&each| each == length).expect("it was timed")]
    };
    report::table(
        "The time of one call over that of another",
        ["", "31 keys over 32", "48 over 64", "8, over CuckooFilter", "16, over CuckooFilter"],
        filters().map(|([name, ..], own)| {
            let pairs = [(31, own, 32), (48, own, 64), (8, &times[0], 8), (16, &times[0], 16)];
            row(name.clone(), |at| format!("{:.2}", call(own, pairs[at].0) / call(pairs[at].1, pairs[at].2)))
        }),
    );
    let charted = filters().filter(|([name, ..], _)| CHARTED.contains(&name.as_str()));
    let lines = Vec::from_iter(
        charted.map(|([name, bits, rate], times)| (format!("{name}: {bits} bits a key, {rate}"), &times[2..])),
    );
    chart.map_or(Ok(()), |path| chart::calls(path, &format!("{keys} keys"), &LENGTHS, &lines))
}

fn row<const N: usize>(name: String, cell: impl Fn(usize) -> String) -> [String; N] {
    std::array::from_fn(|at| at.checked_sub(1).map_or_else(|| name.clone(), &cell))
}
