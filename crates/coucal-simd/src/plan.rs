//! The constants that a scan needs, worked out once for a geometry of the standard shape.

use coucal_core::bits::{Fields, low_mask};
use coucal_core::geometry::{Geometry, Layout};

/// Four equal fields in a word, from bit `start` on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Comb {
    pub(crate) width: u32,
    pub(crate) start: u32,
    pub(crate) fields: Fields,
    /// Adding this needs one instruction less than subtracting `fields.low`.
    pub(crate) minus_low: u64,
}

impl Comb {
    /// The widest fields whose lowest bits all lie in 32 bits.
    pub(crate) const NARROW: u32 = 10;

    #[inline(always)]
    fn new(width: u32, start: u32) -> Self {
        let Fields { low, high } = Fields::new(width.clamp(1, 16));
        let fields = Fields { low: low << start, high: high << start };
        Self { width, start, fields, minus_low: fields.low.wrapping_neg() }
    }
}

/// A group is a whole number of bytes, so its second bucket starts at bit 0 or bit 4 of a byte.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub(crate) groups: u32,
    pub(crate) group_bytes: u32,
    pub(crate) fingerprint_mask: u32,
    pub(crate) bucket_bits: u32,
    /// Where the second bucket starts within its byte, as a power of two.
    pub(crate) lift: u64,
    /// The fingerprints of a packed second bucket as they are loaded, or the remainders of a
    /// semi-sorted bucket once its code is shifted out.
    pub(crate) comb: Comb,
}

impl Plan {
    /// For a shape that is not standard the plan is harmless but meaningless.
    pub(crate) fn new(geometry: Geometry) -> Self {
        Self::of(geometry.shape().layout(), geometry.bits(), geometry.bucket_bits(), geometry.groups() as u32)
    }

    #[inline(always)]
    fn of(layout: Layout, bits: u32, bucket_bits: u32, groups: u32) -> Self {
        Self {
            groups,
            group_bytes: 2 * bucket_bits / 8,
            fingerprint_mask: low_mask(bits) as u32,
            bucket_bits,
            lift: 1 << (bucket_bits % 8),
            comb: if layout == Layout::Packed { Comb::new(bits, bucket_bits % 8) } else { Comb::new(bits - 4, 0) },
        }
    }

    /// The same plan, in which the compiler can see the width.
    ///
    /// # Panics
    /// If the buckets are of another size.
    #[inline(always)]
    pub(crate) fn known(self, layout: Layout, bits: u32) -> Self {
        let bucket_bits = 4 * (bits - u32::from(layout == Layout::SemiSorted));
        assert!(bucket_bits == self.bucket_bits);
        Self::of(layout, bits, bucket_bits, self.groups)
    }
}
