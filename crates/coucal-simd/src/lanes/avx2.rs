//! Four lanes, for AVX2.
//!
//! Buckets are fetched with plain loads. `vpgatherqq` is microcoded on AMD, and on Intel CPUs with
//! the Downfall fix.

#[cfg(target_arch = "x86")]
use core::arch::x86::*;
#[cfg(target_arch = "x86_64")]
use core::arch::x86_64::*;

use bytemuck::cast;
use coucal_core::bits::Bits;
use coucal_core::blocked::{Line, LineScan, SLOT_BITS};

use super::{Job, Lanes};
use crate::shuffles::SlotShuffle;

/// Runs a job on AVX2.
#[target_feature(enable = "avx2")]
#[inline(never)]
pub(crate) fn run<J: Job>(job: J) -> J::Output {
    job.run::<Avx2>()
}

/// Runs a job on AVX2, with the shifts and multiplies of BMI2 for its scalar parts.
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
#[inline(never)]
pub(crate) fn run_with_bit_instructions<J: Job>(job: J) -> J::Output {
    job.run::<Avx2>()
}

/// Runs scalar code with the same instructions.
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
#[inline(never)]
pub(crate) fn run_scalar<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// This type is private, so it is only ever used through the functions above, and so only on a CPU with AVX2.
#[derive(Clone, Copy)]
struct Avx2(__m256i);

macro_rules! avx2 {
    ($intrinsics:expr) => {
        // SAFETY: see `Avx2`. None of these intrinsics touches memory.
        unsafe { $intrinsics }
    };
}

// SAFETY: each method does what the trait says. The `kernels` fuzz target and the tests of `locate` check that.
unsafe impl Lanes for Avx2 {
    const COUNT: usize = 4;
    type Hashing = Self;
    type Lines = Self;

    #[inline(always)]
    fn run_out_of_line<J: Job>(job: J) -> J::Output {
        // SAFETY: see `Avx2`.
        unsafe { run(job) }
    }

    #[inline(always)]
    fn from_fn(lane: impl Fn(usize) -> u64) -> Self {
        let (a, b, c, d) = (lane(0), lane(1), lane(2), lane(3));
        Self(avx2!(_mm256_setr_epi64x(a as i64, b as i64, c as i64, d as i64)))
    }

    #[inline(always)]
    fn store(self, out: &mut [u64]) {
        out[..4].copy_from_slice(&cast::<_, [u64; 4]>(self.0));
    }

    #[inline(always)]
    fn load_bytes(bytes: &[u8]) -> Self {
        Self(bytemuck::pod_read_unaligned(&bytes[..32]))
    }

    #[inline(always)]
    fn store_bytes(self, bytes: &mut [u8]) {
        bytes[..32].copy_from_slice(bytemuck::bytes_of(&self.0));
    }

    #[inline(always)]
    fn top_bits(self) -> u32 {
        avx2!(_mm256_movemask_pd(cast(self.0))).cast_unsigned()
    }

    operations! {
        shl_each(a, bits) = Self(avx2!(_mm256_sllv_epi64(a.0, bits.0)));
        shr_each(a, bits) = Self(avx2!(_mm256_srlv_epi64(a.0, bits.0)));
        at_most(a, limit) = Self(avx2!(_mm256_min_epu32(a.0, limit.0)));
        and(a, b) = Self(avx2!(_mm256_and_si256(a.0, b.0)));
        and_not(a, b) = Self(avx2!(_mm256_andnot_si256(b.0, a.0)));
        or(a, b) = Self(avx2!(_mm256_or_si256(a.0, b.0)));
        xor(a, b) = Self(avx2!(_mm256_xor_si256(a.0, b.0)));
        add(a, b) = Self(avx2!(_mm256_add_epi64(a.0, b.0)));
        sub(a, b) = Self(avx2!(_mm256_sub_epi64(a.0, b.0)));
        shl(a, bits: u32) = Self(avx2!(_mm256_sllv_epi64(a.0, _mm256_set1_epi64x(bits.into()))));
        shr(a, bits: u32) = Self(avx2!(_mm256_srlv_epi64(a.0, _mm256_set1_epi64x(bits.into()))));
        mul32(a, b) = Self(avx2!(_mm256_mul_epu32(a.0, b.0)));
        at_least_one(a) = Self(avx2!(_mm256_max_epu32(a.0, _mm256_set1_epi64x(1))));
        // A lane that is already in range wraps round to something larger.
        wrap(a, limit) = Self(avx2!(_mm256_min_epu32(a.0, _mm256_sub_epi32(a.0, limit.0))));
    }

    #[inline(always)]
    fn store_nonzero(self, out: &mut [bool]) {
        static ANSWERS: [[bool; 4]; 16] = {
            let (mut answers, mut i) = ([[false; 4]; 16], 0);
            while i < 64 {
                answers[i / 4][i % 4] = (i / 4) >> (i % 4) & 1 == 0;
                i += 1;
            }
            answers
        };
        let zeros = avx2!(_mm256_movemask_pd(cast(_mm256_cmpeq_epi64(self.0, _mm256_setzero_si256()))));
        out[..4].copy_from_slice(&ANSWERS[zeros as usize & 15]);
    }

    /// One shuffle spreads the eight slots of both buckets over eight 32-bit lanes.
    #[inline(always)]
    fn buckets_hold<B: Bits + ?Sized>(table: &B, width: u32, windows: [u64; 2], fingerprint: u32) -> Option<bool> {
        let shuffle = SlotShuffle::for_width(width)?;
        let (first, second) = (table.window(windows[0]), table.window(windows[1]));
        Some(avx2!({
            let slots = _mm256_shuffle_epi8(_mm256_setr_m128i(cast(first), cast(second)), cast(shuffle.bytes));
            // Shifting each slot to the top of its lane and back clears its neighbours' bits.
            let slots = _mm256_srlv_epi32(_mm256_sllv_epi32(slots, cast(shuffle.up)), cast(shuffle.down));
            _mm256_movemask_epi8(_mm256_cmpeq_epi32(slots, _mm256_set1_epi32(fingerprint.cast_signed()))) != 0
        }))
    }
}

/// One byte for each slot that, ANDed with `mask`, equals `value`. The second and third eight are swapped.
#[inline(always)]
fn compare_line(line: &Line, value: u16, mask: u16) -> __m256i {
    let [low, high]: [__m256i; 2] = cast(*line);
    avx2!({
        let (value, mask) = (_mm256_set1_epi16(value.cast_signed()), _mm256_set1_epi16(mask.cast_signed()));
        _mm256_packs_epi16(
            _mm256_cmpeq_epi16(_mm256_and_si256(low, mask), value),
            _mm256_cmpeq_epi16(_mm256_and_si256(high, mask), value),
        )
    })
}

impl LineScan for Avx2 {
    #[inline(always)]
    fn write(line: &mut Line, index: u32, value: u16) {
        let indices: [__m256i; 2] = cast(core::array::from_fn::<u16, 32, _>(|index| index as u16));
        let (halves, index, value): ([__m256i; 2], i16, i16) = (cast(*line), index as i16, value.cast_signed());
        let [index, value] = avx2!([_mm256_set1_epi16(index), _mm256_set1_epi16(value)]);
        *line = cast(avx2!([
            _mm256_blendv_epi8(halves[0], value, _mm256_cmpeq_epi16(indices[0], index)),
            _mm256_blendv_epi8(halves[1], value, _mm256_cmpeq_epi16(indices[1], index)),
        ]));
    }

    #[inline(always)]
    fn matching(line: &Line, value: u16, mask: u16) -> u32 {
        avx2!(_mm256_movemask_epi8(_mm256_permute4x64_epi64::<0b11_01_10_00>(compare_line(line, value, mask))))
            .cast_unsigned()
            & SLOT_BITS
    }

    #[inline(always)]
    fn holds(line: &Line, value: u16) -> bool {
        avx2!(_mm256_movemask_epi8(compare_line(line, value, u16::MAX))).cast_unsigned() & SLOT_BITS != 0
    }
}
