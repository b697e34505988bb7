//! A compact table of how many copies some tags have beyond their slots.
//!
//! A tag is given as a *number*: its home in the high 32 bits, and its fingerprint in the low ones. An entry is one
//! word, with the tag's significant bits on top and its count in those that are left. A count that needs more bits
//! goes on in further entries. Entries are sorted, and kept in pages, so that adding one moves few others.

use alloc::vec::Vec;
use core::ops::Range;

use crate::error::{NoRoom, OutOfMemory};

/// What a count is reckoned to cost: its word, and its share of the spare room. It is fixed, so that a filter's
/// size does not depend on its history, and a memory limit refuses the same insert everywhere.
pub const COUNT_BYTES: u64 = 10;

/// A page is split when it has this many entries.
const PAGE_ENTRIES: usize = 512;

/// The entries by which a page's memory grows.
const PAGE_STEP: usize = 16;

#[derive(Clone, Debug)]
struct Page {
    /// No tag in this page is lower, except in the first page.
    least_tag: u64,
    /// Never empty. All entries of one tag are in one page, least significant first.
    entries: Vec<u64>,
}

/// The counts of one table.
#[derive(Clone, Debug)]
pub struct Counts {
    pages: Vec<Page>,
    tags: u64,
    /// The sum of all counts. It wraps, which only a forged file can make it do.
    copies: u64,
    low_bits: u32,
    count_bits: u32,
}

fn try_vec<T: Copy>(items: &[T]) -> Result<Vec<T>, OutOfMemory> {
    let mut copy = Vec::new();
    copy.try_reserve_exact(items.len()).map_err(|_| OutOfMemory(size_of_val(items) as u64))?;
    copy.extend_from_slice(items);
    Ok(copy)
}

impl Counts {
    /// An empty table for numbers below 2^63 whose halves have no more bits than those of `largest`. It allocates nothing.
    pub fn new(largest: u64) -> Self {
        let [high_bits, low_bits] = [(largest >> 32) as u32, largest as u32 | 1].map(|half| 32 - half.leading_zeros());
        Self { pages: Vec::new(), tags: 0, copies: 0, low_bits, count_bits: 64 - high_bits - low_bits }
    }

    /// How many tags have a count.
    #[inline]
    pub fn tags(&self) -> u64 {
        self.tags
    }

    /// Whether none has.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.tags == 0
    }

    /// The sum of all counts.
    pub fn copies(&self) -> u64 {
        self.copies
    }

    /// The memory that the counts take.
    pub fn size_in_bytes(&self) -> u64 {
        COUNT_BYTES * self.tags
    }

    /// Whether this table can hold a number.
    pub fn covers(&self, number: u64) -> bool {
        self.number(self.tag(number) << self.count_bits >> self.count_bits) == number
    }

    #[inline]
    fn tag(&self, number: u64) -> u64 {
        number >> 32 << self.low_bits | number & u64::from(u32::MAX)
    }

    fn number(&self, tag: u64) -> u64 {
        tag >> self.low_bits << 32 | tag & ((1 << self.low_bits) - 1)
    }

    /// The count that a tag's entries spell.
    #[inline]
    fn value(&self, entries: &[u64]) -> u64 {
        entries.iter().rfold(0, |value, entry| value << self.count_bits | entry & ((1 << self.count_bits) - 1))
    }

    /// The page that has or would have a tag, and where its entries start there.
    #[inline]
    fn locate(&self, tag: u64) -> (usize, usize) {
        let page = self.pages.partition_point(|page| page.least_tag <= tag).saturating_sub(1);
        (page, self.entries(page).partition_point(|&entry| entry < tag << self.count_bits))
    }

    #[inline]
    fn entries(&self, page: usize) -> &[u64] {
        self.pages.get(page).map_or(&[], |page| &page.entries)
    }

    /// The entries of a tag that start at this place, and its count.
    #[inline]
    fn run_at(&self, tag: u64, (page, start): (usize, usize)) -> (usize, Range<usize>, u64) {
        let entries = self.entries(page);
        let end = start + entries[start..].iter().take_while(|&&entry| entry >> self.count_bits == tag).count();
        (page, start..end, self.value(&entries[start..end]))
    }

    #[inline]
    fn find(&self, tag: u64) -> (usize, Range<usize>, u64) {
        self.run_at(tag, self.locate(tag))
    }

    /// A number's count, which is zero if it has none.
    pub fn get(&self, number: u64) -> u64 {
        self.find(self.tag(number)).2
    }

    /// Raises a number's count. A failure changes nothing.
    #[inline]
    pub fn add(&mut self, number: u64, copies: u64) -> Result<(), NoRoom> {
        self.raise(number, copies, true)
    }

    /// Raises a number's count, unless it has none.
    #[inline]
    pub fn add_if_counted(&mut self, number: u64, copies: u64) -> Result<(), NoRoom> {
        self.raise(number, copies, false)
    }

    #[inline(always)]
    fn raise(&mut self, number: u64, copies: u64, may_be_new: bool) -> Result<(), NoRoom> {
        let (tag, count_bits) = (self.tag(number), self.count_bits);
        let (page, start) = self.locate(tag);
        // Most often the tag has an entry, and the sum stays within that entry's count.
        if let Some(entry) = self.pages.get_mut(page).and_then(|page| page.entries.get_mut(start))
            && let Some(sum) = entry.checked_add(copies)
            && (*entry >> count_bits, sum >> count_bits) == (tag, tag)
        {
            (*entry, self.copies) = (sum, self.copies.wrapping_add(copies));
            return Ok(());
        }
        self.raise_run(tag, (page, start), copies, may_be_new)
    }

    #[inline(never)]
    fn raise_run(&mut self, tag: u64, place: (usize, usize), copies: u64, may_be_new: bool) -> Result<(), NoRoom> {
        let (page, run, old) = self.run_at(tag, place);
        if old == 0 && !may_be_new {
            return Ok(());
        }
        let new = old.checked_add(copies).ok_or(NoRoom::TooManyCopies)?;
        let (page, run) = match self.entries_for(new) - run.len() {
            0 => (page, run),
            more => self.make_room(tag, (page, run), more).map_err(|_| NoRoom::OutOfMemory)?,
        };
        self.write(tag, page, run, [old, new]);
        Ok(())
    }

    /// Lowers a number's count by up to `copies`, and gives what it was.
    pub fn take(&mut self, number: u64, copies: u64) -> u64 {
        let tag = self.tag(number);
        let place @ (page, start) = self.locate(tag);
        // Most keys have no count, and finding that out takes one branch.
        if self
            .entries(page)
            .get(start.min(self.entries(page).len().wrapping_sub(1)))
            .is_none_or(|entry| entry >> self.count_bits != tag)
        {
            return 0;
        }
        let (page, run, old) = self.run_at(tag, place);
        self.write(tag, page, run, [old, old.saturating_sub(copies)]);
        old
    }

    #[inline]
    fn entries_for(&self, count: u64) -> usize {
        match count >> self.count_bits {
            0 => usize::from(count != 0),
            _ => (64 - count.leading_zeros()).div_ceil(self.count_bits) as usize,
        }
    }

    /// Reserves memory for `more` entries of a tag, and says where the tag is then.
    fn make_room(
        &mut self,
        tag: u64,
        (page, run): (usize, Range<usize>),
        more: usize,
    ) -> Result<(usize, Range<usize>), OutOfMemory> {
        let failed = |_| OutOfMemory(8 * PAGE_ENTRIES as u64);
        match self.pages.get_mut(page) {
            None => {
                let mut entries = Vec::new();
                self.pages.try_reserve_exact(1).and_then(|()| entries.try_reserve_exact(more)).map_err(failed)?;
                self.pages.push(Page { least_tag: 0, entries });
            }
            Some(Page { entries, .. }) if entries.len() >= PAGE_ENTRIES => {
                let least_tag = entries[PAGE_ENTRIES / 2] >> self.count_bits;
                let middle = entries.partition_point(|&entry| entry < least_tag << self.count_bits);
                let halves = [try_vec(&entries[..middle])?, try_vec(&entries[middle..])?];
                self.pages.try_reserve(1).map_err(failed)?;
                let [low, high] = halves;
                self.pages[page].entries = low;
                self.pages.insert(page + 1, Page { least_tag, entries: high });
                let (page, run, _) = self.find(tag);
                return self.make_room(tag, (page, run), more);
            }
            Some(Page { entries, .. }) if entries.len() + more > entries.capacity() => {
                entries.try_reserve_exact(more.max(PAGE_STEP.min(entries.len()))).map_err(failed)?;
            }
            Some(_) => {}
        }
        Ok((page, run))
    }

    /// Replaces a tag's entries. The page must have room for any more that it needs.
    #[inline]
    fn write(&mut self, tag: u64, page: usize, run: Range<usize>, [old, new]: [u64; 2]) {
        if old == new {
            return;
        }
        let (count_bits, needed) = (self.count_bits, self.entries_for(new));
        let entries = &mut self.pages[page].entries;
        (run.len()..needed).for_each(|_| entries.insert(run.start, 0));
        (needed..run.len()).for_each(|_| _ = entries.remove(run.start));
        entries[run.start..][..needed].iter_mut().fold(new, |rest, entry| {
            *entry = tag << count_bits | rest & ((1 << count_bits) - 1);
            rest >> count_bits
        });
        if entries.is_empty() {
            self.pages.remove(page);
        } else if entries.capacity() > entries.len() + 4 * PAGE_STEP
            && let Ok(smaller) = try_vec(entries)
        {
            *entries = smaller;
        }
        self.tags = self.tags + u64::from(old == 0) - u64::from(new == 0);
        self.copies = self.copies.wrapping_add(new).wrapping_sub(old);
    }

    /// Takes up to `most` copies off a count but never its last, and says how many it took.
    pub fn take_spare(&mut self, number: u64, most: u64) -> u64 {
        let copies = self.get(number).saturating_sub(1).min(most);
        if copies != 0 {
            self.take(number, copies);
        }
        copies
    }

    /// Each number that has a count, in rising order, with that count.
    pub fn iter(&self) -> impl Iterator<Item = (u64, u64)> + Clone {
        let same_tag = |a: &u64, b: &u64| (a ^ b) >> self.count_bits == 0;
        let runs = self.pages.iter().flat_map(move |page| page.entries.chunk_by(same_tag));
        runs.map(|run| (self.number(run[0] >> self.count_bits), self.value(run)))
    }

    /// The numbers from `least` on that have a count, in rising order. One with a large count comes more than once.
    pub fn numbers_from(&self, least: u64) -> impl Iterator<Item = u64> {
        let (page, start) = self.locate(self.tag(least));
        let later = self.pages.iter().skip(page + 1).flat_map(|page| &page.entries);
        self.entries(page)[start..].iter().chain(later).map(|entry| self.number(entry >> self.count_bits))
    }

    /// Adds each count. After a failure, only some have been added.
    pub fn add_all(&mut self, counts: impl Iterator<Item = (u64, u64)>) -> Result<(), NoRoom> {
        { counts }.try_for_each(|(number, copies)| self.add(number, copies))
    }

    /// A copy, if there is memory for one.
    pub fn try_clone(&self) -> Result<Self, OutOfMemory> {
        let mut pages = Vec::new();
        pages.try_reserve_exact(self.pages.len()).map_err(|_| OutOfMemory(self.size_in_bytes()))?;
        for page in &self.pages {
            pages.push(Page { entries: try_vec(&page.entries)?, ..*page });
        }
        Ok(Self { pages, ..*self })
    }

    /// An empty table for the same numbers.
    pub fn emptied(&self) -> Self {
        Self { pages: Vec::new(), tags: 0, copies: 0, ..*self }
    }

    /// Removes every count, and frees the memory.
    pub fn clear(&mut self) {
        *self = self.emptied();
    }
}

#[cfg(test)]
mod tests {
    use alloc::collections::BTreeMap;

    use super::*;

    #[test]
    fn it_agrees_with_a_map_whether_a_count_takes_one_entry_or_many() {
        for largest in [15, 200 << 32 | 8191, (1 << 63) - 1] {
            let (mut counts, mut model) = (Counts::new(largest), BTreeMap::<u64, u64>::new());
            let random = |step: u64, salt| xxhash_rust::xxh3::xxh3_64_with_seed(&step.to_le_bytes(), salt);
            for step in 0..30_000 {
                let (number, copies) =
                    (random(random(step, 0) % 3000, 1) & largest, 1 + (random(step, 2) >> (20 + step % 44)));
                let held = model.entry(number).or_default();
                if step % 3 != 0 && step < 15_000 {
                    counts.add(number, copies).unwrap();
                    *held += copies;
                } else {
                    assert_eq!(counts.take(number, copies << 12), *held);
                    *held = held.saturating_sub(copies << 12);
                }
                assert!(counts.get(number) == *held && counts.covers(number));
                if step % 5000 == 0 {
                    model.retain(|_, held| *held != 0);
                    assert!(counts.try_clone().unwrap().iter().eq(model.clone()));
                    assert_eq!((counts.tags(), counts.copies()), (model.len() as u64, model.values().sum()));
                }
            }
            assert!(!counts.covers(2 * largest + 1));
        }
    }

    #[test]
    fn a_count_that_would_overflow_is_refused() {
        let mut counts = Counts::new(255);
        counts.add(7, u64::MAX).unwrap();
        assert_eq!((counts.add(7, 1), counts.get(7)), (Err(NoRoom::TooManyCopies), u64::MAX));
    }
}
