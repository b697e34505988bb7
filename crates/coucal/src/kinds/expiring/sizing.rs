//! The size of a new table, and when the newest one is replaced.
//!
//! Entries never move between tables. New ones go to the newest, and the others are dropped once they have expired.

use coucal_core::geometry::{Layout, Shape};
use coucal_core::sizing::{collision_chance, first_passing};
use coucal_core::timed::{MOST_TICKS, TimedShape, fingerprint_widths};

use super::clock::WINDOW_TICKS;
use super::state::Expiring;
use super::table::{Table, WHOLE_RATE};
use crate::error::InsertError;

/// The keys a window that a filter starts with, if it is given no capacity.
pub(super) const DEFAULT_CAPACITY: u64 = 1000;

/// A table that is sized from a measured pace has room for this percentage of it.
const HEADROOM_PERCENT: u64 = 108;

/// A table that follows one which is nearly full is for at least this percentage of the live keys.
const LEAST_GROWTH_PERCENT: u64 = 121;

/// At this rate, the tables of a burst need the widest fingerprints that there are.
pub(super) const LOWEST_RATE: f64 = 1e-6;

pub(super) const MOST_TABLES: usize = 32;

/// The part of the rate that entries may use. The rest allows for chance.
pub(super) const USABLE_RATE: u64 = WHOLE_RATE / 200 * 199;

/// A table that fills is followed by one for at most this many times the live keys.
const BURST_FACTOR: u64 = 8;

/// A table is replaced when it has been too large for this many ticks. After a burst, fewer would make a new table at
/// each step of the fall, and more would keep the memory for over three windows.
const PATIENCE_TICKS: u64 = 7;

/// The shape and the most live entries of a table for this many keys a window, within a `share` of false positives.
///
/// It holds them for 13 ticks, and is then 85% full. It takes entries up to 94%, but inserts are far slower there.
pub(super) fn dimensions(keys: u64, share: f64) -> Option<(TimedShape, u64)> {
    let groups = (keys.checked_mul(1275)? / 1000 + 3 * keys.isqrt() + 64).div_ceil(8);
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

/// A table that may soon be outgrown gets only this part of that. A filter that has grown through several then still
/// uses under half of its rate, so that two such filters can merge.
const PASSING_PART: f64 = 1.0 / 8.0;

/// The table that a filter starts with. One of the default size is a passing one, unless memory is short.
pub(super) fn first_dimensions(keys: u64, share: f64, memory_limit: Option<u64>) -> Option<(TimedShape, u64)> {
    let usual = dimensions(keys, if keys <= DEFAULT_CAPACITY { share * PASSING_PART } else { share })?;
    // A table for 93% of the keys holds them all, and is then 91% full.
    let is_allowed = memory_limit.is_none_or(|limit| usual.0.table_bytes() <= limit);
    if is_allowed { Some(usual) } else { dimensions(keys * 929 / 1000, share) }
}

impl Expiring {
    fn share(&self) -> f64 {
        share_of_a_new_table(self.params.rate, self.used_rate)
    }

    fn dimensions_for(&self, keys: u64) -> Option<(TimedShape, u64)> {
        if keys == self.least_keys() {
            first_dimensions(keys, self.share(), self.memory_limit)
        } else {
            dimensions(keys, self.share())
        }
    }

    /// The capacity, below which the filter does not shrink. A filter that was built with one has had a table for it
    /// ever since, so a larger capacity can only come from a forged file, and is not believed.
    fn least_keys(&self) -> u64 {
        let most_slots = self.tables.iter().map(|table| 8 * table.outline.shape.groups()).max();
        self.params.capacity.min(most_slots.unwrap_or(0).max(DEFAULT_CAPACITY))
    }

    /// The keys of a window, at the pace of this tick or the last, whichever was busier.
    fn keys_at_recent_pace(&self) -> u64 {
        let inserted =
            |ticks_ago| self.tables.iter().map(|table| table.outline.expiring[WINDOW_TICKS as usize - ticks_ago]).sum();
        u64::max(inserted(0), inserted(1)) * WINDOW_TICKS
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

    /// Replaces all tables with one for the capacity. If there is no memory for that, the next insert starts one.
    pub(super) fn start_again(&mut self) {
        self.used_rate = 0;
        let first = self.dimensions_for(self.least_keys());
        self.tables.clear();
        let _is_left_to_the_next_insert = first.map(|first| self.add_table(first, self.tick + 1));
    }

    /// Starts a table for the pace at which keys are coming, or the largest that the memory limit allows. It stays for
    /// at least a window, since only then is it known how many keys a window has.
    #[cold]
    pub(super) fn add_larger_table(&mut self) -> Result<(), InsertError> {
        let (live, stays_until) = (self.live(), self.tick + MOST_TICKS - PATIENCE_TICKS);
        let at_pace = (self.keys_at_recent_pace() * HEADROOM_PERCENT).max(live * LEAST_GROWTH_PERCENT) / 100;
        let wanted = at_pace.min(live * BURST_FACTOR).max(self.least_keys()).max(1);
        let passing = (wanted < at_pace).then(|| dimensions(wanted, self.share() * PASSING_PART)).flatten();
        if let Some(passing) = passing.filter(|&(shape, _)| self.fits(shape)) {
            return self.add_table(passing, stays_until);
        }
        let is_too_many = |keys| dimensions(keys, self.share()).is_none_or(|(shape, _)| !self.fits(shape));
        // A table for a small part of the keys would slow every lookup, and take few of them.
        let least = live / 16 + 1;
        let keys = if is_too_many(least) { least } else { first_passing(least, wanted + 1, is_too_many) - 1 };
        self.add_table(dimensions(keys, self.share()).ok_or(InsertError::Full)?, stays_until)
    }

    /// At the start of a tick, replaces the newest table if it is about to fill, or has long been too large.
    pub(super) fn refit(&mut self) {
        let (live, capacity) = (self.live(), self.least_keys());
        let Some(newest) = self.tables.last() else { return };
        // The next tick brings a twelfth more. Near the memory limit, what is left of it is kept for a table that does fill.
        if newest.live * 110 > newest.outline.most_live * 100 {
            if dimensions(live * LEAST_GROWTH_PERCENT / 100, self.share()).is_some_and(|(shape, _)| self.fits(shape)) {
                let _the_old_one_serves_meanwhile = self.add_larger_table();
            }
            return;
        }
        let keys = if live * 100 <= capacity * 102 { capacity } else { live * HEADROOM_PERCENT / 100 };
        let Some(fitting) = self.dimensions_for(keys) else { return };
        let is_too_large = newest.size_in_bytes() * 100 > fitting.0.table_bytes() * 120;
        if !is_too_large {
            self.too_large_since = self.too_large_since.max(self.tick + 1);
        }
        if is_too_large && live == 0 {
            self.start_again();
        } else if self.tick >= self.too_large_since.saturating_add(PATIENCE_TICKS) {
            let _the_old_one_serves_meanwhile = self.add_table(fitting, self.tick + 1);
        }
    }
}
