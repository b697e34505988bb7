//! Two lanes, for SSE2, NEON and SIMD128. `wide` does all but the few steps in those three modules.

use coucal_core::blocked::{Line, LineScan, SLOT_BITS};
use wide::{i8x16, i16x8, u32x4, u64x2};

use super::Lanes;
#[cfg(neon)]
use super::neon as cpu;
#[cfg(simd128)]
use super::simd128 as cpu;
#[cfg(sse2)]
use super::sse2 as cpu;

#[derive(Clone, Copy)]
pub(crate) struct V128(u64x2);

#[cfg(sse2)]
impl V128 {
    /// `value` in the first lane, and zero in the second.
    #[inline(always)]
    pub(crate) fn in_first_lane(value: u64) -> Self {
        Self(u64x2::from_array([value, 0]))
    }

    /// The first lane of each.
    #[inline(always)]
    pub(crate) fn join(self, other: Self) -> Self {
        Self(cpu::first_lanes(self.0, other.0))
    }

    /// The 8 bytes from number `byte` on, in the first lane. They go through the stack, which beats a
    /// shift across two registers.
    #[inline(always)]
    pub(crate) fn window(self, byte: usize) -> Self {
        Self::in_first_lane(bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&self.0)[byte..byte + 8]))
    }
}

// SAFETY: each method does what the trait says. The `kernels` fuzz target and the tests of `locate` check that.
unsafe impl Lanes for V128 {
    const COUNT: usize = 2;
    type Hashing = u64;
    type Lines = Self;

    #[inline(always)]
    fn from_fn(lane: impl Fn(usize) -> u64) -> Self {
        Self(u64x2::from_array([lane(0), lane(1)]))
    }

    #[inline(always)]
    fn store(self, out: &mut [u64]) {
        out[..2].copy_from_slice(&self.0.to_array());
    }

    #[inline(always)]
    fn store_nonzero(self, out: &mut [bool]) {
        out[..2].copy_from_slice(&cpu::nonzero(self.0));
    }

    #[inline(always)]
    fn any(self) -> bool {
        bytemuck::cast::<_, wide::i32x4>(self.0).simd_eq(wide::i32x4::ZERO).to_bitmask() != 0b1111
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline(always)]
    fn and_not(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self(self.0 ^ other.0)
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }

    #[inline(always)]
    fn shl(self, bits: u32) -> Self {
        Self(self.0 << bits)
    }

    #[inline(always)]
    fn shr(self, bits: u32) -> Self {
        Self(self.0 >> bits)
    }

    #[inline(always)]
    fn mul32(self, other: Self) -> Self {
        Self(cpu::mul32(self.0, other.0))
    }

    #[inline(always)]
    fn at_least_one(self) -> Self {
        // Subtracting one sets the top bit of zero alone.
        self.or(self.sub(Self::splat(1)).shr(63))
    }

    #[inline(always)]
    fn wrap(self, limit: Self) -> Self {
        // The low half of the difference is negative where the lane was already in range.
        let less: wide::i32x4 = bytemuck::cast::<_, wide::i32x4>(self.0) - bytemuck::cast::<_, wide::i32x4>(limit.0);
        let add_back: u32x4 = bytemuck::cast::<_, u32x4>(less >> 31) & bytemuck::cast::<_, u32x4>(limit.0);
        Self(bytemuck::cast(bytemuck::cast::<_, u32x4>(less) + add_back))
    }
}

/// A line as four vectors, with all bits set in each slot that, ANDed with `mask`, equals `value`.
#[inline(always)]
fn compare_line(line: &Line, value: u16, mask: u16) -> [i16x8; 4] {
    let (value, mask) = (i16x8::splat(value.cast_signed()), i16x8::splat(mask.cast_signed()));
    let quarters: [i16x8; 4] = bytemuck::cast(*line);
    quarters.map(|quarter| (quarter & mask).simd_eq(value))
}

impl LineScan for V128 {
    #[inline(always)]
    fn matching(line: &Line, value: u16, mask: u16) -> u32 {
        let [a, b, c, d] = compare_line(line, value, mask);
        let bits = |half: [i16x8; 2]| i8x16::from_i16x16_saturate(bytemuck::cast(half)).to_bitmask();
        (bits([a, b]) | bits([c, d]) << 16) & SLOT_BITS
    }

    #[inline(always)]
    fn holds(line: &Line, value: u16) -> bool {
        let ([a, b, c, d], all_but_flags) =
            (compare_line(line, value, u16::MAX), i16x8::from_array([-1, -1, -1, -1, -1, -1, -1, 0]));
        (a | b | c | d & all_but_flags).any()
    }
}
