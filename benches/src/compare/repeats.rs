//! Inserts of keys that repeat, beside inserts of distinct keys.

use anyhow::Result;
use coucal::{AnyBuilder, AnyFilter, Filter, FilterKind, FilterMut, Key};
use coucal_benches::{RATE, id, ids, report};
use coucal_timing::{Job, medians};

const INSERTS: usize = 1_000_000;

/// Key number `n` comes about `1 / n` times as often as the first, of a million different keys.
fn zipf() -> Vec<u64> {
    let uniform = |draw: u64| draw.stable_hash(1) as f64 / u64::MAX as f64;
    (0..INSERTS as u64).map(|draw| id((INSERTS as f64).powf(uniform(draw)) as u64)).collect()
}

fn filled(kind: FilterKind, capacity: usize, keys: &[u64]) -> AnyFilter {
    let capacity = if kind.can_grow() { 1000 } else { capacity };
    let mut filter = AnyBuilder::new(kind).capacity(capacity).false_positive_rate(RATE).build().unwrap();
    filter.insert_many(keys).unwrap();
    filter
}

pub fn run() -> Result<()> {
    let half = ids(INSERTS / 2);
    let inputs = [
        ("distinct", ids(INSERTS)),
        ("each twice, far apart", half.repeat(2)),
        ("each twice, side by side", half.iter().flat_map(|&key| [key; 2]).collect()),
        ("Zipf", zipf()),
        ("one key", vec![7; INSERTS]),
        ("one key, 10M times", vec![7; 10 * INSERTS]),
    ];
    for &kind in FilterKind::ALL.iter().filter(|kind| kind.can_remove()) {
        let mut jobs = inputs.each_ref().map(|(_, keys)| -> Job<'_> {
            Box::new(move |_, watch| drop(watch.time(keys.len(), || filled(kind, keys.len(), keys))))
        });
        let times = medians(11, &mut jobs);
        let size = |keys: &[u64]| filled(kind, keys.len(), keys).size_in_bytes();
        let distinct_size = size(&inputs[0].1);
        let rows = inputs.iter().zip(&times).map(|((name, keys), time)| {
            let (bytes, empty_bytes) = (size(keys), filled(kind, keys.len(), &[]).size_in_bytes());
            [
                name.to_string(),
                format!("{time:.1}"),
                format!("{:.2}", time / times[0]),
                report::number(bytes - empty_bytes),
                format!("{:.2}", (bytes * INSERTS) as f64 / (distinct_size * keys.len()) as f64),
            ]
        });
        let header = ["keys", "ns an insert", "time over distinct", "bytes added", "memory an insert over distinct"];
        report::table(&format!("1M inserts in one batch, {kind}"), header, rows);
    }
    Ok(())
}
