//! Building one filter at full size and timing it.

use std::hint::black_box;

use anyhow::{Context, Result, ensure};
use coucal::{Filter, FilterMut, Key};
use coucal_timing::Stopwatch;
use serde::Serialize;

use super::choice::{Choice, Need};
use crate::filter::STEP;
use crate::report;

/// Times are per `u64` key, and half of the lookups are of present keys.
#[derive(Clone, Copy, Serialize)]
pub struct Measurement {
    pub size_in_bytes: u64,
    pub rate: f64,
    pub insert_ns: f64,
    pub batch_lookup_ns: f64,
    pub single_lookup_ns: f64,
}

/// Makes `count` keys a step at a time, so that they need no memory, and gives `work`'s nanoseconds for each.
fn timed(what: String, count: usize, key: impl Fn(u64) -> u64, mut work: impl FnMut(&[u64])) -> f64 {
    let (progress, mut watch) = (report::progress(what, Some(count as u64)), Stopwatch::default());
    for start in (0..count).step_by(STEP) {
        let keys: Vec<u64> = (start as u64..count as u64).take(STEP).map(&key).collect();
        watch.time(keys.len(), || work(&keys));
        progress.inc(keys.len() as u64);
    }
    watch.nanoseconds()
}

pub fn run(choice: Choice, need: Need) -> Result<Measurement> {
    let (name, items) = (choice.name(), need.items as u64);
    let mut filter = choice.builder(need).build().with_context(|| format!("cannot build the {name} filter"))?;
    let mut inserted = Ok(());
    let insert = |keys: &[u64]| inserted = inserted.and_then(|()| filter.insert_many(keys));
    let insert_ns = timed(format!("{name}: inserting"), need.items, |n| n, insert);
    inserted?;

    let (mut found, mut wrong, mut lost) = (vec![false; STEP], 0, false);
    let absent = (10_000.0 / need.rate).clamp(1e6, 2e7) as usize;
    let count_wrong = |keys: &[u64]| wrong += filter.contains_iter(keys).filter(|&found| found).count();
    timed(format!("{name}: measuring the rate"), absent, |n| items + n, count_wrong);

    let (lookups, half_present) = (32 * STEP, |n: u64| n.stable_hash(1) % (2 * items));
    let together = |keys: &[u64]| filter.contains_many(keys, black_box(&mut found));
    let batch_lookup_ns = timed(format!("{name}: batch lookups"), lookups, half_present, together);
    let singly = |keys: &[u64]| keys.iter().for_each(|&key| lost |= !filter.contains(key) & (key < items));
    let single_lookup_ns = timed(format!("{name}: single lookups"), lookups, |n| half_present(!n), singly);
    ensure!(!lost, "the {name} filter lost a key; please report this");
    let rate = wrong as f64 / absent as f64;
    Ok(Measurement { size_in_bytes: filter.size_in_bytes() as u64, rate, insert_ns, batch_lookup_ns, single_lookup_ns })
}
