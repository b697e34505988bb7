//! Filling a small table of the standard shape in plain integers, and encoding each bucket once at the end.
//!
//! The bytes are those that [`engine::insert`](crate::engine::insert) would leave, in a fraction of the time.

use alloc::vec::Vec;
use core::hint::select_unpredictable;

use crate::codec::Codec;
use crate::error::{NoRoom, OutOfMemory};
use crate::eviction::{Relocate, evict};
use crate::geometry::Fingerprints;
use crate::mapping::{Home, Mapping};
use crate::memory::zeros;

/// A table that is not encoded yet.
pub struct UnencodedTable<C> {
    codec: C,
    /// Slots fill from the first.
    buckets: Vec<[u32; 4]>,
    /// How many slots of each bucket are in use.
    fills: Vec<u8>,
}

impl<C: Codec> UnencodedTable<C> {
    /// An empty table.
    pub fn new(codec: C) -> Result<Self, OutOfMemory> {
        let count = 2 * codec.mapping().groups as usize;
        Ok(Self { codec, buckets: zeros(count)?, fills: zeros(count)? })
    }

    /// Stores entries in order, until one does not fit. Each comes with its group on side 1.
    #[cfg_attr(optimised, inline(always))]
    pub fn insert_all(&mut self, mut entries: impl Iterator<Item = (Home, u32)>) -> Result<(), NoRoom> {
        while let Some(crowded) = self.insert_while_there_is_room(&mut entries) {
            self.insert_by_moving(crowded)?;
        }
        Ok(())
    }

    /// Stops at the first entry whose buckets are both full, and gives it.
    #[cfg_attr(optimised, inline(always))]
    fn insert_while_there_is_room(&mut self, entries: &mut impl Iterator<Item = (Home, u32)>) -> Option<Home> {
        let fills = self.fills.as_mut_slice();
        let buckets = &mut self.buckets[..fills.len()];
        for (home, other_group) in entries {
            let (first, second) = (2 * home.group as usize, 2 * other_group as usize + 1);
            let (bucket, fill) =
                (select_unpredictable(fills[second] < fills[first], second, first), fills[first].min(fills[second]));
            let Some(slot) = buckets[bucket].get_mut(usize::from(fill)) else { return Some(home) };
            (*slot, fills[bucket]) = (home.fingerprint, fill + 1);
        }
        None
    }

    #[inline(never)]
    fn insert_by_moving(&mut self, home: Home) -> Result<(), NoRoom> {
        let bucket = evict(self, home).ok_or(NoRoom::Full)?;
        self.replace(bucket, 0, home.fingerprint);
        Ok(())
    }

    fn replace(&mut self, bucket: u32, old: u32, new: u32) {
        let slots = &mut self.buckets[bucket as usize];
        let slot = slots.iter().take_while(|&&slot| slot != old).count();
        slots[slot] = new;
        self.fills[bucket as usize] = slots.iter().map(|&slot| u8::from(slot != 0)).sum();
    }

    /// Writes the entries into a table that is all zeros.
    #[cfg_attr(optimised, inline(always))]
    pub fn encode(&self, table: &mut [u8]) {
        self.codec.fill_all(table, &self.buckets);
    }
}

impl<C: Codec> Relocate for UnencodedTable<C> {
    #[cfg_attr(optimised, inline(always))]
    fn mapping(&self) -> Mapping {
        Mapping { sides: 2, ..self.codec.mapping() }
    }

    /// The order of the slots decides which entry moves, so it must be the codec's.
    #[cfg_attr(optimised, inline(always))]
    fn read(&self, bucket: u32) -> Fingerprints {
        self.codec.in_stored_order(self.buckets[bucket as usize])
    }

    #[cfg_attr(optimised, inline(always))]
    fn room(&self, bucket: u32) -> u64 {
        4 - u64::from(self.fills[bucket as usize])
    }

    #[cfg_attr(optimised, inline(always))]
    fn relocate(&mut self, from: u32, to: u32, fingerprint: u32) {
        self.replace(to, 0, fingerprint);
        self.replace(from, fingerprint, 0);
    }
}
