//! The smallest Bloom filter that keeps the promises of capacity and rate.

use coucal_core::sizing::{check_rate, first_passing};
use libm::{exp, log, log2, pow, sqrt};

use crate::error::{BuildError, IMPOSSIBLE_GEOMETRY, LoadError};
use crate::format::FileHeader;

/// The most cells a filter can have. Four bits for each still count in a `u64`.
const MAX_CELLS: u64 = 1 << 56;
/// The most probes a key can have.
const MAX_PROBES: u32 = 64;
/// Below this, collisions of the 64-bit hash itself would matter in any but a tiny filter.
const LOWEST_RATE: f64 = 1e-15;

/// The dimensions of a Bloom filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Dimensions {
    /// Bits, or counters. A multiple of 64.
    pub(crate) cells: u64,
    /// Cells per key.
    pub(crate) probes: u32,
}

impl Dimensions {
    pub(crate) fn of_file(header: &FileHeader) -> Result<Self, LoadError> {
        let (cells, probes) = (header.fields.size, header.fields.layout_or_probes.into());
        let possible =
            (1..=MAX_PROBES).contains(&probes) && (64..=MAX_CELLS).contains(&cells) && cells.is_multiple_of(64);
        possible.then_some(Self { cells, probes }).ok_or(IMPOSSIBLE_GEOMETRY)
    }

    /// The load factor and the false-positive rate, with this many cells in use.
    pub(crate) fn load_and_rate(self, in_use: u64) -> (f64, f64) {
        let load = in_use as f64 / self.cells as f64;
        (load, pow(load, self.probes.into()))
    }

    /// The most cells that can be in use within a rate.
    pub(crate) fn most_in_use(self, rate: f64) -> u64 {
        (self.cells as f64 * pow(rate, 1.0 / f64::from(self.probes))) as u64
    }

    /// The table's size, with cells of this many bits.
    pub(crate) fn table_bytes(self, cell_bits: u32) -> u64 {
        self.cells / 8 * u64::from(cell_bits)
    }

    /// The false-positive rate with `keys` distinct keys, if they set more cells than usual by
    /// `deviations` standard deviations.
    pub(crate) fn rate(self, keys: u64, deviations: f64) -> f64 {
        let (cells, probes) = (self.cells as f64, f64::from(self.probes));
        let hits = probes * keys as f64 / cells;
        let clear = exp(-hits);
        let spread = sqrt((clear * (1.0 - (1.0 + hits) * clear)).max(0.0) / cells);
        pow(1.0 - clear + deviations * spread, probes) + keys as f64 / u64::MAX as f64
    }

    /// The dimensions for `capacity` keys at `rate`.
    pub(crate) fn new(capacity: u64, rate: f64) -> Result<Self, BuildError> {
        check_rate(rate, LOWEST_RATE)?;
        // A small filter's rate varies with its keys, so it is sized for an unlucky fill. A large
        // one gets half a percent over the textbook, so that a measured rate is under the promise too.
        let textbook_per_key = -log(rate) / (core::f64::consts::LN_2 * core::f64::consts::LN_2);
        let enough = |size: Self, keys: u64| {
            size.cells as f64 >= 1.005 * textbook_per_key * keys as f64 && size.rate(keys, 2.5) <= rate
        };
        let smallest = |probes: u32| {
            let words = first_passing(1, MAX_CELLS / 64, |words| enough(Self { cells: 64 * words, probes }, capacity));
            Self { cells: 64 * words, probes }
        };
        let probes = (-log2(rate) as u32).max(1);
        let (fewer, more) = (smallest(probes), smallest(probes + 1));
        let best = if more.cells < fewer.cells { more } else { fewer };
        if enough(best, capacity) {
            return Ok(best);
        }
        Err(BuildError::CapacityTooLarge {
            capacity,
            largest: first_passing(1, capacity, |keys| !enough(best, keys)) - 1,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_within_one_percent_of_the_textbook() {
        for capacity in [10_000, 10_001, 65_537, 1_000_000, 200_000_000, 1 << 40] {
            for (rate, textbook) in [(0.01, 9.585), (0.001, 14.378), (0.0001, 19.170)] {
                let bits = Dimensions::new(capacity, rate).unwrap().cells as f64 / capacity as f64;
                assert!(bits > textbook && bits < 1.01 * textbook, "{capacity} keys at {rate}: {bits}");
            }
        }
    }
}
