//! A vector of 64-bit lanes, and one implementation per instruction set.

#[cfg(target_feature = "sse2")]
pub(crate) mod avx2;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
pub(crate) mod avx512;
#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
mod neon;
mod scalar;
#[cfg(target_feature = "sse2")]
mod sse2;
#[cfg(any(target_feature = "sse2", all(target_arch = "aarch64", target_feature = "neon", target_endian = "little")))]
pub(crate) mod v128;

use crate::plan::Comb;

/// The most lanes that any vector has.
pub(crate) const MAX_LANES: usize = 8;

/// Arithmetic wraps, and shifts are by less than 64.
pub(crate) trait Lanes: Copy {
    const COUNT: usize;
    /// The lanes that hash integers: these, if they beat the CPU's 64-bit multiplier, and otherwise `u64`.
    type Hashing: Lanes;

    fn from_fn(lane: impl Fn(usize) -> u64) -> Self;
    /// Writes the first `COUNT` elements of `out`.
    fn store(self, out: &mut [u64]);
    /// Writes whether each lane is non-zero to the first `COUNT` elements of `out`.
    fn store_nonzero(self, out: &mut [bool]);

    fn and(self, other: Self) -> Self;
    /// `self & !other`.
    fn and_not(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn shl(self, bits: u32) -> Self;
    fn shr(self, bits: u32) -> Self;

    /// The 64-bit product of the low 32 bits of each.
    fn mul32(self, other: Self) -> Self;
    /// Turns zero into one, in lanes below 2^32.
    fn at_least_one(self) -> Self;
    /// The remainder by `limit`, of lanes below twice `limit`, which is at most 2^31.
    fn wrap(self, limit: Self) -> Self;

    #[inline(always)]
    fn splat(value: u64) -> Self {
        Self::from_fn(|_| value)
    }

    #[inline(always)]
    fn load(values: &[u64]) -> Self {
        let values = &values[..Self::COUNT];
        Self::from_fn(|lane| values[lane])
    }

    /// The low 64 bits of the product, by default out of three 32-bit multiplies.
    #[inline(always)]
    fn mul64(self, factor: u64) -> Self {
        let (low, high) = (Self::splat(factor), Self::splat(factor >> 32));
        self.mul32(low).add(self.shr(32).mul32(low).add(self.mul32(high)).shl(32))
    }

    /// The high 64 bits of the product with `size`, which is below 2^32.
    #[inline(always)]
    fn scale(self, size: Self) -> Self {
        self.shr(32).mul32(size).add(self.mul32(size).shr(32)).shr(32)
    }

    /// The low 32 bits of the product. The high ones are arbitrary.
    #[inline(always)]
    fn mul32_low(self, other: Self) -> Self {
        self.mul32(other)
    }

    /// Shifts left by `bits`, which is to multiply by `power`.
    #[inline(always)]
    fn lift(self, bits: u32, _power: u64) -> Self {
        self.shl(bits)
    }

    /// The distances of two semi-sorted buckets' patterns, in fields of `stride` bits, if these
    /// lanes can look them up without going to memory.
    #[inline(always)]
    fn distances(_buckets: [Self; 2], _stride: u32) -> Option<[Self; 2]> {
        None
    }

    /// Copies a value into each field of a comb.
    #[inline(always)]
    fn repeat(self, comb: Comb) -> Self {
        let pair = self.mul32(Self::splat((1 | 1 << comb.width) << comb.start));
        pair.or(pair.shl(2 * comb.width))
    }

    /// [`repeat`](Self::repeat), for a comb that starts at 0 and is at most [`Comb::NARROW`] wide.
    #[inline(always)]
    fn repeat_narrow(self, comb: Comb) -> Self {
        self.mul32(Self::splat(comb.fields.low))
    }
}
