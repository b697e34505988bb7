//! The iterator behind [`Filter::contains_iter`](crate::Filter::contains_iter).

use core::iter::Fuse;
use core::ops::Range;

use crate::key::hashing::next_batch;
use crate::key::{KeyHasher, Labels};
use crate::table::{CHUNK, Lookups};

pub(super) struct Answers<'a, S: ?Sized, H, I> {
    parts: (&'a S, &'a Labels, &'a H),
    keys: Fuse<I>,
    found: [bool; CHUNK],
    /// The part of `found` that is still to be yielded.
    ready: Range<usize>,
}

impl<'a, S: Lookups + ?Sized, H: KeyHasher<I::Item>, I: Iterator> Answers<'a, S, H, I> {
    pub(super) fn new(parts: (&'a S, &'a Labels, &'a H), keys: I) -> Self {
        Self { parts, keys: keys.fuse(), found: [false; CHUNK], ready: 0..0 }
    }

    /// Looks up the next keys, and says how many there were.
    #[inline(never)]
    fn refill((table, labels, hasher): (&S, &Labels, &H), keys: &mut Fuse<I>, found: &mut [bool; CHUNK]) -> usize {
        let mut buffer = [0; CHUNK];
        let (batch, _, irregular) = next_batch::<I::Item, H>(labels, hasher, keys, &mut buffer);
        table.contains_many(&batch, &mut found[..batch.len()]);
        let Some(key) = irregular else { return batch.len() };
        found[batch.len()] = key.is_in(&|hash| table.contains(hash));
        batch.len() + 1
    }
}

impl<S: Lookups + ?Sized, H: KeyHasher<I::Item>, I: Iterator> Iterator for Answers<'_, S, H, I> {
    type Item = bool;

    #[inline(always)]
    fn next(&mut self) -> Option<bool> {
        if self.ready.is_empty() {
            self.ready = 0..Self::refill(self.parts, &mut self.keys, &mut self.found);
        }
        self.ready.next().map(|at| self.found[at % CHUNK])
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (least, most) = self.keys.size_hint();
        (least.saturating_add(self.ready.len()), most.and_then(|most| most.checked_add(self.ready.len())))
    }

    #[inline]
    fn fold<T, F: FnMut(T, bool) -> T>(mut self, mut folded: T, mut step: F) -> T {
        loop {
            folded = self.found[self.ready].iter().copied().fold(folded, &mut step);
            self.ready = 0..Self::refill(self.parts, &mut self.keys, &mut self.found);
            if self.ready.is_empty() {
                return folded;
            }
        }
    }
}
