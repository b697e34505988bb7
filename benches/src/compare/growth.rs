//! The growing filter on its way from 1,000 keys to 100 million.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use coucal::{ConcurrentGrowingFilter, CuckooFilter, Filter, FilterMut, GrowingFilter, InsertError, Layout};
use coucal_benches::jobs::{compare, lookup_job, one_by_one, share_found};
use coucal_benches::{RATE, half_present, id, ids, query_numbers, report};

use crate::entrants;

const MOST_KEYS: usize = 100_000_000;

/// The most memory that this process has had, in bytes. Only Linux tells.
fn peak_memory() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status").context("peak memory is read from /proc")?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
    Ok(1024.0 * kilobytes.context("there is no VmHWM line")?.parse::<f64>()?)
}

fn bits_per_key(filter: &impl Filter) -> f64 {
    8.0 * filter.size_in_bytes() as f64 / filter.len() as f64
}

fn measured_rate(filter: &impl Filter) -> String {
    let absent = query_numbers(MOST_KEYS, 4 << 20, 0).map(id);
    report::percent(filter.contains_iter(absent).filter(|&found| found).count() as f64 / f64::from(4 << 20))
}

/// Times inserts. A pause can be the machine's and not the filter's. The filter is deterministic, so it is grown twice,
/// and each insert counts with the shorter of its two times.
#[derive(Default)]
struct Pauses {
    first_times: HashMap<usize, Duration>,
    longest: Duration,
}

impl Pauses {
    fn insert(&mut self, filter: &mut GrowingFilter, step: usize, key: u64) -> Result<(), InsertError> {
        let start = Instant::now();
        let outcome = filter.insert(key);
        let pause = start.elapsed();
        if pause > Duration::from_micros(100) {
            self.longest = self.longest.max(self.first_times.insert(step, pause).unwrap_or_default().min(pause));
        }
        outcome
    }

    fn take_milliseconds(&mut self) -> f64 {
        std::mem::take(&mut self.longest).as_secs_f64() * 1e3
    }
}

/// Size, rate and pauses. Nothing else large is in memory, so the process's peak is the filter's.
pub fn sizes() -> Result<()> {
    let mut pauses = Pauses::default();
    for pass in 0..2 {
        let (mut filter, mut rows) = (GrowingFilter::new(1000, RATE)?, Vec::new());
        for end in [100_000, 1_000_000, 10_000_000, MOST_KEYS] {
            let (mut most_bits, mut most_peak) = (0f64, 0f64);
            for number in filter.len()..end {
                pauses.insert(&mut filter, number, id(number as u64))?;
                if (number + 1) % (end / 500) == 0 {
                    most_bits = most_bits.max(bits_per_key(&filter));
                    most_peak = most_peak.max(8.0 * peak_memory()? / (number + 1) as f64);
                }
            }
            let figure = if pass == 0 { most_peak } else { pauses.take_milliseconds() };
            let [most_bits, figure] = [most_bits, figure].map(|figure| format!("{figure:.2}"));
            rows.push([report::number(end), filter.layers().to_string(), most_bits, measured_rate(&filter), figure]);
        }
        let last = if pass == 0 { "most peak memory, bits/key" } else { "longest insert, ms" };
        report::table(
            "Growing from 1,000 keys; each row is of the keys since the last",
            ["keys", "layers", "most bits/key", "measured rate", last],
            rows,
        );
    }
    Ok(())
}

/// Size and pauses under other settings and loads.
pub fn settings() -> Result<()> {
    let builder = |capacity| GrowingFilter::builder().capacity(capacity).false_positive_rate(RATE);
    let mut rows = Vec::new();
    for (name, builder, keys, copies) in [
        ("grown to 1M", builder(1000), 1_000_000, 1),
        ("holds its first capacity of 1M", builder(1_000_000), 1_000_000, 1),
        ("5% over that", builder(1_000_000), 1_050_000, 1),
        ("holds its first capacity of 16M", builder(16_000_000), 16_000_000, 1),
        ("capacity 200,000, grow_to 10M; 1M keys", builder(200_000).grow_to(10_000_000), 1_000_000, 1),
        ("1M keys, three times each", builder(1000), 1_000_000, 3),
        ("up to a memory limit of 4 MB", builder(1000).memory_limit(4_000_000), 3_000_000, 1),
        ("grown to 1M at a rate of 1e-6", builder(1000).false_positive_rate(1e-6), 1_000_000, 1),
        ("grown to 1M at a rate of 1e-8", builder(1000).false_positive_rate(1e-8), 1_000_000, 1),
    ] {
        let (mut pauses, mut filter) = (Pauses::default(), builder.clone().build()?);
        for _ in 0..2 {
            filter = builder.clone().build()?;
            let _stops_at_the_limit =
                (0..keys * copies).try_for_each(|step| pauses.insert(&mut filter, step, id((step % keys) as u64)));
        }
        let figures = [bits_per_key(&filter) * copies as f64, pauses.take_milliseconds()];
        let [bits, pause] = figures.map(|figure| format!("{figure:.2}"));
        rows.push([name.to_owned(), filter.layers().to_string(), bits, pause]);
    }
    report::table("Growing filters", ["filter", "layers", "bits a distinct key", "longest insert, ms"], rows);
    Ok(())
}

/// Changes while a snapshot is alive, each of which may copy a segment.
pub fn snapshot() -> Result<()> {
    let mut rows = Vec::new();
    for keys in [20_000_000, 80_000_000, 320_000_000] {
        let filter = ConcurrentGrowingFilter::new(keys, RATE)?;
        (&filter).insert_iter((0..keys as u64).map(id))?;
        let (_snapshot, start) = (filter.snapshot(), Instant::now());
        for number in 0..keys as u64 / 2000 {
            filter.remove(id(number));
            filter.insert(id(number + keys as u64))?;
        }
        rows.push([report::number(keys), format!("{:.3}", start.elapsed().as_secs_f64())]);
    }
    report::table("Replacing one key in 2,000 while a snapshot is alive", ["keys", "seconds"], rows);
    Ok(())
}

/// Batch lookups in a filter that has two layers.
pub fn large() -> Result<()> {
    let (keys, queries) = (ids(MOST_KEYS), half_present(MOST_KEYS));
    let fixed = CuckooFilter::builder().false_positive_rate(RATE).threads(2).build_from(&keys)?;
    let mut grown = GrowingFilter::new(1000, RATE)?;
    grown.insert_many(&keys)?;
    let jobs = vec![
        ("CuckooFilter", lookup_job(&queries, |keys, found| fixed.contains_many(keys, found))),
        ("grown", lookup_job(&queries, |keys, found| grown.contains_many(keys, found))),
    ];
    compare("Batch lookups at 100M keys, half of the queries present", 21, jobs);
    Ok(())
}

pub fn speed() -> Result<()> {
    const KEYS: usize = 10_000_000;
    let (keys, queries) = (ids(KEYS), half_present(KEYS));
    let fixed = CuckooFilter::builder().false_positive_rate(RATE).build_from(&keys)?;
    let builder = || GrowingFilter::builder().capacity(1000).false_positive_rate(RATE);
    let mut growing = Vec::new();
    for (name, builder) in [
        ("grown", builder()),
        ("first capacity of 10M", builder().capacity(KEYS)),
        ("grown, semi-sorted", builder().layout(Layout::SemiSorted)),
    ] {
        let mut filter = builder.build()?;
        filter.insert_many(&keys)?;
        growing.push((name, filter));
    }
    let mut peer = entrants::scalable::<u64>(1000);
    keys.iter().for_each(|key| peer.insert(key));
    let peer_lookup = |keys: &[u64], found: &mut [bool]| one_by_one(keys, found, |key| peer.contains(key));

    let absent: Vec<u64> = query_numbers(KEYS, 1 << 20, 0).map(id).collect();
    let peer_row = [
        "scalable_cuckoo_filter".to_owned(),
        format!("{:.1}", peer.bits() as f64 / KEYS as f64),
        report::percent(share_found(&absent, &peer_lookup)),
    ];
    let rows = growing
        .iter()
        .map(|(name, filter)| [name.to_string(), format!("{:.1}", bits_per_key(filter)), measured_rate(filter)]);
    report::table("10M u64 keys", ["filter", "bits/key", "measured rate"], rows.chain([peer_row]));

    let mut batches = vec![("CuckooFilter", lookup_job(&queries, |keys, found| fixed.contains_many(keys, found)))];
    let mut singles =
        vec![("CuckooFilter", lookup_job(&queries, |keys, found| one_by_one(keys, found, |key| fixed.contains(key))))];
    for (name, filter) in &growing {
        batches.push((name, lookup_job(&queries, |keys, found| filter.contains_many(keys, found))));
        singles.push((name, lookup_job(&queries, |keys, found| one_by_one(keys, found, |key| filter.contains(key)))));
    }
    singles.push(("scalable_cuckoo_filter", lookup_job(&queries[..1 << 17], peer_lookup)));
    compare("Batch lookups, half of the queries present", 21, batches);
    compare("Single lookups", 21, singles);
    Ok(())
}
