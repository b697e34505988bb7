//! A filter together with what the CF commands report of it.

use std::cell::OnceCell;
use std::time::Duration;

use coucal::{AnyFilter, FileHeader, FilterKind, FilterMut, InsertError, KeyType};

use crate::image::{Hints, PREAMBLE_BYTES, Prefix, preamble};
use crate::item::Item;

/// A whole filter under a key.
#[derive(Clone, Debug)]
pub struct Value {
    /// It grows, or its keys expire.
    filter: AnyFilter,
    hints: Hints,
    /// It is fixed for the value's life, whatever the filter is given later.
    read_as: KeyType,
    deleted: u64,
    /// The start of the image. It takes a pass over the filter, so it is kept until the next write.
    prefix: OnceCell<Prefix>,
}

impl Value {
    /// A value from which `deleted` items were deleted since it was last compacted.
    pub fn new(filter: impl Into<AnyFilter>, hints: Hints, read_as: KeyType, deleted: u64) -> Self {
        Self { filter: filter.into(), hints, read_as, deleted, prefix: OnceCell::new() }
    }

    /// Whether a key can hold a filter of this kind.
    pub fn can_hold(kind: FilterKind) -> bool {
        kind.can_grow() || kind.expires()
    }

    /// Makes the clock of an expiring filter move only by [`advance_to`](Self::advance_to), so that a replay gives the
    /// same bytes. `saved_as` is the header of the file that it came from.
    pub fn driven(mut self, saved_as: Option<&FileHeader>) -> Self {
        self.filter.as_expiring_mut().into_iter().for_each(|filter| filter.drive_clock(saved_as));
        self
    }

    /// Moves an expiring filter to the time of a write, and says whether that changed what it would save.
    pub fn advance_to(&mut self, since_epoch: Duration) -> bool {
        let has_changed = self.filter.as_expiring_mut().is_some_and(|filter| {
            let tick = filter.tick();
            filter.advance_to(since_epoch).is_ok() && filter.tick() != tick
        });
        has_changed.then(|| self.prefix.take()).is_some()
    }

    /// The offset that an expiring filter needs, if the server's clock has been set back by over its window.
    pub fn offset_after_step_back(&self, server_time: Duration) -> Option<i64> {
        if let AnyFilter::Expiring(filter) = &self.filter { filter.offset_after_step_back(server_time) } else { None }
    }

    /// Says how many nanoseconds an expiring filter's time is ahead of the server's.
    pub fn set_clock_offset(&mut self, nanoseconds: i64) {
        self.filter_mut().as_expiring_mut().into_iter().for_each(|filter| filter.set_clock_offset(nanoseconds));
    }

    /// Runs `look` on the filter as it is now, without the keys that have expired since the last write.
    #[inline]
    pub fn at_present<R>(&mut self, server_time: fn() -> Duration, look: impl FnOnce(&AnyFilter) -> R) -> R {
        self.filter.looking_ahead(server_time, look)
    }

    /// The filter.
    pub fn filter(&self) -> &AnyFilter {
        &self.filter
    }

    /// The filter, to change.
    pub fn filter_mut(&mut self) -> &mut AnyFilter {
        self.prefix.take();
        &mut self.filter
    }

    pub(crate) fn prefix(&self) -> &Prefix {
        self.prefix.get_or_init(|| {
            let mut prefix = [0; _];
            prefix[..PREAMBLE_BYTES].copy_from_slice(&preamble(self.hints, Some(self.read_as), self.deleted));
            prefix[PREAMBLE_BYTES..].copy_from_slice(&self.filter.file_header().to_bytes());
            prefix
        })
    }

    /// The type that its items are read as.
    pub fn read_as(&self) -> KeyType {
        self.read_as
    }

    /// The key that some bytes stand for in this filter.
    #[inline]
    pub fn item<'a>(&self, bytes: &'a [u8]) -> Item<'a> {
        Item { bytes, read_as: self.read_as }
    }

    /// The options that it was created with.
    pub fn hints(&self) -> Hints {
        self.hints
    }

    /// Items deleted since the last compaction.
    pub fn deleted(&self) -> u64 {
        self.deleted
    }

    /// Stores an item that a primary has already accepted.
    ///
    /// The same release refuses nothing here. A later one may place entries differently, and then
    /// the filter's limits give way so that the item is kept.
    pub fn replay(&mut self, item: &[u8]) -> Result<(), InsertError> {
        let (item, filter) = (self.item(item), self.filter_mut());
        filter.insert(item).or_else(|_| {
            let limits = swap_limits(filter, [None; 2]);
            let outcome = filter.insert(item);
            swap_limits(filter, limits);
            outcome
        })
    }

    /// Removes one copy of an item, and says whether there seemed to be one.
    pub fn delete(&mut self, item: &[u8]) -> bool {
        let item = self.item(item);
        let removed = self.filter_mut().remove(item) == Ok(true);
        self.deleted = self.deleted.saturating_add(removed.into());
        removed
    }

    /// Frees the memory that deletions have left unused.
    pub fn compact(&mut self) {
        self.filter_mut().shrink_to_fit();
        self.deleted = 0;
    }
}

/// Sets a filter's limits on bytes and on keys, and gives the old ones. An expiring filter has only the first.
pub fn swap_limits(filter: &mut AnyFilter, [bytes, keys]: [Option<usize>; 2]) -> [Option<usize>; 2] {
    let mut old = [filter.details().memory_limit, None];
    if let AnyFilter::Growing(filter) = filter {
        old[1] = filter.max_keys();
        filter.set_memory_limit(bytes);
        filter.set_max_keys(keys);
    } else if let Some(filter) = filter.as_expiring_mut() {
        filter.set_memory_limit(bytes);
    }
    old
}

#[cfg(test)]
mod tests {
    use coucal::GrowingFilter;

    use super::*;

    #[test]
    fn a_replayed_item_is_kept_past_the_limits() {
        let filter = GrowingFilter::builder().capacity(10).max_keys(10).memory_limit(1000).build().unwrap();
        let mut value =
            Value::new(filter, Hints { bucket_size: 2, max_iterations: 20, expansion: 0 }, KeyType::Text, 0);
        (0..5000u32).for_each(|item| value.replay(&item.to_le_bytes()).unwrap());
        let reopened = GrowingFilter::from_bytes(&value.filter().to_bytes()).unwrap();
        assert!((0..5000u32).all(|item| reopened.contains(item.to_le_bytes())));
        assert_eq!((reopened.memory_limit(), reopened.max_keys()), (Some(1000), Some(10)));
    }
}
