//! A table in atomic words, and the counters that let readers trust a miss.
//!
//! A move copies an entry, bumps its fingerprint's counter, and only then clears the old slot. A
//! reader that saw the cleared slot therefore sees the counter change, and looks again. One that
//! read the counter after the bump sees the copy. Unlike a seqlock, a stalled writer delays nobody.

use alloc::boxed::Box;
use core::ops::ControlFlow;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use coucal_core::bits::{Bits, BitsMut};
use coucal_core::error::OutOfMemory;
use coucal_core::memory::{Words, prefetch};

use super::locks::AtomicU64;
use crate::format::Sink;

/// `STRIPES` is the number of counters. With more, a reader has to look again less often.
pub(crate) struct SharedBits<const STRIPES: usize = { if cfg!(loom) { 2 } else { 128 } }> {
    words: Box<[AtomicU64]>,
    stripes: Box<[AtomicU64; STRIPES]>,
}

impl<const STRIPES: usize> SharedBits<STRIPES> {
    /// Reuses the allocation wherever atomics are aligned like plain words.
    pub(crate) fn new(words: Words) -> Self {
        Self {
            words: words.0.into_iter().map(|word| AtomicU64::new(u64::from_le(word))).collect(),
            stripes: Box::new(core::array::from_fn(|_| AtomicU64::new(0))),
        }
    }

    pub(crate) fn into_words(self) -> Words {
        Words(self.words.into_iter().map(|word| word.into_inner().to_le()).collect())
    }

    /// A plain copy. The caller must keep writers out.
    pub(crate) fn to_words(&self) -> Result<Words, OutOfMemory> {
        let mut copy = Words::zeroed(8 * self.words.len() as u64)?;
        copy.0.iter_mut().zip(&self.words).for_each(|(plain, word)| *plain = word.load(Relaxed).to_le());
        Ok(copy)
    }

    pub(crate) fn size_in_bytes(&self) -> usize {
        8 * (self.words.len() + STRIPES)
    }

    /// Hands over the table's bytes, piece by piece. The caller must keep writers out.
    pub(crate) fn pieces(&self, sink: Sink<'_>) -> ControlFlow<()> {
        let mut buffer = [[0; 8]; 1024];
        self.words.chunks(buffer.len()).try_for_each(|piece| {
            buffer.iter_mut().zip(piece).for_each(|(bytes, word)| *bytes = word.load(Relaxed).to_le_bytes());
            sink(buffer[..piece.len()].as_flattened())
        })
    }

    #[inline(always)]
    pub(crate) fn stripe(&self, fingerprint: u32) -> &AtomicU64 {
        &self.stripes[fingerprint as usize % STRIPES]
    }

    /// Reads the two words from a given number on.
    ///
    /// A slot that straddles them may be read half written. That can only add a passing false
    /// positive: a slot being filled is not yet promised, and one being cleared was announced.
    #[inline(always)]
    pub(crate) fn pairs(&self) -> impl Fn(usize) -> [u64; 2] {
        let words = &*self.words;
        move |at| {
            let high = &words[at + 1];
            [words[at].load(Acquire), high.load(Acquire)]
        }
    }

    /// The counter that is bumped before a slot with this fingerprint is cleared.
    #[inline(always)]
    pub(crate) fn counter(&self, fingerprint: u32) -> u64 {
        self.stripe(fingerprint).load(Acquire)
    }

    /// Runs `scan` once, and says whether every entry with this fingerprint was sure to be seen.
    #[inline(always)]
    pub(crate) fn watch<T>(&self, fingerprint: u32, scan: impl FnOnce() -> T) -> (T, bool) {
        let before = self.counter(fingerprint);
        let seen = scan();
        (seen, self.stripe(fingerprint).load(Relaxed) == before)
    }
}

impl<const STRIPES: usize> Bits for SharedBits<STRIPES> {
    #[inline(always)]
    fn read(&self, bit: u64) -> u64 {
        let [low, high] = self.pairs()((bit / 64) as usize);
        ((u128::from(high) << 64 | u128::from(low)) >> (bit % 64)) as u64
    }

    #[inline(always)]
    fn prefetch(&self, bit: u64) {
        prefetch(self.words.as_ptr().wrapping_add((bit / 64) as usize));
    }

    /// The last word is loaded first, so that one bounds check serves all three.
    #[inline(always)]
    fn window(&self, byte: u64) -> u128 {
        let (at, shift) = ((byte / 8) as usize, byte % 8 * 8);
        let [high, middle, low] = [at + 2, at + 1, at].map(|at| u128::from(self.words[at].load(Acquire)));
        let halves = [(middle << 64 | low) >> shift, (high << 64 | middle) >> shift].map(|half| half as u64);
        u128::from(halves[1]) << 64 | u128::from(halves[0])
    }

    #[inline(always)]
    fn prefetch_window(&self, byte: u64) {
        let first = self.words.as_ptr().wrapping_add((byte / 8) as usize);
        prefetch(first);
        prefetch(first.wrapping_add(2));
    }
}

/// The right to write. There must be only one at a time, so a load and a store make an update.
pub(crate) struct Writer<'a, const STRIPES: usize>(pub(crate) &'a SharedBits<STRIPES>);

impl<const STRIPES: usize> Writer<'_, STRIPES> {
    pub(crate) fn clear(&mut self) {
        self.0.words.iter().for_each(|word| word.store(0, Release));
    }
}

impl<const STRIPES: usize> Bits for Writer<'_, STRIPES> {
    #[inline(always)]
    fn read(&self, bit: u64) -> u64 {
        self.0.read(bit)
    }

    #[inline(always)]
    fn prefetch(&self, bit: u64) {
        self.0.prefetch(bit);
    }
}

impl<const STRIPES: usize> BitsMut for Writer<'_, STRIPES> {
    #[inline(always)]
    fn flip(&mut self, bit: u64, mask: u64) {
        let wide = u128::from(mask) << (bit % 64);
        for (word, flips) in self.0.words[(bit / 64) as usize..].iter().zip([wide as u64, (wide >> 64) as u64]) {
            if flips != 0 {
                word.store(word.load(Relaxed) ^ flips, Release);
            }
        }
    }

    /// Removals are announced too: where two keys collide, either's slot may be the one cleared.
    #[inline(always)]
    fn before_clearing(&mut self, fingerprint: u32) {
        let stripe = self.0.stripe(fingerprint);
        stripe.store(stripe.load(Relaxed).wrapping_add(1), Release);
    }
}
