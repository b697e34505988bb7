//! A hash table of digests, with linear probing.
//!
//! Slots are in the order of their digests, so the table can take any size and grow where it lies. A general hash set
//! doubles, and holds both tables meanwhile, which takes twice the memory.

use anyhow::{Result, ensure};
use coucal::front_end::prefetch;

use super::Digest;
use crate::report;

/// The share of the slots, in percent, that may be in use.
const FULL: usize = 85;

/// The share that may stay in use when old times have been dropped. With more, that would be done too often.
const FULL_AFTER_DROPPING: usize = 78;

const LEAST_SLOTS: usize = 1024;

/// A digest, and the time at which its line was printed, which is zero if there is no window.
pub type Entry = (Digest, u64);

pub fn check_limit(has_room: bool, limit: u64, keys: usize) -> Result<()> {
    ensure!(has_room, "the memory limit of {} is reached, with {}", report::bytes(limit), report::keys(keys));
    Ok(())
}

pub struct Table {
    /// For each slot, a digest, and then a time if there are any. One digest may be there with several times.
    words: Vec<u64>,
    /// The words of a slot.
    width: usize,
    slots: usize,
    len: usize,
}

impl Table {
    pub fn new(has_times: bool, entries: usize) -> Result<Self> {
        let mut table = Self { words: Vec::new(), width: 2 + usize::from(has_times), slots: 0, len: 0 };
        table.grow((entries / FULL_AFTER_DROPPING * 100).max(LEAST_SLOTS))?;
        Ok(table)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn slots(&self) -> usize {
        self.slots
    }

    pub fn size_in_bytes(&self) -> u64 {
        size_of_val(self.words.as_slice()) as u64
    }

    /// Whether the table would be full with `more` entries.
    pub fn is_full(&self, more: usize) -> bool {
        self.len + more >= self.slots / 100 * FULL
    }

    pub fn clear(&mut self) {
        self.words.fill(0);
        self.len = 0;
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> + Clone {
        (0..self.slots).map(|slot| self.entry(slot)).filter(|(key, _)| key[0] != 0)
    }

    #[inline(always)]
    fn home(&self, key: Digest) -> usize {
        ((u128::from(key[1]) * self.slots as u128) >> 64) as usize
    }

    #[inline(always)]
    fn entry(&self, slot: usize) -> Entry {
        let words = &self.words[slot * self.width..][..self.width];
        ([words[0], words[1]], words.get(2).copied().unwrap_or(0))
    }

    #[inline(always)]
    fn write(&mut self, slot: usize, key: Digest, time: u64) {
        let words = &mut self.words[slot * self.width..][..self.width];
        words[..2].copy_from_slice(&key);
        words.get_mut(2).into_iter().for_each(|word| *word = time);
    }

    #[inline(always)]
    pub fn prefetch(&self, key: Digest) {
        let start = self.words.as_ptr().wrapping_add(self.home(key) * self.width);
        [0, 8].into_iter().for_each(|words| prefetch(start.wrapping_add(words)));
    }

    /// The slot for a key, or none if it is there with a time less than `reach` from this one. If it has four times
    /// from before `horizon`, it takes the place of the earliest. The others stay, in case the clock is wrong.
    #[inline(always)]
    pub fn find(&self, key: Digest, time: u64, reach: u64, horizon: u64) -> Option<usize> {
        let (mut slot, mut outdated, mut earliest) = (self.home(key), 0, (u64::MAX, 0));
        loop {
            match self.entry(slot) {
                ([0, _], _) => return Some(if outdated > 3 { earliest.1 } else { slot }),
                (found, _) if found != key => {}
                (_, then) if then.abs_diff(time) < reach => return None,
                (_, then) => (outdated, earliest) = (outdated + u32::from(then < horizon), earliest.min((then, slot))),
            }
            slot = if slot + 1 == self.slots { 0 } else { slot + 1 };
        }
    }

    #[inline(always)]
    pub fn put(&mut self, slot: usize, key: Digest, time: u64) {
        self.len += usize::from(self.entry(slot).0[0] == 0);
        self.write(slot, key, time);
    }

    pub fn add(&mut self, key: Digest, time: u64) {
        self.put(self.find(key, time, 0, 0).expect("no time is within no reach"), key, time);
    }

    fn take(&mut self, slot: usize) -> Option<Entry> {
        let entry = Some(self.entry(slot)).filter(|(key, _)| key[0] != 0)?;
        (self.words[slot * self.width], self.len) = (0, self.len - 1);
        Some(entry)
    }

    /// Starting at an empty slot, each entry moves back towards its home, over slots that are done with.
    pub fn retain(&mut self, mut keeps: impl FnMut(Entry) -> bool) {
        let empty = (0..self.slots).find(|&slot| self.entry(slot).0[0] == 0).unwrap_or(0);
        for slot in (empty..self.slots).chain(0..empty) {
            if let Some((key, time)) = self.take(slot).filter(|&entry| keeps(entry)) {
                self.add(key, time);
            }
        }
    }

    /// Starting at the end, each entry moves up among those that have moved. The few that cannot wait until last.
    fn grow(&mut self, slots: usize) -> Result<()> {
        let more = (slots - self.slots).saturating_mul(self.width);
        let has_memory = self.words.try_reserve_exact(more).is_ok();
        ensure!(has_memory, "there is no memory for more than {}", report::keys(self.len));
        self.words.resize(slots * self.width, 0);
        let (old_slots, mut waiting) = (std::mem::replace(&mut self.slots, slots), Vec::new());
        for old in (0..old_slots).rev() {
            let Some((key, time)) = self.take(old) else { continue };
            let home = self.home(key);
            match (home..slots).find(|&slot| self.entry(slot).0[0] == 0).filter(|_| home >= old) {
                Some(slot) => self.put(slot, key, time),
                None => waiting.push((key, time)),
            }
        }
        waiting.into_iter().for_each(|(key, time)| self.add(key, time));
        Ok(())
    }

    /// Makes a full table take more entries, by dropping the times before `horizon` and by growing up to `limit` bytes.
    #[cold]
    pub fn make_room(&mut self, horizon: u64, limit: u64) -> Result<()> {
        let held = self.len;
        if horizon != 0 {
            self.retain(|(_, time)| time >= horizon);
        }
        // Where keys leave, the table needs little more than it has.
        let wanted =
            if held - self.len > held / 64 { self.len / FULL_AFTER_DROPPING * 100 } else { self.slots / 2 * 3 };
        let slots = wanted.min(usize::try_from(limit / 8).unwrap_or(usize::MAX) / self.width);
        if slots > self.slots {
            self.grow(slots)?;
        }
        check_limit(self.len < self.slots / 100 * (FULL - 1), limit, self.len)
    }
}
