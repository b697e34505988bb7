//! A single lookup in a semi-sorted line, as one call to the code that suits the CPU.

use coucal_core::blocked::{Line, LineCodec};

use super::runs::RunReader;
use super::select::{Broadword, Select};
use super::sorted::SortedLines;
use crate::backend::SupportedBackend;

/// [`SortedLines::look_in_short_run`] for a hash. Its arguments travel in registers, which those of a job would not.
#[derive(Clone, Copy, Debug)]
pub(super) struct HomeLookup(unsafe fn(&RunReader, &Line, u64) -> (bool, bool));

#[inline(always)]
fn look(select: impl Select, reader: &RunReader, line: &Line, hash: u64) -> (bool, bool) {
    let codec = SortedLines::<u64, _>::new(reader, select);
    codec.look_in_short_run(line, codec.fingerprint(hash))
}

#[cfg(pdep)]
#[target_feature(enable = "bmi1,bmi2,popcnt")]
fn look_with_pdep(reader: &RunReader, line: &Line, hash: u64) -> (bool, bool) {
    look(super::select::Pdep::enabled(), reader, line, hash)
}

impl HomeLookup {
    pub(super) fn new(backend: SupportedBackend) -> Self {
        #[cfg(pdep)]
        if super::select::Pdep::if_fast(backend).is_some() {
            return Self(look_with_pdep);
        }
        _ = backend;
        Self(|reader, line, hash| look(Broadword, reader, line, hash))
    }

    #[inline(always)]
    pub(super) fn run(self, reader: &RunReader, line: &Line, hash: u64) -> (bool, bool) {
        // SAFETY: `new` chose a function whose instructions this CPU has.
        unsafe { self.0(reader, line, hash) }
    }
}
