//! The table that reads one cache line a lookup. `coucal_core::blocked` has its lines.

pub(super) mod filter;
mod state;
mod updates;

use alloc::boxed::Box;

use coucal_core::blocked::{LineMapping, Lines};
use coucal_core::error::SizingError;
use coucal_simd::SupportedBackend;

pub use state::Blocked;

use super::kind::{Kind, KindInfo, Table};
use super::params::{FilterParams, Settings};
use super::state::PayloadIndex;
use crate::{BuildError, Estimate, FileHeader, LoadError, MergeError};

fn mapping(params: FilterParams) -> Result<LineMapping, BuildError> {
    LineMapping::for_rate(params.capacity, params.rate).map_err(|error| {
        let SizingError::RateTooLow { rate, lowest } = error else { return error.into() };
        BuildError::RateTooLowForBlocked { rate, lowest }
    })
}

impl Kind for Blocked {
    const INFO: KindInfo = KindInfo {
        code: 5,
        name: "blocked",
        summary: "Deletes, and reads one cache line a lookup: 30% larger, and faster when too large for the CPU's cache",
        removes: true,
        grows: false,
        layouts: &[],
    };

    fn estimate(settings: &Settings) -> Result<Estimate, BuildError> {
        let params = settings.params()?;
        let mapping = mapping(params)?;
        Ok(Estimate {
            size_in_bytes: mapping.table_bytes(),
            expected_false_positive_rate: mapping.expected_rate(params.capacity),
            reads_per_lookup: 1,
        })
    }

    fn build(settings: &Settings) -> Result<Self, BuildError> {
        let (params, backend) = (settings.params()?, settings.backend()?);
        let mapping = mapping(params)?;
        Ok(Self {
            lines: Lines::zeroed(mapping.lines())?,
            counts: mapping.tags().counts(),
            mapping,
            params,
            len: 0,
            backend,
        })
    }

    fn view(header: &FileHeader, _payload: &[u8]) -> Result<Box<dyn PayloadIndex>, LoadError> {
        Ok(Box::new(state::SavedBlocked::new(header)?))
    }

    fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
        self.merged(other).map(|merged| *self = merged)
    }
}

impl Table for Blocked {
    fn set_backend(&mut self, backend: SupportedBackend) {
        self.backend = backend;
    }
}
