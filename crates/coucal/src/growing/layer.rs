//! One table of a growing filter, with the counts of its repeated keys.

use alloc::collections::BTreeMap;

use coucal_core::error::OutOfMemory;
use coucal_core::geometry::Geometry;
use coucal_core::mapping::Home;
use coucal_simd::Table;

/// What one count of repeats costs in a B-tree of usual fill. It is fixed, so that a memory limit
/// refuses the same insert everywhere.
pub(super) const REPEAT_BYTES: u64 = 32;

/// A forged file can make the numbers here disagree with the table, so they saturate.
#[derive(Clone)]
pub(super) struct Layer {
    pub(super) table: Table,
    /// The entries that it may hold within its share of the rate.
    pub(super) capacity: u64,
    /// Slots in use.
    pub(super) entries: u64,
    /// Homes that have two slots. None has more.
    pub(super) doubles: u64,
    /// Further copies, by home. Counting by the full hash would lose keys: a removal may take
    /// the slot of a key that merely collides. Only a home that has a slot has a count.
    pub(super) repeats: BTreeMap<u64, u64>,
}

pub(super) fn home_number(home: Home) -> u64 {
    u64::from(home.group) << 32 | u64::from(home.fingerprint)
}

pub(super) fn numbered_home(number: u64) -> Home {
    Home { group: (number >> 32) as u32, fingerprint: number as u32 }
}

impl Layer {
    pub(super) fn empty(geometry: Geometry, capacity: u64) -> Result<Self, OutOfMemory> {
        Ok(Self { table: Table::zeroed(geometry)?, capacity, entries: 0, doubles: 0, repeats: BTreeMap::new() })
    }

    pub(super) fn size_in_bytes(&self) -> u64 {
        self.table.geometry().table_bytes() + REPEAT_BYTES * self.repeats.len() as u64
    }

    /// Whether one more entry fits.
    ///
    /// A table of pairs refuses at 88% load, so each double weighs a quarter of a slot more. Up to
    /// an allowance they are free: distinct keys that collide must not eat into the capacity.
    pub(super) fn has_room(&self) -> bool {
        let collisions = self.capacity >> self.table.geometry().bits().saturating_sub(3);
        self.entries + self.doubles.saturating_sub(collisions + 16) / 4 < self.capacity
    }

    /// Gives a key a slot, if there is room. `held` is how many slots its home has now.
    pub(super) fn take_slot(&mut self, hash: u64, held: u32) -> bool {
        let stored = self.has_room() && self.table.insert(hash).is_ok();
        self.entries += u64::from(stored);
        self.doubles += u64::from(stored && held != 0);
        stored
    }

    pub(super) fn number(&self, hash: u64) -> u64 {
        home_number(self.table.geometry().mapping().home(hash))
    }

    /// How many slots hold the hash's home.
    #[inline]
    pub(super) fn slots_held(&self, hash: u64) -> u32 {
        if self.table.contains(hash) { self.table.count(hash) } else { 0 }
    }

    pub(super) fn count(&self, hash: u64) -> u64 {
        match self.slots_held(hash) {
            0 => 0,
            held => self.repeats.get(&self.number(hash)).unwrap_or(&0).saturating_add(held.into()),
        }
    }

    /// Removes one copy, a counted one before one that has a slot.
    pub(super) fn remove(&mut self, hash: u64) -> bool {
        if !self.table.contains(hash) {
            return false;
        }
        let number = self.number(hash);
        match self.repeats.get_mut(&number) {
            Some(count) if *count > 1 => *count -= 1,
            Some(_) => drop(self.repeats.remove(&number)),
            None => {
                self.table.remove(hash);
                self.entries = self.entries.saturating_sub(1);
                self.doubles = self.doubles.saturating_sub(self.table.contains(hash).into());
            }
        }
        true
    }

    pub(super) fn clear(&mut self) {
        self.table.bytes_mut().fill(0);
        self.repeats.clear();
        (self.entries, self.doubles) = (0, 0);
    }
}
