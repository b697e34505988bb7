//! Keys that the caller has already hashed.

use coucal_simd::batch::Batch;

use super::{Key, KeyForms};

/// A key that is already a good 64-bit hash.
///
/// It is used as it is, and neither the filter's seed nor its key type affects it. All 64 bits must look random:
/// counters and 32-bit hashes belong in plain integer keys.
///
/// It is a key of its own, and does not stand for the one that you hashed. To hash a key once and use it several
/// times, call the filter's `hash_key`, whose [`Hashed`](crate::Hashed) is right whatever the seed and the key type.
///
/// ```
/// use coucal::{CuckooFilter, Prehashed};
///
/// let start_of_a_digest = 0x9f86_d081_884c_7d65;
/// let mut filter = CuckooFilter::new(100, 0.001)?;
/// filter.insert(Prehashed(start_of_a_digest))?;
/// assert!(filter.contains(Prehashed(start_of_a_digest)) && !filter.contains(start_of_a_digest));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Prehashed(pub u64);

impl Key for Prehashed {
    #[inline(always)]
    fn stable_hash(&self, _seed: u64) -> u64 {
        self.0
    }

    #[inline(always)]
    fn form(&self) -> KeyForms {
        KeyForms::NONE
    }

    #[inline]
    fn in_place(keys: &[Self], _seed: u64) -> Option<Batch<'_>> {
        // SAFETY: `Prehashed` is `repr(transparent)` over `u64`. A `bytemuck` cast would do the same,
        // but would put that crate's traits into the public API.
        Some(Batch::Hashes(unsafe { core::slice::from_raw_parts(keys.as_ptr().cast(), keys.len()) }))
    }
}
