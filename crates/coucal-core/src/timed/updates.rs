//! Storing entries in a timed table, and the sweeps that go with that.

use core::hint::select_unpredictable;

use super::{BLOCK_GROUPS, Liveness, Place, TICK_BITS, TimedShape, block_of, expiry_of, joined, round_of};
use crate::bits::{Bits, BitsMut, low_mask};
use crate::error::NoRoom;
use crate::eviction::{Relocate, evict};
use crate::geometry::Fingerprints;
use crate::mapping::{Home, Mapping};

/// What a key's buckets hold for it.
#[derive(Clone, Copy)]
pub enum Found {
    /// Its live slot, and the tick at which that expires.
    Entry(Place, u64),
    /// A free slot, in the emptier bucket.
    Room(Place),
    /// Neither.
    Full,
}

/// A table that is being changed at one tick.
pub struct TimedTable<'a> {
    /// Its dimensions.
    pub shape: TimedShape,
    /// Its bytes.
    pub table: &'a mut [u8],
    /// The tick.
    pub now: u64,
    /// Counts the blocks that are swept.
    pub swept: &'a mut u64,
}

impl TimedTable<'_> {
    /// Looks for a key's entry, or else for room.
    #[inline(always)]
    pub fn find(&self, hash: u64) -> Found {
        let (shape, home) = (&self.shape, self.mapping().home(hash));
        let first = shape.bucket_at(self.table, self.mapping().bucket(home, 0), self.now);
        let second = shape.bucket_at(self.table, self.mapping().bucket(home, 1), self.now);
        let matches = [shape.matches(first, home.fingerprint), shape.matches(second, home.fingerprint)];
        if matches[0] | matches[1] != 0 {
            let (bucket, flags) =
                select_unpredictable(matches[0] != 0, (first.number, matches[0]), (second.number, matches[1]));
            let place = shape.flagged_slot(bucket, flags);
            return Found::Entry(place, expiry_of(shape.slot(self.table, place.start), self.now));
        }
        let free = [joined(first.expired), joined(second.expired)];
        let is_second = free[1].count_ones() > free[0].count_ones();
        match select_unpredictable(is_second, (second.number, free[1]), (first.number, free[0])) {
            (_, 0) => Found::Full,
            (bucket, flags) => Found::Room(shape.flagged_slot(bucket, flags)),
        }
    }

    /// Stores a key with this expiry, in the place that [`find`](Self::find) gave. An expiry of `now` removes it.
    /// A refusal changes nothing.
    #[inline(always)]
    pub fn store(&mut self, hash: u64, found: Found, expiry: u64) -> Result<(), NoRoom> {
        let home = self.shape.mapping.home(hash);
        let place = match found {
            Found::Entry(place, _) | Found::Room(place) => place,
            Found::Full => self.make_room(home)?,
        };
        let fingerprint = if expiry == self.now { 0 } else { home.fingerprint };
        self.write(place, u64::from(fingerprint) << TICK_BITS | expiry & 15);
        Ok(())
    }

    #[inline(always)]
    fn make_room(&mut self, home: Home) -> Result<Place, NoRoom> {
        let bucket = evict(self, home).ok_or(NoRoom::Full)?;
        Ok(self.shape.flagged_slot(bucket, self.room(bucket)))
    }

    #[inline(always)]
    fn write(&mut self, Place { bucket, start }: Place, slot: u64) {
        let block = block_of(bucket);
        if self.shape.stamp(self.table, block) < round_of(self.now) {
            self.sweep(block);
        }
        self.table.flip(start, self.shape.slot(self.table, start) ^ slot);
    }

    /// A cleared slot has no fingerprint, and expired at the new stamp.
    #[inline(never)]
    fn sweep(&mut self, block: u64) {
        let (shape, stamp, first) = (self.shape, round_of(self.now), block as u32 * BLOCK_GROUPS);
        let (liveness, cleared) = (shape.liveness(self.table, 2 * first, self.now), (stamp & 15) * shape.low);
        // One pair of each group at a time: a load that overlaps the store before it would have to wait for that.
        for pair in 0..4 {
            for group in first..shape.mapping.groups.min(first + BLOCK_GROUPS) {
                let start = shape.position(2 * group) + u64::from(pair * 2 * shape.width);
                let slots = self.table.read(start);
                let expired = (shape.expired_in(slots, liveness) >> TICK_BITS).wrapping_mul(low_mask(shape.width));
                self.table.flip(start, (slots ^ cleared) & expired);
            }
        }
        self.table.flip(8 * shape.stamps_at + 64 * block, shape.stamp(self.table, block) ^ stamp);
        *self.swept += 1;
    }
}

impl Relocate for TimedTable<'_> {
    #[inline(always)]
    fn mapping(&self) -> Mapping {
        self.shape.mapping()
    }

    #[inline(always)]
    fn read(&self, bucket: u32) -> Fingerprints {
        let [a, b, c, d] = self.shape.fingerprints(self.shape.bucket(self.table, bucket, Liveness::default()).pairs);
        [a, b, c, d, 0, 0, 0, 0]
    }

    /// The flags of the free slots.
    #[inline(always)]
    fn room(&self, bucket: u32) -> u64 {
        joined(self.shape.bucket_at(self.table, bucket, self.now).expired)
    }

    #[inline(always)]
    fn relocate(&mut self, from: u32, to: u32, fingerprint: u32) {
        let shape = self.shape;
        let old = shape.flagged_slot(from, shape.matches(shape.bucket_at(self.table, from, self.now), fingerprint));
        self.write(shape.flagged_slot(to, self.room(to)), shape.slot(self.table, old.start));
        self.write(old, self.now & 15);
    }
}
