//! The growing filter on its way from 1,000 keys to 10 million.

use anyhow::Result;
use coucal::{GrowingFilter, Layout};
use coucal_benches::{RATE, id, query_numbers};

use crate::timing::{self, Lookup, one_by_one, share_found};
use crate::{entrants, report};

const KEYS: usize = 10_000_000;

fn rate(filter: &GrowingFilter, absent: &[u64]) -> f64 {
    share_found(
        absent,
        &(Box::new(|keys: &[u64], found: &mut [bool]| filter.contains_many(keys, found)) as Lookup<'_, u64>),
    )
}

pub fn run() -> Result<()> {
    let absent: Vec<u64> = query_numbers(KEYS, 4 << 20, 0).map(id).collect();
    let mut grown = Vec::new();
    for layout in [Layout::Packed, Layout::SemiSorted] {
        let mut filter = GrowingFilter::builder().capacity(1000).false_positive_rate(RATE).layout(layout).build()?;
        let mut rows = Vec::new();
        for keys in 1..=KEYS {
            let (layers, before) = (filter.layers(), filter.size_in_bytes());
            filter.insert(id(keys as u64 - 1))?;
            if filter.layers() > layers || keys == KEYS {
                let [before, after] =
                    [before, filter.size_in_bytes()].map(|bytes| format!("{:.1}", 8.0 * bytes as f64 / keys as f64));
                rows.push([
                    keys.to_string(),
                    filter.layers().to_string(),
                    before,
                    after,
                    report::percent(rate(&filter, &absent)),
                ]);
            }
        }
        let header = ["keys", "layers", "bits/key before", "bits/key after", "measured rate"];
        report::table(&format!("{layout}, as each layer is added"), header, rows);
        grown.push(filter);
    }

    let mut peer = entrants::scalable::<u64>(1000);
    (0..KEYS as u64).for_each(|number| peer.insert(&id(number)));
    let ways: [(&str, usize, Lookup<'_, u64>); 4] = [
        ("coucal packed, batch", grown[0].size_in_bytes(), Box::new(|keys, found| grown[0].contains_many(keys, found))),
        (
            "coucal semi-sorted, batch",
            grown[1].size_in_bytes(),
            Box::new(|keys, found| grown[1].contains_many(keys, found)),
        ),
        (
            "coucal packed, single",
            grown[0].size_in_bytes(),
            Box::new(|keys, found| one_by_one(keys, found, |key| grown[0].contains(key))),
        ),
        (
            "scalable_cuckoo_filter",
            peer.bits() as usize / 8,
            Box::new(|keys, found| one_by_one(keys, found, |key| peer.contains(key))),
        ),
    ];
    let queries: Vec<u64> = query_numbers(KEYS, 1 << 19, 50).map(id).collect();
    let times = timing::lookups(&queries, &ways.each_ref().map(|way| &way.2));
    let rows = ways.iter().zip(&times).map(|((name, bytes, lookup), time)| {
        let bits = 8.0 * *bytes as f64 / KEYS as f64;
        [name.to_string(), format!("{bits:.1}"), report::percent(share_found(&absent, lookup)), format!("{time:.1}")]
    });
    report::table(
        "10M u64 keys, half of the queries present",
        ["filter", "bits/key", "measured rate", "lookup ns"],
        rows,
    );
    report::ratio("batch lookup, speed over scalable_cuckoo_filter", times[3] / times[0]);
    Ok(())
}
