//! The steps of the [128-bit vector](super::v128), in SSE2.

#[cfg(target_arch = "x86")]
use core::arch::x86::*;
#[cfg(target_arch = "x86_64")]
use core::arch::x86_64::*;

use bytemuck::cast;

use super::v128::steps;

pub(super) type Vector = __m128i;

steps! {
    and(a, b) -> Vector = _mm_and_si128(a, b);
    and_not(a, b) -> Vector = _mm_andnot_si128(b, a);
    or(a, b) -> Vector = _mm_or_si128(a, b);
    xor(a, b) -> Vector = _mm_xor_si128(a, b);
    add(a, b) -> Vector = _mm_add_epi64(a, b);
    sub(a, b) -> Vector = _mm_sub_epi64(a, b);
    shl(a; bits) -> Vector = _mm_sll_epi64(a, cast([u64::from(bits), 0]));
    shr(a; bits) -> Vector = _mm_srl_epi64(a, cast([u64::from(bits), 0]));
    mul32(a, b) -> Vector = _mm_mul_epu32(a, b);
    first_lanes(a, b) -> Vector = _mm_unpacklo_epi64(a, b);
    wrap(a, limit) -> Vector = {
        // The low half of the difference is negative where the lane was already in range.
        let less = _mm_sub_epi32(a, limit);
        _mm_add_epi32(less, _mm_and_si128(_mm_srai_epi32::<31>(less), limit))
    };
    nonzero(a) -> [bool; 2] = {
        const ANSWERS: [[bool; 2]; 4] = [[false, false], [true, false], [false, true], [true, true]];
        // SSE2 cannot compare 64-bit lanes, but a number or its negation is negative unless it is zero.
        let signs = _mm_or_si128(a, _mm_sub_epi64(_mm_setzero_si128(), a));
        ANSWERS[_mm_movemask_pd(cast(signs)) as usize & 3]
    };
    any(a) -> bool = _mm_movemask_ps(cast(_mm_cmpeq_epi32(a, _mm_setzero_si128()))) != 0b1111;
    any_equal(comparison) -> bool = _mm_movemask_epi8(comparison) != 0;
    equal_8(a, b) -> Vector = _mm_cmpeq_epi8(a, b);
    equal_16(a, b) -> Vector = _mm_cmpeq_epi16(a, b);
    narrow(low, high) -> Vector = _mm_packs_epi16(low, high);
    byte_mask(comparison) -> u32 = _mm_movemask_epi8(comparison).cast_unsigned();
}
