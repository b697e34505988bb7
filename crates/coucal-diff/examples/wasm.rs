//! The harness as a WebAssembly module. `ci/cross wasm` runs it under Node, where a wrong result is a trap.
#![allow(unsafe_code)]

use coucal::Backend;
use coucal_diff::targets::{Blocked, Codec, Expiry, Files, Growth, Kernels, Operations, SortedLines, check_seeded};

/// Whether the module was built with the SIMD128 backend, and picks it.
// SAFETY: no other symbol has this name.
#[unsafe(no_mangle)]
pub extern "C" fn coucal_detects_simd128() -> bool {
    Backend::detect() == Backend::Simd128
}

/// Checks this many seeded inputs of each target.
// SAFETY: no other symbol has this name.
#[unsafe(no_mangle)]
pub extern "C" fn coucal_check(cases: u32) {
    for check in [
        check_seeded::<Operations>,
        check_seeded::<Blocked>,
        check_seeded::<SortedLines>,
        check_seeded::<Kernels>,
        check_seeded::<Codec>,
        check_seeded::<Growth>,
        check_seeded::<Expiry>,
        check_seeded::<Files>,
    ] {
        check(cases.into());
    }
}
