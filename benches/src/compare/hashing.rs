//! One hash for every filter: XXH3-64 of the key's bytes, computed inside the timed loop.

use std::hash::{Hash, Hasher};

use coucal::Key;
use xxhash_rust::xxh3::xxh3_64;

/// A key that coucal and the other filters hash to the same value.
pub trait SharedKey: Key + Hash + Copy {}

impl SharedKey for u64 {}
impl SharedKey for Text<'_> {}

/// A string without the terminator that `str` adds when it is hashed.
#[derive(Clone, Copy)]
pub struct Text<'a>(pub &'a str);

impl Key for Text<'_> {
    #[inline(always)]
    fn stable_hash(&self, seed: u64) -> u64 {
        self.0.stable_hash(seed)
    }

    #[inline(always)]
    fn prefetch_key_bytes(&self) {
        self.0.prefetch_key_bytes();
    }
}

impl Hash for Text<'_> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write(self.0.as_bytes());
    }
}

/// Hashes only the last thing written, in one shot. Keys and the peers' fingerprints are each
/// written whole, so a length prefix costs a peer nothing.
#[derive(Clone, Copy, Default)]
pub struct Xxh3(u64);

impl Hasher for Xxh3 {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        self.0 = xxh3_64(bytes);
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0
    }
}
