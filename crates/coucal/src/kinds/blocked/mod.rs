//! The table that reads one cache line a lookup. `coucal_core::blocked` has its lines.

mod bulk;
pub(super) mod filter;
mod jobs;
mod saved;
mod state;
mod tags;
mod updates;

use alloc::boxed::Box;

use coucal_core::blocked::{LineMapping, Lines};
use coucal_core::error::SizingError;
use coucal_simd::SupportedBackend;
use coucal_simd::blocked::LineScanner;

pub use state::Blocked;

use super::kind::{Details, Kind, KindInfo, Table};
use super::params::{FilterParams, Settings};
use super::state::PayloadIndex;
use super::threads::Threads;
use crate::{BuildError, Estimate, FileHeader, InsertError, Layout, LoadError, MergeError};

fn mapping(params: FilterParams, layout: Option<Layout>) -> Result<LineMapping, BuildError> {
    LineMapping::for_rate(params.capacity, params.rate, layout).map_err(|error| {
        let SizingError::RateTooLow { rate, lowest } = error else { return error.into() };
        BuildError::RateTooLowForBlocked { rate, lowest }
    })
}

impl Kind for Blocked {
    const INFO: KindInfo = KindInfo {
        code: 5,
        name: "blocked",
        summary: "Deletes, and reads one cache line a lookup: the fastest batches when too large for the CPU's cache",
        removes: true,
        grows: false,
        expires: false,
        layouts: &[Layout::Packed, Layout::SemiSorted],
    };

    fn estimate(settings: &Settings) -> Result<Estimate, BuildError> {
        let params = settings.params()?;
        let mapping = mapping(params, settings.layout)?;
        Ok(Estimate {
            size_in_bytes: mapping.table_bytes(),
            expected_false_positive_rate: mapping.expected_rate(params.capacity),
            reads_per_lookup: 1,
        })
    }

    fn build(settings: &Settings) -> Result<Self, BuildError> {
        let (params, backend) = (settings.params()?, settings.backend()?);
        let mapping = mapping(params, settings.layout)?;
        Ok(Self::new(LineScanner::new(mapping, backend), Lines::zeroed(mapping.lines())?, mapping.counts(), params, 0))
    }

    fn view(header: &FileHeader, _payload: &[u8]) -> Result<Box<dyn PayloadIndex>, LoadError> {
        Ok(Box::new(saved::SavedBlocked::new(header)?))
    }

    fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
        self.merged(other).map(|merged| *self = merged)
    }
}

impl Table for Blocked {
    fn set_backend(&mut self, backend: SupportedBackend) {
        self.scanner = LineScanner::new(*self.mapping(), backend);
    }

    fn details(&self) -> Details {
        Details { layout: Some(self.mapping().layout()), ..Details::default() }
    }

    fn fill(&mut self, sorted: &[u64], threads: Threads) -> Result<(), InsertError> {
        self.fill_from(sorted, threads)
    }
}
