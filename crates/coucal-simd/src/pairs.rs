//! The scan of one key in packed buckets of any width, as four pairs of slots.
//!
//! A group has eight slots, so four pairs. Each pair is loaded as the word that starts in its first byte,
//! and compared where it lies in that word, so nothing is shifted. The masks for that are in a table by
//! width, which suits a growing filter, where the width differs from one segment to the next.

use coucal_core::bits::{Bits, low_mask};

use crate::lanes::{Baseline, Lanes};

/// The widest fingerprint whose pair has both of its lowest bits within 32 bits, as the multiply needs.
pub(crate) const MAX_WIDTH: u32 = 25;

/// For each pair of a group, the masks of `Fields` moved to where the pair starts within its byte.
#[derive(Clone, Copy)]
#[repr(align(16))]
pub(crate) struct PairMasks {
    pub(crate) low: [u64; 4],
    pub(crate) high: [u64; 4],
}

pub(crate) static PAIR_MASKS: [PairMasks; MAX_WIDTH as usize + 1] = {
    let (mut all, mut at) = ([PairMasks { low: [0; 4], high: [0; 4] }; MAX_WIDTH as usize + 1], 4);
    while at < 4 * all.len() {
        let (width, pair) = (at / 4, at % 4);
        all[width].low[pair] = (1 | 1 << width) << (2 * width * pair % 8);
        all[width].high[pair] = all[width].low[pair] << (width - 1);
        at += 1;
    }
    all
};

/// Non-zero in the lanes where a pair has a slot that holds the fingerprint.
#[inline(always)]
pub(crate) fn matches<V: Lanes>(pairs: V, fingerprints: V, low: V, high: V) -> V {
    let differences = pairs.xor(fingerprints.mul32(low));
    differences.sub(low).and_not(differences).and(high)
}

/// Whether any of a key's four pairs holds its fingerprint. `pair` loads one.
#[inline(always)]
pub(crate) fn any_holds(masks: &PairMasks, fingerprint: u64, pair: impl Fn(usize) -> u64) -> bool {
    let mut found = Baseline::splat(0);
    for first in (0..4).step_by(Baseline::COUNT) {
        let (low, high) = (Baseline::load(&masks.low[first..]), Baseline::load(&masks.high[first..]));
        found =
            found.or(matches(Baseline::from_fn(|lane| pair(first + lane)), Baseline::splat(fingerprint), low, high));
    }
    found.any()
}

/// Where the 16 bytes that hold a group's second bucket start within the group. They end with it if it is long enough.
#[inline(always)]
fn second_window<V: Lanes>(group_bytes: V) -> V {
    // The high half of a negative difference is all ones.
    let difference = group_bytes.sub(V::splat(16));
    difference.and(V::splat(u32::MAX.into()).xor(difference.shr(32)))
}

/// Where the 16 bytes start that hold the side 0 bucket of the first group, and the side 1 bucket of the second.
#[inline(always)]
pub(crate) fn windows<V: Lanes>([first, second]: [V; 2], group_bytes: V) -> [V; 2] {
    [first.mul32(group_bytes), second.mul32(group_bytes).add(second_window(group_bytes))]
}

/// Whether a fingerprint is in the buckets of these [`windows`], in a packed table of the standard shape.
/// A group of `width`-bit fingerprints is `width` bytes.
#[inline(always)]
pub(crate) fn contains<V: Lanes, B: Bits + ?Sized>(table: &B, width: u32, windows: [u64; 2], fingerprint: u32) -> bool {
    if let Some(found) = V::buckets_hold(table, width, windows, fingerprint) {
        return found;
    }
    let starts = [windows[0], windows[1] - second_window(u64::from(width))];
    match PAIR_MASKS.get(width as usize).filter(|_| V::COUNT <= Baseline::COUNT) {
        Some(masks) => any_holds(masks, fingerprint.into(), |pair| {
            table.read(8 * (starts[pair / 2] + u64::from(width) * pair as u64 / 4))
        }),
        None => contains_slotwise(table, width, starts[0], starts[1], fingerprint),
    }
}

#[cold]
fn contains_slotwise<B: Bits + ?Sized>(table: &B, width: u32, first: u64, second: u64, fingerprint: u32) -> bool {
    let slot =
        |slot: u64| table.read(8 * if slot < 4 { first } else { second } + slot * u64::from(width)) & low_mask(width);
    (0..8).fold(false, |found, at| found | (slot(at) == u64::from(fingerprint)))
}
