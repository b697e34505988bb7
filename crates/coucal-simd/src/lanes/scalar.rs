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

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        self & other
    }

    #[inline(always)]
    fn and_not(self, other: Self) -> Self {
        self & !other
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        self | other
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        self ^ other
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self.wrapping_sub(other)
    }

    #[inline(always)]
    fn shl(self, bits: u32) -> Self {
        self << bits
    }

    #[inline(always)]
    fn shr(self, bits: u32) -> Self {
        self >> bits
    }

    #[inline(always)]
    fn mul32(self, other: Self) -> Self {
        u64::from(self as u32) * u64::from(other as u32)
    }

    #[inline(always)]
    fn at_least_one(self) -> Self {
        self.max(1)
    }

    #[inline(always)]
    fn wrap(self, limit: Self) -> Self {
        let less = (self as u32).wrapping_sub(limit as u32);
        core::hint::select_unpredictable(less.cast_signed() < 0, self as u32, less).into()
    }

    #[inline(always)]
    fn scale(self, size: Self) -> Self {
        coucal_core::mapping::scale(self, size)
    }

    #[inline(always)]
    fn mul64(self, factor: u64) -> Self {
        self.wrapping_mul(factor)
    }

    #[inline(always)]
    fn mul_folded(self, other: Self) -> Self {
        let product = u128::from(self) * u128::from(other);
        product as u64 ^ (product >> 64) as u64
    }

    #[inline(always)]
    fn swap_bytes(self) -> Self {
        u64::swap_bytes(self)
    }

    #[inline(always)]
    fn mul32_by_64(self, factor: u64) -> Self {
        u64::from(self as u32).wrapping_mul(factor)
    }

    /// Without BMI2, a shift by a variable takes three micro-operations and a multiply one.
    #[inline(always)]
    fn shl_by_factor(self, _bits: u32, factor: u64) -> Self {
        self.wrapping_mul(factor)
    }

    #[inline(always)]
    fn repeat(self, masks: SlotMasks) -> Self {
        self * masks.fields.low
    }
}
