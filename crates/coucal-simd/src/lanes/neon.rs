//! The steps of the [128-bit vector](super::v128), in NEON.

use core::arch::aarch64::*;

use bytemuck::cast;

use super::v128::steps;

pub(super) type Vector = uint64x2_t;

steps! {
    and(a, b) -> Vector = vandq_u64(a, b);
    and_not(a, b) -> Vector = vbicq_u64(a, b);
    or(a, b) -> Vector = vorrq_u64(a, b);
    xor(a, b) -> Vector = veorq_u64(a, b);
    add(a, b) -> Vector = vaddq_u64(a, b);
    sub(a, b) -> Vector = vsubq_u64(a, b);
    shl(a; bits) -> Vector = vshlq_u64(a, vdupq_n_s64(bits.into()));
    shr(a; bits) -> Vector = vshlq_u64(a, vdupq_n_s64(-i64::from(bits)));
    mul32(a, b) -> Vector = vmull_u32(vmovn_u64(a), vmovn_u64(b));
    // A lane that is already in range wraps round to something larger.
    wrap(a, limit) -> Vector = cast(vminq_u32(cast(a), vsubq_u32(cast(a), cast(limit))));
    nonzero(a) -> [bool; 2] = cast::<_, [u64; 2]>(vtstq_u64(a, a)).map(|mask| mask & 1 != 0);
    any(a) -> bool = vmaxvq_u32(cast(a)) != 0;
    any_equal(comparison) -> bool = vmaxvq_u32(cast(comparison)) != 0;
    equal_8(a, b) -> Vector = cast(vceqq_u8(cast(a), cast(b)));
    equal_16(a, b) -> Vector = cast(vceqq_u16(cast(a), cast(b)));
    narrow(low, high) -> Vector = cast(vuzp1q_u8(cast(low), cast(high)));
    byte_mask(comparison) -> u32 = {
        // NEON has no such instruction. Each byte keeps the one bit that stands for it, and each half is summed.
        let bits = vandq_u8(cast(comparison), cast([0x8040_2010_0804_0201u64; 2]));
        u32::from(vaddv_u8(vget_low_u8(bits))) | u32::from(vaddv_u8(vget_high_u8(bits))) << 8
    };
}
