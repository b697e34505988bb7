//! Removals that wait for the readers that may still see their rows.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec::Vec;

use crate::key::reading::Reading;

/// Removals are numbered in the order of their commits. A reader is known by the number that the next removal had when
/// it began, and holds back that removal and all later ones.
#[derive(Default)]
pub(super) struct RemovalQueue {
    waiting: VecDeque<Reading>,
    /// The number of the first that is waiting.
    first: u64,
    /// How many readers began at each number.
    readers: BTreeMap<u64, usize>,
}

impl RemovalQueue {
    pub(super) fn len(&self) -> usize {
        self.waiting.len()
    }

    pub(super) fn begin_reader(&mut self) -> u64 {
        let start = self.first + self.waiting.len() as u64;
        *self.readers.entry(start).or_default() += 1;
        start
    }

    /// Gives the removals that were waiting only for this reader.
    pub(super) fn end_reader(&mut self, start: u64) -> Vec<Reading> {
        match self.readers.get_mut(&start) {
            Some(count @ 2..) => *count -= 1,
            _ => _ = self.readers.remove(&start),
        }
        let oldest = self.readers.first_key_value().map(|(&start, _)| start);
        let free = oldest.map_or(self.waiting.len(), |start| (start - self.first) as usize);
        self.first += free as u64;
        let freed = self.waiting.drain(..free).collect();
        if self.waiting.capacity() > 4 * self.waiting.len() + 1024 {
            self.waiting.shrink_to_fit();
        }
        freed
    }

    /// Queues removals, or gives them back if there is no reader to wait for. With no memory to queue them, they are
    /// dropped, which only leaves spare copies.
    pub(super) fn add(&mut self, removals: Vec<Reading>) -> Vec<Reading> {
        if self.readers.is_empty() {
            return removals;
        } else if self.waiting.try_reserve(removals.len()).is_ok() {
            self.waiting.extend(removals);
        }
        Vec::new()
    }

    /// Those that came before a reader which has not ended, and that wait for an older one.
    pub(super) fn waiting_before(&self, start: u64) -> Vec<Reading> {
        self.waiting.range(..(start - self.first) as usize).copied().collect()
    }
}
