//! The first stage of every batch: hashing a block of keys, in lanes if they are numbers or have 16 bytes.

use coucal_core::memory::prefetch;

use crate::backend::SupportedBackend;
use crate::batch::{BLOCK, Batch};
use crate::hash;
use crate::lanes::{Job, Lanes};

/// The position of each vector in a block of `N` keys.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn vectors<V: Lanes, const N: usize>() -> impl Iterator<Item = usize> {
    (0..N / V::COUNT).map(|vector| vector * V::COUNT)
}

/// Starts loading the keys a few blocks after these. The CPU's own prefetcher falls behind when it is busy with buckets.
#[cfg_attr(optimised, inline(always))]
pub fn prefetch_later_keys<K>(keys: &[K]) {
    let later = keys.as_ptr().wrapping_add(4 * BLOCK).cast::<u8>();
    (0..size_of_val(keys)).step_by(64).for_each(|at| prefetch(later.wrapping_add(at)));
}

#[repr(align(64))]
pub(crate) struct Buffer<const N: usize>(pub(crate) [u64; N]);

/// A vector of 32-bit keys as 64-bit ones.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn widened<V: Lanes>(halves: &[u32], sign_bit: u32) -> V {
    let (halves, sign_bit) = (&halves[..V::COUNT], V::splat(sign_bit.into()));
    V::from_fn(|lane| halves[lane].into()).xor(sign_bit).sub(sign_bit)
}

/// The hashes of the `N` keys from `start` on.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn hash_block<'a, V: Lanes, const N: usize>(
    batch: Batch<'a>,
    start: usize,
    Buffer(buffer): &'a mut Buffer<N>,
) -> &'a [u64] {
    match batch {
        Batch::Words { words, seed } => {
            let (words, seed_mask) = (&words[start..start + N], hash::seed_mask(seed));
            prefetch_later_keys(words);
            for at in vectors::<V::Hashing, N>() {
                hash::begin(V::Hashing::load(&words[at..]), seed_mask).store(&mut buffer[at..]);
            }
        }
        Batch::HalfWords { halves, sign_bit, seed } => {
            let (halves, seed_mask) = (&halves[start..start + N], hash::seed_mask(seed));
            prefetch_later_keys(halves);
            for at in vectors::<V::Hashing, N>() {
                let words: V::Hashing = widened(&halves[at..], sign_bit);
                hash::begin(words, seed_mask).store(&mut buffer[at..]);
            }
        }
        Batch::DoubleWords { keys, seed } => {
            let keys = &keys[start..start + N];
            prefetch_later_keys(keys);
            for at in vectors::<V::Hashing, N>() {
                hash::of_double_words::<V::Hashing>(&keys[at..], seed).store(&mut buffer[at..]);
            }
            return buffer;
        }
        Batch::Hashes(hashes) => return &hashes[start..start + N],
        Batch::Keys { fill, .. } => {
            fill(start, buffer);
            return buffer;
        }
    }
    for at in vectors::<V::Hashing, N>() {
        hash::finish(V::Hashing::load(&buffer[at..])).store(&mut buffer[at..]);
    }
    buffer
}

struct BlockJob<'a, const N: usize> {
    batch: &'a Batch<'a>,
    start: usize,
    buffer: &'a mut Buffer<N>,
}

impl<const N: usize> Job for BlockJob<'_, N> {
    type Output = ();

    #[cfg_attr(optimised, inline(always))]
    fn run<V: Lanes>(self) {
        match *self.batch {
            Batch::Hashes(hashes) => self.buffer.0.copy_from_slice(&hashes[self.start..][..N]),
            batch => _ = hash_block::<V, N>(batch, self.start, self.buffer),
        }
    }
}

/// [`hash_block`] as a call, which always fills the buffer. A copy in each scan would take long to compile.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn hash_block_out_of_line<'a, V: Lanes, const N: usize>(
    batch: Batch<'_>,
    start: usize,
    buffer: &'a mut Buffer<N>,
) -> &'a [u64] {
    match batch {
        Batch::Keys { fill, .. } => fill(start, &mut buffer.0),
        batch => V::Hashing::run_out_of_line(BlockJob { batch: &batch, start, buffer }),
    }
    &buffer.0
}

struct HashJob<'a> {
    words: &'a [u64],
    seed: u64,
    hashes: &'a mut [u64],
}

impl Job for HashJob<'_> {
    type Output = ();

    #[cfg_attr(optimised, inline(always))]
    fn run<V: Lanes>(self) {
        let (whole, seed_mask) = (self.words.len() / V::Hashing::COUNT * V::Hashing::COUNT, hash::seed_mask(self.seed));
        for (words, hashes) in
            self.words.chunks_exact(V::Hashing::COUNT).zip(self.hashes.chunks_exact_mut(V::Hashing::COUNT))
        {
            hash::finish(hash::begin(V::Hashing::load(words), seed_mask)).store(hashes);
        }
        for (&word, hash) in self.words[whole..].iter().zip(&mut self.hashes[whole..]) {
            *hash = hash::of_word(word, self.seed);
        }
    }
}

impl SupportedBackend {
    /// [`Batch::hashes`], with numbers hashed in this backend's lanes.
    pub fn hashes<'b>(self, batch: &Batch<'_>, start: usize, buffer: &'b mut [u64]) -> &'b [u64] {
        let Batch::Words { words, seed } = *batch else { return batch.hashes(start, buffer) };
        let count = buffer.len().min(words.len() - start);
        self.run(HashJob { words: &words[start..start + count], seed, hashes: &mut buffer[..count] });
        &buffer[..count]
    }
}
