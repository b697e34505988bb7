//! The keys, jobs and reports that all benchmarks share.

pub mod jobs;
pub mod report;

use coucal::Key;

/// The false-positive rate of every benchmark that names no other.
pub const RATE: f64 = 0.001;

/// Key number `n`. Distinct numbers give distinct keys, since each step can be undone.
pub fn id(n: u64) -> u64 {
    let mixed = n.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    mixed ^ mixed >> 29
}

/// Keys number 0 to `count`.
pub fn ids(count: usize) -> Vec<u64> {
    (0..count as u64).map(id).collect()
}

/// Queries to a filter that holds [`ids`], half of them present. A large filter gets more, so that they miss the cache.
pub fn half_present(held: usize) -> Vec<u64> {
    query_numbers(held, if held > 5_000_000 { 8 << 20 } else { 1 << 20 }, 50).map(id).collect()
}

/// Key number `n` as a 60-byte URL.
pub fn url(n: u64) -> String {
    format!("https://static.example.com/assets/pictures/{:016x}/", id(n))
}

/// The numbers of `count` queries to a filter that holds keys `0..held`. Each is of a held key
/// with a chance of `percent_present`, so no branch predictor can learn the answers.
pub fn query_numbers(held: usize, count: usize, percent_present: u64) -> impl Iterator<Item = u64> {
    let held = held as u64;
    (0..count as u64)
        .map(move |i| if i.stable_hash(1) % 100 < percent_present { i.stable_hash(2) % held } else { held + i })
}
