//! The table that reads one cache line a lookup. `coucal_core::blocked` has its lines.

mod bulk;
mod jobs;
mod saved;
mod state;
#[cfg(feature = "patch")]
mod tags;
mod updates;

use alloc::boxed::Box;

use coucal_core::blocked::{LineMapping, Lines};
use coucal_core::error::SizingError;
use coucal_core::geometry::Layout;
use coucal_simd::SupportedBackend;
use coucal_simd::blocked::LineScanner;

pub use state::Blocked;

use crate::error::{BuildError, InsertError, LoadError, MergeError};
use crate::filter_kind::FilterKind;
use crate::format::{FileHeader, PayloadIndex};
use crate::kinds::Kind;
use crate::table::{Details, Estimate, FilterParams, Settings, Table, Threads};

fn mapping(params: FilterParams, layout: Option<Layout>) -> Result<LineMapping, BuildError> {
    LineMapping::for_rate(params.capacity, params.rate, layout).map_err(|error| {
        let SizingError::RateTooLow { rate, lowest } = error else { return error.into() };
        BuildError::RateTooLowForBlocked { rate, lowest }
    })
}

impl Kind for Blocked {
    const KIND: FilterKind = FilterKind::Blocked;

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

    fn fill(&mut self, sorted: &[u64], threads: Threads) -> Result<(), InsertError> {
        self.fill_from(sorted, threads)
    }
}

impl Table for Blocked {
    fn set_backend(&mut self, backend: SupportedBackend) {
        self.scanner = LineScanner::new(*self.mapping(), backend);
    }

    fn details(&self) -> Details {
        Details { layout: Some(self.mapping().layout()), ..Details::default() }
    }
}
