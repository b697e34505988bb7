//! Finding a word's n-th set bit, with the `pdep` instruction or without it.

use core::marker::PhantomData;

use crate::lanes::{Job, Lanes};

const EACH_BYTE: u64 = u64::MAX / 255;
const TOP_BITS: u64 = 0x80 * EACH_BYTE;

/// The steps of reading a semi-sorted line's header that BMI2 has instructions for.
pub(crate) trait Select {
    /// Clears the lowest `count` set bits of a word, fewer than 64. It may clear any above the next two.
    fn skip(word: u64, count: u32) -> u64;

    /// Bit `i` is clear only if the bit above the word's `i`-th zero is a zero too.
    fn zeros_before_ones(word: u64) -> u32;

    /// The lowest `count` bits of a word, fewer than 64.
    #[inline(always)]
    fn lowest_bits(word: u64, count: u32) -> u64 {
        word & !u64::MAX.wrapping_shl(count)
    }
}

/// A [`Job`] that also needs a way to [`Select`].
pub(crate) trait SelectJob {
    type Output;

    fn run<V: Lanes, S: Select>(self) -> Self::Output;
}

/// Such a job, and its way.
pub(crate) struct WithSelect<J, S>(J, PhantomData<S>);

impl<J, S> WithSelect<J, S> {
    pub(crate) fn new(job: J) -> Self {
        Self(job, PhantomData)
    }
}

impl<J: SelectJob, S: Select> Job for WithSelect<J, S> {
    type Output = J::Output;

    #[cfg_attr(optimised, inline(always))]
    fn run<V: Lanes>(self) -> J::Output {
        self.0.run::<V, S>()
    }
}

/// For any CPU: it adds up the bits of each byte at once, and then looks in the right byte.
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
    fn skip(word: u64, count: u32) -> u64 {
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
    fn zeros_before_ones(_word: u64) -> u32 {
        u32::MAX
    }
}

/// Name this only where `SupportedBackend::has_fast_pdep` is true.
#[cfg(pdep)]
pub(crate) struct Pdep;

#[cfg(pdep)]
impl Select for Pdep {
    #[inline(always)]
    fn skip(word: u64, count: u32) -> u64 {
        // SAFETY: see `Pdep`.
        unsafe { core::arch::x86_64::_pdep_u64(3u64.wrapping_shl(count), word) }
    }

    #[inline(always)]
    fn zeros_before_ones(word: u64) -> u32 {
        // SAFETY: see `Pdep`.
        !unsafe { core::arch::x86_64::_pext_u64(!word >> 1, !word) } as u32
    }

    #[inline(always)]
    fn lowest_bits(word: u64, count: u32) -> u64 {
        // SAFETY: see `Pdep`.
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
                assert_eq!(Broadword::skip(word, count), expected, "{word:x}, {count}");
                expected &= expected.wrapping_sub(1);
            }
        }
    }
}
