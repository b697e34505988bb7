//! The steps of the 128-bit vector that need NEON by name.

use core::arch::aarch64::{vmovn_u64, vmull_u32, vtstq_u64};

use bytemuck::cast;
use wide::u64x2;

#[inline(always)]
pub(super) fn mul32(a: u64x2, b: u64x2) -> u64x2 {
    // SAFETY: this module is only compiled for targets that have NEON.
    cast(unsafe { vmull_u32(vmovn_u64(cast(a)), vmovn_u64(cast(b))) })
}

#[inline(always)]
pub(super) fn nonzero(lanes: u64x2) -> [bool; 2] {
    // SAFETY: this module is only compiled for targets that have NEON.
    let masks: [u64; 2] = cast(unsafe { vtstq_u64(cast(lanes), cast(lanes)) });
    masks.map(|mask| mask & 1 != 0)
}
