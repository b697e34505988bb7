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

    operations! {
        and(a, b) = Self::from_fn(|lane| Lanes::and(a.0[lane], b.0[lane]));
        and_not(a, b) = Self::from_fn(|lane| Lanes::and_not(a.0[lane], b.0[lane]));
        or(a, b) = Self::from_fn(|lane| Lanes::or(a.0[lane], b.0[lane]));
        xor(a, b) = Self::from_fn(|lane| Lanes::xor(a.0[lane], b.0[lane]));
        add(a, b) = Self::from_fn(|lane| Lanes::add(a.0[lane], b.0[lane]));
        sub(a, b) = Self::from_fn(|lane| Lanes::sub(a.0[lane], b.0[lane]));
        mul32(a, b) = Self::from_fn(|lane| Lanes::mul32(a.0[lane], b.0[lane]));
        wrap(a, b) = Self::from_fn(|lane| Lanes::wrap(a.0[lane], b.0[lane]));
        shl(a, bits: u32) = Self(a.0.map(|lane| lane << bits));
        shr(a, bits: u32) = Self(a.0.map(|lane| lane >> bits));
        at_least_one(a) = Self(a.0.map(Lanes::at_least_one));
    }
}
