//! What a growing filter keeps beside its layers, and the limits that follow from it.

use coucal_core::geometry::{Geometry, MAX_BITS, Shape};
use coucal_core::sizing;

use super::hash_space::HashSpace;
use super::placement::Span;
use super::reservation::Reservation;
use super::sizes::SPLIT_ENTRIES;
use super::totals::{Usage, spare_counts};
use crate::error::{BuildError, InsertError};
use crate::table::{FilterParams, Settings};

/// The first layer's part of the promised rate. The rest is for the layers that may follow.
const FIRST_SHARE: f64 = 0.5;

/// By default the first layer has at least this many groups, which tell apart 16 million keys.
const DEFAULT_GROUPS: u64 = 1 << 21;

/// At a low rate, a fine first layer needs a table of some size even when it is empty. This many groups, 4 kB, may go to that.
const SPARE_GROUPS: u64 = 128;

#[derive(Clone, Copy)]
pub struct GrowthSettings {
    pub(crate) params: FilterParams,
    /// The first layer was made for this many keys, or for the first capacity if that is more.
    pub(crate) grow_to: Option<u64>,
    pub(crate) memory_limit: Option<u64>,
    /// The most distinct tags in all layers.
    pub(crate) max_keys: Option<u64>,
    pub(crate) first: HashSpace,
    pub(super) reservation: Reservation,
    pub(super) spare_counts: u64,
    /// The entries at which a segment is split.
    pub(super) split_entries: u64,
}

/// The first layer of a filter that names no `grow_to`, if it can be finer than `plain`, which just fits the capacity.
fn fine_first_layer(settings: &Settings, plain: Geometry, share: f64) -> Option<Geometry> {
    let bits = sizing::for_rate(plain.shape(), 7 * DEFAULT_GROUPS, share).ok()?.bits().max(plain.bits());
    // Layers merge if one's groups are a multiple of the other's. Powers of two serve filters of all capacities. A file
    // of version 1 or 2 has the plain table for its capacity, and never the default seed.
    let unit = if settings.has_other_seed { plain.groups() } else { 1 };
    let doubled_to = |groups: u64| unit * groups.div_ceil(unit).next_power_of_two();
    // Limits give no use for more groups than they can fill. A group of `bits` bytes takes over seven keys.
    let limits = [settings.max_keys.map(|keys| keys / 7), settings.memory_limit.map(|bytes| bytes / u64::from(bits))];
    let wanted = limits.into_iter().flatten().fold(DEFAULT_GROUPS, u64::min);
    let within_32_bits = doubled_to(plain.groups().max(SPARE_GROUPS) / 2 + 1) << (MAX_BITS - bits);
    let groups = doubled_to(wanted).min(within_32_bits).max(doubled_to(plain.groups()));
    Geometry::new(plain.shape(), bits, groups).filter(|_| wanted > plain.groups())
}

impl GrowthSettings {
    /// Settings with no limits. A `grow_to` of zero is none.
    pub(super) fn new(params: FilterParams, first: HashSpace, grow_to: u64) -> Self {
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

    pub(crate) fn of_builder(settings: &Settings) -> Result<Self, BuildError> {
        let (params, shape) = (settings.params()?, Shape::standard(settings.layout.unwrap_or_default()));
        sizing::check_rate(params.rate, sizing::lowest_rate(shape) / FIRST_SHARE)?;
        let (share, Settings { memory_limit, max_keys, .. }) = (params.rate * FIRST_SHARE, *settings);
        let with = |first, grow_to| Self { memory_limit, max_keys, ..Self::new(params, first, grow_to) };
        let plain = sizing::for_rate(shape, params.capacity.max(settings.grow_to.unwrap_or(0)), share)?;
        let fine = settings.grow_to.is_none().then(|| fine_first_layer(settings, plain, share)).flatten();
        Ok(fine
            .map(|geometry| HashSpace::at_rate(geometry, share))
            .map(|first| with(first, first.ceiling))
            .filter(|fine| fine.check_growth(0, fine.empty_size()).is_ok())
            .unwrap_or_else(|| {
                with(HashSpace::at_rate(plain, share), settings.grow_to.unwrap_or(params.capacity.max(1)))
            }))
    }

    /// The same settings for another first layer.
    pub(super) fn with_first(&self, first: HashSpace, grow_to: Option<u64>) -> Self {
        let Self { memory_limit, max_keys, split_entries, .. } = *self;
        Self { memory_limit, max_keys, split_entries, ..Self::new(self.params, first, grow_to.unwrap_or(0)) }
    }

    pub(super) fn empty_size(&self) -> u64 {
        Usage::of(core::iter::empty(), self.spare_counts)
            .with_more(self.reservation.table_bytes(&self.first), 0)
            .size_in_bytes()
    }

    /// The groups below which a span does not shrink.
    #[inline]
    pub(super) fn least_groups(&self, layer: usize, span: Span) -> u64 {
        if layer == 0 { self.reservation.groups_in(span) } else { 0 }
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
