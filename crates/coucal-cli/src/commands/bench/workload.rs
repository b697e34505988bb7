//! The keys and queries of a benchmark.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use coucal::{Key, KeyType};

use crate::input::{KeyReader, Lists, Purpose, ReadOptions};
use crate::report;

/// Enough to measure a rate of 0.1% within a few percent.
const ABSENT_KEYS: usize = 1 << 20;

pub struct Workload<K> {
    pub description: String,
    /// Distinct keys to insert.
    pub keys: Vec<K>,
    /// Keys that are not among them.
    pub absent: Vec<K>,
    /// An unpredictable mix of both.
    pub queries: Vec<K>,
}

impl<K: Clone> Workload<K> {
    fn new(description: String, keys: Vec<K>, absent: Vec<K>) -> Self {
        let query = |n: usize| {
            let (held, choice) = (n.stable_hash(1).is_multiple_of(2), n.stable_hash(2) as usize);
            if held { keys[choice % keys.len()].clone() } else { absent[choice % absent.len()].clone() }
        };
        let queries = (0..(2 * keys.len()).clamp(4096, 1 << 20)).map(query).collect();
        Self { description, keys, absent, queries }
    }
}

impl Workload<u64> {
    pub fn integers(items: usize) -> Result<Self> {
        let mut keys = Vec::new();
        keys.try_reserve_exact(items).with_context(|| format!("{} do not fit in memory", report::keys(items)))?;
        keys.extend(0..items as u64);
        Ok(Self::new("u64".to_owned(), keys, (items as u64..).take(ABSENT_KEYS).collect()))
    }
}

impl Workload<Vec<u8>> {
    /// The first `most` distinct lines of a list.
    pub fn lines(path: &Path, most: usize) -> Result<Self> {
        let (parser, mut seen, mut keys) = (KeyReader { key_type: KeyType::Text, seed: 0 }, HashSet::new(), Vec::new());
        let (purpose, options) =
            (Purpose::Change { tidies: false }, &ReadOptions { lines: true, ..Default::default() });
        let list = Lists { paths: &[path.to_owned()], options, purpose, shows_progress: true };
        list.for_each_block(&parser, &mut |block| {
            let new = block.records.iter().zip(&block.hashes).filter(|(_, hash)| seen.insert(hash.0));
            keys.extend(new.take(most - keys.len()).map(|(record, _)| record.to_vec()));
            Ok(keys.len() < most)
        })?;
        ensure!(!keys.is_empty(), "{} has no keys", path.display());
        // No line holds a line feed, so these are absent, and about as long as the real keys.
        let absent = |(n, key): (u32, &Vec<u8>)| {
            let [a, b, c, _] = n.to_le_bytes();
            [&key[..key.len().saturating_sub(4).min(200)], &[b'\n', a, b, c]].concat()
        };
        let absent = (0..).zip(keys.iter().cycle()).take(ABSENT_KEYS).map(absent).collect();
        Ok(Self::new(format!("lines of {}", path.display()), keys, absent))
    }
}
