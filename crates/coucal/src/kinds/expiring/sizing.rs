//! The size of a new table, and when the newest one is replaced.
//!
//! Entries never move between tables. New ones go to the newest, and the others are dropped once they have expired.

use coucal_core::geometry::{Layout, Shape};
use coucal_core::sizing::{collision_chance, first_passing};
use coucal_core::timed::{MOST_TICKS, TimedShape, fingerprint_widths};

use super::state::Expiring;
use super::table::{Table, WHOLE_RATE};
use crate::error::InsertError;

/// The keys a window that a filter starts with, if it is given no capacity.
pub(super) const DEFAULT_CAPACITY: u64 = 1000;

/// At this rate, fingerprints have bits for a burst of 4,000 times. Past that, tables are left emptier instead.
pub(super) const LOWEST_RATE: f64 = 1e-6;

pub(super) const MOST_TABLES: usize = 32;

/// The part of the rate that entries may use. The rest allows for chance.
pub(super) const USABLE_RATE: u64 = WHOLE_RATE / 200 * 199;

/// A table that fills is followed by one for this many times the live keys.
const BURST_FACTOR: u64 = 8;

/// A table is replaced when it has been too large for this many ticks. After a burst, fewer would make a new table at
/// each step of the fall, and more would keep the memory for over three windows.
const PATIENCE_TICKS: u64 = 7;

/// The shape and the most live entries of a table for this many keys a window, within a `share` of false positives.
///
/// It holds them for 13 ticks, and is then 91% full. It takes entries up to 94%.
pub(super) fn dimensions(keys: u64, share: f64) -> Option<(TimedShape, u64)> {
    let groups = (keys.checked_mul(1185)? / 1000 + 3 * keys.isqrt() + 64).div_ceil(8);
    let most_live = groups * 8 * 94 / 100;
    let keeps_share = |bits, groups: u64| most_live as f64 * collision_chance(bits, groups as f64) <= share;
    let shape = match fingerprint_widths().find(|&bits| keeps_share(bits, groups)) {
        Some(bits) => TimedShape::new(bits, groups),
        None => {
            let (bits, too_many) = (fingerprint_widths().last()?, Shape::standard(Layout::Packed).max_groups() + 1);
            TimedShape::new(bits, first_passing(groups, too_many, |groups| keeps_share(bits, groups)))
        }
    };
    Some((shape?, most_live))
}

/// A new table gets half of the rate that the live entries leave.
pub(super) fn share_of_a_new_table(rate: f64, used_rate: u64) -> f64 {
    rate * USABLE_RATE.saturating_sub(used_rate) as f64 / WHOLE_RATE as f64 / 2.0
}

impl Expiring {
    fn dimensions_for(&self, keys: u64) -> Option<(TimedShape, u64)> {
        dimensions(keys, share_of_a_new_table(self.params.rate, self.used_rate))
    }

    fn fits(&self, shape: TimedShape) -> bool {
        self.memory_limit.is_none_or(|limit| self.table_bytes() + shape.table_bytes() <= limit)
    }

    fn add_table(&mut self, dimensions: (TimedShape, u64), too_large_since: u64) -> Result<(), InsertError> {
        if self.tables.len() >= MOST_TABLES {
            return Err(InsertError::Full);
        } else if !self.fits(dimensions.0) {
            return Err(InsertError::MemoryLimit);
        }
        self.tables.push(Table::empty(dimensions, self.tick, self.params.rate)?);
        self.too_large_since = too_large_since;
        Ok(())
    }

    /// Gives a filter that has no table one for its capacity, if it can.
    pub(super) fn add_first_table(&mut self) {
        let _is_left_to_the_next_insert =
            self.dimensions_for(self.params.capacity).map(|first| self.add_table(first, self.tick + 1));
    }

    /// Starts a table for a burst, or the largest that the memory limit allows. It stays for at least a window, since
    /// only then is it known how many keys a window has.
    #[cold]
    pub(super) fn add_table_for_burst(&mut self) -> Result<(), InsertError> {
        let live = self.live();
        let is_too_many = |keys| self.dimensions_for(keys).is_none_or(|(shape, _)| !self.fits(shape));
        // A table for a small part of the keys would slow every lookup, and take few of them.
        let (least, wanted) = (live / 16 + 1, live.saturating_mul(BURST_FACTOR).max(self.params.capacity).max(1));
        let keys = if is_too_many(least) { least } else { first_passing(least, wanted + 1, is_too_many) - 1 };
        self.add_table(self.dimensions_for(keys).ok_or(InsertError::Full)?, self.tick + MOST_TICKS - PATIENCE_TICKS)
    }

    /// At the start of a tick, replaces the newest table if it is about to fill, or has long been too large.
    pub(super) fn refit(&mut self) {
        let (live, capacity) = (self.live(), self.params.capacity);
        let Some(newest) = self.tables.last() else { return };
        let is_nearly_full = newest.live * 110 > newest.outline.most_live * 100;
        let keys = match live {
            _ if is_nearly_full => live * 130 / 100,
            _ if live * 100 <= capacity.saturating_mul(102) => capacity,
            _ => live * 115 / 100,
        };
        let Some(fitting) = self.dimensions_for(keys) else { return };
        let is_too_large = newest.size_in_bytes() * 100 > fitting.0.table_bytes() * 120;
        if !is_too_large {
            self.too_large_since = self.too_large_since.max(self.tick + 1);
        }
        if is_too_large && live == 0 {
            self.tables.clear();
            self.add_first_table();
        } else if is_nearly_full || self.tick >= self.too_large_since.saturating_add(PATIENCE_TICKS) {
            let _the_old_one_serves_meanwhile = self.add_table(fitting, self.tick + 1);
        }
    }
}
