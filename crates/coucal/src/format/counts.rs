//! The counts of repeated keys, as they follow a table in a file.

use core::ops::ControlFlow;

use coucal_core::blocked::Counted;
use coucal_core::counts::Counts;

use super::{FileHeader, Reader, Sink};
use crate::error::{LoadError, WRONG_LENGTH};

/// The stored size of a count: its tag's number and its copies.
pub(crate) const SAVED_BYTES: u64 = 16;

pub(crate) const IMPOSSIBLE: LoadError = LoadError::Damaged("its counts of repeated keys are impossible");

/// Counts that are copied at a time.
const PIECE: usize = 64;

pub(crate) fn write(counts: &Counts, sink: Sink<'_>) -> ControlFlow<()> {
    let (mut buffer, mut counts) = ([[[0; 8]; 2]; PIECE], counts.iter());
    loop {
        let piece = buffer
            .iter_mut()
            .zip(&mut counts)
            .map(|(bytes, count)| *bytes = <[u64; 2]>::from(count).map(u64::to_le_bytes));
        match piece.count() {
            0 => return ControlFlow::Continue(()),
            filled => sink(buffer[..filled].as_flattened().as_flattened())?,
        }
    }
}

/// The bytes of each saved count's number and copies.
fn records(bytes: &[u8]) -> &[[[u8; 8]; 2]] {
    bytes.as_chunks().0.as_chunks().0
}

fn saved(bytes: &[u8]) -> impl Iterator<Item = [u64; 2]> {
    records(bytes).iter().map(|pair| pair.map(u64::from_le_bytes))
}

/// Adds saved counts to a table. They must rise from the `last` number, and none may be zero.
pub(crate) fn parse(bytes: &[u8], last: &mut Option<u64>, counts: &mut Counts) -> Result<(), LoadError> {
    saved(bytes).try_for_each(|[number, copies]| {
        if copies == 0 || !counts.covers(number) || last.replace(number) >= Some(number) {
            return Err(IMPOSSIBLE);
        }
        counts.add(number, copies).map_err(|_| LoadError::OutOfMemory { bytes: counts.size_in_bytes() })
    })
}

/// Reads as many counts as the header says into an empty table.
pub(crate) fn read(header: &FileHeader, payload: &mut Reader<'_>, mut counts: Counts) -> Result<Counts, LoadError> {
    let (mut buffer, mut left, mut last) =
        ([0; PIECE * SAVED_BYTES as usize], header.fields.memory_limit_or_counts, None);
    while left != 0 {
        let piece = left.min(PIECE as u64);
        let bytes = &mut buffer[..(piece * SAVED_BYTES) as usize];
        payload.fill(bytes)?;
        parse(bytes, &mut last, &mut counts)?;
        left -= piece;
    }
    Ok(counts)
}

/// Checks that a payload is a table of this size and then the counts that the header names.
pub(crate) fn check_length(header: &FileHeader, table_bytes: u64) -> Result<(), LoadError> {
    let expected = header
        .fields
        .memory_limit_or_counts
        .checked_mul(SAVED_BYTES)
        .and_then(|counts| counts.checked_add(table_bytes));
    if expected == Some(header.filter_payload_bytes()) { Ok(()) } else { Err(WRONG_LENGTH) }
}

/// Counts where they lie in a file.
pub(crate) struct SavedCounts<'a>(pub(crate) &'a [u8]);

impl Counted for SavedCounts<'_> {
    fn has(&self, number: u64) -> bool {
        records(self.0).binary_search_by_key(&number, |&[number, _]| u64::from_le_bytes(number)).is_ok()
    }
}

/// The slots in use in a saved table that holds `len` keys, given its counts.
pub(crate) fn slots_in_use(len: u64, counts: &[u8]) -> u64 {
    saved(counts).fold(len, |len, [_, copies]| len.saturating_sub(copies))
}
