//! Sets whose keys expire, behind one trait. A window is 12 ticks, and each is told when a tick begins.

use std::collections::{HashMap, VecDeque};
use std::hash::BuildHasherDefault;
use std::time::Duration;

use anyhow::Result;
use coucal::ExpiringFilter;
use coucal_benches::RATE;
use coucal_benches::jobs::one_by_one;
use cuckoo_clock::config::{CuckooConfiguration, TtlConfig};
use expiring_atomic_filter::{ExpiringAtomicFilter, ExpiringAtomicFilterBuilder};

use crate::hashing::Xxh3;
use crate::split_block::SplitBlock;

pub const TICKS: u64 = 12;

/// Long enough that the real time which a run takes is no part of a tick.
const TICK_SECONDS: u64 = 86_400;

pub trait Window {
    fn begin_tick(&mut self, tick: u64);
    /// A key that is refused or pushed out shows later, as one that is lost.
    fn insert_many(&mut self, keys: &[u64]);
    fn contains_many(&self, keys: &[u64], found: &mut [bool]);
    fn size_in_bytes(&self) -> usize;
}

pub fn ours(capacity: Option<usize>) -> Result<ExpiringFilter> {
    let builder = ExpiringFilter::builder().window(Duration::from_secs(TICKS * TICK_SECONDS)).false_positive_rate(RATE);
    Ok(capacity.into_iter().fold(builder, |builder, keys| builder.capacity(keys)).manual_clock().build()?)
}

impl Window for ExpiringFilter {
    fn begin_tick(&mut self, tick: u64) {
        self.advance_to(Duration::from_secs(tick * TICK_SECONDS)).unwrap();
    }

    fn insert_many(&mut self, keys: &[u64]) {
        let _a_refusal_shows_as_a_loss = Self::insert_many(self, keys);
    }

    fn contains_many(&self, keys: &[u64], found: &mut [bool]) {
        Self::contains_many(self, keys, found);
    }

    fn size_in_bytes(&self) -> usize {
        Self::size_in_bytes(self)
    }
}

pub type Clock = cuckoo_clock::CuckooFilter<BuildHasherDefault<Xxh3>>;

/// Fingerprints of 13 bits are the shortest that keep the rate. It has room for the 13 ticks that a key lives.
pub fn cuckoo_clock(capacity: usize) -> Result<Clock> {
    let ttl = TtlConfig { ttl: (TICKS as u32 + 1).try_into()?, ttl_bits: 4.try_into()? };
    let builder = CuckooConfiguration::builder(capacity * 13 / 12 * 100 / 95).fingerprint_bits(13.try_into()?);
    Ok(Clock::new(builder.bucket_size(4.try_into()?).with_ttl(ttl).build()?, BuildHasherDefault::default()))
}

impl Window for Clock {
    fn begin_tick(&mut self, _tick: u64) {
        self.scan_and_update_ttl();
    }

    fn insert_many(&mut self, keys: &[u64]) {
        keys.iter().for_each(|key| _ = self.insert(key));
    }

    fn contains_many(&self, keys: &[u64], found: &mut [bool]) {
        one_by_one(keys, found, |key| self.contains(key));
    }

    fn size_in_bytes(&self) -> usize {
        self.get_memory_usage()
    }
}

/// It reads the system's clock, so it is given an earlier time of creation at each tick.
pub struct Atomic(ExpiringAtomicFilter<Xxh3>);

impl Atomic {
    /// Fingerprints of 16 bits are its shortest that come near the rate.
    pub fn new(capacity: usize) -> Result<Self> {
        let mut builder = ExpiringAtomicFilterBuilder::default();
        builder
            .capacity(capacity * 100 / 95)
            .fingerprint_size(16)
            .ttl(TICKS * TICK_SECONDS)
            .expiration_period(TICK_SECONDS);
        Ok(Self(builder.build()?))
    }
}

impl Window for Atomic {
    fn begin_tick(&mut self, _tick: u64) {
        self.0.created -= TICK_SECONDS;
        self.0.expire();
    }

    fn insert_many(&mut self, keys: &[u64]) {
        keys.iter().for_each(|key| _ = self.0.insert(key));
    }

    fn contains_many(&self, keys: &[u64], found: &mut [bool]) {
        one_by_one(keys, found, |key| self.0.contains(key));
    }

    /// Its `capacity` leaves one of its 14 tables out.
    fn size_in_bytes(&self) -> usize {
        2 * self.0.capacity() / 13 * 14
    }
}

/// The fewest split-block Bloom filters that forget a key within an eighth of the window: nine. Eighths are not whole
/// ticks, so it counts keys, which in a steady stream is the same.
pub struct Ring {
    filters: VecDeque<SplitBlock>,
    keys_a_filter: usize,
    /// Counts time as the keys of a steady stream.
    elapsed: usize,
    end_of_tick: usize,
    keys_a_tick: usize,
}

impl Ring {
    /// What each filter needs for a ninth of the rate.
    const BITS_PER_KEY: usize = 26;

    pub fn new(capacity: usize) -> Self {
        let keys_a_filter = capacity.div_ceil(8);
        let filters = (0..9).map(|_| SplitBlock::with_bits(keys_a_filter * Self::BITS_PER_KEY)).collect();
        Self { filters, keys_a_filter, elapsed: 0, end_of_tick: 0, keys_a_tick: capacity / TICKS as usize }
    }
}

impl Window for Ring {
    fn begin_tick(&mut self, _tick: u64) {
        self.end_of_tick += self.keys_a_tick;
    }

    fn insert_many(&mut self, mut keys: &[u64]) {
        while !keys.is_empty() {
            let is_in_time = self.elapsed < self.end_of_tick;
            if is_in_time && self.elapsed.is_multiple_of(self.keys_a_filter) {
                self.filters.rotate_right(1);
                self.filters[0].clear();
            }
            let until_a_turn =
                (self.keys_a_filter - self.elapsed % self.keys_a_filter).min(self.end_of_tick - self.elapsed);
            let (first, rest) = keys.split_at(if is_in_time { until_a_turn.min(keys.len()) } else { keys.len() });
            self.filters[0].insert_many(first);
            (self.elapsed, keys) = (self.end_of_tick.min(self.elapsed + first.len()), rest);
        }
    }

    fn contains_many(&self, keys: &[u64], found: &mut [bool]) {
        let mut answers = [false; 8192];
        for (keys, found) in keys.chunks(answers.len()).zip(found.chunks_mut(answers.len())) {
            found.fill(false);
            for filter in &self.filters {
                filter.contains_many(keys, &mut answers[..keys.len()]);
                found.iter_mut().zip(answers).for_each(|(found, answer)| *found |= answer);
            }
        }
    }

    fn size_in_bytes(&self) -> usize {
        self.filters.iter().map(SplitBlock::size_in_bytes).sum()
    }
}

/// The exact way: each key's expiry, and a queue of the keys in their order.
#[derive(Default)]
pub struct MapAndQueue {
    expiries: HashMap<u64, u32, BuildHasherDefault<Xxh3>>,
    queue: VecDeque<u64>,
    /// How many keys of the queue came in each tick.
    counts: VecDeque<usize>,
    tick: u32,
}

impl Window for MapAndQueue {
    fn begin_tick(&mut self, tick: u64) {
        self.tick = tick as u32;
        self.counts.push_back(0);
        let expired = if self.counts.len() > TICKS as usize + 1 { self.counts.pop_front().unwrap_or(0) } else { 0 };
        for key in self.queue.drain(..expired) {
            if self.expiries.get(&key).is_some_and(|&expiry| expiry <= self.tick) {
                self.expiries.remove(&key);
            }
        }
    }

    fn insert_many(&mut self, keys: &[u64]) {
        self.expiries.extend(keys.iter().map(|&key| (key, self.tick + TICKS as u32 + 1)));
        self.queue.extend(keys);
        self.counts.back_mut().into_iter().for_each(|count| *count += keys.len());
    }

    fn contains_many(&self, keys: &[u64], found: &mut [bool]) {
        one_by_one(keys, found, |key| self.expiries.contains_key(key));
    }

    /// A map has a control byte beside each entry, and is at most seven eighths full.
    fn size_in_bytes(&self) -> usize {
        self.expiries.capacity().next_power_of_two() * (size_of::<(u64, u32)>() + 1) + 8 * self.queue.capacity()
    }
}
