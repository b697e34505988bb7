//! The bucket scans: one for each family of standard-shape buckets.

use coucal_core::bits::low_mask;
use coucal_core::geometry::Layout;
use coucal_semisort::CODE_BITS;
use coucal_semisort::pattern::{MIN_STRIDE, SPREAD};

use crate::lanes::Lanes;
use crate::locate::{Buckets, Spots};
use crate::plan::Comb;

pub(crate) trait Scan {
    /// Tells the compiler what this scan knows of the buckets.
    #[inline(always)]
    fn prepare(buckets: Buckets<'_>) -> Buckets<'_> {
        buckets
    }

    /// Non-zero in the lanes whose key, from number `at` on, is in either of its buckets.
    fn both<V: Lanes, const N: usize>(spots: &Spots<'_, N>, at: usize) -> V;

    /// Whether a lone key is in either of its buckets.
    #[inline(always)]
    fn lone(spots: &Spots<'_, 1>) -> bool {
        Self::both::<u64, 1>(spots, 0) != 0
    }
}

/// Non-zero in the lanes where either word has a zero field: `Fields::first_zero` in lanes.
#[inline(always)]
pub(crate) fn any_zero<V: Lanes>(comb: Comb, first: V, second: V) -> V {
    let minus_low = V::splat(comb.minus_low);
    first.add(minus_low).and_not(first).or(second.add(minus_low).and_not(second)).and(V::splat(comb.fields.high))
}

/// The distances of each bucket's pattern, in fields of `stride` bits.
#[inline(always)]
pub(crate) fn distances<V: Lanes, const N: usize>(spots: &Spots<'_, N>, at: usize, side: usize, stride: u32) -> V {
    let patterns = &SPREAD[(stride.wrapping_sub(MIN_STRIDE) as usize).min(SPREAD.len() - 1)];
    spots.load(at, side, 0, |word, shift| patterns[usize::from((word >> shift) as u8)]).0
}

/// The distance that a slot must have from its bucket's base to hold the key's nibble.
/// Turning the key back by the base is cheaper than turning four distances forward.
#[inline(always)]
pub(crate) fn wanted_distance<V: Lanes>(fingerprints: V, buckets: V) -> V {
    fingerprints.sub(buckets.shr(8)).and(V::splat(15))
}

/// Packed buckets of up to 16 bits: one load, and all four slots compared at once.
pub(crate) struct PackedWord;

impl Scan for PackedWord {
    /// The first bucket is lifted to lie like the second, whose address takes longer to work out.
    #[inline(always)]
    fn both<V: Lanes, const N: usize>(spots: &Spots<'_, N>, at: usize) -> V {
        let plan = spots.plan();
        let wanted = spots.fingerprints::<V>(at).repeat(plan.comb);
        let first = spots.load::<V>(at, 0, 0, |word, _| word).0.lift(plan.comb.start, plan.lift);
        let second = spots.load::<V>(at, 1, 0, |word, _| word).0;
        any_zero(plan.comb, first.xor(wanted), second.xor(wanted))
    }

    #[cfg(target_feature = "sse2")]
    #[inline(always)]
    fn lone(spots: &Spots<'_, 1>) -> bool {
        crate::pair::packed(spots)
    }
}

/// Semi-sorted buckets of 8 to 17 bits. The nibbles are laid over the remainders, so one
/// comparison checks both, with no branch. It is compiled for the one width `BITS`, or for any if that is 0.
pub(crate) struct SemiSortedWord<const BITS: u32>;

impl<const BITS: u32> SemiSortedWord<BITS> {
    /// A field is zero where a slot holds the key.
    #[inline(always)]
    fn differences<V: Lanes>(comb: Comb, fingerprints: V, buckets: V, distances: V) -> V {
        let repeat = if 0 < BITS && BITS - 4 <= Comb::NARROW { V::repeat_narrow } else { V::repeat };
        let remainders = buckets.shr(CODE_BITS).xor(repeat(fingerprints.shr(4), comb));
        remainders.or(repeat(wanted_distance(fingerprints, buckets), comb).xor(distances))
    }
}

impl<const BITS: u32> Scan for SemiSortedWord<BITS> {
    #[inline(always)]
    fn prepare(buckets: Buckets<'_>) -> Buckets<'_> {
        if BITS == 0 { buckets } else { buckets.known(Layout::SemiSorted, BITS) }
    }

    #[inline(always)]
    fn both<V: Lanes, const N: usize>(spots: &Spots<'_, N>, at: usize) -> V {
        let (comb, fingerprints) = (spots.plan().comb, spots.fingerprints(at));
        let buckets: [V; 2] = [spots.read(at, 0, 0), spots.read(at, 1, 0)];
        let distances = match V::distances(buckets, comb.width) {
            Some(in_registers) => in_registers,
            None => [distances(spots, at, 0, comb.width), distances(spots, at, 1, comb.width)],
        };
        let first = Self::differences(comb, fingerprints, buckets[0], distances[0]);
        any_zero(comb, first, Self::differences(comb, fingerprints, buckets[1], distances[1]))
    }

    #[cfg(target_feature = "sse2")]
    #[inline(always)]
    fn lone(spots: &Spots<'_, 1>) -> bool {
        crate::pair::semi_sorted(spots)
    }
}

/// Buckets of any width, compared a slot at a time.
pub(crate) struct Slotwise<const SEMI_SORTED: bool>;

impl<const SEMI_SORTED: bool> Slotwise<SEMI_SORTED> {
    /// The top bit is set where a slot holds the key.
    #[inline(always)]
    fn signs<V: Lanes, const N: usize>(spots: &Spots<'_, N>, at: usize, side: usize) -> V {
        let width = spots.plan().comb.width;
        let (mut wanted, mut first_bit, mut nibbles) = (spots.fingerprints::<V>(at), 0, V::splat(0));
        if SEMI_SORTED {
            let distance = wanted_distance(wanted, spots.read(at, side, 0));
            nibbles = distance.mul32(V::splat(0x1111)).xor(distances(spots, at, side, 4));
            (wanted, first_bit) = (wanted.shr(4), CODE_BITS);
        }
        let (mut fields, mut signs) = (V::splat(0), V::splat(0));
        for slot in 0..4 {
            // A load holds two slots, except at 31 bits, where a pair can span 9 bytes.
            let reload = slot % 2 == 0 || width == 31;
            fields = if reload { spots.read(at, side, first_bit + slot * width) } else { fields.shr(width) };
            let difference =
                fields.xor(wanted).and(V::splat(low_mask(width))).or(nibbles.shr(4 * slot).and(V::splat(15)));
            // Subtracting one sets the top bit of zero alone.
            signs = signs.or(difference.sub(V::splat(1)));
        }
        signs
    }
}

impl<const SEMI_SORTED: bool> Scan for Slotwise<SEMI_SORTED> {
    #[inline(always)]
    fn both<V: Lanes, const N: usize>(spots: &Spots<'_, N>, at: usize) -> V {
        Self::signs::<V, N>(spots, at, 0).or(Self::signs(spots, at, 1)).shr(63)
    }
}
