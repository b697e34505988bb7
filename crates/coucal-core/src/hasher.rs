//! The choice between the stable hash and a caller's `BuildHasher`.

use core::hash::{BuildHasher, Hash};

use crate::batch::{BLOCK, Batch};
use crate::key::Key;

/// The default hasher: seeded XXH3-64 over a [`Key`], the same on every CPU and in every release.
///
/// Only filters that use it can be saved or merged.
///
/// ```
/// let filter: coucal::CuckooFilter<coucal::Stable> = coucal::CuckooFilter::new(100, 0.01)?;
/// assert!(filter.to_bytes().len() > filter.size_in_bytes());
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stable;

/// Says that a filter with this hasher takes keys of type `K`.
///
/// [`Stable`] takes every [`Key`], and a `BuildHasher` takes everything that implements `Hash`.
/// The trait is sealed; name it only to write code that is generic over hashers.
///
/// ```
/// use coucal::{CuckooFilter, KeyHasher};
///
/// fn blocked<H: KeyHasher<u32>>(list: &CuckooFilter<H>, id: u32) -> bool {
///     list.contains(id)
/// }
/// assert!(!blocked(&CuckooFilter::new(100, 0.01)?, 7));
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "a filter with the hasher `{Self}` cannot take `{K}` as a key",
    note = "the default hasher needs `coucal::Key`; for a type that only implements `Hash`, build the filter with `.hasher(..)`"
)]
pub trait KeyHasher<K>: Hashing<K> {}

impl<K, H: Hashing<K>> KeyHasher<K> for H {}

/// The working half of [`KeyHasher`]. `coucal` does not export it, which seals that trait.
pub trait Hashing<K> {
    /// Hashes one key.
    fn hash_key(&self, key: &K, seed: u64) -> u64;

    /// The keys as a batch that needs no callback, if they lie in memory as 64-bit words.
    fn in_place(keys: &[K], seed: u64) -> Option<Batch<'_>>;

    /// Starts loading whatever hashing the key will read.
    #[inline(always)]
    fn prefetch(_key: &K) {}

    /// Runs `work` on the keys as a [`Batch`], so that `work` is compiled once for all key types.
    #[inline]
    fn with_batch<R>(&self, keys: &[K], seed: u64, work: impl FnOnce(Batch<'_>) -> R) -> R {
        let fill = |start: usize, hashes: &mut [u64]| {
            let mut later = keys.get(start + BLOCK..).unwrap_or_default().iter();
            for (hash, key) in hashes.iter_mut().zip(&keys[start..]) {
                if let Some(later) = later.next() {
                    Self::prefetch(later);
                }
                *hash = self.hash_key(key, seed);
            }
        };
        let len = keys.len();
        work(Self::in_place(keys, seed).unwrap_or(Batch::Keys { len, fill: &fill }))
    }
}

impl<K: Key> Hashing<K> for Stable {
    #[inline(always)]
    fn hash_key(&self, key: &K, seed: u64) -> u64 {
        key.stable_hash(seed)
    }

    #[inline]
    fn in_place(keys: &[K], seed: u64) -> Option<Batch<'_>> {
        K::in_place(keys, seed)
    }

    #[inline(always)]
    fn prefetch(key: &K) {
        key.prefetch_key_bytes();
    }
}

impl<K: Hash, S: BuildHasher> Hashing<K> for S {
    /// Mixes the hasher's output again: many fast hashers leave some of their 64 bits weak.
    #[inline]
    fn hash_key(&self, key: &K, seed: u64) -> u64 {
        self.hash_one(key).stable_hash(seed)
    }

    #[inline]
    fn in_place(_keys: &[K], _seed: u64) -> Option<Batch<'_>> {
        None
    }
}
