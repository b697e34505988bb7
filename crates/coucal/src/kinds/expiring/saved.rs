//! The file of an expiring filter. `docs/format.md` specifies the bytes.
//!
//! What depends on the moment of saving is in the header, since the payload is asked for more than once.

use alloc::vec::Vec;
use core::ops::ControlFlow;
use core::time::Duration;

use coucal_core::timed::{MOST_TICKS, TimedShape, round_of};
use coucal_simd::SupportedBackend;
use coucal_simd::batch::Batch;

use super::clock::{Clock, Source};
use super::sizing::{LOWEST_RATE, MOST_TABLES};
use super::state::{Expiring, Moment};
use super::table::{Outline, Table};
use crate::error::{IMPOSSIBLE_GEOMETRY, LoadError, WRONG_LENGTH};
use crate::filter_kind::FilterKind;
use crate::format::{FileHeader, HeaderFields, Load, PayloadIndex, Reader, Save, Sink};

const SYSTEM_CLOCK: u8 = 1;
const MANUAL_CLOCK: u8 = 2;

fn write_numbers(numbers: &[u64], sink: Sink<'_>) -> ControlFlow<()> {
    numbers.iter().try_for_each(|number| sink(&number.to_le_bytes()))
}

impl Save for Expiring {
    fn header_fields(&self) -> HeaderFields {
        let (time, ahead_of_wall) = self.clock.reading();
        let mut fields =
            HeaderFields::new(FilterKind::Expiring, self.params, self.at_tick(self.clock.tick_at(time)).live());
        fields.layout_or_probes = if self.clock.source == Source::Manual { MANUAL_CLOCK } else { SYSTEM_CLOCK };
        (fields.layer_count, fields.size) = (self.tables.len() as u8, time);
        fields.memory_limit_or_counts = ahead_of_wall.cast_unsigned();
        fields
    }

    fn payload(&self, sink: Sink<'_>) -> ControlFlow<()> {
        write_numbers(&[self.clock.window, self.memory_limit.unwrap_or(0), self.tick, self.too_large_since], sink)?;
        for Table { outline, .. } in &self.tables {
            write_numbers(
                &[outline.shape.groups(), outline.shape.bits().into(), outline.most_live, outline.swept_until],
                sink,
            )?;
            write_numbers(&outline.expiring, sink)?;
        }
        self.tables.iter().try_for_each(|table| sink(table.words.bytes()))
    }
}

/// What a view knows of a saved filter: all that comes before its tables.
#[derive(Clone)]
pub(super) struct SavedExpiring {
    /// It has no tables.
    filter: Expiring,
    outlines: Vec<Outline>,
}

impl SavedExpiring {
    const FILTER_NUMBERS: usize = 4;
    const TABLE_NUMBERS: usize = 4 + MOST_TICKS as usize;

    fn length(tables: usize) -> usize {
        8 * (Self::FILTER_NUMBERS + Self::TABLE_NUMBERS * tables)
    }

    pub(super) fn new(header: &FileHeader, payload: &[u8]) -> Result<Self, LoadError> {
        let (fields, count) = (&header.fields, usize::from(header.fields.layer_count));
        let numbers = payload.get(..Self::length(count)).ok_or(WRONG_LENGTH)?.as_chunks().0;
        let numbers = Vec::from_iter(numbers.iter().copied().map(u64::from_le_bytes));
        let (&[window, limit, tick, too_large_since], records) = numbers.split_first_chunk().ok_or(WRONG_LENGTH)?;
        let is_manual = match fields.layout_or_probes {
            code @ (SYSTEM_CLOCK | MANUAL_CLOCK) => code == MANUAL_CLOCK,
            code => return Err(LoadError::Newer { field: "clock", value: code.into() }),
        };
        let clock =
            Clock::new(Duration::from_nanos(window), is_manual).ok().filter(|clock| tick <= clock.tick_at(fields.size));
        let mut clock = clock.ok_or(LoadError::Damaged("its clock is impossible"))?;
        clock.resume(fields.size, fields.memory_limit_or_counts.cast_signed());

        let outline = |&[groups, bits, most_live, swept_until, expiring @ ..]: &[u64; Self::TABLE_NUMBERS]| {
            let shape = TimedShape::new(bits.try_into().ok()?, groups)?;
            let live = expiring.iter().try_fold(0u64, |live, &count| live.checked_add(count))?;
            (live.max(most_live) <= 8 * groups && swept_until <= tick).then_some(Outline {
                shape,
                most_live,
                tick,
                expiring,
                swept_until,
            })
        };
        let outlines: Option<Vec<Outline>> = records.as_chunks().0.iter().map(outline).collect();
        let outlines = outlines
            .filter(|_| count <= MOST_TABLES && fields.params.rate >= LOWEST_RATE)
            .ok_or(IMPOSSIBLE_GEOMETRY)?;
        let table_bytes: u64 = outlines.iter().map(|outline| outline.shape.table_bytes()).sum();
        if Self::length(count) as u64 + table_bytes != header.filter_payload_bytes() {
            return Err(WRONG_LENGTH);
        }
        let (params, memory_limit, backend) =
            (fields.params, Some(limit).filter(|&limit| limit != 0), SupportedBackend::detect());
        let filter =
            Expiring { tables: Vec::new(), params, memory_limit, clock, tick, too_large_since, used_rate: 0, backend };
        Ok(Self { filter, outlines })
    }

    fn at_present<'a>(&'a self, payload: &'a [u8]) -> Moment<impl Iterator<Item = (&'a Outline, &'a [u8])>> {
        self.at_tick(payload, self.filter.clock.tick_at(self.filter.clock.now()))
    }

    fn at_tick<'a>(&'a self, payload: &'a [u8], now: u64) -> Moment<impl Iterator<Item = (&'a Outline, &'a [u8])>> {
        let tables = self.outlines.iter().scan(&payload[Self::length(self.outlines.len())..], |rest, outline| {
            Some((outline, rest.split_off(..outline.shape.table_bytes() as usize)?))
        });
        Moment { tables, now, backend: self.filter.backend }
    }
}

impl PayloadIndex for SavedExpiring {
    fn contains_in(&self, payload: &[u8], hash: u64) -> bool {
        self.at_present(payload).contains(hash)
    }

    fn contains_many_in(&self, payload: &[u8], batch: &Batch<'_>, found: &mut [bool]) {
        self.at_present(payload).contains_many(batch, found);
    }

    fn load_and_rate(&self, payload: &[u8]) -> (f64, f64) {
        self.at_present(payload).load_and_rate()
    }

    fn live_keys(&self, payload: &[u8]) -> Option<u64> {
        Some(self.at_present(payload).live())
    }

    fn window(&self) -> Option<Duration> {
        Some(Duration::from_nanos(self.filter.clock.window))
    }

    fn set_backend(&mut self, backend: SupportedBackend) {
        self.filter.backend = backend;
    }

    fn prefetch_in(&self, payload: &[u8], hash: u64) {
        self.at_tick(payload, self.filter.tick).prefetch(hash);
    }
}

impl Load for Expiring {
    fn read(header: &FileHeader, payload: &mut Reader<'_>) -> Result<Self, LoadError> {
        let mut start = alloc::vec![0; SavedExpiring::length(header.fields.layer_count.into())];
        payload.fill(&mut start)?;
        let SavedExpiring { mut filter, outlines } = SavedExpiring::new(header, &start)?;
        for outline @ Outline { shape, tick, .. } in outlines {
            let words = payload.table(shape.table_bytes())?;
            let mut expiring = [0; 16];
            shape.entries(words.bytes(), tick).for_each(|(_, expiry)| expiring[(expiry - tick - 1) as usize] += 1);
            let stamps = || (0..shape.blocks()).map(|block| shape.stamp(words.bytes(), block));
            if expiring[..] != [&outline.expiring[..], &[0; 3]].concat() || stamps().any(|stamp| stamp > round_of(tick))
            {
                return Err(LoadError::Damaged("its entries do not match their counts"));
            }
            let swept = stamps().filter(|&stamp| stamp == round_of(tick)).count();
            filter.tables.push(Table::new(outline, words, swept as u64, filter.params.rate));
        }
        filter.count_used_rate();
        Ok(filter)
    }
}
