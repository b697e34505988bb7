//! Values placed by their hashes, with the filters' mapping and eviction and a tag for a fingerprint.
//!
//! A value that eviction cannot place goes into a stash after the last bucket. The table grows by
//! its count of values alone, so no hasher can make it grow without end.
//!
//! Removing entries in table order leaves the rest crowded into part of the table, and the stash then
//! fills. So each rebuild hashes with a new salt, and a growing stash is a reason to rebuild.

use alloc::vec::Vec;
use core::num::NonZeroU8;

use crate::error::BuildError;
use coucal_core::eviction::{Relocate, evict, roomiest};
use coucal_core::geometry::Fingerprints;
use coucal_core::mapping::{Home, Mapping};

use super::slots::{BUCKET_SLOTS, Slots};

const EACH_BYTE: u64 = u64::MAX / 255;

/// How many of a thousand slots are filled before the table grows.
fn full_load(candidates: u32) -> u64 {
    if candidates == 2 { 975 } else { 992 }
}

pub(crate) struct Table<T> {
    pub(crate) slots: Slots<T>,
    /// It has no groups while nothing is allocated.
    mapping: Mapping,
    len: usize,
    stashed: usize,
    /// The stash that the last rebuild left. Only keys whose hashes are equal make it large.
    unavoidable_stash: usize,
    salt: u64,
}

impl<T> Table<T> {
    pub(crate) const fn new(candidates: u32) -> Self {
        let mapping = Mapping { groups: 0, sides: candidates, fingerprint_mask: 0xff };
        Self { slots: Slots::new(), mapping, len: 0, stashed: 0, unavoidable_stash: 0, salt: 0 }
    }

    pub(crate) fn with_capacity(capacity: usize, candidates: u32) -> Result<Self, BuildError> {
        let per_thousand_groups = full_load(candidates) * u64::from(candidates) * BUCKET_SLOTS as u64;
        let most_groups = (1u64 << 32).min((usize::MAX / BUCKET_SLOTS) as u64) / u64::from(candidates);
        let (capacity, largest) = (capacity as u64, most_groups * per_thousand_groups / 1000);
        if capacity > largest {
            return Err(BuildError::CapacityTooLarge { capacity, largest });
        }
        let mut table = Self::new(candidates);
        table.mapping.groups = (capacity * 1000).div_ceil(per_thousand_groups) as u32;
        table.slots.extend(table.bucket_slots())?;
        Ok(table)
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(crate) fn salt(&self) -> u64 {
        self.salt
    }

    /// Waiting for the stash to double keeps a bad hasher from causing a rebuild on every insert.
    #[inline]
    pub(crate) fn needs_rehash(&self) -> bool {
        self.stashed > 2 * self.unavoidable_stash
    }

    pub(crate) fn candidates(&self) -> u32 {
        self.mapping.sides
    }

    /// The slots of all buckets, and so where the stash starts.
    #[inline]
    pub(crate) fn bucket_slots(&self) -> usize {
        self.mapping.groups as usize * self.mapping.sides as usize * BUCKET_SLOTS
    }

    pub(crate) fn capacity(&self) -> usize {
        (self.bucket_slots() as u64 * full_load(self.mapping.sides)).div_ceil(1000) as usize
    }

    /// Flags the top bit of each of a bucket's tags that equals `tag`, and no other.
    #[inline(always)]
    fn matches(&self, bucket: u32, tag: u32) -> u64 {
        let tags = self.slots.tags().as_chunks().0.get(bucket as usize).map_or(0, |&tags| u64::from_le_bytes(tags));
        let (differences, low_bits) = (tags ^ (EACH_BYTE * u64::from(tag)), EACH_BYTE * 0x7f);
        // Adding 127 carries into a byte's top bit unless its other bits are all zero.
        !(((differences & low_bits) + low_bits) | differences | low_bits)
    }

    #[inline(always)]
    fn first_slot(bucket: u32, matches: u64) -> usize {
        bucket as usize * BUCKET_SLOTS + matches.trailing_zeros() as usize / 8
    }

    /// The slot and the value that `is_wanted`, among those that could have this hash.
    #[inline(always)]
    pub(crate) fn find(&self, hash: u64, is_wanted: impl Fn(&T) -> bool) -> Option<(usize, &T)> {
        if self.mapping.sides == 2 && self.stashed == 0 {
            let mapping = Mapping { groups: self.mapping.groups, sides: 2, fingerprint_mask: 0xff };
            let home = mapping.home(hash);
            let buckets = [0, 1].map(|side| mapping.bucket(home, side) as usize);
            let first = self.slots.first_tagged(buckets, home.fingerprint as u8)?;
            if is_wanted(first.1) {
                return Some(first);
            }
        }
        self.find_anywhere(hash, is_wanted)
    }

    #[inline(never)]
    fn find_anywhere(&self, hash: u64, is_wanted: impl Fn(&T) -> bool) -> Option<(usize, &T)> {
        let home = self.mapping.home(hash);
        let check = |at| self.slots.get(at).filter(|value| is_wanted(value)).map(|value| (at, value));
        for bucket in self.mapping.candidates(home) {
            let mut matches = self.matches(bucket, home.fingerprint);
            while matches != 0 {
                if let Some(found) = check(Self::first_slot(bucket, matches)) {
                    return Some(found);
                }
                matches &= matches - 1;
            }
        }
        (self.bucket_slots()..self.bucket_slots() + self.stashed).find_map(check)
    }

    /// Stores a value in a table that is below its capacity, and names its slot.
    #[inline]
    pub(crate) fn insert(&mut self, hash: u64, value: T) -> usize {
        let home = self.mapping.home(hash);
        let at = self.free_slot(home).unwrap_or_else(|| self.stash_slot());
        self.slots.put(at, NonZeroU8::new(home.fingerprint as u8).unwrap_or(NonZeroU8::MIN), value);
        self.len += 1;
        at
    }

    #[inline]
    fn free_slot(&mut self, home: Home) -> Option<usize> {
        let bucket = roomiest(self, home).or_else(|| evict(self, home))?;
        Some(Self::first_slot(bucket, self.matches(bucket, 0)))
    }

    #[cold]
    fn stash_slot(&mut self) -> usize {
        let at = self.bucket_slots() + self.stashed;
        if at == self.slots.tags().len() {
            self.slots
                .extend(self.stashed.max(BUCKET_SLOTS))
                .unwrap_or_else(|error| panic!("{}", BuildError::from(error)));
        }
        self.stashed += 1;
        at
    }

    /// Empties a slot. The stash's last value moves into a hole in the stash.
    #[inline]
    pub(crate) fn remove(&mut self, at: usize) -> Option<T> {
        let value = self.slots.take(at)?;
        self.len -= 1;
        if at >= self.bucket_slots() {
            self.stashed -= 1;
            self.slots.swap(at, self.bucket_slots() + self.stashed);
        }
        Some(value)
    }

    /// Removes the last value below slot `*end`, and moves `*end` down to it.
    pub(crate) fn pop(&mut self, end: &mut usize) -> Option<T> {
        *end = self.slots.tags()[..*end].iter().rposition(|&tag| tag != 0).unwrap_or(0);
        if self.len == 0 { None } else { self.remove(*end) }
    }

    /// Moves everything into a table of this capacity, with a new salt. If `hash` panics, nothing has moved.
    pub(crate) fn resize(&mut self, capacity: usize, hash: impl Fn(&T, u64) -> u64) -> Result<(), BuildError> {
        let mut resized = Self::with_capacity(capacity, self.mapping.sides)?;
        resized.salt = coucal_simd::hash::of_word(self.salt, capacity as u64);
        let mut hashes: Vec<u64> = Vec::new();
        hashes.try_reserve_exact(self.len).map_err(|_| BuildError::OutOfMemory { bytes: 8 * self.len as u64 })?;
        hashes.extend(self.slots.iter().map(|value| hash(value, resized.salt)));
        let mut old = core::mem::replace(self, resized).slots;
        for (value, hash) in (0..old.tags().len()).filter_map(|at| old.take(at)).zip(hashes) {
            self.insert(hash, value);
        }
        self.unavoidable_stash = self.stashed;
        Ok(())
    }
}

impl<T: Clone> Clone for Table<T> {
    fn clone(&self) -> Self {
        let mut slots = Slots::new();
        slots.extend(self.slots.tags().len()).unwrap_or_else(|error| panic!("{}", BuildError::from(error)));
        for (at, &tag) in self.slots.tags().iter().enumerate() {
            if let (Some(tag), Some(value)) = (NonZeroU8::new(tag), self.slots.get(at)) {
                slots.put(at, tag, value.clone());
            }
        }
        Self { slots, ..*self }
    }
}

impl<T> Relocate for Table<T> {
    #[inline(always)]
    fn mapping(&self) -> Mapping {
        self.mapping
    }

    #[inline(always)]
    fn slots(&self) -> usize {
        BUCKET_SLOTS
    }

    #[inline(always)]
    fn read(&self, bucket: u32) -> Fingerprints {
        self.slots.tags().as_chunks().0[bucket as usize].map(u32::from)
    }

    /// Returns the flags of the empty slots. Slots fill from the low end, so more of them usually make a larger number.
    #[inline(always)]
    fn room(&self, bucket: u32) -> u64 {
        self.matches(bucket, 0)
    }

    /// Values with one tag in one bucket have the same candidates, so any of them can move.
    #[inline]
    fn relocate(&mut self, from: u32, to: u32, tag: u32) {
        self.slots.swap(Self::first_slot(from, self.matches(from, tag)), Self::first_slot(to, self.matches(to, 0)));
    }
}
