//! The Bloom filter and the map, each beside its best-known rival.

use std::collections::HashMap;

use anyhow::Result;
use coucal::{BloomFilter, CuckooMap};
use coucal_benches::jobs::{Lookup, lookups, one_by_one, share_found};
use coucal_benches::report;
use coucal_benches::{id, query_numbers};

use crate::entrants;

pub fn bloom() -> Result<()> {
    for (size, rate) in [(120_000, 0.01), (120_000, 0.001), (62_000_000, 0.01), (62_000_000, 0.001)] {
        let keys: Vec<u64> = (0..size as u64).map(id).collect();
        let mut ours = BloomFilter::new(size, rate)?;
        ours.insert_many(&keys);
        let theirs = entrants::fastbloom(&keys, rate);
        let ways: [(&str, usize, Lookup<'_, u64>); 3] = [
            ("BloomFilter, batch", ours.size_in_bytes(), Box::new(|keys, found| ours.contains_many(keys, found))),
            (
                "BloomFilter, single",
                ours.size_in_bytes(),
                Box::new(|keys, found| one_by_one(keys, found, |key| ours.contains(key))),
            ),
            ("fastbloom", theirs.bytes, theirs.lookup),
        ];
        let queries = [50, 100, 0].map(|present| query_numbers(size, 4 << 20, present).map(id).collect::<Vec<_>>());
        let times = queries.each_ref().map(|queries| lookups(queries, &ways.each_ref().map(|way| &way.2)));
        let rows = ways.iter().enumerate().map(|(i, (name, bytes, lookup))| {
            let [half, hits, misses] = times.each_ref().map(|times| format!("{:.1}", times[i]));
            let bits = format!("{:.2}", 8.0 * *bytes as f64 / size as f64);
            [name.to_string(), bits, report::percent(share_found(&queries[2], lookup)), half, hits, misses]
        });
        let header = ["filter", "bits/key", "measured rate", "half hits ns", "hits ns", "misses ns"];
        report::table(&format!("{size} u64 keys at rate {rate}"), header, rows);
    }
    Ok(())
}

pub fn map() {
    for size in [100_000, 1_000_000, 10_000_000] {
        let entries = || (0..size as u64).map(|number| (id(number), number));
        let [two, four] = [2, 4].map(|candidates| {
            let mut map = CuckooMap::builder().capacity(size).candidates(candidates).build().unwrap();
            map.extend(entries());
            map
        });
        let with_ahash: HashMap<u64, u64, ahash::RandomState> = entries().collect();
        let with_siphash: HashMap<u64, u64> = entries().collect();
        // HashMap fills seven eighths of its buckets, and each has a control byte.
        let std_bytes = with_ahash.capacity() / 7 * 8 * 17;
        let odd = |value: Option<&u64>| value.is_some_and(|value| value % 2 == 1);
        let ways: [(&str, usize, Lookup<'_, u64>); 4] = [
            (
                "CuckooMap",
                two.size_in_bytes(),
                Box::new(|keys, found| one_by_one(keys, found, |key| odd(two.get(key)))),
            ),
            (
                "CuckooMap, 4 candidates",
                four.size_in_bytes(),
                Box::new(|keys, found| one_by_one(keys, found, |key| odd(four.get(key)))),
            ),
            (
                "HashMap with ahash",
                std_bytes,
                Box::new(|keys, found| one_by_one(keys, found, |key| odd(with_ahash.get(key)))),
            ),
            (
                "HashMap with SipHash",
                std_bytes,
                Box::new(|keys, found| one_by_one(keys, found, |key| odd(with_siphash.get(key)))),
            ),
        ];
        let queries = [50, 100, 0].map(|present| query_numbers(size, 4 << 20, present).map(id).collect::<Vec<_>>());
        let times = queries.each_ref().map(|queries| lookups(queries, &ways.each_ref().map(|way| &way.2)));
        let rows = ways.iter().enumerate().map(|(i, (name, bytes, _))| {
            let [half, hits, misses] = times.each_ref().map(|times| format!("{:.1}", times[i]));
            [name.to_string(), format!("{:.2}", *bytes as f64 / size as f64), half, hits, misses]
        });
        let header = ["map", "bytes/entry", "half hits ns", "hits ns", "misses ns"];
        report::table(
            &format!("{size} entries of u64 to u64, pre-sized; the maps hash with ahash or SipHash"),
            header,
            rows,
        );
    }
}
