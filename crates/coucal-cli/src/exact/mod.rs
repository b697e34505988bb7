//! The keys that an exact `dedup` has printed: a 128-bit digest of each, and with a window, the times.

mod digests;
mod file;
mod table;

use std::time::Duration;

use anyhow::Result;
use coucal::KeyType;

pub use digests::{Digest, Digester};
pub use file::MAGIC;
use table::Table;

/// The clock that frees memory is the median time of this many lines, so that a few wrong times do not move it.
const CONFIRMING_LINES: usize = 256;

/// How many keys ahead a slot is fetched.
const PREFETCH_DISTANCE: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub struct Window {
    pub nanoseconds: u64,
    /// Whether lines bring their own times, which may be out of order.
    pub has_time_field: bool,
}

pub struct ExactSet {
    pub digester: Digester,
    pub window: Option<Window>,
    table: Table,
    clock: u64,
    recent_times: Vec<u64>,
}

pub fn system_time() -> u64 {
    coucal::front_end::system_time().as_nanos() as u64
}

impl ExactSet {
    pub fn new(key_type: KeyType, window: Option<Window>) -> Result<Self> {
        let (digester, table) = (Digester::random(key_type)?, Table::new(window.is_some(), 0)?);
        Ok(Self { digester, window, table, clock: 0, recent_times: Vec::new() })
    }

    pub fn len(&self) -> usize {
        self.table.len()
    }

    pub fn capacity(&self) -> usize {
        self.table.slots()
    }

    pub fn size_in_bytes(&self) -> u64 {
        self.table.size_in_bytes()
    }

    pub fn window(&self) -> Option<Duration> {
        self.window.map(|window| Duration::from_nanos(window.nanoseconds))
    }

    fn median_time(&self) -> u64 {
        let mut times = self.recent_times.clone();
        times.sort_unstable();
        times.get(times.len().saturating_sub(1) / 2).copied().unwrap_or(self.clock)
    }

    /// Keys that were printed before this may be forgotten. A line with its own time may be a window late.
    fn horizon(&self) -> u64 {
        let kept = |window: Window| window.nanoseconds.saturating_mul(1 + u64::from(window.has_time_field));
        self.window.map_or(0, |window| self.clock.saturating_sub(kept(window)))
    }

    fn reach(&self) -> u64 {
        self.window.map_or(u64::MAX, |window| window.nanoseconds)
    }

    /// Sets which keys were printed, and with a window, less than one ago.
    pub fn contains_many(&self, keys: &[Digest], found: &mut [bool]) {
        let now = if self.window.is_some_and(|window| window.has_time_field) { self.clock } else { system_time() };
        for (at, (&key, found)) in keys.iter().zip(found).enumerate() {
            keys.get(at + PREFETCH_DISTANCE).inspect(|&&later| self.table.prefetch(later));
            *found = self.table.find(key, now, self.reach(), 0).is_none();
        }
    }

    /// Records the keys that are new, and appends to `is_new` which those are. It stops where the memory does.
    ///
    /// Without `times`, a window goes by `now`.
    pub fn admit(
        &mut self,
        keys: &[Digest],
        times: &[i64],
        now: u64,
        is_new: &mut Vec<bool>,
        limit: u64,
    ) -> Result<()> {
        if times.is_empty() && !keys.is_empty() {
            self.clock = now;
        }
        let (reach, mut horizon) = (self.reach(), self.horizon());
        keys.iter().take(PREFETCH_DISTANCE).for_each(|&key| self.table.prefetch(key));
        for (at, &key) in keys.iter().enumerate() {
            keys.get(at + PREFETCH_DISTANCE).inspect(|&&later| self.table.prefetch(later));
            let time = times.get(at).map_or(now, |&time| time as u64);
            if !times.is_empty() {
                self.recent_times.push(time);
                if self.recent_times.len() == CONFIRMING_LINES {
                    self.clock = self.median_time();
                    self.recent_times.clear();
                    horizon = self.horizon();
                }
            }
            let mut place = self.table.find(key, time, reach, horizon);
            if place.is_some() && self.table.is_full() {
                self.table.make_room(horizon, limit)?;
                place = self.table.find(key, time, reach, horizon);
            }
            is_new.push(place.map(|place| self.table.put(place, key, time)).is_some());
        }
        Ok(())
    }
}
