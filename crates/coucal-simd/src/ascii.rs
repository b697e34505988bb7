//! Lowering the case of ASCII text, many bytes at a time.

use bytemuck::cast;

const EACH_BYTE: u64 = u64::MAX / 255;

/// The bits that no ASCII byte of a word has.
pub const TOP_BITS: u64 = 0x80 * EACH_BYTE;

/// Eight ASCII bytes in lower case. Adding to a byte sets its top bit if it is at least some value, with no carry out.
#[inline(always)]
pub fn lower_case(ascii: u64) -> u64 {
    let at_least = |byte: u8| ascii.wrapping_add(u64::from(0x80 - byte) * EACH_BYTE);
    ascii | ((at_least(b'A') ^ at_least(b'Z' + 1)) & TOP_BITS) >> 2
}

/// Sixteen bytes as two little-endian words.
#[inline(always)]
pub(crate) fn words(piece: [u8; 16]) -> [u64; 2] {
    cast::<_, [[u8; 8]; 2]>(piece).map(u64::from_le_bytes)
}

/// Lowers pieces of text, and remembers whether they were all ASCII. Any other piece comes out as nonsense.
#[derive(Default)]
pub(crate) struct Lowering {
    top_bits: u64,
}

impl Lowering {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    #[inline(always)]
    pub(crate) fn lower(&mut self, piece: [u8; 16]) -> [u64; 2] {
        use core::arch::x86_64::*;
        let bytes: __m128i = cast(piece);
        // SAFETY: the whole build has SSE2, and these instructions touch no memory.
        unsafe {
            // The sum makes the 26 capitals the lowest signed bytes.
            let shifted = _mm_add_epi8(bytes, _mm_set1_epi8((0x80 - b'A').cast_signed()));
            let capitals = _mm_cmplt_epi8(shifted, _mm_set1_epi8(i8::MIN + 26));
            self.top_bits |= u64::from(_mm_movemask_epi8(bytes).cast_unsigned());
            cast(_mm_or_si128(bytes, _mm_and_si128(capitals, _mm_set1_epi8(0x20))))
        }
    }

    #[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
    #[inline(always)]
    pub(crate) fn lower(&mut self, piece: [u8; 16]) -> [u64; 2] {
        let [low, high] = words(piece);
        self.top_bits |= (low | high) & TOP_BITS;
        [low, high].map(lower_case)
    }

    #[inline(always)]
    pub(crate) fn saw_only_ascii(&self) -> bool {
        self.top_bits == 0
    }
}
