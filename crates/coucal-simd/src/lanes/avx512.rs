//! Eight lanes, for AVX-512, which also has the 64-bit multiply and the rotation that XXH3 needs.

use core::arch::x86_64::*;

use bytemuck::cast;
use coucal_core::blocked::{Line, LineScan, SLOT_BITS};
use coucal_semisort::pattern::NIBBLES;

use super::{Job, Lanes};

/// Runs a job on AVX-512.
#[target_feature(enable = "avx512f,avx512dq,avx512bw,avx512vl")]
#[inline(never)]
pub(crate) fn run<J: Job>(job: J) -> J::Output {
    job.run::<Avx512>()
}

/// This type is private, so it is only ever used through `run`, and so only on a CPU with those features.
#[derive(Clone, Copy)]
struct Avx512(__m512i);

macro_rules! avx512 {
    ($intrinsics:expr) => {
        // SAFETY: see `Avx512`. None of these intrinsics touches memory.
        unsafe { $intrinsics }
    };
}

impl Avx512 {
    /// Moves the nibble at bit `from` to bit `to`, and clears the rest.
    #[inline(always)]
    fn nibble(self, from: u32, to: u32) -> Self {
        let turned = avx512!(_mm512_rolv_epi64(self.0, Self::splat(to.wrapping_sub(from).into()).0));
        Self(turned).and(Self::splat(15 << to))
    }

    /// Spreads the four nibbles from bit `from` on, of which the first is zero, into fields of `stride` bits.
    #[inline(always)]
    fn spread(self, from: u32, stride: u32) -> Self {
        self.nibble(from + 4, stride).or(self.nibble(from + 8, 2 * stride)).or(self.nibble(from + 12, 3 * stride))
    }
}

// SAFETY: each method does what the trait says. The `kernels` fuzz target and the tests of `locate` check that.
unsafe impl Lanes for Avx512 {
    const COUNT: usize = 8;
    type Hashing = Self;
    type Lines = Self;

    #[inline(always)]
    fn run_out_of_line<J: Job>(job: J) -> J::Output {
        // SAFETY: see `Avx512`.
        unsafe { run(job) }
    }

    #[inline(always)]
    fn from_fn(lane: impl Fn(usize) -> u64) -> Self {
        let [a, b, c, d] = [lane(0) as i64, lane(1) as i64, lane(2) as i64, lane(3) as i64];
        let [e, f, g, h] = [lane(4) as i64, lane(5) as i64, lane(6) as i64, lane(7) as i64];
        Self(avx512!(_mm512_setr_epi64(a, b, c, d, e, f, g, h)))
    }

    #[inline(always)]
    fn store(self, out: &mut [u64]) {
        out[..8].copy_from_slice(&cast::<_, [u64; 8]>(self.0));
    }

    #[inline(always)]
    fn store_nonzero(self, out: &mut [bool]) {
        let bytes = avx512!(_mm_cvtsi128_si64(_mm_maskz_set1_epi8(_mm512_test_epi64_mask(self.0, self.0).into(), 1)));
        // SAFETY: each byte is 0 or 1.
        out[..8].copy_from_slice(&unsafe { core::mem::transmute::<i64, [bool; 8]>(bytes) });
    }

    operations! {
        and(a, b) = Self(avx512!(_mm512_and_si512(a.0, b.0)));
        and_not(a, b) = Self(avx512!(_mm512_andnot_si512(b.0, a.0)));
        or(a, b) = Self(avx512!(_mm512_or_si512(a.0, b.0)));
        xor(a, b) = Self(avx512!(_mm512_xor_si512(a.0, b.0)));
        add(a, b) = Self(avx512!(_mm512_add_epi64(a.0, b.0)));
        sub(a, b) = Self(avx512!(_mm512_sub_epi64(a.0, b.0)));
        shl(a, bits: u32) = Self(avx512!(_mm512_sllv_epi64(a.0, _mm512_set1_epi64(bits.into()))));
        shr(a, bits: u32) = Self(avx512!(_mm512_srlv_epi64(a.0, _mm512_set1_epi64(bits.into()))));
        mul32(a, b) = Self(avx512!(_mm512_mul_epu32(a.0, b.0)));
        // Given `mul32` here, the compiler picks the slow 64-bit multiply.
        mul32_low(a, b) = Self(avx512!(_mm512_mullo_epi32(a.0, b.0)));
        mul64(a, factor: u64) = Self(avx512!(_mm512_mullo_epi64(a.0, Self::splat(factor).0)));
        at_least_one(a) = Self(avx512!(_mm512_max_epu32(a.0, _mm512_set1_epi64(1))));
        // A lane that is already in range wraps round to something larger.
        wrap(a, limit) = Self(avx512!(_mm512_min_epu32(a.0, _mm512_sub_epi32(a.0, limit.0))));
    }

    /// The whole table of patterns fits in eight registers. A permute reads 64 of its entries, for both sides at once.
    #[inline(always)]
    fn distances([first, second]: [Self; 2], stride: u32) -> Option<[Self; 2]> {
        let [a, b, c, d, e, f, g, h]: [__m512i; 8] = cast(NIBBLES);
        let both = Self(avx512!({
            let patterns = _mm512_mask_blend_epi16(0x2222_2222, first.0, second.shl(16).0);
            let odd_quarter = _mm512_test_epi16_mask(patterns, _mm512_set1_epi16(64));
            let low = _mm512_mask_blend_epi16(
                odd_quarter,
                _mm512_permutex2var_epi16(a, patterns, b),
                _mm512_permutex2var_epi16(c, patterns, d),
            );
            let high = _mm512_mask_blend_epi16(
                odd_quarter,
                _mm512_permutex2var_epi16(e, patterns, f),
                _mm512_permutex2var_epi16(g, patterns, h),
            );
            _mm512_mask_blend_epi16(_mm512_test_epi16_mask(patterns, _mm512_set1_epi16(128)), low, high)
        }));
        Some([both.spread(0, stride), both.spread(16, stride)])
    }
}

impl LineScan for Avx512 {
    #[inline(always)]
    fn matching(line: &Line, value: u16, mask: u16) -> u32 {
        avx512!({
            let masked = _mm512_and_si512(cast(*line), _mm512_set1_epi16(mask.cast_signed()));
            _mm512_mask_cmpeq_epi16_mask(SLOT_BITS, masked, _mm512_set1_epi16(value.cast_signed()))
        })
    }
}
