//! Filling a blocked table from sorted hashes, or from another table.

use coucal_core::blocked::{Entry, Line, LineCodec, LineMapping, Table};
use coucal_core::error::OutOfMemory;
use coucal_core::mapping::Home;
use coucal_simd::batch::Batch;
use coucal_simd::blocked::LineJob;

use super::Blocked;
use super::updates::CHUNK;
use crate::error::{InsertError, MergeError, check_same};
use crate::table::{Lookups, Threads, Updates};

/// The lines that a thread fills at a time.
const REGION: usize = 4096;

/// Stores each hash of some lines in its home, if that has room.
struct FillJob<'a> {
    mapping: &'a LineMapping,
    first_line: usize,
    lines: &'a mut [Line],
    hashes: &'a [u64],
}

impl LineJob for FillJob<'_> {
    type Output = ();

    #[inline(always)]
    fn run<C: LineCodec>(self, codec: C) {
        for &hash in self.hashes {
            let line = &mut self.lines[self.mapping.home_line(hash) as usize - self.first_line];
            if !codec.is_full(line) {
                codec.add(line, Entry::resident(codec.fingerprint(hash)));
            }
        }
    }
}

/// Inserts the tags of another table, which has the same mapping.
struct MergeJob<'a>(&'a mut Blocked, &'a Blocked);

impl LineJob for MergeJob<'_> {
    type Output = Result<(), InsertError>;

    fn run<C: LineCodec>(self, codec: C) -> Self::Output {
        let Self(merged, other) = self;
        let mapping = other.mapping();
        merged.insert_hashes(
            &mut Table { codec, mapping, lines: other.lines.get() }.tags().map(|home| mapping.hash_of(home)),
        )
    }
}

impl Blocked {
    pub(super) fn try_clone(&self) -> Result<Self, OutOfMemory> {
        Ok(Self::new(self.scanner.clone(), self.lines.try_clone()?, self.counts.try_clone()?, self.params, self.len))
    }

    fn insert_hashes(&mut self, hashes: &mut dyn Iterator<Item = u64>) -> Result<(), InsertError> {
        let mut buffer = [0; CHUNK];
        loop {
            match buffer.iter_mut().zip(&mut *hashes).map(|(slot, hash)| *slot = hash).count() {
                0 => return Ok(()),
                count => self.insert_many(Batch::Hashes(&buffer[..count]), None).map_err(|error| error.cause)?,
            }
        }
    }

    /// Each line first takes as many of its own keys as fit, which threads can do side by side. The few that are left
    /// are then inserted.
    pub(super) fn fill_from(&mut self, sorted: &[u64], threads: Threads) -> Result<(), InsertError> {
        let (scanner, mapping) = (&self.scanner, *self.mapping());
        let start_of = |line: usize| sorted.partition_point(|&hash| (mapping.home_line(hash) as usize) < line);
        threads.each((0..).step_by(REGION).zip(self.lines.get_mut().chunks_mut(REGION)), |(first_line, lines)| {
            let hashes = &sorted[start_of(first_line)..start_of(first_line + lines.len())];
            scanner.run(FillJob { mapping: &mapping, first_line, lines, hashes });
        });
        let later = sorted.iter().skip(mapping.line_slots() as usize);
        let left =
            sorted.iter().zip(later).filter(|&(&one, &later)| mapping.home_line(one) == mapping.home_line(later));
        self.insert_hashes(&mut left.map(|(_, &later)| later))?;
        self.len = sorted.len() as u64;
        Ok(())
    }

    pub(super) fn merged(&self, other: &Self) -> Result<Self, MergeError> {
        let (ours, theirs) = (self.mapping(), other.mapping());
        check_same("layout", ours.layout(), theirs.layout())?;
        check_same("lines", ours.lines(), theirs.lines())?;
        if let Some((ours, theirs)) = ours.shape().zip(theirs.shape()) {
            check_same("remainder bits", ours.bits(), theirs.bits())?;
            check_same("quotients", ours.quotients(), theirs.quotients())?;
        }
        let len = self.len.checked_add(other.len).ok_or(InsertError::TooManyCopies)?;
        let mut merged = self.try_clone()?;
        other.scanner.run_on_baseline(MergeJob(&mut merged, other))?;
        for (number, mut copies) in other.counts.iter() {
            // The other table's spills had no slot.
            let hash = ours.hash_of(Home::numbered(number));
            if !merged.contains(hash) {
                merged.insert(hash)?;
                copies -= 1;
            }
            merged.counts.add(number, copies)?;
            merged.len = merged.len.wrapping_add(copies);
        }
        Ok(Self { len, ..merged })
    }
}
