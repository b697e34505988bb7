//! [`Key`] for the `uuid` crate's type.

use coucal_simd::batch::Batch;
use uuid::Uuid;

use super::{Key, KeyForms};

impl Key for Uuid {
    #[inline(always)]
    fn stable_hash(&self, seed: u64) -> u64 {
        self.as_bytes().stable_hash(seed)
    }

    #[inline(always)]
    fn form(&self) -> KeyForms {
        KeyForms::UUIDS
    }

    #[inline]
    fn in_place(keys: &[Self], seed: u64) -> Option<Batch<'_>> {
        // SAFETY: `Uuid` is `repr(transparent)` over `[u8; 16]`, and its documentation promises that layout.
        // That crate's `bytemuck` feature would do the same, but would add a procedural macro to users' builds.
        let keys = unsafe { core::slice::from_raw_parts(keys.as_ptr().cast(), keys.len()) };
        Some(Batch::DoubleWords { keys, seed })
    }
}
