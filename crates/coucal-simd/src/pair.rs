//! The scans of a lone key on x86, with its two buckets in the two lanes of one SSE2 vector.
//!
//! Successive lookups overlap until instructions that wait for a bucket fill the CPU's integer
//! scheduler. These wait in the vector scheduler, and there are half as many.

use coucal_semisort::CODE_BITS;

use crate::lanes::Lanes;
use crate::lanes::v128::V128;
use crate::locate::Spots;
use crate::plan::Comb;
use crate::scan::{distances, wanted_distance};

/// The word that holds the bucket on `side`, in the first lane, and how far right to shift it.
#[inline(always)]
fn word(spots: &Spots<'_, 1>, side: usize) -> (V128, u32) {
    let (word, shift) = spots.load(0, side, 0, |word, _| word);
    (V128::first(word), shift)
}

#[inline(always)]
fn any_zero(comb: Comb, pair: V128) -> bool {
    pair.add(V128::splat(comb.minus_low)).and_not(pair).and(V128::splat(comb.fields.high)).any()
}

#[inline(always)]
pub(crate) fn packed(spots: &Spots<'_, 1>) -> bool {
    packed_words(spots.plan().comb, spots.fingerprints(0), [word(spots, 0).0, word(spots, 1).0])
}

/// [`packed`], for buckets that each start `skip` bytes into two words.
#[inline(always)]
pub(crate) fn packed_windows(comb: Comb, fingerprint: u64, words: [[u64; 2]; 2], skip: [usize; 2]) -> bool {
    let window = |side: usize| V128::first(words[side][0]).join(V128::first(words[side][1])).window(skip[side]);
    packed_words(comb, fingerprint, [window(0), window(1)])
}

#[inline(always)]
fn packed_words(comb: Comb, fingerprint: u64, [first, second]: [V128; 2]) -> bool {
    any_zero(comb, first.shl(comb.start).join(second).xor(V128::splat(fingerprint.repeat(comb))))
}

#[inline(always)]
pub(crate) fn semi_sorted(spots: &Spots<'_, 1>) -> bool {
    let (comb, fingerprint) = (spots.plan().comb, spots.fingerprints::<u64>(0));
    let (second, shift) = word(spots, 1);
    let buckets = word(spots, 0).0.join(second.shr(shift));
    let distances = V128::from_fn(|side| distances(spots, 0, side, comb.width));
    let remainders = buckets.shr(CODE_BITS).xor(V128::splat((fingerprint >> 4).repeat(comb)));
    any_zero(comb, remainders.or(wanted_distance(V128::splat(fingerprint), buckets).repeat(comb).xor(distances)))
}
