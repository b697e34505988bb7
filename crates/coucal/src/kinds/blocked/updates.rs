//! Changing a blocked filter: the core's insert and remove, compiled with the backend's line scan.

use coucal_core::blocked::{self, Line, LineMapping, LineScan, updates};
use coucal_core::counts::Counts;
use coucal_core::error::NoRoom;
use coucal_core::mapping::Home;
use coucal_core::memory::{PREFETCH_ABOVE_BYTES, prefetch};
use coucal_simd::batch::Batch;
use coucal_simd::blocked::{LineJob, run};

use super::Blocked;
use crate::api::error::batch_error;
use crate::kinds::params::check_same;
use crate::kinds::state::{Lookups, Updates};
use crate::{BatchError, InsertError, MergeError};

/// Keys that are hashed at a time.
const CHUNK: usize = 512;

/// A key's home is prefetched twice this many keys before its turn, and any further lines this many.
const AHEAD: usize = 16;

/// One kind of change to the table.
trait Change {
    /// Makes the change, and says whether it added or removed a copy.
    fn apply<S: LineScan>(
        mapping: &LineMapping,
        lines: &mut [Line],
        counts: &mut Counts,
        home: Home,
    ) -> Result<bool, NoRoom>;

    /// Given that the home line has arrived, prefetches the other lines that the change is likely to read.
    fn prefetch_others<S: LineScan>(mapping: &LineMapping, lines: &[Line], home: Home);
}

#[inline(always)]
fn prefetch_line(lines: &[Line], line: u32) {
    prefetch(lines.as_ptr().wrapping_add(line as usize));
}

struct Insert<const UNIQUE: bool>;

impl<const UNIQUE: bool> Change for Insert<UNIQUE> {
    #[inline(always)]
    fn apply<S: LineScan>(
        mapping: &LineMapping,
        lines: &mut [Line],
        counts: &mut Counts,
        home: Home,
    ) -> Result<bool, NoRoom> {
        if UNIQUE && blocked::contains::<S>(mapping, lines, home) {
            return Ok(false);
        }
        updates::insert::<S>(mapping, lines, counts, home).map(|()| true)
    }

    #[inline(always)]
    fn prefetch_others<S: LineScan>(mapping: &LineMapping, lines: &[Line], home: Home) {
        if !S::holds(&lines[home.group as usize], 0) {
            prefetch_line(lines, mapping.other_line(home));
            (0..4).for_each(|class| prefetch_line(lines, mapping.destination(home.group, class)));
        }
    }
}

struct Remove;

impl Change for Remove {
    #[inline(always)]
    fn apply<S: LineScan>(
        mapping: &LineMapping,
        lines: &mut [Line],
        counts: &mut Counts,
        home: Home,
    ) -> Result<bool, NoRoom> {
        Ok(!counts.is_empty() && counts.take(home.number(), 1) != 0 || updates::remove::<S>(mapping, lines, home))
    }

    #[inline(always)]
    fn prefetch_others<S: LineScan>(mapping: &LineMapping, lines: &[Line], home: Home) {
        if let Some(class) = updates::returning_class(&lines[home.group as usize]) {
            prefetch_line(lines, mapping.destination(home.group, class));
            prefetch_line(lines, mapping.other_line(home));
        }
    }
}

/// One change.
struct SingleJob<'a, C>(&'a mut Blocked, Home, C);

impl<C: Change> LineJob for SingleJob<'_, C> {
    type Output = Result<bool, NoRoom>;

    #[inline(always)]
    fn run<S: LineScan>(self) -> Self::Output {
        C::apply::<S>(&self.0.mapping, self.0.lines.get_mut(), &mut self.0.counts, self.1)
    }
}

/// The same change for each of some hashes, up to the first refusal.
struct BatchJob<'a, C> {
    filter: &'a mut Blocked,
    hashes: &'a [u64],
    changed: &'a mut [bool; CHUNK],
    _change: &'a C,
}

impl<C: Change> LineJob for BatchJob<'_, C> {
    type Output = Result<(), (usize, NoRoom)>;

    #[inline(always)]
    fn run<S: LineScan>(self) -> Self::Output {
        let (mapping, lines, hashes) = (self.filter.mapping, self.filter.lines.get_mut(), self.hashes);
        let to_prefetch = if size_of_val(lines) > PREFETCH_ABOVE_BYTES { hashes } else { &[] };
        to_prefetch.iter().take(2 * AHEAD).for_each(|&hash| prefetch_line(lines, mapping.home(hash).group));
        for (at, &hash) in hashes.iter().enumerate() {
            if let Some(&soon) = to_prefetch.get(at + AHEAD) {
                to_prefetch.get(at + 2 * AHEAD).inspect(|&&later| prefetch_line(lines, mapping.home(later).group));
                C::prefetch_others::<S>(&mapping, lines, mapping.home(soon));
            }
            self.changed[at % CHUNK] = C::apply::<S>(&mapping, lines, &mut self.filter.counts, mapping.home(hash))
                .map_err(|cause| (at, cause))?;
        }
        Ok(())
    }
}

impl Blocked {
    /// Applies a change to a batch. After each chunk, `record` gets its start and which of its keys changed the table.
    #[inline(always)]
    fn apply_all<C: Change>(
        &mut self,
        batch: Batch<'_>,
        change: C,
        mut record: impl FnMut(&mut u64, usize, &[bool]),
    ) -> Result<(), BatchError> {
        let (mut buffer, mut changed, backend) = ([0; CHUNK], [false; CHUNK], self.backend);
        for start in (0..batch.len()).step_by(CHUNK) {
            let hashes = backend.hashes(&batch, start, &mut buffer);
            let outcome = run(backend, BatchJob { filter: self, hashes, changed: &mut changed, _change: &change });
            record(&mut self.len, start, &changed[..outcome.map_or_else(|(at, _)| at, |()| hashes.len())]);
            outcome.map_err(|(at, cause)| batch_error((start + at, cause)))?;
        }
        Ok(())
    }

    #[inline]
    fn insert_home(&mut self, home: Home) -> Result<(), InsertError> {
        run(self.backend, SingleJob(self, home, Insert::<false>))?;
        self.len = self.len.wrapping_add(1);
        Ok(())
    }

    pub(super) fn merged(&self, other: &Self) -> Result<Self, MergeError> {
        check_same("lines", self.mapping.lines(), other.mapping.lines())?;
        let len = self.len.checked_add(other.len).ok_or(InsertError::TooManyCopies)?;
        let mut merged = Self { lines: self.lines.try_clone()?, counts: self.counts.try_clone()?, ..*self };
        let mut homes =
            (0..other.mapping.lines()).flat_map(|line| blocked::entries(&other.mapping, other.lines.get(), line));
        homes.try_for_each(|home| merged.insert_home(home))?;
        merged.counts.add_all(other.counts.iter())?;
        Ok(Self { len, ..merged })
    }
}

fn count_true(changed: &[bool]) -> usize {
    changed.iter().filter(|&&changed| changed).count()
}

impl Updates for Blocked {
    #[inline]
    fn insert(&mut self, hash: u64) -> Result<(), InsertError> {
        self.insert_home(self.mapping.home(hash))
    }

    #[inline]
    fn holds(&self, hash: u64) -> bool {
        self.contains(hash)
    }

    fn insert_many(&mut self, batch: Batch<'_>) -> Result<(), BatchError> {
        self.apply_all(batch, Insert::<false>, |len, _, inserted| *len = len.wrapping_add(inserted.len() as u64))
    }

    fn insert_unique_many(&mut self, batch: Batch<'_>, stored: &mut [bool]) -> Result<(), BatchError> {
        self.apply_all(batch, Insert::<true>, |len, start, inserted| {
            stored[start..][..inserted.len()].copy_from_slice(inserted);
            *len = len.wrapping_add(count_true(inserted) as u64);
        })
    }

    #[inline]
    fn remove(&mut self, hash: u64) -> bool {
        let home = self.mapping.home(hash);
        let removed = run(self.backend, SingleJob(self, home, Remove)) == Ok(true);
        self.len = self.len.saturating_sub(removed.into());
        removed
    }

    fn remove_many(&mut self, batch: Batch<'_>) -> usize {
        let mut total = 0;
        let _never_refused = self.apply_all(batch, Remove, |len, _, removed| {
            total += count_true(removed);
            *len = len.saturating_sub(count_true(removed) as u64);
        });
        total
    }

    fn clear(&mut self) {
        self.lines.get_mut().fill([0; 64]);
        self.counts.clear();
        self.len = 0;
    }
}
