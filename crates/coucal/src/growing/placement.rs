//! Where a tag lies in a *segment*: an ordinary small cuckoo table that holds one range of positions.
//!
//! The position picks the segment, and a group within it. Several homes share a group, so the stored
//! fingerprint is the tag's own with the low bits of its home above it. Those bits tell the homes of
//! one group apart, so the tag can be worked out again from the entry, and stored in a table of any size.

use coucal_core::geometry::{Geometry, MAX_BITS};
use coucal_core::mapping::{Home, Mapping, scale};

use super::identity::{Identity, Tag};

/// The most times that a layer's positions are halved. Segments then hold 16 billion keys.
pub(crate) const MAX_DEPTH: u32 = 20;

/// The positions whose top `depth` bits are those of `start`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub(super) start: u64,
    pub(super) depth: u32,
}

impl Span {
    /// Number `index` of the spans of this depth.
    pub(super) fn nth(depth: u32, index: u64) -> Self {
        Self { start: (index << 32) << (32 - depth), depth }
    }

    pub(super) fn halves(self) -> [Self; 2] {
        [0, 1].map(|half| Self { start: self.start | half << (63 - self.depth), depth: self.depth + 1 })
    }

    /// The span that this and the one after it are the halves of, if there is one.
    pub(super) fn joined(self, next: Self) -> Option<Self> {
        let whole = Self { start: self.start, depth: self.depth.checked_sub(1)? };
        (self.start << whole.depth == 0 && whole.halves() == [self, next]).then_some(whole)
    }

    /// The entries that this span has in a directory of 2^`depth` entries.
    pub(super) fn entries_in(self, depth: u32) -> core::ops::Range<usize> {
        let first = directory_index(self.start, depth);
        first..first + (1 << (depth - self.depth))
    }
}

/// The top `depth` bits of a position.
#[inline(always)]
pub(super) fn directory_index(position: u64, depth: u32) -> usize {
    (position >> 1 >> (63 - depth)) as usize
}

/// A segment's span and the dimensions of its table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Placement {
    pub(super) span: Span,
    pub(super) geometry: Geometry,
    mapping: Mapping,
}

/// The homes of a span, times 2^16, with a margin for the rounding in [`TagDecoder::tag`].
fn scaled_homes(identity: &Identity, depth: u32) -> u64 {
    (identity.geometry.groups() * ((1 << 16) + 1)).div_ceil(1 << depth)
}

impl Placement {
    /// The fewest groups that a segment of this depth can have with fingerprints of at most `bits` bits.
    pub(super) fn least_groups(identity: &Identity, depth: u32, bits: u32) -> u64 {
        scaled_homes(identity, depth).div_ceil(1 << (16 + bits - identity.geometry.bits()))
    }

    /// A segment of exactly `groups` groups, with the narrowest fingerprints that identify its tags.
    pub(super) fn new(identity: &Identity, span: Span, groups: u64) -> Option<Self> {
        let homes_per_group =
            scaled_homes(identity, span.depth).div_ceil(groups.checked_mul(1 << 16).filter(|&n| n != 0)?);
        let bits = identity.geometry.bits() + homes_per_group.next_power_of_two().trailing_zeros();
        let geometry = Geometry::new(identity.geometry.shape(), bits, groups)?;
        Some(Self { span, geometry, mapping: geometry.mapping() })
    }

    /// A segment of at least `groups` groups. It has more if fingerprints would otherwise be too wide.
    pub(super) fn at_least(identity: &Identity, span: Span, groups: u64) -> Option<Self> {
        Self::new(identity, span, groups.max(Self::least_groups(identity, span.depth, MAX_BITS)))
    }

    #[inline(always)]
    pub(super) fn mapping(&self) -> Mapping {
        Mapping { sides: 2, ..self.mapping }
    }

    /// The group and the stored fingerprint of a tag.
    #[inline(always)]
    pub(super) fn home(&self, identity: &Identity, tag: Tag) -> Home {
        let with_home_bits = (tag.scrambled >> 32 << identity.geometry.bits()) as u32 | tag.fingerprint;
        Home {
            group: scale(tag.position << self.span.depth, self.mapping.groups.into()) as u32,
            fingerprint: with_home_bits & self.mapping.fingerprint_mask,
        }
    }

    pub(super) fn decoder(&self, identity: &Identity) -> TagDecoder {
        TagDecoder {
            identity: *identity,
            span: self.span,
            half_group: (1 << 63) / self.geometry.groups(),
            homes: ((1u128 << 96) / u128::from(identity.step)) as u64,
            home_bits: self.geometry.bits() - identity.geometry.bits(),
        }
    }
}

/// The inverse of [`Placement::home`].
pub(super) struct TagDecoder {
    identity: Identity,
    span: Span,
    /// Half the width of a group, as a fraction of the span.
    half_group: u64,
    /// The homes in the whole layer, with 32 bits of fraction.
    homes: u64,
    /// How many low bits of its home an entry keeps.
    home_bits: u32,
}

impl TagDecoder {
    /// Of the homes that have the entry's low bits, its own is the nearest to the middle of its group.
    ///
    /// A forged table can hold any entry, so the arithmetic wraps and the fingerprint is kept above zero.
    #[inline(always)]
    pub(super) fn tag(&self, entry: Home) -> Tag {
        let fingerprint = (entry.fingerprint & self.identity.fingerprint_mask()).max(1);
        let low_bits = u64::from(entry.fingerprint) >> self.identity.geometry.bits();
        let fraction = self.identity.rotation(fingerprint) & 0xffff_ffff;

        let middle = self.span.start | ((2 * u64::from(entry.group) + 1) * self.half_group) >> self.span.depth;
        let window_start = scale(middle, self.homes).wrapping_sub(fraction).wrapping_sub(1 << (self.home_bits + 31));
        let lowest = window_start.wrapping_add(0xffff_ffff) >> 32;
        let home = lowest.wrapping_add(low_bits.wrapping_sub(lowest) & ((1 << self.home_bits) - 1));
        self.identity.tag_at(home << 32 | fraction, fingerprint)
    }
}

#[cfg(test)]
mod tests {
    use coucal_core::geometry::{Layout, Shape};
    use coucal_simd::hash::of_word;

    use super::*;

    #[test]
    fn every_tag_comes_back_from_its_entry_in_storage_of_any_size() {
        for case in 0..20_000 {
            let random = |salt: u64| of_word(case, salt);
            let groups = [1, 1 << 31, (1 << 31) - 1, 1 + (random(0) >> (33 + random(1) % 31))]
                [case.min(3 + case % 2) as usize % 4];
            let geometry = Geometry::new(Shape::standard(Layout::Packed), 4 + random(2) as u32 % 29, groups).unwrap();
            let (identity, depth) = (Identity::new(geometry, 0), random(3) as u32 % (MAX_DEPTH + 1));
            for hash in (4..20).map(random).chain([0, u64::MAX]) {
                let tag = identity.tag(hash);
                let span = Span::nth(depth, directory_index(tag.position, depth) as u64);
                // The tightest fit for a width is where rounding would show.
                let bits = geometry.bits() + (hash % u64::from(33 - geometry.bits())) as u32;
                for groups in [Placement::least_groups(&identity, depth, bits), 1 + hash % 5000] {
                    let Some(placement) =
                        Placement::at_least(&identity, span, groups).filter(|each| each.geometry.groups() < 1 << 22)
                    else {
                        continue;
                    };
                    assert_eq!(
                        placement.decoder(&identity).tag(placement.home(&identity, tag)),
                        tag,
                        "{identity:?} {placement:?}"
                    );
                }
                assert_eq!((identity.tag(identity.hash_of(tag)), identity.numbered_tag(tag.number())), (tag, tag));
            }
        }
    }
}
