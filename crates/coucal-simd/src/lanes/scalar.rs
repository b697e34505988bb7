//! One lane in a general register, for single lookups and the scalar backend.

use super::Lanes;
use crate::params::SlotMasks;

// SAFETY: each method does what the trait says. The `kernels` fuzz target and the tests of `locate` check that.
unsafe impl Lanes for u64 {
    const COUNT: usize = 1;
    type Hashing = u64;
    type Lines = coucal_core::blocked::ScalarLineScan;

    #[inline(always)]
    fn from_fn(lane: impl Fn(usize) -> u64) -> Self {
        lane(0)
    }

    #[inline(always)]
    fn store(self, out: &mut [u64]) {
        out[0] = self;
    }

    #[inline(always)]
    fn store_nonzero(self, out: &mut [bool]) {
        out[0] = self != 0;
    }

    operations! {
        and(a, b) = a & b;
        and_not(a, b) = a & !b;
        or(a, b) = a | b;
        xor(a, b) = a ^ b;
        add(a, b) = a.wrapping_add(b);
        sub(a, b) = a.wrapping_sub(b);
        shl(a, bits: u32) = a << bits;
        shr(a, bits: u32) = a >> bits;
        mul32(a, b) = u64::from(a as u32) * u64::from(b as u32);
        at_least_one(a) = a.max(1);
        scale(a, size) = coucal_core::mapping::scale(a, size);
        mul64(a, factor: u64) = a.wrapping_mul(factor);
        swap_bytes(a) = u64::swap_bytes(a);
        mul32_by_64(a, factor: u64) = u64::from(a as u32).wrapping_mul(factor);
        // Without BMI2, a shift by a variable takes three micro-operations and a multiply one.
        shl_by_factor(a, _bits: u32, factor: u64) = a.wrapping_mul(factor);
        repeat(a, masks: SlotMasks) = a * masks.fields.low;
    }

    #[inline(always)]
    fn wrap(self, limit: Self) -> Self {
        let less = (self as u32).wrapping_sub(limit as u32);
        core::hint::select_unpredictable(less.cast_signed() < 0, self as u32, less).into()
    }

    #[inline(always)]
    fn mul_folded(self, other: Self) -> Self {
        let product = u128::from(self) * u128::from(other);
        product as u64 ^ (product >> 64) as u64
    }
}
