//! From a hash to its place in a growing filter. Saved files depend on all of it.
//!
//! In a *layer*, a key is a *tag*: its home group and its fingerprint. The tag's position picks a *segment*,
//! which is an ordinary small cuckoo table, and a group within it. Several homes share a group, so the stored
//! fingerprint is the tag's own with the low bits of its home above it.

use crate::geometry::Geometry;
use crate::mapping::{Home, Mapping, scale};

/// 2^64 divided by the golden ratio. Its multiples are spread evenly.
pub const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;

/// A key as a layer sees it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tag {
    /// The home group, rotated for each fingerprint so that sorted hashes do not crowd one part of the storage.
    pub rotated_home: u32,
    /// Never zero.
    pub fingerprint: u32,
    /// Where the tag lies in the layer's storage, as a fraction of 2^64.
    pub position: u64,
}

impl Tag {
    /// A number that no other tag of the layer has.
    pub fn number(self) -> u64 {
        u64::from(self.rotated_home) << 32 | u64::from(self.fingerprint)
    }
}

/// The arithmetic that gives a layer's tags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TagMapping {
    /// The groups and fingerprints that tell keys apart.
    pub mapping: Mapping,
    /// The width of those fingerprints.
    pub bits: u32,
    /// The distance between the positions of neighbouring homes.
    pub step: u64,
}

impl TagMapping {
    /// The tags of a layer that tells keys apart as a table of this geometry does.
    pub fn new(geometry: Geometry) -> Self {
        Self { mapping: geometry.mapping(), bits: geometry.bits(), step: u64::MAX / geometry.groups() }
    }

    /// How far a fingerprint's homes are rotated, in groups, with 32 bits of fraction.
    #[inline(always)]
    pub fn rotation(&self, fingerprint: u32) -> u64 {
        scale(u64::from(fingerprint).wrapping_mul(GOLDEN_RATIO), u64::from(self.mapping.groups) << 32)
    }

    /// A key's tag.
    #[inline(always)]
    pub fn tag(&self, hash: u64) -> Tag {
        self.tag_of_home(self.mapping.home(hash))
    }

    /// The tag of the keys that have this home in the layer.
    #[inline(always)]
    pub fn tag_of_home(&self, home: Home) -> Tag {
        let rotated = (u64::from(home.group) << 32) + self.rotation(home.fingerprint);
        self.tag_at(rotated.min(rotated.wrapping_sub(u64::from(self.mapping.groups) << 32)), home.fingerprint)
    }

    /// The tag whose rotated home, with 32 bits of fraction, is `rotated`.
    #[inline(always)]
    pub fn tag_at(&self, rotated: u64, fingerprint: u32) -> Tag {
        let position = ((u128::from(rotated) * u128::from(self.step)) >> 32) as u64;
        Tag { rotated_home: (rotated >> 32) as u32, fingerprint, position }
    }

    /// The tag that has this [number](Tag::number).
    pub fn numbered_tag(&self, number: u64) -> Tag {
        let fingerprint = number as u32;
        self.tag_at(number >> 32 << 32 | self.rotation(fingerprint) & 0xffff_ffff, fingerprint)
    }

    /// Some hash that has this tag. In every coarser layer it has the tag that the real key has there.
    pub fn hash_of(&self, tag: Tag) -> u64 {
        self.mapping.hash_of(self.home_of(tag))
    }

    /// The home in the layer of the keys that have this tag.
    pub fn home_of(&self, tag: Tag) -> Home {
        let groups = u64::from(self.mapping.groups);
        let home = (u64::from(tag.rotated_home) + groups - (self.rotation(tag.fingerprint) >> 32)) % groups;
        Home { group: home as u32, fingerprint: tag.fingerprint }
    }
}

/// The arithmetic that places tags in one segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SegmentMapping {
    /// The segment's table, which has the standard shape.
    pub geometry: Geometry,
    /// The bits that a stored fingerprint has.
    pub fingerprint_mask: u32,
    /// How many top bits all of the segment's positions share.
    pub depth: u32,
}

impl SegmentMapping {
    /// Where the table puts its entries.
    #[inline(always)]
    pub fn mapping(&self) -> Mapping {
        Mapping { groups: self.geometry.groups() as u32, sides: 2, fingerprint_mask: self.fingerprint_mask }
    }

    /// The group and the stored fingerprint of a tag.
    #[inline(always)]
    pub fn home(&self, layer: &TagMapping, tag: Tag) -> Home {
        let with_home_bits = (u64::from(tag.rotated_home) << layer.bits) as u32 | tag.fingerprint;
        Home {
            group: scale(tag.position << self.depth, self.geometry.groups()) as u32,
            fingerprint: with_home_bits & self.fingerprint_mask,
        }
    }
}
