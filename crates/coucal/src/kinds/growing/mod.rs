//! The filter that grows as keys arrive.
//!
//! A filter is a few [layers](layers). Each has a [hash space](hash_space), which fixes its share of the rate, and stores
//! its keys in [segments](placement) that are [rebuilt](resize) one at a time as they fill, and
//! [shrunk](shrink) as they empty.

mod batch_insert;
mod contents;
mod hash_space;
mod layer;
mod layers;
mod merge;
mod placement;
mod policy;
mod pressure;
mod reservation;
mod resize;
mod saved;
mod search;
mod segment;
mod settings;
#[cfg(all(feature = "concurrent", target_has_atomic = "64"))]
pub(crate) mod shared;
mod shrink;
mod sizes;
mod tag_list;
#[cfg(feature = "patch")]
mod tags;
mod totals;

use alloc::boxed::Box;

use coucal_core::sizing;
use coucal_simd::SupportedBackend;

pub use layers::Growing;
pub(crate) use saved::PayloadLoader;

pub(crate) use self::settings::GrowthSettings;
use crate::error::{BuildError, LoadError, MergeError};
use crate::filter_kind::FilterKind;
use crate::format::{FileHeader, PayloadIndex};
use crate::kinds::Kind;
use crate::table::{Details, Estimate, Settings, Table, to_usize};

impl Kind for Growing {
    const KIND: FilterKind = FilterKind::Growing;

    fn estimate(settings: &Settings) -> Result<Estimate, BuildError> {
        let growth = GrowthSettings::of_builder(settings)?;
        Ok(Estimate {
            size_in_bytes: growth.empty_size(),
            expected_false_positive_rate: sizing::expected_rate(growth.first.geometry, growth.params.capacity),
            reads_per_lookup: 2,
        })
    }

    fn build(settings: &Settings) -> Result<Self, BuildError> {
        settings.check_memory_limit(Self::estimate(settings)?.size_in_bytes)?;
        Ok(Self::empty(GrowthSettings::of_builder(settings)?, settings.backend()?)?)
    }

    fn view(header: &FileHeader, payload: &[u8]) -> Result<Box<dyn PayloadIndex>, LoadError> {
        saved::index_saved(header, payload)
    }

    fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
        self.merged(other).map(|merged| *self = merged)
    }
}

impl Table for Growing {
    fn details(&self) -> Details {
        Details {
            layout: Some(self.settings.first.geometry.shape().layout()),
            layers: Some(self.layers.len()),
            buckets: Some(to_usize(self.layers.iter().map(|layer| layer.totals.slots / 4).sum())),
            grow_to: self.settings.grow_to.map(to_usize),
            memory_limit: self.settings.memory_limit.map(to_usize),
            ..Details::default()
        }
    }

    fn set_backend(&mut self, backend: SupportedBackend) {
        self.backend = backend;
    }

    fn shrink_to_fit(&mut self) {
        self.shrink();
    }
}
