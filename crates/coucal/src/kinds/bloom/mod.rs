//! The tables of the Bloom filter and of the counting Bloom filter.

mod cells;
pub(super) mod filter;
mod sizing;
mod state;
mod updates;

use alloc::boxed::Box;

use coucal_core::memory::Words;

use self::cells::Cells;
use self::sizing::Dimensions;
use self::state::BloomTable;
use super::kind::{Kind, KindInfo, Table};
use super::params::Settings;
use super::state::PayloadIndex;
use crate::format::counts;
use crate::{BuildError, Estimate, FileHeader, LoadError, MergeError};

/// The table of a [`BloomFilter`](crate::BloomFilter).
pub type Bloom = BloomTable<1>;

/// The table of a [`CountingBloomFilter`](crate::CountingBloomFilter).
pub type CountingBloom = BloomTable<4>;

const CLASSIC: KindInfo = KindInfo {
    code: 3,
    name: "bloom",
    summary: "Cannot delete; smaller than a cuckoo filter at most rates above 1.1%",
    removes: false,
    grows: false,
    expires: false,
    layouts: &[],
};

const COUNTING: KindInfo = KindInfo {
    code: 4,
    name: "counting-bloom",
    summary: "Deletes, at four times the size of a Bloom filter",
    removes: true,
    ..CLASSIC
};

impl<const BITS: u32> Kind for BloomTable<BITS> {
    const INFO: KindInfo = if BITS == 1 { CLASSIC } else { COUNTING };

    fn estimate(settings: &Settings) -> Result<Estimate, BuildError> {
        let params = settings.params()?;
        let size = Dimensions::new(params.capacity, params.rate)?;
        Ok(Estimate {
            size_in_bytes: size.table_bytes(BITS),
            expected_false_positive_rate: size.rate(params.capacity, 0.0),
            reads_per_lookup: size.probes,
        })
    }

    fn build(settings: &Settings) -> Result<Self, BuildError> {
        let params = settings.params()?;
        let size = Dimensions::new(params.capacity, params.rate)?;
        Ok(Self::empty(Cells { memory: Words::zeroed(size.table_bytes(BITS))?, size }, params))
    }

    fn view(header: &FileHeader, _payload: &[u8]) -> Result<Box<dyn PayloadIndex>, LoadError> {
        let size = Dimensions::of_file(header)?;
        counts::check_length(header, size.table_bytes(BITS))?;
        Ok(Box::new(Cells::<BITS, ()> { memory: (), size }))
    }

    fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
        self.add_table(other)
    }
}

impl<const BITS: u32> Table for BloomTable<BITS> {}
