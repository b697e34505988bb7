//! The dimensions of a cuckoo table.

use core::fmt;

use crate::error::SizingError;
use crate::mapping::Mapping;

/// The shortest fingerprint, in bits.
pub const MIN_BITS: u32 = 4;
/// The longest fingerprint, in bits.
pub const MAX_BITS: u32 = 32;
/// The most slots a bucket can have.
pub const MAX_SLOTS: usize = 8;

/// The contents of a bucket. Zero is an empty slot, and elements past the bucket's size are zero too.
pub type Fingerprints = [u32; MAX_SLOTS];

/// How fingerprints are stored in a bucket. Both layouts give the same answers.
///
/// ```
/// use coucal::{CuckooFilter, Layout};
///
/// let builder = CuckooFilter::builder().capacity(100_000);
/// let packed = builder.clone().build()?;
/// let semi_sorted = builder.layout(Layout::SemiSorted).build()?;
/// assert!(semi_sorted.size_in_bytes() < packed.size_in_bytes());
/// # Ok::<(), coucal::BuildError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// Side by side with no padding. The faster one.
    #[default]
    Packed,
    /// Partly sorted, which saves one bit a key in a cuckoo filter, whose buckets must have four slots, and about four
    /// in a blocked filter.
    SemiSorted,
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Packed => "packed",
            Self::SemiSorted => "semi-sorted",
        })
    }
}

/// [`Layout`] without `#[non_exhaustive]`.
///
/// That attribute forces a `_` arm on every match in another crate, and a new layout would then compile
/// half done. The other crates of coucal match on this type instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// [`Layout::Packed`].
    Packed,
    /// [`Layout::SemiSorted`].
    SemiSorted,
}

impl Encoding {
    /// The size in bits of a bucket that has `slots` fingerprints of `bits` bits.
    #[inline]
    pub fn bucket_bits(self, slots: u32, bits: u32) -> u32 {
        match self {
            Self::Packed => slots * bits,
            Self::SemiSorted => slots * (bits - 1),
        }
    }
}

/// The dimensions that do not depend on capacity or rate. Always a supported combination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    layout: Layout,
    slots: u32,
    candidates: u32,
}

impl Shape {
    /// Checks a combination.
    pub fn new(layout: Layout, slots: u32, candidates: u32) -> Result<Self, SizingError> {
        if ![2, 4, 8].contains(&slots) {
            Err(SizingError::SlotsPerBucket(slots))
        } else if ![2, 4].contains(&candidates) {
            Err(SizingError::Candidates(candidates))
        } else {
            match layout {
                Layout::SemiSorted if slots != 4 => Err(SizingError::SemiSortedSlots(slots)),
                Layout::Packed | Layout::SemiSorted => Ok(Self { layout, slots, candidates }),
            }
        }
    }

    /// Two candidates of four slots: the default, and the shape that the fast paths serve.
    pub const fn standard(layout: Layout) -> Self {
        Self { layout, slots: 4, candidates: 2 }
    }

    /// Whether this is a [`standard`](Self::standard) shape.
    #[inline]
    pub fn is_standard(self) -> bool {
        self == Self::standard(self.layout)
    }

    /// The bucket layout.
    #[inline]
    pub fn layout(self) -> Layout {
        self.layout
    }

    /// The bucket layout, in the form that other crates can match exhaustively.
    #[inline]
    pub fn encoding(self) -> Encoding {
        match self.layout {
            Layout::Packed => Encoding::Packed,
            Layout::SemiSorted => Encoding::SemiSorted,
        }
    }

    /// Slots per bucket.
    #[inline]
    pub fn slots(self) -> u32 {
        self.slots
    }

    /// Candidate buckets per key, and so buckets per group.
    #[inline]
    pub fn candidates(self) -> u32 {
        self.candidates
    }

    /// Slots per group, which is also how many slots one key can use.
    #[inline]
    pub fn group_slots(self) -> u32 {
        self.slots * self.candidates
    }

    /// The most groups a table can have: buckets are numbered in 32 bits.
    pub fn max_groups(self) -> u64 {
        (1 << 32) / u64::from(self.candidates)
    }
}

/// All dimensions of a table. Always valid, so code that holds one needs no further checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    shape: Shape,
    bits: u32,
    groups: u32,
}

impl Geometry {
    /// A table of `groups` groups with `bits`-bit fingerprints, if both are in range.
    pub fn new(shape: Shape, bits: u32, groups: u64) -> Option<Self> {
        let valid = (MIN_BITS..=MAX_BITS).contains(&bits) && (1..=shape.max_groups()).contains(&groups);
        valid.then_some(Self { shape, bits, groups: groups as u32 })
    }

    /// The same table in the packed layout.
    pub fn packed(mut self) -> Self {
        self.shape.layout = Layout::Packed;
        self
    }

    /// Layout, slots and candidates.
    #[inline]
    pub fn shape(self) -> Shape {
        self.shape
    }

    /// Bits per fingerprint.
    #[inline]
    pub fn bits(self) -> u32 {
        self.bits
    }

    /// The number of groups.
    #[inline]
    pub fn groups(self) -> u64 {
        self.groups.into()
    }

    /// The number of buckets.
    pub fn buckets(self) -> u64 {
        self.groups() * u64::from(self.shape.candidates)
    }

    /// The number of slots.
    pub fn slots(self) -> u64 {
        self.groups() * u64::from(self.shape.group_slots())
    }

    /// The size of one bucket, in bits.
    #[inline]
    pub fn bucket_bits(self) -> u32 {
        self.shape.encoding().bucket_bits(self.shape.slots, self.bits)
    }

    /// The size of the table: whole words, and one more so that an 8-byte load may start at any
    /// bucket byte or at the byte after the last.
    pub fn table_bytes(self) -> u64 {
        ((self.buckets() * u64::from(self.bucket_bits())).div_ceil(64) + 1) * 8
    }

    /// Where keys go.
    #[inline]
    pub fn mapping(self) -> Mapping {
        Mapping { groups: self.groups, sides: self.shape.candidates, fingerprint_mask: u32::MAX >> (32 - self.bits) }
    }
}
