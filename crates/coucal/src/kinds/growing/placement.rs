//! The part of a layer that a *segment* holds, and the dimensions of its table.
//!
//! An entry keeps the low bits of its home, and those tell the homes of one group apart. So its tag can be worked
//! out again, and stored in a table of any size.

use coucal_core::geometry::{Geometry, MAX_BITS};
use coucal_core::mapping::Home;
use coucal_core::tags::{SegmentMapping, Tag};

use super::hash_space::HashSpace;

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

    /// The span that this is a half of, and its other half.
    pub(super) fn whole_and_other(self) -> Option<(Self, Self)> {
        let depth = self.depth.checked_sub(1)?;
        let half = 1 << (63 - depth);
        Some((Self { start: self.start & !half, depth }, Self { start: self.start ^ half, ..self }))
    }

    /// The first position after the span. After the last span, that is 0.
    pub(super) fn end(self) -> u64 {
        (self.start | u64::MAX >> self.depth).wrapping_add(1)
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
    fingerprint_mask: u32,
}

/// The homes of a span, times 2^16, with a margin for the rounding on the way from an entry back to its tag.
fn scaled_homes(hash_space: &HashSpace, depth: u32) -> u64 {
    (hash_space.geometry.groups() * ((1 << 16) + 1)).div_ceil(1 << depth)
}

impl Placement {
    /// The fewest groups that a segment of this depth can have with fingerprints of at most `bits` bits.
    pub(super) fn least_groups(hash_space: &HashSpace, depth: u32, bits: u32) -> u64 {
        scaled_homes(hash_space, depth).div_ceil(1 << (16 + bits - hash_space.geometry.bits()))
    }

    /// A segment of exactly `groups` groups, with the narrowest fingerprints that identify its tags.
    pub(super) fn new(hash_space: &HashSpace, span: Span, groups: u64) -> Option<Self> {
        let homes_per_group =
            scaled_homes(hash_space, span.depth).div_ceil(groups.checked_mul(1 << 16).filter(|&n| n != 0)?);
        let bits = hash_space.geometry.bits() + homes_per_group.next_power_of_two().trailing_zeros();
        let geometry = Geometry::new(hash_space.geometry.shape(), bits, groups)?;
        Some(Self { span, geometry, fingerprint_mask: geometry.mapping().fingerprint_mask })
    }

    /// A segment of at least `groups` groups. It has more if fingerprints would otherwise be too wide.
    pub(super) fn at_least(hash_space: &HashSpace, span: Span, groups: u64) -> Option<Self> {
        Self::new(hash_space, span, groups.max(Self::least_groups(hash_space, span.depth, MAX_BITS)))
    }

    #[inline(always)]
    pub(super) fn mapping(&self) -> SegmentMapping {
        SegmentMapping { geometry: self.geometry, fingerprint_mask: self.fingerprint_mask, depth: self.span.depth }
    }

    /// The group and the stored fingerprint of a tag.
    #[inline(always)]
    pub(super) fn home(&self, hash_space: &HashSpace, tag: Tag) -> Home {
        self.mapping().home(&hash_space.tags, tag)
    }
}

#[cfg(test)]
mod tests {
    use coucal_core::geometry::{Layout, Shape};
    use coucal_simd::hash::of_word;
    use coucal_simd::{Backend, SupportedBackend};

    use super::*;

    #[test]
    fn every_tag_comes_back_from_its_entry_in_storage_of_any_size() {
        for case in 0..20_000 {
            let random = |salt: u64| of_word(case, salt);
            let groups = [1, 1 << 31, (1 << 31) - 1, 1 + (random(0) >> (33 + random(1) % 31))]
                [case.min(3 + case % 2) as usize % 4];
            let geometry = Geometry::new(Shape::standard(Layout::Packed), 4 + random(2) as u32 % 29, groups).unwrap();
            let (hash_space, depth) = (HashSpace::new(geometry, 0), random(3) as u32 % (MAX_DEPTH + 1));
            for hash in (4..20).map(random).chain([0, u64::MAX]) {
                let tag = hash_space.tags.tag(hash);
                let span = Span::nth(depth, directory_index(tag.position, depth) as u64);
                // The tightest fit for a width is where rounding would show.
                let bits = geometry.bits() + (hash % u64::from(33 - geometry.bits())) as u32;
                for groups in [Placement::least_groups(&hash_space, depth, bits), 1 + hash % 5000] {
                    let Some(placement) =
                        Placement::at_least(&hash_space, span, groups).filter(|each| each.geometry.groups() < 1 << 22)
                    else {
                        continue;
                    };
                    let (mapping, home) = (placement.mapping(), placement.home(&hash_space, tag));
                    let bucket = mapping.mapping().bucket(home, case as u32 / 2 % 2);
                    for backend in Backend::available().map(|backend| SupportedBackend::new(backend).unwrap()) {
                        // Five entries take both the vector and the remainder.
                        let (mut first, mut second) =
                            ([u64::from(bucket) << 32 | u64::from(home.fingerprint); 5], [0; 5]);
                        backend.entries_to_tags(hash_space.tags, mapping, span.start, &mut first, &mut second);
                        assert_eq!(
                            (first, second),
                            ([tag.number(); 5], [tag.position; 5]),
                            "{hash_space:?} {placement:?}"
                        );
                        backend.tags_to_homes(hash_space.tags, mapping, &mut first, &mut second);
                        assert_eq!(first, [u64::from(home.group) << 32 | u64::from(home.fingerprint); 5]);
                        assert_eq!(second, [mapping.mapping().group(home, 1).into(); 5]);
                    }
                }
                assert_eq!(
                    (hash_space.tags.tag(hash_space.tags.hash_of(tag)), hash_space.tags.numbered_tag(tag.number())),
                    (tag, tag)
                );
            }
        }
    }
}
