//! The strongest rival: a split-block Bloom filter, as in Parquet, with every advantage that coucal has.
//!
//! It gets coucal's own hashing in vector lanes, huge pages, and batches that prefetch.

use coucal::Key;
use coucal_core::memory::{PREFETCH_ABOVE_BYTES, Words, prefetch};
use coucal_simd::SupportedBackend;
use coucal_simd::batch::Batch;

pub const NAME: &str = "split-block Bloom, prefetched";

/// What a split-block filter needs for a rate of 0.1%.
pub const BITS_PER_KEY: usize = 17;

/// Keys hashed at a time. One such run is scanned while the next is prefetched.
const RUN: usize = 64;

/// Parquet's eight multipliers. Each picks one bit in one word of a block.
const SALTS: [u32; 8] =
    [0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31];

type Block = [u32; 8];

pub struct SplitBlock {
    memory: Words,
    blocks: usize,
    backend: SupportedBackend,
}

#[inline(always)]
fn mask(hash: u64) -> Block {
    SALTS.map(|salt| 1 << ((hash as u32).wrapping_mul(salt) >> 27))
}

/// Calls `visit` with each key's position, block number and hash. The block was prefetched a run earlier.
#[inline(always)]
fn each<K: Key>(
    keys: &[K],
    first: *const Block,
    blocks: usize,
    backend: SupportedBackend,
    mut visit: impl FnMut(usize, usize, u64),
) {
    let fill = |start: usize, hashes: &mut [u64]| {
        keys.iter().skip(start + RUN).take(RUN).for_each(K::prefetch_key_bytes);
        hashes.iter_mut().zip(&keys[start..]).for_each(|(hash, key)| *hash = key.stable_hash(0));
    };
    let batch = K::in_place(keys, 0).unwrap_or(Batch::Keys { len: keys.len(), fill: &fill });
    let block_of = |hash: u64| (((hash >> 32) * blocks as u64) >> 32) as usize;
    let [mut current, mut next] = [&mut [0; RUN], &mut [0; RUN]];
    let mut count = backend.hashes(&batch, 0, current).len();
    if blocks * size_of::<Block>() > PREFETCH_ABOVE_BYTES {
        current[..count].iter().for_each(|&hash| prefetch(first.wrapping_add(block_of(hash))));
    }
    for start in (0..keys.len()).step_by(RUN) {
        let next_count = backend.hashes(&batch, start + count, next).len();
        if blocks * size_of::<Block>() > PREFETCH_ABOVE_BYTES {
            prefetch(keys.as_ptr().wrapping_add(start + 4 * RUN));
            for at in 0..count.min(RUN) {
                prefetch(first.wrapping_add(block_of(next[at])));
                visit(start + at, block_of(current[at]), current[at]);
            }
        } else {
            (start..).zip(&current[..count]).for_each(|(at, &hash)| visit(at, block_of(hash), hash));
        }
        (current, next, count) = (next, current, next_count);
    }
}

/// Runs `work` compiled for AVX2 if the CPU has it. The compiler turns each block into one vector.
#[inline(always)]
fn with_best_vectors(work: impl FnOnce()) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2(work: impl FnOnce()) {
            work();
        }
        // SAFETY: the CPU has AVX2.
        return unsafe { with_avx2(work) };
    }
    work();
}

impl SplitBlock {
    pub fn with_bits(bits: usize) -> Self {
        let blocks = bits.div_ceil(256).max(1);
        Self { memory: Words::zeroed(32 * (blocks as u64 + 1)).unwrap(), blocks, backend: SupportedBackend::detect() }
    }

    pub fn with_keys<K: Key>(keys: &[K]) -> Self {
        let mut filter = Self::with_bits(keys.len() * BITS_PER_KEY);
        filter.insert_many(keys);
        filter
    }

    pub fn clear(&mut self) {
        self.memory.0.fill(0);
    }

    pub fn insert_many<K: Key>(&mut self, keys: &[K]) {
        let (start, backend, blocks) = (self.aligned_start(), self.backend, self.blocks);
        let table: &mut [Block] = bytemuck::cast_slice_mut(&mut self.memory.0[start..][..4 * blocks]);
        with_best_vectors(
            #[inline(always)]
            || {
                each(
                    keys,
                    table.as_ptr(),
                    blocks,
                    backend,
                    #[inline(always)]
                    |_, block, hash| {
                        let (old, mask) = (table[block], mask(hash));
                        table[block] = std::array::from_fn(|word| old[word] | mask[word]);
                    },
                );
            },
        );
    }

    fn aligned_start(&self) -> usize {
        self.memory.0.as_ptr().addr().wrapping_neg() % size_of::<Block>() / 8
    }

    #[inline(always)]
    fn block(&self, hash: u64) -> &Block {
        let number = (((hash >> 32) * self.blocks as u64) >> 32) as usize;
        &bytemuck::cast_slice(&self.memory.0[self.aligned_start() + 4 * number..][..4])[0]
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        prefetch(self.block(hash));
    }

    #[inline(always)]
    pub fn contains(&self, hash: u64) -> bool {
        let (block, mut missing) = (self.block(hash), 0);
        with_best_vectors(
            #[inline(always)]
            || missing = block.iter().zip(mask(hash)).fold(0, |missing, (word, bit)| missing | bit & !word),
        );
        missing == 0
    }

    pub fn size_in_bytes(&self) -> usize {
        self.blocks * size_of::<Block>()
    }

    pub fn contains_many<K: Key>(&self, keys: &[K], found: &mut [bool]) {
        let table: &[Block] = bytemuck::cast_slice(&self.memory.0[self.aligned_start()..][..4 * self.blocks]);
        assert_eq!(keys.len(), found.len());
        with_best_vectors(
            #[inline(always)]
            || {
                each(
                    keys,
                    table.as_ptr(),
                    self.blocks,
                    self.backend,
                    #[inline(always)]
                    |at, block, hash| {
                        // SAFETY: `each` gives positions of keys, and block numbers below the count that it was given.
                        let (answer, block) = unsafe { (found.get_unchecked_mut(at), table.get_unchecked(block)) };
                        *answer =
                            block.iter().zip(mask(hash)).fold(0, |missing, (word, bit)| missing | bit & !word) == 0;
                    },
                );
            },
        );
    }
}
