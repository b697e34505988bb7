//! What a growing filter keeps beside its layers, and the limits that follow from it.

use coucal_core::geometry::Geometry;
use coucal_core::sizing;

use super::identity::{Identity, key_bound};
use super::resize::{Reservation, SPLIT_ENTRIES};
use super::totals::spare_counts;
use crate::InsertError;
use crate::params::FilterParams;

#[derive(Clone, Copy)]
pub(crate) struct GrowthSettings {
    pub(crate) params: FilterParams,
    /// The builder's `grow_to`. The first layer is made for that many keys, if that is more than the first capacity.
    pub(crate) grow_to: Option<u64>,
    pub(crate) memory_limit: Option<u64>,
    pub(crate) max_layers: u8,
    pub(crate) first: Identity,
    pub(super) reservation: Reservation,
    pub(super) spare_counts: u64,
    /// The entries at which a segment is split.
    pub(super) split_entries: u64,
}

impl GrowthSettings {
    pub(super) fn new(
        params: FilterParams,
        first: Identity,
        grow_to: Option<u64>,
        memory_limit: Option<u64>,
        max_layers: u8,
    ) -> Self {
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
            memory_limit,
            max_layers,
            first,
            reservation,
            spare_counts,
            split_entries: SPLIT_ENTRIES,
        }
    }

    pub(super) fn key_bound(&self) -> u64 {
        key_bound(&self.first, self.max_layers)
    }

    /// Refuses a change that would take the size up and past the memory limit.
    pub(super) fn check_growth(&self, before: u64, after: u64) -> Result<(), InsertError> {
        match self.memory_limit {
            Some(limit) if after > before && after > limit => Err(InsertError::MemoryLimit),
            Some(_) | None => Ok(()),
        }
    }

    /// The identity of the layer after these, if the filter may have one.
    pub(super) fn next_identity(&self, layers: impl Iterator<Item = Identity>) -> Result<Identity, InsertError> {
        let layers: alloc::vec::Vec<Identity> = layers.collect();
        Identity::following(&layers, self.params.rate)
            .filter(|_| layers.len() < self.max_layers.into())
            .ok_or(InsertError::Full)
    }
}
