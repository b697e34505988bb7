//! A vector of 64-bit lanes, and one implementation per instruction set.

/// Implements methods of [`Lanes`] that give a vector, one on each line. An argument with no type is a vector too.
macro_rules! operations {
    ($($name:ident($this:ident $(, $argument:ident $(: $type:ty)?)*) = $result:expr;)*) => {$(
        #[inline(always)]
        fn $name(self $(, $argument: operations!(@type $($type)?))*) -> Self {
            let $this = self;
            $result
        }
    )*};
    (@type) => { Self };
    (@type $type:ty) => { $type };
}

#[cfg(sse2)]
pub(crate) mod avx2;
#[cfg(avx512)]
pub(crate) mod avx512;
#[cfg(neon)]
mod neon;
#[cfg(test)]
pub(crate) mod portable;
mod scalar;
#[cfg(simd128)]
mod simd128;
#[cfg(sse2)]
mod sse2;
#[cfg(v128)]
mod v128;

#[cfg(v128)]
pub(crate) use v128::V128 as Baseline;
#[cfg(v128)]
pub use v128::matching_bytes;

/// The widest vector that needs no check of the CPU.
#[cfg(not(v128))]
pub(crate) type Baseline = u64;

/// Bit `i` is set if byte `i` of the two words, as they lie in memory, equals `byte`.
#[cfg(not(v128))]
#[inline(always)]
pub fn matching_bytes(words: [u64; 2], byte: u8) -> u32 {
    bytemuck::bytes_of(&words).iter().rfold(0, |found, &each| found << 1 | u32::from(each == byte))
}

use coucal_core::bits::Bits;
use coucal_core::blocked::LineScan;

use crate::params::SlotMasks;

/// The most lanes that any vector has.
pub(crate) const MAX_LANES: usize = 8;

/// Work that is written once and compiled for each vector.
pub(crate) trait Job {
    type Output;

    /// Mark this and everything that it calls `#[inline(always)]`: only inlined code gets the vector's instructions.
    fn run<V: Lanes>(self) -> Self::Output;
}

/// Runs a job on a vector that needs no more than the target's default instructions.
#[inline(never)]
pub(crate) fn run<V: Lanes, J: Job>(job: J) -> J::Output {
    job.run::<V>()
}

/// A vector of 64-bit lanes. Arithmetic wraps, and shifts are by less than 64.
///
/// # Safety
/// Every method must compute exactly what it says. Bucket addresses are worked out with these methods
/// and then read with no bounds check, so a wrong result is a read out of bounds.
pub(crate) unsafe trait Lanes: Copy {
    const COUNT: usize;
    /// The lanes that hash integers: these, if they beat the CPU's 64-bit multiplier, and otherwise `u64`.
    type Hashing: Lanes;
    /// The scan of a blocked table's line on the same instructions.
    type Lines: LineScan;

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

    /// Runs a job on these lanes, in a function of its own that all its callers share.
    #[inline(always)]
    fn run_out_of_line<J: Job>(job: J) -> J::Output {
        run::<Self, J>(job)
    }

    #[inline(always)]
    fn splat(value: u64) -> Self {
        Self::from_fn(|_| value)
    }

    /// Whether any lane is non-zero.
    #[inline(always)]
    fn any(self) -> bool {
        let mut nonzero = [false; MAX_LANES];
        self.store_nonzero(&mut nonzero);
        nonzero.contains(&true)
    }

    #[inline(always)]
    fn load(values: &[u64]) -> Self {
        let values = &values[..Self::COUNT];
        Self::from_fn(|lane| values[lane])
    }

    /// Reads little-endian lanes from the start of `bytes`.
    #[inline(always)]
    fn load_bytes(bytes: &[u8]) -> Self {
        Self::from_fn(|lane| u64::from_le_bytes(bytes.as_chunks().0[lane]))
    }

    /// Writes little-endian lanes to the start of `bytes`.
    #[inline(always)]
    fn store_bytes(self, bytes: &mut [u8]) {
        let mut lanes = [0; MAX_LANES];
        self.store(&mut lanes);
        bytes.as_chunks_mut().0[..Self::COUNT]
            .iter_mut()
            .zip(lanes)
            .for_each(|(bytes, lane)| *bytes = lane.to_le_bytes());
    }

    /// Bit `i` is the top bit of lane `i`.
    #[inline(always)]
    fn top_bits(self) -> u32 {
        let mut lanes = [0; MAX_LANES];
        self.store(&mut lanes);
        lanes[..Self::COUNT].iter().rfold(0, |bits, lane| bits << 1 | (lane >> 63) as u32)
    }

    /// Combines each lane with the same lane of `other`, one at a time.
    #[inline(always)]
    fn each_with(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        let mut lanes = [[0; MAX_LANES]; 2];
        self.store(&mut lanes[0]);
        other.store(&mut lanes[1]);
        Self::from_fn(|lane| combine(lanes[0][lane], lanes[1][lane]))
    }

    /// Shifts each lane left by its own count. A count of 64 or more gives any value.
    #[inline(always)]
    fn shl_each(self, bits: Self) -> Self {
        self.each_with(bits, |lane, bits| lane.wrapping_shl(bits as u32))
    }

    /// The same to the right.
    #[inline(always)]
    fn shr_each(self, bits: Self) -> Self {
        self.each_with(bits, |lane, bits| lane.wrapping_shr(bits as u32))
    }

    /// The smaller of lanes below 2^31.
    #[inline(always)]
    fn at_most(self, limit: Self) -> Self {
        // The high half of a negative difference is all ones.
        let is_less = self.sub(limit).shr(32);
        self.and(is_less).or(limit.and_not(is_less))
    }

    /// The low 64 bits of the product, by default out of three 32-bit multiplies.
    #[inline(always)]
    fn mul64(self, factor: u64) -> Self {
        let (low, high) = (Self::splat(factor), Self::splat(factor >> 32));
        self.mul32(low).add(self.shr(32).mul32(low).add(self.mul32(high)).shl(32))
    }

    /// The low 64 bits of the product of each lane's low 32 bits with `factor`.
    #[inline(always)]
    fn mul32_by_64(self, factor: u64) -> Self {
        self.mul32(Self::splat(factor)).add(self.mul32(Self::splat(factor >> 32)).shl(32))
    }

    /// The low 64 bits of the 128-bit product, XORed with the high 64, by default out of four 32-bit multiplies.
    #[inline(always)]
    fn mul_folded(self, other: Self) -> Self {
        let (low_half, upper, other_upper) = (Self::splat(u32::MAX.into()), self.shr(32), other.shr(32));
        // Long multiplication in 32-bit digits. A product of two digits has room for one more digit.
        let lowest = self.mul32(other);
        let first_cross = upper.mul32(other).add(lowest.shr(32));
        let second_cross = self.mul32(other_upper).add(first_cross.and(low_half));
        let high = upper.mul32(other_upper).add(first_cross.shr(32)).add(second_cross.shr(32));
        second_cross.shl(32).or(lowest.and(low_half)).xor(high)
    }

    /// Reverses the bytes of each lane.
    #[inline(always)]
    fn swap_bytes(self) -> Self {
        let mut lanes = [0; MAX_LANES];
        self.store(&mut lanes);
        Self::from_fn(|lane| lanes[lane].swap_bytes())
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

    /// Shifts left by `bits`. `factor` is two to that power, for lanes that multiply faster than they shift.
    #[inline(always)]
    fn shl_by_factor(self, bits: u32, _factor: u64) -> Self {
        self.shl(bits)
    }

    /// The distances of two semi-sorted buckets' patterns, in fields of `stride` bits, if these
    /// lanes can look them up without going to memory.
    #[inline(always)]
    fn distances(_buckets: [Self; 2], _stride: u32) -> Option<[Self; 2]> {
        None
    }

    /// [`pairs::contains`](crate::pairs::contains), if these lanes have a faster way for this width.
    #[inline(always)]
    fn buckets_hold<B: Bits + ?Sized>(_table: &B, _width: u32, _windows: [u64; 2], _fingerprint: u32) -> Option<bool> {
        None
    }

    /// Copies a value into each of the four fields of `masks`.
    #[inline(always)]
    fn repeat(self, masks: SlotMasks) -> Self {
        let pair = self.mul32(Self::splat((1 | 1 << masks.width) << masks.start));
        pair.or(pair.shl(2 * masks.width))
    }

    /// [`repeat`](Self::repeat), for fields that start at bit 0 and are at most [`SlotMasks::NARROW`] wide.
    #[inline(always)]
    fn repeat_narrow(self, masks: SlotMasks) -> Self {
        self.mul32(Self::splat(masks.fields.low))
    }
}
