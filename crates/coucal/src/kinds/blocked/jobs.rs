//! The core's insert and remove, as jobs that are compiled for each backend and layout.

use coucal_core::blocked::{LineCodec, Table, TableMut};
use coucal_core::error::NoRoom;
use coucal_core::mapping::Home;
use coucal_core::memory::{prefetch, stays_in_cache};
use coucal_simd::blocked::LineJob;

/// Keys go in groups. While one is changed, the further lines of the next are on their way, and the homes of the one
/// after. A prefetch that misses the TLB holds the CPU up, so prefetches only overlap if they are close together.
const GROUP: usize = 12;

/// The lines that are prefetched for a key whose home is full. One of them nearly always has room.
const LIKELY_MOVES: usize = 4;

/// One kind of change to the table.
pub(super) trait Change: Copy {
    /// Makes the change, and says whether it added or removed a copy.
    fn apply<C: LineCodec>(self, table: &mut TableMut<'_, C>, home: Home) -> Result<bool, NoRoom>;

    /// Given that the home line has arrived, prefetches the other lines that the change is likely to read.
    fn prefetch_others<C: LineCodec>(table: Table<'_, C>, home: Home);
}

#[inline(always)]
fn prefetch_line<C>(table: &Table<'_, C>, line: u32) {
    prefetch(table.lines.as_ptr().wrapping_add(line as usize));
}

#[derive(Clone, Copy)]
pub(super) struct Insert {
    /// Whether a key that seems present is left out.
    pub(super) unique: bool,
}

impl Change for Insert {
    #[inline(always)]
    fn apply<C: LineCodec>(self, table: &mut TableMut<'_, C>, home: Home) -> Result<bool, NoRoom> {
        if self.unique && table.read().contains(home, table.counts) {
            return Ok(false);
        }
        table.insert(home).map(|()| true)
    }

    #[inline(always)]
    fn prefetch_others<C: LineCodec>(table: Table<'_, C>, home: Home) {
        if table.codec.is_full(table.line(home.group)) {
            prefetch_line(&table, table.other_line(home));
            let mut classes = table.classes_to_try(home);
            for _ in 0..LIKELY_MOVES {
                prefetch_line(&table, table.mapping.destination(home.group, classes.trailing_zeros(), false));
                classes &= classes.wrapping_sub(1);
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Remove;

impl Change for Remove {
    #[inline(always)]
    fn apply<C: LineCodec>(self, table: &mut TableMut<'_, C>, home: Home) -> Result<bool, NoRoom> {
        Ok(table.remove(home))
    }

    #[inline(always)]
    fn prefetch_others<C: LineCodec>(table: Table<'_, C>, home: Home) {
        if let Some(line) = table.returning_from(home.group) {
            prefetch_line(&table, line);
            prefetch_line(&table, table.other_line(home));
        }
    }
}

/// The same change for each of some hashes, up to the first refusal. It sets which of them changed the table.
pub(super) struct BatchJob<'a, T> {
    pub(super) table: TableMut<'a, ()>,
    pub(super) change: T,
    pub(super) hashes: &'a [u64],
    pub(super) changed: &'a mut [bool],
    /// Whether enough lines are full that changes often need further ones.
    pub(super) is_crowded: bool,
}

impl<T: Change> LineJob for BatchJob<'_, T> {
    type Output = Result<(), (usize, NoRoom)>;

    #[inline(always)]
    fn run<C: LineCodec>(self, codec: C) -> Self::Output {
        let Self { table: TableMut { mapping, lines, counts, .. }, change, hashes, changed, is_crowded } = self;
        let is_large = !stays_in_cache(size_of_val(lines));
        let mut table = TableMut { codec, mapping, lines, counts };
        let Some(&first) = hashes.first() else { return Ok(()) };
        let keys_from = |start: usize, count: usize| hashes.iter().skip(start).take(count);
        let (mut home, mut next_group) = (table.read().home(first), if is_large { 0 } else { usize::MAX });
        if is_large {
            keys_from(0, 2 * GROUP).for_each(|&hash| prefetch_line(&table.read(), mapping.home_line(hash)));
        }
        for (at, changed) in changed[..hashes.len()].iter_mut().enumerate() {
            if at == next_group {
                next_group += GROUP;
                keys_from(at + 2 * GROUP, GROUP)
                    .for_each(|&hash| prefetch_line(&table.read(), mapping.home_line(hash)));
                for &hash in keys_from(next_group, if is_crowded { GROUP } else { 0 }) {
                    T::prefetch_others(table.read(), table.read().home(hash));
                }
            }
            // Loads may have to wait until the address of an earlier write is known, so the next key's come first.
            let next = table.read().home(*hashes.get(at + 1).unwrap_or(&first));
            *changed = change.apply(&mut table, home).map_err(|cause| (at, cause))?;
            home = next;
        }
        Ok(())
    }
}

/// One change. It says whether it added or removed a copy.
pub(super) struct SingleJob<'a, T> {
    pub(super) table: TableMut<'a, ()>,
    pub(super) change: T,
    pub(super) hash: u64,
    /// Whether the table is large, and so full that a change will probably wait for further lines.
    pub(super) fetches_ahead: bool,
}

impl<T: Change> LineJob for SingleJob<'_, T> {
    type Output = Result<bool, NoRoom>;

    #[inline(always)]
    fn run<C: LineCodec>(self, codec: C) -> Self::Output {
        let TableMut { mapping, lines, counts, .. } = self.table;
        let mut table = TableMut { codec, mapping, lines, counts };
        let home = table.read().home(self.hash);
        if self.fetches_ahead {
            prefetch_line(&table.read(), home.group);
            // Where only some keys can leave, they move in all classes. Otherwise they gather in the first few.
            let classes = if C::SPILLS { C::CLASSES } else { C::CLASSES / 2 };
            (0..classes).for_each(|class| prefetch_line(&table.read(), mapping.destination(home.group, class, false)));
        }
        self.change.apply(&mut table, home)
    }
}
