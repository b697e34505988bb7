//! The server's configuration: the defaults and limits that new filters get.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// One integer that CONFIG SET can change, under the prefix `coucal.`.
pub struct Parameter {
    pub name: &'static str,
    pub default: i64,
    pub range: RangeInclusive<i64>,
    pub value: AtomicI64,
}

impl Parameter {
    const fn new(name: &'static str, default: i64, range: RangeInclusive<i64>) -> Self {
        Self { name, default, range, value: AtomicI64::new(default) }
    }

    /// A replayed command must do the same everywhere, so it never sees the local value.
    pub fn get(&self, replay: bool) -> i64 {
        if replay { self.default } else { self.value.load(Relaxed) }
    }
}

pub static CAPACITY: Parameter = Parameter::new("cf-initial-size", 1024, 2..=1 << 30);
pub static BUCKET_SIZE: Parameter = Parameter::new("cf-bucket-size", 2, 1..=255);
pub static MAX_ITERATIONS: Parameter = Parameter::new("cf-max-iterations", 20, 1..=65535);
pub static EXPANSION: Parameter = Parameter::new("cf-expansion-factor", 1, 0..=32768);
pub static MAX_FILTERS: Parameter = Parameter::new("cf-max-expansions", 32, 1..=65536);
/// Bytes for one filter, where 0 is no limit. The default is the longest payload that RESTORE takes by default.
pub static MEMORY_LIMIT: Parameter = Parameter::new("memory-limit", 512 << 20, 0..=i64::MAX);

pub const ALL: [&Parameter; 6] = [&CAPACITY, &BUCKET_SIZE, &MAX_ITERATIONS, &EXPANSION, &MAX_FILTERS, &MEMORY_LIMIT];

/// The memory limit that a command must keep to. What a primary has accepted is never refused.
pub fn memory_limit(replay: bool) -> Option<i64> {
    Some(MEMORY_LIMIT.get(false)).filter(|&limit| limit != 0 && !replay)
}
