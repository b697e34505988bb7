//! Knowing the input of the last run when it is given again.
//!
//! The keys of its early lines have been forgotten, and some lines had none, so the set cannot say that they were printed.

use anyhow::{Result, ensure};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::exact::{CONFIRMING_LINES, Digest, NO_KEY, PRINTED_BEFORE, Trail};

fn extended(trail: Trail, line: &[u8]) -> Trail {
    let all = xxh3_64_with_seed(line, trail.all);
    Trail { lines: trail.lines + 1, first: if trail.lines == 0 { all } else { trail.first }, all, ..trail }
}

pub struct Rerun {
    /// The lines that this run has dealt with.
    so_far: Trail,
    /// Those of the last run, for as long as this one may be going over them.
    earlier: Option<Trail>,
    /// Lines from before this time are too late to be checked.
    late_before: u64,
    has_skipped: bool,
}

impl Rerun {
    pub fn new(earlier: Trail, clock: u64, window: u64) -> Self {
        let has_forgotten = earlier.lines >= CONFIRMING_LINES as u64;
        let late_before = if has_forgotten { earlier.reached.max(clock).saturating_sub(window - 1) } else { 0 };
        Self {
            so_far: Trail::default(),
            earlier: (earlier.lines > 0).then_some(earlier),
            late_before,
            has_skipped: false,
        }
    }

    /// Marks the lines that only the last run could judge.
    pub fn mark(&mut self, lines: &[&[u8]], keys: &mut [Digest], times: &[u64], saved: &mut Trail) -> Result<()> {
        let mut trail = self.so_far;
        for (at, line) in lines.iter().enumerate() {
            let Some(earlier) = self.earlier else { break };
            trail = extended(trail, line);
            if trail.first == earlier.first && (keys[at] == NO_KEY || times[at] < self.late_before) {
                (keys[at], self.has_skipped) = (PRINTED_BEFORE, true);
            }
            if trail.all == earlier.all {
                self.earlier = None;
            } else if trail.first != earlier.first || trail.lines == earlier.lines {
                self.give_up(saved)?;
            }
        }
        Ok(())
    }

    /// Takes note of lines that have been printed or dropped.
    pub fn follow(&mut self, lines: &[&[u8]], saved: &mut Trail) {
        self.so_far = lines.iter().fold(self.so_far, |trail, line| extended(trail, line));
        if self.earlier.is_none() && self.so_far.lines >= saved.lines {
            *saved = Trail { reached: saved.reached, ..self.so_far };
        }
    }

    /// Follows the last line of the input.
    pub fn finish(&mut self, saved: &mut Trail) -> Result<()> {
        if self.earlier.is_some() && self.has_skipped { self.give_up(saved) } else { Ok(()) }
    }

    /// The state forgets the last run, so that the next is not taken for it again.
    fn give_up(&mut self, saved: &mut Trail) -> Result<()> {
        (self.earlier, *saved) = (self.earlier.filter(|_| self.has_skipped), Trail::default());
        ensure!(
            !self.has_skipped,
            "the input began as the last one did, but differs. Run this again for its early lines"
        );
        Ok(())
    }
}
