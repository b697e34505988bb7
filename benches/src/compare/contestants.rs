//! The fastest way to use each filter when keys come one or a few at a time.

use coucal::{Filter, Hashed, Key};

use crate::entrants::Sbbf;
use crate::split_block::SplitBlock;

/// A full filter, and the fastest ways to use it.
pub trait Contestant {
    type Started;

    fn bytes(&self) -> usize;
    fn contains(&self, key: u64) -> bool;
    /// Does all that can be done before the answer is needed.
    fn start(&self, key: u64) -> Self::Started;
    fn finish(&self, started: Self::Started) -> bool;
    fn call(&self, keys: &[u64], found: &mut [bool]);
}

pub struct Ours<F>(pub F);

impl<F: Filter> Contestant for Ours<F> {
    type Started = Hashed<u64>;

    fn bytes(&self) -> usize {
        self.0.size_in_bytes()
    }

    #[inline(always)]
    fn contains(&self, key: u64) -> bool {
        self.0.contains(key)
    }

    #[inline(always)]
    fn start(&self, key: u64) -> Hashed<u64> {
        let key = self.0.hash_key(key);
        self.0.prefetch(key);
        key
    }

    #[inline(always)]
    fn finish(&self, key: Hashed<u64>) -> bool {
        self.0.contains(key)
    }

    #[inline(always)]
    fn call(&self, keys: &[u64], found: &mut [bool]) {
        self.0.contains_many(keys, found);
    }
}

/// Another filter, which takes hashes. It is hashed for early, and prefetched if its memory can be found.
pub struct Rival<F> {
    pub filter: F,
    pub bytes: usize,
}

pub trait TakesHashes {
    fn holds(&self, hash: u64) -> bool;
    fn prefetch(&self, _hash: u64) {}

    /// A call of many keys, if it has a better way than prefetching all of them and then looking them up.
    fn long_call(&self, _keys: &[u64], _found: &mut [bool]) -> Option<()> {
        None
    }
}

impl TakesHashes for qfilter::Filter {
    #[inline(always)]
    fn holds(&self, hash: u64) -> bool {
        self.contains_fingerprint(hash)
    }
}

impl TakesHashes for fastbloom::BloomFilter {
    #[inline(always)]
    fn holds(&self, hash: u64) -> bool {
        self.contains_hash(hash)
    }
}

impl TakesHashes for Sbbf {
    #[inline(always)]
    fn holds(&self, hash: u64) -> bool {
        self.contains(hash)
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        self.prefetch(hash);
    }
}

impl TakesHashes for SplitBlock {
    #[inline(always)]
    fn holds(&self, hash: u64) -> bool {
        self.contains(hash)
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        self.prefetch(hash);
    }

    fn long_call(&self, keys: &[u64], found: &mut [bool]) -> Option<()> {
        (keys.len() >= 16).then(|| self.contains_many(keys, found))
    }
}

impl<F: TakesHashes> Contestant for Rival<F> {
    type Started = u64;

    fn bytes(&self) -> usize {
        self.bytes
    }

    #[inline(always)]
    fn contains(&self, key: u64) -> bool {
        self.filter.holds(key.stable_hash(0))
    }

    #[inline(always)]
    fn start(&self, key: u64) -> u64 {
        let hash = key.stable_hash(0);
        self.filter.prefetch(hash);
        hash
    }

    #[inline(always)]
    fn finish(&self, hash: u64) -> bool {
        self.filter.holds(hash)
    }

    #[inline(always)]
    fn call(&self, keys: &[u64], found: &mut [bool]) {
        if self.filter.long_call(keys, found).is_none() {
            for (keys, found) in keys.chunks(64).zip(found.chunks_mut(64)) {
                let mut hashes = [0; 64];
                hashes.iter_mut().zip(keys).for_each(|(hash, &key)| *hash = self.start(key));
                found.iter_mut().zip(&hashes).for_each(|(found, &hash)| *found = self.finish(hash));
            }
        }
    }
}
