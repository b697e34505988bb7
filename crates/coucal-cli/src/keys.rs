//! From lines to the hashes of the keys that they spell.

use std::net::IpAddr;
use std::str::FromStr;

use anyhow::{Context, Result};
use coucal::{Filter, Key, KeyType, Prehashed};

use crate::lines::{Line, Lines};
use crate::report;

/// How a filter reads and hashes lines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct KeyParser {
    pub key_type: KeyType,
    pub seed: u64,
}

impl KeyParser {
    pub fn of(filter: &impl Filter) -> Self {
        Self { key_type: filter.key_type(), seed: filter.seed() }
    }

    fn parsed<K: FromStr + Key>(self, bytes: &[u8]) -> Option<u64> {
        Some(str::from_utf8(bytes).ok()?.parse::<K>().ok()?.stable_hash(self.seed))
    }

    /// Appends each line's hash, up to the first line that is not a key of this type.
    pub fn hash(self, list: &str, lines: &[Line<'_>], hashes: &mut Vec<Prehashed>) -> Result<()> {
        hashes.try_reserve(lines.len()).context("the keys do not fit in memory; build shards and merge them")?;
        for line in lines {
            let (hash, expected) = match self.key_type {
                KeyType::U64 => (self.parsed::<u64>(line.bytes), "a whole number from 0 to 18446744073709551615"),
                KeyType::Ip => (self.parsed::<IpAddr>(line.bytes), "an IPv4 or IPv6 address"),
                _ => (Some(line.bytes.stable_hash(self.seed)), "text"),
            };
            hashes.push(Prehashed(hash.with_context(|| {
                let start = String::from_utf8_lossy(&line.bytes[..line.bytes.len().min(60)]);
                format!("line {} of {list} is {start:?}, but key type {} needs {expected}", line.number, self.key_type)
            })?));
        }
        Ok(())
    }

    /// The hashes of a whole list, each once, in an order that does not depend on the list's.
    pub fn distinct(self, mut lines: Lines) -> Result<Vec<Prehashed>> {
        let (list, mut hashes) = (lines.name.clone(), Vec::new());
        lines.for_each_block(|lines| self.hash(&list, lines, &mut hashes))?;
        let progress = report::progress("finding repeats in", None);
        progress.set_position(size_of_val(hashes.as_slice()) as u64);
        // In plain order the keys would sweep the table from one end, and fill it unevenly.
        hashes.sort_unstable_by_key(|hash| hash.0.rotate_left(32));
        hashes.dedup();
        Ok(hashes)
    }
}
