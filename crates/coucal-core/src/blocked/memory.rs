//! Lines in memory, each aligned to a cache line.

use super::codec::Line;
use crate::error::OutOfMemory;
use crate::memory::Words;

const LINE_WORDS: usize = 8;

/// The lines of a table. They lie within a slightly larger allocation: asking the allocator for the
/// alignment would make it touch every page before huge pages can be asked for.
pub struct Lines {
    words: Words,
    /// The word at which the first line starts.
    start: usize,
}

/// How many words into `words` the first aligned line starts.
fn aligned_start(words: &Words) -> usize {
    words.0.as_ptr().addr().wrapping_neg() % 64 / 8
}

impl Lines {
    /// Empty lines.
    pub fn zeroed(lines: u32) -> Result<Self, OutOfMemory> {
        let words = Words::zeroed(64 * u64::from(lines) + 8 * (LINE_WORDS as u64 - 1))?;
        Ok(Self { start: aligned_start(&words), words })
    }

    /// Takes over words that hold whole lines, and moves those into alignment.
    pub fn from_words(mut words: Words) -> Result<Self, OutOfMemory> {
        let length = words.0.len();
        words.0.try_reserve_exact(LINE_WORDS - 1).map_err(|_| OutOfMemory(8 * length as u64))?;
        words.0.resize(length + LINE_WORDS - 1, 0);
        let start = aligned_start(&words);
        words.0.copy_within(..length, start);
        Ok(Self { words, start })
    }

    /// A copy, if there is memory for one.
    pub fn try_clone(&self) -> Result<Self, OutOfMemory> {
        let mut copy = Self::zeroed(self.get().len() as u32)?;
        copy.get_mut().copy_from_slice(self.get());
        Ok(copy)
    }

    /// The lines.
    #[inline(always)]
    pub fn get(&self) -> &[Line] {
        self.words.bytes()[8 * self.start..].as_chunks().0
    }

    /// The lines, to change.
    #[inline(always)]
    pub fn get_mut(&mut self) -> &mut [Line] {
        self.words.bytes_mut()[8 * self.start..].as_chunks_mut().0
    }
}

impl Clone for Lines {
    fn clone(&self) -> Self {
        self.try_clone().expect("there is memory for a copy")
    }
}
