//! The constants that a scan needs, worked out once for a geometry of the standard shape.

use coucal_core::bits::{Fields, low_mask};
use coucal_core::geometry::{Encoding, Geometry};
use coucal_core::timed::{Liveness, TimedShape};

/// Masks for comparing a bucket's four slots at once. The slots lie side by side in a word, from bit `start` on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SlotMasks {
    pub(crate) width: u32,
    pub(crate) start: u32,
    pub(crate) fields: Fields,
    /// Adding this needs one instruction less than subtracting `fields.low`.
    pub(crate) minus_low: u64,
}

impl SlotMasks {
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
pub(crate) struct ScanParams {
    pub(crate) groups: u32,
    pub(crate) group_bytes: u32,
    pub(crate) fingerprint_mask: u32,
    pub(crate) bucket_bits: u32,
    /// Where the second bucket starts within its byte, as a power of two.
    pub(crate) shift_factor: u64,
    /// The fingerprints of a packed second bucket as they are loaded, or the remainders of a
    /// semi-sorted bucket once its code is shifted out.
    pub(crate) masks: SlotMasks,
    /// Only for a timed table.
    pub(crate) liveness: Liveness,
}

impl ScanParams {
    /// For a shape that is not standard the values are meaningless, and must not be used.
    pub(crate) fn new(geometry: Geometry) -> Self {
        Self::of(geometry.shape().encoding(), geometry.bits(), geometry.bucket_bits(), geometry.groups() as u32)
    }

    pub(crate) fn of_timed(shape: TimedShape, liveness: Liveness) -> Self {
        let slots = Self::new(shape.slot_geometry());
        let masks = SlotMasks { width: shape.slot_geometry().bits(), ..slots.masks };
        Self { fingerprint_mask: low_mask(shape.bits()) as u32, masks, liveness, ..slots }
    }

    #[inline(always)]
    fn of(encoding: Encoding, bits: u32, bucket_bits: u32, groups: u32) -> Self {
        Self {
            groups,
            group_bytes: 2 * bucket_bits / 8,
            fingerprint_mask: low_mask(bits) as u32,
            bucket_bits,
            liveness: Liveness::default(),
            shift_factor: 1 << (bucket_bits % 8),
            masks: match encoding {
                Encoding::Packed => SlotMasks::new(bits, bucket_bits % 8),
                Encoding::SemiSorted => SlotMasks::new(bits - 4, 0),
            },
        }
    }

    /// The same values, computed from a constant width so that the compiler can fold them into the code.
    ///
    /// # Panics
    /// If the buckets are of another size.
    #[inline(always)]
    pub(crate) fn with_constant_width(self, encoding: Encoding, bits: u32) -> Self {
        let bucket_bits = encoding.bucket_bits(4, bits);
        assert!(bucket_bits == self.bucket_bits);
        Self::of(encoding, bits, bucket_bits, self.groups)
    }
}
