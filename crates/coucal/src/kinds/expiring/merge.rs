//! Joining expiring filters. Tables of one shape become one if their entries fit, and others are kept side by side.

use alloc::vec::Vec;

use coucal_core::timed::MOST_TICKS;

use super::clock::Source;
use super::sizing::{MOST_TABLES, USABLE_RATE};
use super::state::Expiring;
use super::table::Table;
use crate::error::{InsertError, MergeError, check_same};

/// A merge leaves at least this much of the rate for later tables.
const SPARE_RATE: u64 = USABLE_RATE / 32;

impl Expiring {
    pub(super) fn merged(&self, other: &Self) -> Result<Self, MergeError> {
        let clock = |table: &Self| if table.clock.source == Source::Manual { "manual" } else { "the system's" };
        check_same("false-positive rate", self.params.rate, other.params.rate)?;
        check_same("window, in seconds", self.clock.window as f64 / 1e9, other.clock.window as f64 / 1e9)?;
        check_same("clock", clock(self), clock(other))?;

        let tables: Vec<Table> = self.tables.iter().map(Table::try_clone).collect::<Result<_, _>>()?;
        let (mut merged, their_time) = (Self { tables, ..*self }, other.clock.now());
        merged.advance(if self.clock.source == Source::Manual {
            their_time.max(self.clock.time)
        } else {
            self.clock.now()
        });
        let (now, their_now, shift) =
            (merged.tick, other.clock.tick_at(their_time), self.clock.ticks_ahead_of(&other.clock));
        for source in other.tables.iter().filter(|source| source.outline.live_at(their_now) != 0) {
            let (shape, most_live) = (source.outline.shape, source.outline.most_live);
            let with_the_source = |mut table: Table| {
                let entries = shape.entries(source.words.bytes(), their_now);
                let mut entries = entries
                    .map(|(hash, expiry)| (hash, expiry.saturating_add_signed(shift).min(now + MOST_TICKS)))
                    .filter(|&(_, expiry)| expiry > now);
                entries.all(|(hash, expiry)| table.update(hash, true, |old| old.max(expiry)).is_some()).then_some(table)
            };
            let twin = merged.tables.iter().rposition(|table| table.outline.shape == shape);
            match twin.map(|index| merged.tables[index].try_clone()).transpose()?.and_then(with_the_source).zip(twin) {
                Some((joined, index)) => merged.tables[index] = joined,
                None => {
                    let copy = with_the_source(Table::empty((shape, most_live), now, self.params.rate)?);
                    let before_the_newest = merged.tables.len().saturating_sub(1);
                    merged.tables.splice(
                        before_the_newest..before_the_newest,
                        Some(copy.ok_or(InsertError::Full)?).filter(|copy| copy.live != 0),
                    );
                }
            }
        }
        merged.count_used_rate();
        if merged.used_rate > (USABLE_RATE - SPARE_RATE).max(self.used_rate) || merged.tables.len() > MOST_TABLES {
            return Err(InsertError::Full.into());
        } else if self.memory_limit.is_some_and(|limit| merged.table_bytes() > limit) {
            return Err(InsertError::MemoryLimit.into());
        }
        // Our newest table's share of the rate was set without their entries, and must leave some for the next.
        if let Some(newest) = merged.tables.last_mut() {
            let affordable = (USABLE_RATE - SPARE_RATE / 2).saturating_sub(merged.used_rate) / newest.cost;
            newest.outline.most_live = newest.outline.most_live.min(newest.live + affordable);
        }
        Ok(merged)
    }
}
