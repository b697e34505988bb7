//! The arithmetic of rebuilding a segment, in lanes: from its entries back to their tags, and from tags to
//! their places in another table.

use coucal_core::bits::low_mask;
use coucal_core::tags::{SegmentMapping, TagMapping};

use super::tags::{position, rotation};
use crate::backend::SupportedBackend;
use crate::lanes::{Job, Lanes};
use crate::locate::{distance, other_group};

/// A step that turns two numbers into two others, for each of many entries.
trait Conversion: Copy {
    fn convert<V: Lanes>(self, first: V, second: V) -> [V; 2];
}

/// Converts two lists of one length in place.
struct ConversionJob<'a, C>(C, [&'a mut [u64]; 2]);

impl<C: Conversion> Job for ConversionJob<'_, C> {
    type Output = ();

    #[cfg_attr(optimised, inline(always))]
    fn run<V: Lanes>(self) {
        let Self(conversion, [firsts, seconds]) = self;
        let (mut firsts, mut seconds) = (firsts.chunks_exact_mut(V::COUNT), seconds.chunks_exact_mut(V::COUNT));
        for (first, second) in firsts.by_ref().zip(seconds.by_ref()) {
            let converted = conversion.convert(V::load(first), V::load(second));
            converted[0].store(first);
            converted[1].store(second);
        }
        for (first, second) in firsts.into_remainder().iter_mut().zip(seconds.into_remainder()) {
            [*first, *second] = conversion.convert(*first, *second);
        }
    }
}

/// The inverse of [`SegmentMapping::home`].
#[derive(Clone, Copy)]
struct ToTags {
    layer: TagMapping,
    segment: SegmentMapping,
    /// The segment's first position.
    start: u64,
    /// Half the width of a group, as a fraction of the segment.
    half_group: u64,
    /// The homes in the whole layer, with 32 bits of fraction.
    homes: u64,
}

impl Conversion for ToTags {
    /// An entry keeps the low bits of its home. Of the homes that have those, its own is the nearest to the
    /// middle of its group.
    ///
    /// A forged table can hold any entry, so the arithmetic wraps and the fingerprint is kept above zero.
    #[cfg_attr(optimised, inline(always))]
    fn convert<V: Lanes>(self, entries: V, _: V) -> [V; 2] {
        let (one, low_half) = (V::splat(1), V::splat(u32::MAX.into()));
        let (stored, side, groups) =
            (entries.and(low_half), entries.shr(32).and(one), V::splat(self.segment.geometry.groups()));
        let group = entries.shr(33).add(groups).sub(distance(stored, groups).mul32(side)).wrap(groups);
        let fingerprint = stored.and(V::splat(self.layer.mapping.fingerprint_mask.into())).at_least_one();
        let fraction = rotation(&self.layer, fingerprint).and(low_half);

        let in_segment = group.add(group).add(one).mul32_by_64(self.half_group);
        let middle = V::splat(self.start).or(in_segment.shr(self.segment.depth));
        // The high half of a 128-bit product, less a carry that is far within the margin of a segment's width.
        let (homes, high_homes) = (V::splat(self.homes), V::splat(self.homes >> 32));
        let middle_home = middle
            .shr(32)
            .mul32(high_homes)
            .add(middle.shr(32).mul32(homes).shr(32))
            .add(middle.mul32(high_homes).shr(32));

        let home_bits = self.segment.geometry.bits() - self.layer.bits;
        let lowest = middle_home.sub(fraction).sub(V::splat(1 << (home_bits + 31))).add(low_half).shr(32);
        let home = lowest.add(stored.shr(self.layer.bits).sub(lowest).and(V::splat(low_mask(home_bits))));
        [home.shl(32).or(fingerprint), position(&self.layer, home, fraction)]
    }
}

/// [`SegmentMapping::home`], and the group on side 1.
#[derive(Clone, Copy)]
struct ToHomes(TagMapping, SegmentMapping);

impl Conversion for ToHomes {
    #[cfg_attr(optimised, inline(always))]
    fn convert<V: Lanes>(self, numbers: V, positions: V) -> [V; 2] {
        let Self(layer, segment) = self;
        let stored = numbers.shr(32).shl(layer.bits).or(numbers).and(V::splat(segment.fingerprint_mask.into()));
        let groups = V::splat(segment.geometry.groups());
        let homes = positions.shl(segment.depth).scale(groups);
        [homes.shl(32).or(stored), other_group(homes, stored, groups)]
    }
}

impl SupportedBackend {
    /// Turns a segment's entries into the numbers of their tags, and writes the tags' positions.
    ///
    /// An entry is `bucket << 32 | fingerprint`, and `start` is the segment's first position.
    pub fn entries_to_tags(
        self,
        layer: TagMapping,
        segment: SegmentMapping,
        start: u64,
        entries: &mut [u64],
        positions: &mut [u64],
    ) {
        let (half_group, homes) =
            ((1 << 63) / segment.geometry.groups(), ((1u128 << 96) / u128::from(layer.step)) as u64);
        self.run_on_at_most_256_bits(ConversionJob(
            ToTags { layer, segment, start, half_group, homes },
            [entries, positions],
        ));
    }

    /// Turns the numbers of tags into `home << 32 | fingerprint` in a segment, and their positions into their
    /// groups on side 1.
    pub fn tags_to_homes(self, layer: TagMapping, segment: SegmentMapping, numbers: &mut [u64], positions: &mut [u64]) {
        self.run_on_at_most_256_bits(ConversionJob(ToHomes(layer, segment), [numbers, positions]));
    }
}
