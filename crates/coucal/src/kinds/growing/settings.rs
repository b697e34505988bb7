//! What a growing filter keeps beside its layers, and the limits that follow from it.

use coucal_core::geometry::{Geometry, Shape};
use coucal_core::sizing;

use super::identity::Identity;
use super::resize::{Reservation, SPLIT_ENTRIES};
use super::totals::spare_counts;
use crate::kinds::params::{FilterParams, Settings};
use crate::{BuildError, InsertError};

/// The first layer's part of the promised rate. The rest is for the layers that may follow.
const FIRST_SHARE: f64 = 0.5;

#[derive(Clone, Copy)]
pub struct GrowthSettings {
    pub(super) params: FilterParams,
    /// The builder's `grow_to`. The first layer is made for that many keys, if that is more than the first capacity.
    pub(super) grow_to: Option<u64>,
    pub(super) memory_limit: Option<u64>,
    /// The most distinct tags in all layers.
    pub(super) max_keys: Option<u64>,
    pub(super) first: Identity,
    pub(super) reservation: Reservation,
    pub(super) spare_counts: u64,
    /// The entries at which a segment is split.
    pub(super) split_entries: u64,
}

/// What the plain and the shared table both have.
pub trait HasLayers {
    fn settings(&self) -> &GrowthSettings;
    fn layer_count(&self) -> usize;
}

impl GrowthSettings {
    /// Settings with no limits. A `grow_to` of zero is none.
    pub(super) fn new(params: FilterParams, first: Identity, grow_to: u64) -> Self {
        let grow_to = Some(grow_to).filter(|&keys| keys != 0);
        let for_first_capacity = || -> Option<Geometry> {
            Some(sizing::for_bits(first.geometry.shape(), params.capacity, first.geometry.bits()).ok()?.0)
        };
        let reserved =
            grow_to.and_then(|_| for_first_capacity()).filter(|table| table.groups() < first.geometry.groups());
        let reservation = Reservation::new(&first, reserved.unwrap_or(first.geometry));
        let spare_counts = spare_counts(params.capacity, &first);
        Self {
            params,
            grow_to,
            memory_limit: None,
            max_keys: None,
            first,
            reservation,
            spare_counts,
            split_entries: SPLIT_ENTRIES,
        }
    }

    pub(super) fn of_builder(settings: &Settings) -> Result<Self, BuildError> {
        let (params, shape) = (settings.params()?, Shape::standard(settings.layout.unwrap_or_default()));
        sizing::check_rate(params.rate, sizing::lowest_rate(shape) / FIRST_SHARE)?;
        let (bound, share) = (settings.grow_to.unwrap_or(0), params.rate * FIRST_SHARE);
        let first = Identity::at_rate(sizing::for_rate(shape, params.capacity.max(bound), share)?, share);
        Ok(Self { memory_limit: settings.memory_limit, max_keys: settings.max_keys, ..Self::new(params, first, bound) })
    }

    /// The same settings for another first layer.
    pub(super) fn with_first(&self, first: Identity) -> Self {
        let Self { memory_limit, max_keys, split_entries, .. } = *self;
        Self { memory_limit, max_keys, split_entries, ..Self::new(self.params, first, self.grow_to.unwrap_or(0)) }
    }

    pub(super) fn key_bound(&self) -> u64 {
        self.max_keys.unwrap_or(u64::MAX)
    }

    /// Refuses a change that would take the size up and past the memory limit.
    pub(super) fn check_growth(&self, before: u64, after: u64) -> Result<(), InsertError> {
        match self.memory_limit {
            Some(limit) if after > before && after > limit => Err(InsertError::MemoryLimit),
            Some(_) | None => Ok(()),
        }
    }
}
