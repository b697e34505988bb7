//! The keys that `dedup` has printed: a 128-bit digest of each, and with a window, the times.
//!
//! There is one rule. A line is a repeat if its key was printed at a time less than a window from its own. The clock
//! decides only what may be forgotten.

mod digests;
mod file;
mod table;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use anyhow::Result;

pub use digests::{Digest, Digester, NO_KEY, PRINTED_BEFORE};
pub use file::MAGIC;
use table::Table;
pub use table::{Entry, check_limit};

/// The clock is the median time of this many lines, so that a few wrong times do not move it.
pub const CONFIRMING_LINES: usize = 256;

/// So many of the latest entries are kept whatever the clock says, so that a long run of wrong times forgets nothing.
pub const ALWAYS_KEPT: usize = 1024;

/// Entries are in random order, so these first ones stand for all. A rank among them only keeps more.
const SAMPLED_ENTRIES: usize = 1 << 17;

/// How many keys ahead a slot is fetched.
const PREFETCH_DISTANCE: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub struct Window {
    pub nanoseconds: u64,
    /// Whether lines bring their own times, which may be out of order.
    pub has_time_field: bool,
}

impl Window {
    pub fn new(length: Option<Duration>, has_time_field: bool) -> Option<Self> {
        Some(Self { nanoseconds: u64::try_from(length?.as_nanos()).unwrap_or(u64::MAX), has_time_field })
    }

    pub fn length(self) -> Duration {
        Duration::from_nanos(self.nanoseconds)
    }

    /// How long a key is kept. A line with its own time may come a window late, and must still find its key.
    pub fn kept(self) -> u64 {
        self.nanoseconds.saturating_mul(1 + u64::from(self.has_time_field))
    }
}

/// Enough about the lines of a run to know them again.
#[derive(Clone, Copy, Default)]
pub struct Trail {
    pub lines: u64,
    /// Checksums of the first line and of all of them.
    pub first: u64,
    pub all: u64,
    /// The latest time that the clock has shown.
    pub reached: u64,
}

pub struct ExactSet {
    pub digester: Digester,
    pub window: Option<Window>,
    /// The fields that keys and times were read from. The first version of the file did not record them.
    pub fields: Option<String>,
    pub trail: Trail,
    pub table: Table,
    /// How many lines were printed though they were too late to be checked with certainty.
    pub late_lines: usize,
    clock: u64,
    recent_times: Vec<u64>,
    /// What is added, wrapping, to the system's steady time.
    offset: u64,
}

impl ExactSet {
    pub fn new(digester: Digester, window: Option<Window>, entries: usize) -> Result<Self> {
        let (table, trail, recent_times) = (Table::new(window.is_some(), entries)?, Trail::default(), Vec::new());
        Ok(Self { digester, window, fields: None, trail, table, late_lines: 0, clock: 0, recent_times, offset: 0 })
    }

    /// The median time of the latest lines if they have times, and otherwise the system's.
    pub fn now(&self) -> u64 {
        if self.window.is_some_and(|window| !window.has_time_field) {
            return (coucal::front_end::system_time().as_nanos() as u64).wrapping_add(self.offset);
        }
        let (mut times, count) = (self.recent_times.clone(), self.recent_times.len());
        if count == 0 { self.clock } else { *times.select_nth_unstable((count - 1) / 2).1 }
    }

    pub fn reach(&self) -> u64 {
        self.window.map_or(u64::MAX, |window| window.nanoseconds)
    }

    /// The time of the `rank`th latest entry, leaving out those over a window after `now`. It is zero if there is none.
    pub fn latest_time(&self, rank: usize, now: u64) -> u64 {
        let mut latest = BinaryHeap::from(vec![Reverse(0); rank]);
        let sample = self.table.entries().take(SAMPLED_ENTRIES);
        for (_, time) in sample.filter(|&(_, time)| time <= now.saturating_add(self.reach())) {
            latest.peek_mut().filter(|earliest| earliest.0 < time).into_iter().for_each(|mut slot| slot.0 = time);
        }
        latest.peek().map_or(0, |earliest| earliest.0)
    }

    /// Sets which keys were printed, and with a window, less than one ago.
    pub fn contains_many(&self, keys: &[Digest], found: &mut [bool]) {
        let now = self.now();
        for (at, (&key, found)) in keys.iter().zip(found).enumerate() {
            keys.get(at + PREFETCH_DISTANCE).inspect(|&&later| self.table.prefetch(later));
            *found = self.table.find(key, now, self.reach(), 0).is_none();
        }
    }

    /// Records the keys that are new, and appends to `is_new` which those are. It stops where the memory does.
    ///
    /// Without `times`, a window goes by `now`. `is_elsewhere` says whether the key at an index repeats one that has left the set.
    pub fn admit(
        &mut self,
        (keys, times, now): (&[Digest], &[u64], u64),
        is_new: &mut Vec<bool>,
        limit: u64,
        is_elsewhere: impl Fn(usize, u64) -> bool,
    ) -> Result<()> {
        self.clock = if times.is_empty() && !keys.is_empty() { now } else { self.clock };
        let (reach, kept) = (self.reach(), self.window.map_or(u64::MAX, Window::kept));
        keys.iter().take(PREFETCH_DISTANCE).for_each(|&key| self.table.prefetch(key));
        for (at, &key) in keys.iter().enumerate() {
            keys.get(at + PREFETCH_DISTANCE).inspect(|&&later| self.table.prefetch(later));
            if key[0] == 0 {
                is_new.push(key == NO_KEY);
                continue;
            }
            let time = times.get(at).inspect(|&&time| self.recent_times.push(time)).map_or(now, |&time| time);
            if self.recent_times.len() == CONFIRMING_LINES {
                self.clock = self.now();
                self.trail.reached = self.trail.reached.max(self.clock);
                self.recent_times.clear();
            }
            let horizon = self.clock.saturating_sub(kept);
            let mut place = self.table.find(key, time, reach, horizon).filter(|_| !is_elsewhere(at, time));
            if place.is_some() && self.table.is_full(0) {
                let settled = if horizon == 0 { 0 } else { self.latest_time(ALWAYS_KEPT, self.clock) };
                self.table.make_room(horizon.min(settled.saturating_sub(kept)), limit)?;
                place = self.table.find(key, time, reach, horizon);
            }
            self.late_lines += usize::from(place.is_some() && self.clock.saturating_sub(time) >= reach);
            is_new.push(place.map(|place| self.table.put(place, key, time)).is_some());
        }
        Ok(())
    }
}
