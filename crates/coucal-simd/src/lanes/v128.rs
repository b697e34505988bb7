//! Two lanes, for SSE2, NEON and SIMD128. Each of those modules gives the same few steps.
//!
//! A *comparison* is a vector whose fields are all ones or all zeros. `narrow` turns two with 16-bit fields into
//! one with 8-bit fields, and `byte_mask` turns that into one bit for each field.

use bytemuck::cast;
use coucal_core::blocked::{Line, LineScan, SLOT_BITS};

use super::Lanes;
#[cfg(neon)]
use super::neon as cpu;
#[cfg(simd128)]
use super::simd128 as cpu;
#[cfg(sse2)]
use super::sse2 as cpu;

/// Defines functions on vectors, each as an expression of intrinsics. An argument after a `;` is a number of bits.
macro_rules! steps {
    ($($name:ident($($vector:ident),* $(; $bits:ident)?) -> $output:ty = $intrinsics:expr;)*) => {$(
        #[inline(always)]
        #[allow(unused_unsafe, reason = "WebAssembly's intrinsics are safe")]
        pub(super) fn $name($($vector: Vector),* $(, $bits: u32)?) -> $output {
            // SAFETY: each module is only compiled for targets that have its instructions, and none touches memory.
            unsafe { $intrinsics }
        }
    )*};
}
pub(super) use steps;

#[derive(Clone, Copy)]
pub(crate) struct V128(cpu::Vector);

#[cfg(sse2)]
impl V128 {
    /// `value` in the first lane, and zero in the second.
    #[inline(always)]
    pub(crate) fn in_first_lane(value: u64) -> Self {
        Self(cast([value, 0]))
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
        Self(cast([lane(0), lane(1)]))
    }

    #[inline(always)]
    fn store(self, out: &mut [u64]) {
        out[..2].copy_from_slice(&cast::<_, [u64; 2]>(self.0));
    }

    #[inline(always)]
    fn load_bytes(bytes: &[u8]) -> Self {
        Self(bytemuck::pod_read_unaligned(&bytes[..16]))
    }

    #[inline(always)]
    fn store_bytes(self, bytes: &mut [u8]) {
        bytes[..16].copy_from_slice(bytemuck::bytes_of(&self.0));
    }

    #[inline(always)]
    fn store_nonzero(self, out: &mut [bool]) {
        out[..2].copy_from_slice(&cpu::nonzero(self.0));
    }

    #[inline(always)]
    fn any(self) -> bool {
        cpu::any(self.0)
    }

    operations! {
        and(a, b) = Self(cpu::and(a.0, b.0));
        and_not(a, b) = Self(cpu::and_not(a.0, b.0));
        or(a, b) = Self(cpu::or(a.0, b.0));
        xor(a, b) = Self(cpu::xor(a.0, b.0));
        add(a, b) = Self(cpu::add(a.0, b.0));
        sub(a, b) = Self(cpu::sub(a.0, b.0));
        shl(a, bits: u32) = Self(cpu::shl(a.0, bits));
        shr(a, bits: u32) = Self(cpu::shr(a.0, bits));
        mul32(a, b) = Self(cpu::mul32(a.0, b.0));
        // Subtracting one sets the top bit of zero alone.
        at_least_one(a) = a.or(a.sub(Self::splat(1)).shr(63));
        wrap(a, limit) = Self(cpu::wrap(a.0, limit.0));
    }
}

/// A line as four comparisons, with ones in each slot that, ANDed with `mask`, equals `value`.
#[inline(always)]
fn compare_line(line: &Line, value: u16, mask: u16) -> [cpu::Vector; 4] {
    let quarters: [cpu::Vector; 4] = cast(*line);
    quarters.map(|quarter| cpu::equal_16(cpu::and(quarter, cast([mask; 8])), cast([value; 8])))
}

impl LineScan for V128 {
    #[inline(always)]
    fn matching(line: &Line, value: u16, mask: u16) -> u32 {
        let [a, b, c, d] = compare_line(line, value, mask);
        (cpu::byte_mask(cpu::narrow(a, b)) | cpu::byte_mask(cpu::narrow(c, d)) << 16) & SLOT_BITS
    }

    #[inline(always)]
    fn holds(line: &Line, value: u16) -> bool {
        let ([a, b, c, d], all_but_flags) = (compare_line(line, value, u16::MAX), [-1i16, -1, -1, -1, -1, -1, -1, 0]);
        cpu::any_equal(cpu::or(cpu::or(a, b), cpu::or(c, cpu::and(d, cast(all_but_flags)))))
    }
}

/// Bit `i` is set if byte `i` of the two words, as they lie in memory, equals `byte`.
#[inline(always)]
pub fn matching_bytes(words: [u64; 2], byte: u8) -> u32 {
    cpu::byte_mask(cpu::equal_8(cast(words), cast([byte; 16])))
}
