//! The scans of a single key on x86, with its two buckets in the two lanes of one SSE2 vector.
//!
//! The CPU overlaps successive lookups until its scheduler is full of instructions that wait for memory.
//! Vector instructions have a scheduler of their own, and this form needs half as many, so more lookups overlap.

use coucal_semisort::CODE_BITS;

use crate::compare::{distances, wanted_distance};
use crate::lanes::Baseline as V128;
use crate::lanes::Lanes;
use crate::locate::LocatedKeys;
use crate::params::SlotMasks;

/// The word that holds the bucket on `side`, in the first lane, and how far right to shift it.
#[inline(always)]
fn word(keys: &LocatedKeys<'_, 1>, side: usize) -> (V128, u32) {
    let (word, shift) = keys.load(0, side, 0, |word, _| word);
    (V128::in_first_lane(word), shift)
}

#[inline(always)]
fn any_zero(masks: SlotMasks, pair: V128) -> bool {
    pair.add(V128::splat(masks.minus_low)).and_not(pair).and(V128::splat(masks.fields.high)).any()
}

#[inline(always)]
pub(crate) fn packed(keys: &LocatedKeys<'_, 1>) -> bool {
    packed_words(keys.params().masks, keys.fingerprints(0), [word(keys, 0).0, word(keys, 1).0])
}

/// [`packed`], for buckets that each start `skip` bytes into two words.
#[inline(always)]
pub(crate) fn packed_windows(masks: SlotMasks, fingerprint: u64, words: [[u64; 2]; 2], skip: [usize; 2]) -> bool {
    let window =
        |side: usize| V128::in_first_lane(words[side][0]).join(V128::in_first_lane(words[side][1])).window(skip[side]);
    packed_words(masks, fingerprint, [window(0), window(1)])
}

#[inline(always)]
fn packed_words(masks: SlotMasks, fingerprint: u64, [first, second]: [V128; 2]) -> bool {
    any_zero(masks, first.shl(masks.start).join(second).xor(V128::splat(fingerprint.repeat(masks))))
}

#[inline(always)]
pub(crate) fn semi_sorted(keys: &LocatedKeys<'_, 1>) -> bool {
    let (masks, fingerprint) = (keys.params().masks, keys.fingerprints::<u64>(0));
    let (second, shift) = word(keys, 1);
    let buckets = word(keys, 0).0.join(second.shr(shift));
    let distances = V128::from_fn(|side| distances(keys, 0, side, masks.width));
    let remainders = buckets.shr(CODE_BITS).xor(V128::splat((fingerprint >> 4).repeat(masks)));
    any_zero(masks, remainders.or(wanted_distance(V128::splat(fingerprint), buckets).repeat(masks).xor(distances)))
}
