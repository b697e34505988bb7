//! The steps of the 128-bit vector that need WebAssembly's SIMD128 by name.

use core::arch::wasm32::{i64x2_bitmask, i64x2_ne, u32x4_shuffle, u64x2_extmul_low_u32x4, u64x2_splat, v128};

use bytemuck::cast;
use wide::u64x2;

#[inline(always)]
pub(super) fn mul32(a: u64x2, b: u64x2) -> u64x2 {
    let low_halves = |lanes: v128| u32x4_shuffle::<0, 2, 0, 2>(lanes, lanes);
    cast(u64x2_extmul_low_u32x4(low_halves(cast(a)), low_halves(cast(b))))
}

#[inline(always)]
pub(super) fn nonzero(lanes: u64x2) -> [bool; 2] {
    let bits = i64x2_bitmask(i64x2_ne(cast(lanes), u64x2_splat(0)));
    [bits & 1 != 0, bits & 2 != 0]
}
