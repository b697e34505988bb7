//! An expiring filter's tables, its lookups, and the passing of time.

use alloc::vec::Vec;

use coucal_simd::batch::Batch;
use coucal_simd::{Backend, SupportedBackend};

use super::clock::Clock;
use super::table::{Outline, Table};
use crate::table::{FilterParams, Lookups};

/// The table of an [`ExpiringFilter`](crate::ExpiringFilter).
#[derive(Clone)]
pub struct Expiring {
    /// Oldest first. There are none only if memory was lacking.
    pub(super) tables: Vec<Table>,
    pub(super) params: FilterParams,
    pub(crate) memory_limit: Option<u64>,
    pub(crate) clock: Clock,
    /// The tick of the last change.
    pub(crate) tick: u64,
    /// The first tick since which the newest table has been too large.
    pub(super) too_large_since: u64,
    /// The sum of the live entries' costs.
    pub(super) used_rate: u64,
    pub(super) backend: SupportedBackend,
}

/// Tables at one tick, in memory or in a file.
pub(super) struct Moment<I> {
    pub(super) tables: I,
    pub(super) now: u64,
    pub(super) backend: SupportedBackend,
}

impl<'a, I: Iterator<Item = (&'a Outline, &'a [u8])>> Moment<I> {
    pub(super) fn live(self) -> u64 {
        self.tables.map(|(outline, _)| outline.live_at(self.now)).sum()
    }

    pub(super) fn load_and_rate(self) -> (f64, f64) {
        let (mut live, mut slots, mut collisions) = (0, 0, 0.0);
        for (outline, _) in self.tables {
            (live, slots) = (live + outline.live_at(self.now), slots + 8 * outline.shape.groups());
            collisions += outline.live_at(self.now) as f64 * outline.collision_chance();
        }
        (live as f64 / slots.max(1) as f64, -libm::expm1(-collisions))
    }

    #[inline]
    pub(super) fn contains(self, hash: u64) -> bool {
        self.tables.fold(false, |found, (outline, table)| found | outline.contains(table, hash, self.now))
    }

    #[inline]
    pub(super) fn prefetch(self, hash: u64) {
        self.tables.for_each(|(outline, table)| outline.shape.prefetch(table, hash));
    }

    pub(super) fn contains_many(mut self, batch: &Batch<'_>, found: &mut [bool]) {
        const CHUNK: usize = 1024;
        if !self.tables.any(|(outline, table)| outline.scan(table, self.backend, self.now, batch, found)) {
            found.fill(false);
        }
        for (outline, table) in self.tables {
            let (mut hashes, mut answers) = ([0; CHUNK], [false; CHUNK]);
            for (start, found) in (0..).step_by(CHUNK).zip(found.chunks_mut(CHUNK)) {
                let chunk = Batch::Hashes(self.backend.hashes(batch, start, &mut hashes));
                if outline.scan(table, self.backend, self.now, &chunk, &mut answers[..found.len()]) {
                    found.iter_mut().zip(answers).for_each(|(found, answer)| *found |= answer);
                }
            }
        }
    }
}

impl Expiring {
    pub(super) fn at_tick(&self, now: u64) -> Moment<impl Iterator<Item = (&Outline, &[u8])>> {
        Moment {
            tables: self.tables.iter().map(|table| (&table.outline, table.words.bytes())),
            now,
            backend: self.backend,
        }
    }

    fn at_present(&self) -> Moment<impl Iterator<Item = (&Outline, &[u8])>> {
        self.at_tick(self.clock.tick_at(self.clock.now()))
    }

    pub(crate) fn holds_at(&self, hash: u64, time: u64) -> bool {
        self.at_tick(self.clock.tick_at(time).max(self.tick)).contains(hash)
    }

    /// The entries that were live at the last change.
    pub(super) fn live(&self) -> u64 {
        self.tables.iter().map(|table| table.live).sum()
    }

    pub(super) fn table_bytes(&self) -> u64 {
        self.tables.iter().map(Table::size_in_bytes).sum()
    }

    pub(super) fn count_used_rate(&mut self) {
        self.used_rate =
            self.tables.iter().map(|table| table.live.saturating_mul(table.cost)).fold(0, u64::saturating_add);
    }

    /// Moves to a time that is not before the clock's.
    #[inline]
    pub(crate) fn advance(&mut self, time: u64) {
        self.clock.time = time;
        if self.clock.tick_at(time) != self.tick {
            self.begin_tick();
        }
    }

    #[cold]
    fn begin_tick(&mut self) {
        self.tick = self.clock.tick_at(self.clock.time);
        self.tables.iter_mut().for_each(|table| table.advance_to(self.tick));
        let mut later_ones = self.tables.len();
        self.tables.retain(|table| {
            later_ones -= 1;
            table.live != 0 || later_ones == 0
        });
        self.count_used_rate();
        self.refit();
    }

    pub(crate) fn backend(&self) -> Backend {
        self.backend.backend()
    }
}

impl Lookups for Expiring {
    fn params(&self) -> &FilterParams {
        &self.params
    }

    fn len(&self) -> u64 {
        self.at_present().live()
    }

    fn size_in_bytes(&self) -> u64 {
        self.table_bytes()
    }

    fn load_and_rate(&self) -> (f64, f64) {
        self.at_present().load_and_rate()
    }

    fn contains(&self, hash: u64) -> bool {
        self.at_present().contains(hash)
    }

    fn contains_many(&self, batch: &Batch<'_>, found: &mut [bool]) {
        self.at_present().contains_many(batch, found);
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        self.at_tick(self.tick).prefetch(hash);
    }

    #[inline(always)]
    fn is_faster_key_by_key(&self) -> bool {
        // Each call has to work out what is live.
        false
    }
}
