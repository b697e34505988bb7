//! The tables of the Bloom filter and of the counting Bloom filter.

mod cells;
mod sizing;
mod state;
mod updates;

use alloc::boxed::Box;

use coucal_core::memory::Words;

use self::cells::Cells;
use self::sizing::Dimensions;
pub(crate) use self::state::BloomTable;
use crate::error::{BuildError, LoadError, MergeError};
use crate::filter_kind::FilterKind;
use crate::format::{FileHeader, PayloadIndex, counts};
use crate::kinds::Kind;
use crate::table::{Estimate, Settings, Table};

pub(crate) type Bloom = BloomTable<1>;
pub(crate) type CountingBloom = BloomTable<4>;

impl<const BITS: u32> Kind for BloomTable<BITS> {
    const KIND: FilterKind = if BITS == 1 { FilterKind::Bloom } else { FilterKind::CountingBloom };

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
