//! The keys that all benchmarks share.

use coucal::Key;

/// The false-positive rate of every benchmark that names no other.
pub const RATE: f64 = 0.001;

/// Key number `n`. Distinct numbers give distinct keys, since each step can be undone.
pub fn id(n: u64) -> u64 {
    let mixed = n.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    mixed ^ mixed >> 29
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
