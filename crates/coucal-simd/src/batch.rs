//! A slice of keys with its type erased, and the scalar pipeline that walks it.

use coucal_core::memory::stays_in_cache;

use crate::hash;
use crate::hashing::widened;

/// Keys hashed at a time, and so how far prefetches run ahead of their use.
pub const BLOCK: usize = 32;

/// The keys of one batch call.
#[derive(Clone, Copy)]
pub enum Batch<'a> {
    /// 64-bit integers, still to be hashed.
    Words {
        /// The keys.
        words: &'a [u64],
        /// The filter's seed.
        seed: u64,
    },
    /// 32-bit integers, still to be widened and hashed.
    HalfWords {
        /// The keys.
        halves: &'a [u32],
        /// The top bit if they are signed, and otherwise zero.
        sign_bit: u32,
        /// The filter's seed.
        seed: u64,
    },
    /// Keys of 16 bytes, such as UUIDs, still to be hashed.
    DoubleWords {
        /// The keys.
        keys: &'a [[u8; 16]],
        /// The filter's seed.
        seed: u64,
    },
    /// Finished hashes.
    Hashes(&'a [u64]),
    /// Any other keys.
    Keys {
        /// How many there are.
        len: usize,
        /// Fills a slice with the hashes of the keys from a position on.
        fill: &'a dyn Fn(usize, &mut [u64]),
    },
}

impl Batch<'_> {
    /// The number of keys.
    #[inline]
    pub fn len(&self) -> usize {
        match *self {
            Self::Words { words, .. } | Self::Hashes(words) => words.len(),
            Self::HalfWords { halves, .. } => halves.len(),
            Self::DoubleWords { keys, .. } => keys.len(),
            Self::Keys { len, .. } => len,
        }
    }

    /// Whether there are no keys.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Writes the hashes of the keys from `start` on into `buffer`, and returns the part filled.
    pub fn hashes<'b>(&self, start: usize, buffer: &'b mut [u64]) -> &'b [u64] {
        let count = buffer.len().min(self.len() - start);
        let hashes = &mut buffer[..count];
        match *self {
            Self::Words { words, seed } => {
                for (hash, word) in hashes.iter_mut().zip(&words[start..]) {
                    *hash = hash::of_word(*word, seed);
                }
            }
            Self::HalfWords { halves, sign_bit, seed } => {
                for (hash, half) in hashes.iter_mut().zip(halves[start..].chunks_exact(1)) {
                    *hash = hash::of_word(widened(half, sign_bit), seed);
                }
            }
            Self::DoubleWords { keys, seed } => {
                for (hash, key) in hashes.iter_mut().zip(&keys[start..]) {
                    *hash = hash::of_fixed_bytes(key, seed);
                }
            }
            Self::Hashes(all) => hashes.copy_from_slice(&all[start..start + count]),
            Self::Keys { fill, .. } => fill(start, hashes),
        }
        hashes
    }

    /// [`hashes`](Self::hashes), which are also handed to `prefetch` if the table `is_large`. This is how keys that do
    /// not fill a block wait for memory together: all are prefetched before the first is looked up.
    #[inline(always)]
    pub fn prefetched<'b>(
        &self,
        start: usize,
        buffer: &'b mut [u64],
        is_large: bool,
        prefetch: impl Fn(u64),
    ) -> &'b [u64] {
        let hashes = self.hashes(start, buffer);
        if is_large {
            hashes.iter().for_each(|&hash| prefetch(hash));
        }
        hashes
    }

    /// Calls `apply` with each key's position and hash, in order, until it fails.
    ///
    /// `prefetch` sees each hash a block earlier, if `table_bytes` is large enough for that to pay.
    /// An error comes with the position of the key that caused it.
    #[inline(always)]
    pub fn try_each<S, E>(
        &self,
        state: &mut S,
        table_bytes: usize,
        prefetch: impl Fn(&S, u64),
        mut apply: impl FnMut(&mut S, usize, u64) -> Result<(), E>,
    ) -> Result<(), (usize, E)> {
        let prefetching = !stays_in_cache(table_bytes);
        let [mut current, mut next] = [&mut [0; BLOCK], &mut [0; BLOCK]];
        let mut count = self.prefetched(0, current, prefetching, |hash| prefetch(state, hash)).len();
        for start in (0..self.len()).step_by(BLOCK) {
            let ahead = self.hashes(start + count, next);
            let to_prefetch = if prefetching { ahead } else { &[] };
            for (i, &hash) in current[..count].iter().enumerate() {
                if let Some(&later) = to_prefetch.get(i) {
                    prefetch(state, later);
                }
                apply(state, start + i, hash).map_err(|error| (start + i, error))?;
            }
            count = ahead.len();
            core::mem::swap(&mut current, &mut next);
        }
        Ok(())
    }

    /// [`try_each`](Self::try_each) for work that cannot fail.
    #[inline(always)]
    pub fn each<S>(
        &self,
        state: &mut S,
        table_bytes: usize,
        prefetch: impl Fn(&S, u64),
        mut apply: impl FnMut(&mut S, usize, u64),
    ) {
        let Ok(()) = self.try_each(state, table_bytes, prefetch, |state, at, hash| {
            apply(state, at, hash);
            Ok::<(), core::convert::Infallible>(())
        });
    }
}
