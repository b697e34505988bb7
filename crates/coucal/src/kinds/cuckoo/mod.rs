//! The cuckoo table of fixed size.

mod bulk;
pub(crate) mod merge;
pub(crate) mod search;
#[cfg(all(feature = "concurrent", target_has_atomic = "64"))]
pub(crate) mod shared;
mod state;
#[cfg(feature = "patch")]
mod tags;
mod updates;

use alloc::boxed::Box;

use coucal_core::geometry::{Geometry, Shape};
use coucal_core::sizing;
use coucal_simd::SupportedBackend;

pub use state::Cuckoo;

use crate::error::{BuildError, InsertError, LoadError, MergeError};
use crate::filter_kind::FilterKind;
use crate::format::{FileHeader, PayloadIndex};
use crate::kinds::Kind;
use crate::table::{Details, Estimate, FilterParams, Settings, Table, Threads, Updates};

fn dimensions(settings: &Settings) -> Result<(Geometry, FilterParams), BuildError> {
    let (params, standard) = (settings.params()?, Shape::standard(settings.layout.unwrap_or_default()));
    let slots = settings.slots_per_bucket.unwrap_or(standard.slots());
    let shape = Shape::new(standard.layout(), slots, settings.candidates.unwrap_or(standard.candidates()))?;
    let (geometry, rate) = match settings.fingerprint_bits {
        Some(bits) => sizing::for_bits(shape, params.capacity, bits)?,
        None => (sizing::for_rate(shape, params.capacity, params.rate)?, params.rate),
    };
    Ok((geometry, FilterParams { rate, ..params }))
}

impl Kind for Cuckoo {
    const KIND: FilterKind = FilterKind::Cuckoo;

    fn estimate(settings: &Settings) -> Result<Estimate, BuildError> {
        let (geometry, params) = dimensions(settings)?;
        Ok(Estimate {
            size_in_bytes: geometry.table_bytes(),
            expected_false_positive_rate: sizing::expected_rate(geometry, params.capacity),
            reads_per_lookup: geometry.shape().candidates(),
        })
    }

    fn build(settings: &Settings) -> Result<Self, BuildError> {
        let ((geometry, params), backend) = (dimensions(settings)?, settings.backend()?);
        Ok(Self::new(coucal_core::table::Table::zeroed(geometry)?, geometry.mapping().counts(), params, 0, backend))
    }

    fn view(header: &FileHeader, _payload: &[u8]) -> Result<Box<dyn PayloadIndex>, LoadError> {
        Ok(Box::new(state::SavedCuckoo::new(header)?))
    }

    #[inline]
    fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
        self.merged(other).map(|merged| *self = merged)
    }

    #[inline]
    fn fill(&mut self, sorted: &[u64], threads: Threads) -> Result<(), InsertError> {
        self.len = sorted.len() as u64;
        match bulk::fill(&mut self.table, sorted, threads) {
            // Keys that share a tag are repeats to the table, and only inserts keep counts.
            Err(InsertError::Full | InsertError::TooManyCopies) => {
                self.clear();
                sorted.iter().try_for_each(|&hash| self.insert(hash))
            }
            result => result,
        }
    }
}

impl Table for Cuckoo {
    fn details(&self) -> Details {
        let geometry = self.geometry();
        Details {
            layout: Some(geometry.shape().layout()),
            fingerprint_bits: Some(geometry.bits()),
            ..Details::default()
        }
    }

    fn set_backend(&mut self, backend: SupportedBackend) {
        self.searcher.set_backend(backend);
    }
}
