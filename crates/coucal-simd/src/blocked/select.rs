//! Finding a word's n-th set bit, with the `pdep` instruction or without it.

use crate::backend::SupportedBackend;
use crate::lanes::{Job, Lanes};

const EACH_BYTE: u64 = u64::MAX / 255;
const TOP_BITS: u64 = 0x80 * EACH_BYTE;

/// The steps of reading a semi-sorted line's header that BMI2 has instructions for.
pub(crate) trait Select: Copy {
    /// Clears the lowest `count` set bits of a word, fewer than 64. It may clear any above the next two.
    fn skip(self, word: u64, count: u32) -> u64;

    /// Bit `i` is clear only if the bit above the word's `i`-th zero is a zero too.
    fn zeros_before_ones(self, word: u64) -> u32;

    /// The lowest `count` bits of a word, fewer than 64.
    #[inline(always)]
    fn lowest_bits(self, word: u64, count: u32) -> u64 {
        word & !u64::MAX.wrapping_shl(count)
    }
}

/// A [`Job`] that also needs a way to [`Select`].
pub(crate) trait SelectJob {
    type Output;

    fn run<V: Lanes, S: Select>(self, select: S) -> Self::Output;
}

/// Such a job, and its way.
struct WithSelect<J, S>(J, S);

impl SupportedBackend {
    /// [`run_with_bit_instructions`](Self::run_with_bit_instructions), with the faster way to select.
    #[inline(always)]
    pub(crate) fn run_with_select<J: SelectJob>(self, job: J) -> J::Output {
        #[cfg(pdep)]
        if let Some(pdep) = Pdep::if_fast(self) {
            // SAFETY: a `Pdep` is only had from a backend that has AVX2 and the bit instructions.
            return unsafe { crate::lanes::avx2::run_with_bit_instructions(WithSelect(job, pdep)) };
        }
        self.run_with_bit_instructions(WithSelect(job, Broadword))
    }
}

impl<J: SelectJob, S: Select> Job for WithSelect<J, S> {
    type Output = J::Output;

    #[cfg_attr(optimised, inline(always))]
    fn run<V: Lanes>(self) -> J::Output {
        self.0.run::<V, S>(self.1)
    }
}

/// For any CPU: it adds up the bits of each byte at once, and then looks in the right byte.
#[derive(Clone, Copy)]
pub(crate) struct Broadword;

/// For each byte, the position of each of its set bits.
static POSITIONS: [[u8; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0);
    while byte < 256 {
        let (mut rest, mut rank) = (byte, 0);
        while rest != 0 {
            table[byte][rank] = rest.trailing_zeros() as u8;
            (rest, rank) = (rest & (rest - 1), rank + 1);
        }
        byte += 1;
    }
    table
};

impl Select for Broadword {
    #[inline(always)]
    fn skip(self, word: u64, count: u32) -> u64 {
        let in_pairs = word - (word >> 1 & (0x55 * EACH_BYTE));
        let in_nibbles = (in_pairs & (0x33 * EACH_BYTE)) + (in_pairs >> 2 & (0x33 * EACH_BYTE));
        let up_to_each_byte = ((in_nibbles + (in_nibbles >> 4)) & (0x0f * EACH_BYTE)).wrapping_mul(EACH_BYTE);
        let skipped_bytes = (((u64::from(count) * EACH_BYTE) | TOP_BITS) - up_to_each_byte) & TOP_BITS;
        let start = ((skipped_bytes >> 7).wrapping_mul(EACH_BYTE) >> 53) as u32 & 56;
        let in_byte = count.wrapping_sub((up_to_each_byte << 8 >> start) as u32) % 8;
        let position = start + u32::from(POSITIONS[usize::from((word >> start) as u8)][in_byte as usize]);
        let has_too_few = skipped_bytes.cast_signed() < 0;
        core::hint::select_unpredictable(has_too_few, 0, word & u64::MAX.wrapping_shl(position))
    }

    #[inline(always)]
    fn zeros_before_ones(self, _word: u64) -> u32 {
        u32::MAX
    }
}

/// For a CPU that has BMI2. Holding one is the proof of that.
#[cfg(pdep)]
#[derive(Clone, Copy)]
pub(crate) struct Pdep(());

#[cfg(pdep)]
impl Pdep {
    /// There is one if the backend may use `pdep`, and the CPU runs that in a few cycles.
    #[inline(always)]
    pub(crate) fn if_fast(backend: SupportedBackend) -> Option<Self> {
        (backend.has_bit_instructions() && crate::cpu::has_fast_pdep()).then_some(Self(()))
    }

    /// Only code that is itself compiled for BMI2 can call this safely.
    #[target_feature(enable = "bmi2")]
    #[inline]
    pub(crate) fn enabled() -> Self {
        Self(())
    }
}

#[cfg(pdep)]
impl Select for Pdep {
    #[inline(always)]
    fn skip(self, word: u64, count: u32) -> u64 {
        // SAFETY: a `Pdep` exists, so the CPU has BMI2.
        unsafe { core::arch::x86_64::_pdep_u64(3u64.wrapping_shl(count), word) }
    }

    #[inline(always)]
    fn zeros_before_ones(self, word: u64) -> u32 {
        // SAFETY: a `Pdep` exists, so the CPU has BMI2.
        !unsafe { core::arch::x86_64::_pext_u64(!word >> 1, !word) } as u32
    }

    #[inline(always)]
    fn lowest_bits(self, word: u64, count: u32) -> u64 {
        // SAFETY: a `Pdep` exists, so the CPU has BMI2.
        unsafe { core::arch::x86_64::_bzhi_u64(word, count) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hash::of_word;

    #[test]
    fn broadword_skips_any_number_of_bits() {
        let words = (0..3000).map(|n| [of_word(n, 0), of_word(n, 1) & of_word(n, 2), of_word(n, 3) | of_word(n, 4)]);
        for word in words.flatten().chain([u64::MAX, 0, 3, 3 << 62]) {
            let mut expected = word;
            for count in 0..64 {
                assert_eq!(Broadword.skip(word, count), expected, "{word:x}, {count}");
                expected &= expected.wrapping_sub(1);
            }
        }
    }
}
