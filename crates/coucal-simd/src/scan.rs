//! The bucket scans: one for each family of standard-shape buckets.

use coucal_core::bits::{Fields, low_mask};
use coucal_semisort::CODE_BITS;
use coucal_semisort::pattern::{MIN_STRIDE, SPREAD};

use crate::lanes::Lanes;
use crate::locate::Spots;

pub(crate) trait Scan {
    /// Non-zero in the lanes whose key, from number `at` on, is in its bucket on `side`.
    fn side<V: Lanes, const N: usize>(spots: &Spots<'_, N>, at: usize, side: usize) -> V;

    /// Non-zero in the lanes whose key is in either of its buckets.
    #[inline(always)]
    fn both<V: Lanes, const N: usize>(spots: &Spots<'_, N>, at: usize) -> V {
        Self::side::<V, N>(spots, at, 0).or(Self::side(spots, at, 1))
    }
}

/// `Fields::first_zero` in lanes.
#[inline(always)]
fn first_zero<V: Lanes>(fields: Fields, words: V) -> V {
    words.sub(V::splat(fields.low)).and_not(words).and(V::splat(fields.high))
}

/// The distances of each bucket's pattern, in fields of `stride` bits.
#[inline(always)]
fn distances<V: Lanes, const N: usize>(spots: &Spots<'_, N>, at: usize, side: usize, stride: u32) -> V {
    let patterns = &SPREAD[(stride.wrapping_sub(MIN_STRIDE) as usize).min(SPREAD.len() - 1)];
    spots.load(at, side, 0, |word, shift| patterns[usize::from((word >> shift) as u8)]).0
}

/// The distance that a slot must have from its bucket's base to hold the key's nibble.
/// Turning the key back by the base is cheaper than turning four distances forward.
#[inline(always)]
fn wanted_distance<V: Lanes>(fingerprints: V, buckets: V) -> V {
    fingerprints.sub(buckets.shr(8)).and(V::splat(15))
}

/// Packed buckets of up to 16 bits: one load, and all four slots compared at once.
pub(crate) struct PackedWord;

impl Scan for PackedWord {
    #[inline(always)]
    fn side<V: Lanes, const N: usize>(spots: &Spots<'_, N>, at: usize, side: usize) -> V {
        let plan = spots.plan();
        let wanted = spots.fingerprints::<V>(at).repeat(plan.fields, plan.width);
        first_zero(plan.fields, spots.read::<V>(at, side, 0).xor(wanted))
    }
}

/// Semi-sorted buckets of 8 to 17 bits. The nibbles are laid over the remainders, so one
/// comparison checks both, with no branch.
pub(crate) struct SemiSortedWord;

impl Scan for SemiSortedWord {
    #[inline(always)]
    fn side<V: Lanes, const N: usize>(spots: &Spots<'_, N>, at: usize, side: usize) -> V {
        let (fields, width) = (spots.plan().fields, spots.plan().width);
        let (fingerprints, buckets): (V, V) = (spots.fingerprints(at), spots.read(at, side, 0));
        let remainders = buckets.shr(CODE_BITS).xor(fingerprints.shr(4).repeat(fields, width));
        let nibbles =
            wanted_distance(fingerprints, buckets).repeat(fields, width).xor(distances(spots, at, side, width));
        first_zero(fields, remainders.or(nibbles))
    }
}

/// Buckets of any width, compared a slot at a time.
pub(crate) struct Slotwise<const SEMI_SORTED: bool>;

impl<const SEMI_SORTED: bool> Scan for Slotwise<SEMI_SORTED> {
    #[inline(always)]
    fn side<V: Lanes, const N: usize>(spots: &Spots<'_, N>, at: usize, side: usize) -> V {
        let width = spots.plan().width;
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
        signs.shr(63)
    }
}
