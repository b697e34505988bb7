//! The quick way to add new keys to a timed table. It leaves the bytes that [`TimedTable::store`] would.
//!
//! It takes only the usual cases: blocks that were swept in this round, whose liveness is then one constant, and a free
//! slot that is at most one move away.

use core::hint::select_unpredictable;

use super::{Bucket, Liveness, MOST_TICKS, TICK_BITS, TimedShape, TimedTable, block_of, joined, round_of};
use crate::bits::{BitsMut, low_mask};

/// How many keys ahead a batch prefetches a key's buckets, and then those that its insert may move entries to.
pub const AHEAD: [usize; 2] = [16, 8];

impl TimedShape {
    /// A hash's fingerprint and buckets.
    #[inline(always)]
    fn candidates(&self, table: &[u8], hash: u64, liveness: Liveness) -> (u32, [Bucket; 2]) {
        let home = self.mapping.home(hash);
        let bucket = |side| self.bucket(table, self.mapping().bucket(home, side), liveness);
        (home.fingerprint, [bucket(0), bucket(1)])
    }

    /// If both of a key's buckets are full, starts loading those that the entries of the first can move to.
    #[inline(always)]
    fn prefetch_moves(&self, table: &[u8], hash: u64, liveness: Liveness) {
        let (_, [first, second]) = self.candidates(table, hash, liveness);
        if joined(first.expired) | joined(second.expired) == 0 {
            for fingerprint in self.fingerprints(first.pairs) {
                self.prefetch_bucket(table, self.mapping().alternate(first.number, fingerprint, 1));
            }
        }
    }

    /// Whether any slot has this fingerprint, live or not.
    #[inline(always)]
    fn may_match(&self, [first, second]: [Bucket; 2], fingerprint: u32) -> bool {
        let repeated = u64::from(fingerprint) * self.low;
        let mask = u64::from(self.mapping.fingerprint_mask) * self.low;
        // Adding the mask carries out of each field that differs.
        let differs = |pair: u64| ((pair >> TICK_BITS ^ repeated) & mask) + mask;
        let all =
            differs(first.pairs[0]) & differs(first.pairs[1]) & differs(second.pairs[0]) & differs(second.pairs[1]);
        !all & (mask + self.low) != 0
    }

    #[inline(always)]
    fn put(&self, table: &mut [u8], start: u64, slot: u64) {
        table.flip(start, self.slot(table, start) ^ slot);
    }
}

impl TimedTable<'_> {
    /// Stores the first `count` hashes for a whole window, and says how many it stored. It stops at one that may be in
    /// the table, or that is not a usual case. The hashes after those are only prefetched.
    #[inline(always)]
    pub fn add_while_new(&mut self, hashes: &[u64], count: usize, prefetches: bool) -> usize {
        let (shape, table, round) = (self.shape, &mut *self.table, round_of(self.now));
        let (liveness, expiry) = (Liveness::new(self.now, 15 - (self.now - round)), (self.now + MOST_TICKS) & 15);
        let is_swept = |table: &[u8], bucket: u32| shape.stamp(table, block_of(bucket)) == round;
        for (at, &hash) in hashes[..count].iter().enumerate() {
            if prefetches && let Some(&later) = hashes.get(at + AHEAD[0]) {
                shape.prefetch(table, later);
                shape.prefetch_moves(table, hashes[at + AHEAD[1]], liveness);
            }
            let (fingerprint, buckets @ [first, second]) = shape.candidates(table, hash, liveness);
            if !(is_swept(table, first.number) && is_swept(table, second.number))
                || shape.may_match(buckets, fingerprint)
            {
                return at;
            }
            let (new, free) =
                (u64::from(fingerprint) << TICK_BITS | expiry, [joined(first.expired), joined(second.expired)]);
            if free[0] | free[1] != 0 {
                let is_second = free[1].count_ones() > free[0].count_ones();
                let (bucket, flags) =
                    select_unpredictable(is_second, (second.number, free[1]), (first.number, free[0]));
                shape.put(table, shape.flagged_slot(bucket, flags).start, new);
                continue;
            }
            // The first entry whose other bucket has room moves there, as in the breadth-first search.
            let (fingerprints, mut way, mut all_swept) = (shape.fingerprints(first.pairs), (0, 0, 0), true);
            for slot in (0..4).rev() {
                let other = shape.mapping().alternate(first.number, fingerprints[slot], 1);
                let flags = joined(shape.bucket(table, other, liveness).expired);
                way = select_unpredictable(flags != 0, (slot as u32, other, flags), way);
                all_swept &= is_swept(table, other);
            }
            let (slot, other, flags) = way;
            if flags == 0 || !all_swept {
                return at;
            }
            let from = shape.position(first.number) + u64::from(slot * shape.width);
            let moved = first.pairs[slot as usize / 2 % 2] >> (slot % 2 * shape.width) & low_mask(shape.width);
            shape.put(table, shape.flagged_slot(other, flags).start, moved);
            table.flip(from, moved ^ new);
        }
        count
    }
}
