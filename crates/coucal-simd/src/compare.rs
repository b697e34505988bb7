//! The steps that the scans of batches and of single keys share.

use coucal_semisort::pattern::{DISTANCES, MIN_STRIDE};

use crate::lanes::Lanes;
use crate::locate::LocatedKeys;
use crate::params::SlotMasks;

/// Non-zero in the lanes where either word has a zero field: `Fields::first_zero` in lanes.
#[inline(always)]
pub(crate) fn any_zero<V: Lanes>(masks: SlotMasks, first: V, second: V) -> V {
    let minus_low = V::splat(masks.minus_low);
    first.add(minus_low).and_not(first).or(second.add(minus_low).and_not(second)).and(V::splat(masks.fields.high))
}

/// The distances of each bucket's pattern, in fields of `stride` bits.
#[inline(always)]
pub(crate) fn distances<V: Lanes, const N: usize>(keys: &LocatedKeys<'_, N>, at: usize, side: usize, stride: u32) -> V {
    let patterns = &DISTANCES[(stride.wrapping_sub(MIN_STRIDE) as usize).min(DISTANCES.len() - 1)];
    keys.load(at, side, 0, |word, shift| patterns[usize::from((word >> shift) as u8)]).0
}

/// The distance that a slot must have from its bucket's base to hold the key's nibble.
/// Subtracting the base from the key is cheaper than adding it to four distances.
#[inline(always)]
pub(crate) fn wanted_distance<V: Lanes>(fingerprints: V, buckets: V) -> V {
    fingerprints.sub(buckets.shr(8)).and(V::splat(15))
}
