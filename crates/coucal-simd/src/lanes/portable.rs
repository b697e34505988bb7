//! Eight lanes in plain integers. Tests run the pipeline on these, so that its eight-lane form is checked
//! on CPUs and emulators that have no AVX-512.

use super::Lanes;

#[derive(Clone, Copy)]
pub(crate) struct Portable8([u64; 8]);

// SAFETY: each lane is computed by the scalar implementation.
unsafe impl Lanes for Portable8 {
    const COUNT: usize = 8;
    type Hashing = Self;
    type Lines = coucal_core::blocked::ScalarLineScan;

    fn from_fn(lane: impl Fn(usize) -> u64) -> Self {
        Self(core::array::from_fn(lane))
    }

    fn store(self, out: &mut [u64]) {
        out[..8].copy_from_slice(&self.0);
    }

    fn store_nonzero(self, out: &mut [bool]) {
        out[..8].copy_from_slice(&self.0.map(|lane| lane != 0));
    }

    fn and(self, other: Self) -> Self {
        Self::from_fn(|lane| Lanes::and(self.0[lane], other.0[lane]))
    }

    fn and_not(self, other: Self) -> Self {
        Self::from_fn(|lane| Lanes::and_not(self.0[lane], other.0[lane]))
    }

    fn or(self, other: Self) -> Self {
        Self::from_fn(|lane| Lanes::or(self.0[lane], other.0[lane]))
    }

    fn xor(self, other: Self) -> Self {
        Self::from_fn(|lane| Lanes::xor(self.0[lane], other.0[lane]))
    }

    fn add(self, other: Self) -> Self {
        Self::from_fn(|lane| Lanes::add(self.0[lane], other.0[lane]))
    }

    fn sub(self, other: Self) -> Self {
        Self::from_fn(|lane| Lanes::sub(self.0[lane], other.0[lane]))
    }

    fn mul32(self, other: Self) -> Self {
        Self::from_fn(|lane| Lanes::mul32(self.0[lane], other.0[lane]))
    }

    fn wrap(self, other: Self) -> Self {
        Self::from_fn(|lane| Lanes::wrap(self.0[lane], other.0[lane]))
    }

    fn shl(self, bits: u32) -> Self {
        Self(self.0.map(|lane| lane << bits))
    }

    fn shr(self, bits: u32) -> Self {
        Self(self.0.map(|lane| lane >> bits))
    }

    fn at_least_one(self) -> Self {
        Self(self.0.map(Lanes::at_least_one))
    }
}
