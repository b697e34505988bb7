//! One table of an expiring filter, with the counts of its entries by their expiry.

use coucal_core::error::OutOfMemory;
use coucal_core::memory::Words;
use coucal_core::sizing;
use coucal_core::timed::{Found, Liveness, MOST_TICKS, TimedShape, TimedTable, round_of};
use coucal_simd::SupportedBackend;
use coucal_simd::batch::Batch;

/// All that is known of a table without its bytes.
#[derive(Clone, Copy)]
pub(super) struct Outline {
    pub(super) shape: TimedShape,
    /// The most live entries that it takes.
    pub(super) most_live: u64,
    /// The filter's tick, as of which the next field counts.
    pub(super) tick: u64,
    /// How many entries expire one tick later, two ticks later, and so on.
    pub(super) expiring: [u64; MOST_TICKS as usize],
    /// Every slot that has a fingerprint expires after this tick.
    pub(super) swept_until: u64,
}

impl Outline {
    fn expiring_after(&self, now: u64) -> &[u64] {
        &self.expiring[now.saturating_sub(self.tick).min(MOST_TICKS) as usize..]
    }

    pub(super) fn live_at(&self, now: u64) -> u64 {
        self.expiring_after(now).iter().sum()
    }

    /// The chance that a key which was never inserted has the tag of one given entry.
    pub(super) fn collision_chance(&self) -> f64 {
        sizing::collision_chance(self.shape.bits(), self.shape.groups() as f64)
    }

    /// A test that every live slot passes, if there are any, and whether no other slot can pass it.
    ///
    /// In a steady stream every block is swept in every round. Ticks then have not come round again in any, and a lookup
    /// needs no stamps.
    #[inline(always)]
    fn liveness(&self, now: u64) -> Option<(Liveness, bool)> {
        let span = self.expiring_after(now).iter().rposition(|&count| count != 0)? as u64 + 1;
        Some((Liveness::new(now, span), now + span <= self.swept_until + 16))
    }

    #[inline]
    pub(super) fn contains(&self, table: &[u8], hash: u64, now: u64) -> bool {
        self.liveness(now).is_some_and(|(liveness, is_exact)| {
            self.shape.contains(table, hash, now, Some(liveness))
                && (is_exact || self.shape.contains(table, hash, now, None))
        })
    }

    /// Looks up a batch, and says whether it did. If no entry is live, it leaves `found` as it is.
    pub(super) fn scan(
        &self,
        table: &[u8],
        backend: SupportedBackend,
        now: u64,
        batch: &Batch<'_>,
        found: &mut [bool],
    ) -> bool {
        let Some((liveness, is_exact)) = self.liveness(now) else { return false };
        backend.scan_timed(self.shape, table, liveness, batch, found);
        if !is_exact {
            for (start, found) in (0..).step_by(64).zip(found.chunks_mut(64)) {
                for (answer, &hash) in found.iter_mut().zip(backend.hashes(batch, start, &mut [0; 64])) {
                    *answer = *answer && self.shape.contains(table, hash, now, None);
                }
            }
        }
        true
    }
}

#[derive(Clone)]
pub(super) struct Table {
    pub(super) outline: Outline,
    pub(super) words: Words,
    /// The sum of `outline.expiring`.
    pub(super) live: u64,
    /// The blocks that have been swept in this round.
    swept: u64,
    /// The part of the filter's rate that an entry uses, in [`WHOLE_RATE`].
    pub(super) cost: u64,
}

/// Parts of the rate are counted in integers, so that they add up alike however a filter came by its entries.
pub(super) const WHOLE_RATE: u64 = 1 << 60;

impl Table {
    pub(super) fn new(outline: Outline, words: Words, swept: u64, rate: f64) -> Self {
        let cost = (outline.collision_chance() / rate * WHOLE_RATE as f64).min(WHOLE_RATE as f64) as u64 + 1;
        Self { live: outline.live_at(outline.tick), outline, words, swept, cost }
    }

    pub(super) fn empty((shape, most_live): (TimedShape, u64), tick: u64, rate: f64) -> Result<Self, OutOfMemory> {
        let outline = Outline { shape, most_live, tick, expiring: [0; _], swept_until: round_of(tick) };
        // The stamps of new memory are those of the first round.
        let swept = if round_of(tick) == 0 { shape.blocks() } else { 0 };
        Ok(Self::new(outline, Words::zeroed(shape.table_bytes())?, swept, rate))
    }

    pub(super) fn try_clone(&self) -> Result<Self, OutOfMemory> {
        Ok(Self { words: self.words.try_clone()?, ..*self })
    }

    pub(super) fn size_in_bytes(&self) -> u64 {
        self.outline.shape.table_bytes()
    }

    pub(super) fn advance_to(&mut self, tick: u64) {
        let (outline, mut expiring) = (&mut self.outline, [0; _]);
        if self.swept == outline.shape.blocks() {
            outline.swept_until = round_of(outline.tick);
        }
        if round_of(tick) != round_of(outline.tick) {
            self.swept = 0;
        }
        expiring.iter_mut().zip(outline.expiring_after(tick)).for_each(|(to, from)| *to = *from);
        (outline.expiring, outline.tick, self.live) = (expiring, tick, expiring.iter().sum());
    }

    #[inline(always)]
    fn timed(&mut self) -> TimedTable<'_> {
        TimedTable {
            shape: self.outline.shape,
            table: self.words.bytes_mut(),
            now: self.outline.tick,
            swept: &mut self.swept,
        }
    }

    /// The count of the entries with this expiry. There is none for the present tick, or for what only a forged file has.
    #[inline(always)]
    fn count_for(&mut self, expiry: u64) -> Option<&mut u64> {
        self.outline.expiring.get_mut(expiry.wrapping_sub(self.outline.tick + 1) as usize)
    }

    /// See [`TimedTable::add_while_new`]. The table must have room for `count` more entries.
    #[inline(always)]
    pub(super) fn add_while_new(&mut self, hashes: &[u64], count: usize, prefetches: bool) -> usize {
        let added = self.timed().add_while_new(hashes, count, prefetches);
        self.outline.expiring[MOST_TICKS as usize - 1] += added as u64;
        self.live += added as u64;
        added
    }

    /// Gives a key the expiry that `new_expiry` makes of its old one, and returns the old one. The present tick stands
    /// for no entry. If that is later and the table is full, or `may_add` is false, nothing changes.
    #[inline(always)]
    pub(super) fn update(&mut self, hash: u64, may_add: bool, new_expiry: impl FnOnce(u64) -> u64) -> Option<u64> {
        let (found, now) = (self.timed().find(hash), self.outline.tick);
        let old = if let Found::Entry(_, expiry) = found { expiry } else { now };
        let new = new_expiry(old);
        // A renewal needs room as well. Otherwise, traffic that is being refused would keep alive all that it collides with.
        if new > old && !(may_add && self.live < self.outline.most_live) {
            return None;
        } else if new != old {
            self.timed().store(hash, found, new).ok()?;
            let left = self.count_for(old).filter(|count| **count != 0).map(|count| *count -= 1).is_some();
            let came = self.count_for(new).map(|count| *count += 1).is_some();
            self.live = self.live + u64::from(came) - u64::from(left);
        }
        Some(old)
    }
}
