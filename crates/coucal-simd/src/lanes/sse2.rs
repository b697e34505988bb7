//! The steps of the 128-bit vector that need SSE2 by name.

#[cfg(target_arch = "x86")]
use core::arch::x86::{_mm_movemask_pd, _mm_mul_epu32, _mm_unpacklo_epi64};
#[cfg(target_arch = "x86_64")]
use core::arch::x86_64::{_mm_movemask_pd, _mm_mul_epu32, _mm_unpacklo_epi64};

use bytemuck::cast;
use wide::u64x2;

#[inline(always)]
pub(super) fn mul32(a: u64x2, b: u64x2) -> u64x2 {
    // SAFETY: this module is only compiled for targets that have SSE2.
    cast(unsafe { _mm_mul_epu32(cast(a), cast(b)) })
}

#[inline(always)]
pub(super) fn first_lanes(a: u64x2, b: u64x2) -> u64x2 {
    // SAFETY: this module is only compiled for targets that have SSE2.
    cast(unsafe { _mm_unpacklo_epi64(cast(a), cast(b)) })
}

#[inline(always)]
pub(super) fn nonzero(lanes: u64x2) -> [bool; 2] {
    const ANSWERS: [[bool; 2]; 4] = [[false, false], [true, false], [false, true], [true, true]];
    // SSE2 cannot compare 64-bit lanes, but a number or its negation is negative unless it is zero.
    let signs = lanes | (u64x2::splat(0) - lanes);
    // SAFETY: this module is only compiled for targets that have SSE2.
    ANSWERS[unsafe { _mm_movemask_pd(cast(signs)) } as usize & 3]
}
