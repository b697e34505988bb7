//! The filter whose keys leave by themselves.
//!
//! It is a few [tables](table) of entries that expire, of which the newest takes inserts. It changes its
//! [size](sizing) by starting another.

pub(crate) mod clock;
mod merge;
mod saved;
mod sizing;
mod state;
mod table;
mod updates;

use alloc::boxed::Box;
use core::time::Duration;

use coucal_core::sizing::{check_rate, collision_chance, first_passing};
use coucal_core::timed::{MOST_TICKS, TimedShape};
use coucal_simd::SupportedBackend;

pub use state::Expiring;

use self::clock::Clock;
use self::sizing::{DEFAULT_CAPACITY, LOWEST_RATE};
use crate::error::{BuildError, LoadError, MergeError};
use crate::filter_kind::FilterKind;
use crate::format::{FileHeader, PayloadIndex};
use crate::kinds::Kind;
use crate::table::{Details, Estimate, FilterParams, Settings, Table, to_usize};

/// The first table has half of the rate, and the rest is for bursts.
fn first_table(settings: &Settings) -> Result<(FilterParams, (TimedShape, u64)), BuildError> {
    let capacity = settings.capacity.or(Some(to_usize(DEFAULT_CAPACITY)));
    let params @ FilterParams { capacity, rate } = Settings { capacity, ..*settings }.params()?;
    check_rate(rate, LOWEST_RATE)?;
    let for_keys = |keys| sizing::first_dimensions(keys, sizing::share_of_a_new_table(rate, 0), settings.memory_limit);
    let too_large = || BuildError::CapacityTooLarge {
        capacity,
        largest: first_passing(0, capacity, |keys| for_keys(keys).is_none()) - 1,
    };
    Ok((params, for_keys(capacity).ok_or_else(too_large)?))
}

impl Kind for Expiring {
    const KIND: FilterKind = FilterKind::Expiring;

    fn estimate(settings: &Settings) -> Result<Estimate, BuildError> {
        let (params, (shape, _)) = first_table(settings)?;
        let most_live = params.capacity as f64 * MOST_TICKS as f64 / (MOST_TICKS - 1) as f64;
        Ok(Estimate {
            size_in_bytes: shape.table_bytes(),
            expected_false_positive_rate: most_live * collision_chance(shape.bits(), shape.groups() as f64),
            reads_per_lookup: 2,
        })
    }

    fn build(settings: &Settings) -> Result<Self, BuildError> {
        let ((params, dimensions), Settings { window, has_manual_clock, memory_limit, .. }) =
            (first_table(settings)?, *settings);
        let mut clock = Clock::new(window.ok_or(BuildError::MissingWindow)?, has_manual_clock)?;
        if !has_manual_clock && clock::system::steady().is_none() {
            return Err(BuildError::NoSystemClock);
        }
        settings.check_memory_limit(dimensions.0.table_bytes())?;
        clock.time = clock.now();
        let (tick, backend) = (clock.tick_at(clock.time), settings.backend()?);
        let tables = alloc::vec![table::Table::empty(dimensions, tick, params.rate)?];
        Ok(Self { tables, params, memory_limit, clock, tick, too_large_since: tick + 1, used_rate: 0, backend })
    }

    fn view(header: &FileHeader, payload: &[u8]) -> Result<Box<dyn PayloadIndex>, LoadError> {
        Ok(Box::new(saved::SavedExpiring::new(header, payload)?))
    }

    fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
        self.merged(other).map(|merged| *self = merged)
    }
}

impl Table for Expiring {
    fn details(&self) -> Details {
        Details {
            layers: Some(self.tables.len()),
            buckets: Some(to_usize(self.tables.iter().map(|table| 2 * table.outline.shape.groups()).sum())),
            memory_limit: self.memory_limit.map(to_usize),
            window: Some(Duration::from_nanos(self.clock.window)),
            has_manual_clock: matches!(self.clock.source, clock::Source::Manual),
            ..Details::default()
        }
    }

    fn set_backend(&mut self, backend: SupportedBackend) {
        self.backend = backend;
    }

    fn shrink_to_fit(&mut self) {
        self.advance(self.clock.now());
    }
}
