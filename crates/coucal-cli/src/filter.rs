//! A filter of whichever kind a file holds.

use std::fs::File;
use std::io;
use std::path::Path;

use anyhow::{Result, bail};
use coucal::{BloomFilter, BuildError, CountingBloomFilter, CuckooFilter, GrowingFilter};
use coucal::{FilterKind, InsertError, Key, Layout, LoadError};
use coucal_core::format::{Header, Save, file};

use crate::keys::Spelling;
use crate::report;

pub enum Filter {
    Cuckoo(CuckooFilter),
    Growing(GrowingFilter),
    Bloom(BloomFilter),
    CountingBloom(CountingBloomFilter),
}

/// Evaluates `$body` with `$inner` bound to the filter as its own type.
macro_rules! on_any {
    ($filter:expr, |$inner:ident| $body:expr) => {
        match $filter {
            $crate::filter::Filter::Cuckoo($inner) => $body,
            $crate::filter::Filter::Growing($inner) => $body,
            $crate::filter::Filter::Bloom($inner) => $body,
            $crate::filter::Filter::CountingBloom($inner) => $body,
        }
    };
}
pub(crate) use on_any;

/// Everything that a new filter needs.
#[derive(Clone, Copy)]
pub struct Settings {
    pub kind: FilterKind,
    pub layout: Layout,
    pub capacity: usize,
    pub rate: f64,
    pub spelling: Spelling,
}

impl Settings {
    pub fn build(self) -> Result<Filter, BuildError> {
        let Self { kind, layout, capacity, rate, spelling: Spelling { key_type, seed } } = self;
        macro_rules! builder {
            ($type:ident) => {
                $type::builder().capacity(capacity).false_positive_rate(rate).seed(seed).key_type(key_type)
            };
        }
        match kind {
            FilterKind::Growing => builder!(GrowingFilter).layout(layout).build().map(Filter::Growing),
            FilterKind::Bloom => builder!(BloomFilter).build().map(Filter::Bloom),
            FilterKind::CountingBloom => builder!(CountingBloomFilter).build().map(Filter::CountingBloom),
            _ => builder!(CuckooFilter).layout(layout).build().map(Filter::Cuckoo),
        }
    }
}

/// Keys between two updates of a progress bar.
pub const STEP: usize = 1 << 16;

impl Filter {
    pub fn read(source: &File) -> Result<Self, LoadError> {
        let envelope = file::read_envelope(source)?;
        match envelope.header.kind {
            FilterKind::Growing => file::read_rest(&envelope, source).map(Self::Growing),
            FilterKind::Bloom => file::read_rest(&envelope, source).map(Self::Bloom),
            FilterKind::CountingBloom => file::read_rest(&envelope, source).map(Self::CountingBloom),
            _ => file::read_rest(&envelope, source).map(Self::Cuckoo),
        }
    }

    pub fn save(&self, path: &Path) -> io::Result<()> {
        on_any!(self, |filter| filter.save(path))
    }

    pub fn header(&self) -> Header {
        on_any!(self, |filter| filter.header())
    }

    pub fn spelling(&self) -> Spelling {
        on_any!(self, |filter| Spelling { key_type: filter.key_type(), seed: filter.seed() })
    }

    pub fn layout(&self) -> Option<Layout> {
        match self {
            Self::Cuckoo(filter) => Some(filter.layout()),
            Self::Growing(filter) => Some(filter.layout()),
            Self::Bloom(_) | Self::CountingBloom(_) => None,
        }
    }

    pub fn len(&self) -> usize {
        on_any!(self, |filter| filter.len())
    }

    pub fn capacity(&self) -> usize {
        on_any!(self, |filter| filter.capacity())
    }

    pub fn size_in_bytes(&self) -> u64 {
        on_any!(self, |filter| filter.size_in_bytes() as u64)
    }

    /// How many more keys are promised to fit. A growing filter has no such number.
    pub fn room(&self) -> Option<usize> {
        (!matches!(self, Self::Growing(_))).then(|| self.capacity().saturating_sub(self.len()))
    }

    /// Whether it holds so many keys that it no longer keeps its rate.
    pub fn is_overfull(&self) -> bool {
        self.room() == Some(0)
            && self.len() > self.capacity()
            && on_any!(self, |filter| filter.expected_false_positive_rate() > filter.false_positive_rate())
    }

    pub fn contains_many<K: Key>(&self, keys: &[K], found: &mut [bool]) {
        on_any!(self, |filter| filter.contains_many(keys, found));
    }

    pub fn insert_many<K: Key>(&mut self, keys: &[K]) -> Result<(), InsertError> {
        match self {
            Self::Cuckoo(filter) => filter.insert_many(keys).map_err(|error| error.cause)?,
            Self::Growing(filter) => filter.insert_many(keys).map_err(|error| error.cause)?,
            Self::Bloom(filter) => filter.insert_many(keys),
            Self::CountingBloom(filter) => filter.insert_many(keys),
        }
        Ok(())
    }

    /// [`insert_many`](Self::insert_many), with a progress bar.
    pub fn insert_all<K: Key>(&mut self, keys: &[K]) -> Result<(), InsertError> {
        let progress = report::progress("inserting", Some(keys.len() as u64));
        keys.chunks(STEP).try_for_each(|keys| self.insert_many(keys).map(|()| progress.inc(keys.len() as u64)))
    }

    /// How many keys were removed. A Bloom filter removes none.
    pub fn remove_many<K: Key>(&mut self, keys: &[K]) -> usize {
        match self {
            Self::Cuckoo(filter) => filter.remove_many(keys),
            Self::Growing(filter) => filter.remove_many(keys),
            Self::CountingBloom(filter) => filter.remove_many(keys),
            Self::Bloom(_) => 0,
        }
    }

    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let kinds = [self.header().kind, other.header().kind];
        match (self, other) {
            (Self::Cuckoo(ours), Self::Cuckoo(theirs)) => ours.merge(theirs)?,
            (Self::Growing(ours), Self::Growing(theirs)) => ours.merge(theirs)?,
            (Self::Bloom(ours), Self::Bloom(theirs)) => ours.merge(theirs)?,
            (Self::CountingBloom(ours), Self::CountingBloom(theirs)) => ours.merge(theirs)?,
            _ => bail!("the filters differ in kind ({} and {})", kinds[0], kinds[1]),
        }
        Ok(())
    }

    /// One line on what it holds, its size, its rate and its room.
    pub fn summary(&self) -> String {
        let room = match self.room() {
            Some(room) => format!("room to add {}", report::keys(room)),
            None => "grows as keys are added".to_owned(),
        };
        let (size, rate) = (report::bytes(self.size_in_bytes()), report::percent(self.header().terms.rate));
        format!("{} in {size}, false-positive rate at most {rate}, {room}", report::keys(self.len()))
    }
}
