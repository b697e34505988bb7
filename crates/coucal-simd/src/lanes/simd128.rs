//! The steps of the [128-bit vector](super::v128), in WebAssembly's SIMD128.

use core::arch::wasm32::*;

use super::v128::steps;

pub(super) type Vector = v128;

steps! {
    and(a, b) -> Vector = v128_and(a, b);
    and_not(a, b) -> Vector = v128_andnot(a, b);
    or(a, b) -> Vector = v128_or(a, b);
    xor(a, b) -> Vector = v128_xor(a, b);
    add(a, b) -> Vector = u64x2_add(a, b);
    sub(a, b) -> Vector = u64x2_sub(a, b);
    shl(a; bits) -> Vector = u64x2_shl(a, bits);
    shr(a; bits) -> Vector = u64x2_shr(a, bits);
    mul32(a, b) -> Vector = u64x2_extmul_low_u32x4(u32x4_shuffle::<0, 2, 0, 2>(a, a), u32x4_shuffle::<0, 2, 0, 2>(b, b));
    // A lane that is already in range wraps round to something larger.
    wrap(a, limit) -> Vector = u32x4_min(a, u32x4_sub(a, limit));
    nonzero(a) -> [bool; 2] = {
        let bits = i64x2_bitmask(i64x2_ne(a, u64x2_splat(0)));
        [bits & 1 != 0, bits & 2 != 0]
    };
    any(a) -> bool = v128_any_true(a);
    any_equal(comparison) -> bool = v128_any_true(comparison);
    equal_8(a, b) -> Vector = u8x16_eq(a, b);
    equal_16(a, b) -> Vector = u16x8_eq(a, b);
    narrow(low, high) -> Vector = i8x16_narrow_i16x8(low, high);
    byte_mask(comparison) -> u32 = u8x16_bitmask(comparison).into();
}
