//! The bucket scans: one for each family of standard-shape buckets.

use coucal_core::bits::low_mask;
use coucal_core::geometry::Encoding;
use coucal_core::timed::TICK_BITS;
use coucal_semisort::CODE_BITS;

use crate::compare::{any_zero, distances, wanted_distance};
use crate::lanes::Lanes;
use crate::locate::{LocatedKeys, ScannedTable};
use crate::pairs::{self, PAIR_MASKS, PairMasks};
use crate::params::SlotMasks;

pub(crate) trait Scan {
    /// Whether it serves the default layout at the usual rates, and so gets specialised code.
    const IS_DEFAULT: bool = false;

    /// Makes any dimension that this scan fixes a compile-time constant.
    #[cfg_attr(optimised, inline(always))]
    fn prepare(buckets: ScannedTable<'_>) -> ScannedTable<'_> {
        buckets
    }

    /// Non-zero in the lanes whose key, from number `at` on, is in either of its buckets.
    fn scan<V: Lanes, const N: usize>(keys: &LocatedKeys<'_, N>, at: usize) -> V;

    /// Whether a single key is in either of its buckets.
    #[cfg_attr(optimised, inline(always))]
    fn scan_one(keys: &LocatedKeys<'_, 1>) -> bool {
        Self::scan::<u64, 1>(keys, 0) != 0
    }
}

/// Packed buckets of up to 16 bits: one load, and all four slots compared at once.
pub(crate) struct PackedWordScan;

impl Scan for PackedWordScan {
    const IS_DEFAULT: bool = true;

    /// Bucket 1 may start at bit 4. Shift bucket 0 to match, so that one mask serves both. Bucket 0 is the
    /// one to shift because its address is ready sooner.
    #[cfg_attr(optimised, inline(always))]
    fn scan<V: Lanes, const N: usize>(keys: &LocatedKeys<'_, N>, at: usize) -> V {
        let params = keys.params();
        let wanted = keys.fingerprints::<V>(at).repeat(params.masks);
        let first = keys.load::<V>(at, 0, 0, |word, _| word).0.shl_by_factor(params.masks.start, params.shift_factor);
        let second = keys.load::<V>(at, 1, 0, |word, _| word).0;
        any_zero(params.masks, first.xor(wanted), second.xor(wanted))
    }

    #[cfg(sse2)]
    #[cfg_attr(optimised, inline(always))]
    fn scan_one(keys: &LocatedKeys<'_, 1>) -> bool {
        crate::single::packed(keys)
    }
}

/// Packed buckets of 17 to 25 bits: one load for each pair of slots.
pub(crate) struct PackedPairsScan;

impl PackedPairsScan {
    #[cfg_attr(optimised, inline(always))]
    fn masks<const N: usize>(keys: &LocatedKeys<'_, N>) -> &'static PairMasks {
        &PAIR_MASKS[keys.params().masks.width.min(pairs::MAX_WIDTH) as usize]
    }

    /// Pair number `pair` of the four, as it lies in its word.
    #[cfg_attr(optimised, inline(always))]
    fn load<V: Lanes, const N: usize>(keys: &LocatedKeys<'_, N>, at: usize, pair: usize) -> V {
        keys.load(at, pair / 2, pair as u32 % 2 * (keys.params().bucket_bits / 2), |word, _| word).0
    }
}

impl Scan for PackedPairsScan {
    #[cfg_attr(optimised, inline(always))]
    fn scan<V: Lanes, const N: usize>(keys: &LocatedKeys<'_, N>, at: usize) -> V {
        let (masks, fingerprints, mut found) = (Self::masks(keys), keys.fingerprints(at), V::splat(0));
        for pair in 0..4 {
            let (low, high) = (V::splat(masks.low[pair]), V::splat(masks.high[pair]));
            found = found.or(pairs::matches(Self::load(keys, at, pair), fingerprints, low, high));
        }
        found
    }

    #[cfg_attr(optimised, inline(always))]
    fn scan_one(keys: &LocatedKeys<'_, 1>) -> bool {
        pairs::any_holds(Self::masks(keys), keys.fingerprints(0), |pair| Self::load(keys, 0, pair))
    }
}

/// The buckets of a timed table: one load for each pair of slots. An expired slot is made to differ from every key.
pub(crate) struct TimedScan;

impl Scan for TimedScan {
    #[cfg_attr(optimised, inline(always))]
    fn scan<V: Lanes, const N: usize>(keys: &LocatedKeys<'_, N>, at: usize) -> V {
        let (params, width) = (keys.params(), keys.params().masks.width);
        let in_both = |value: u64| V::splat(value | value << width);
        let (ticks, fingerprint_bits) = (in_both(15), in_both(u64::from(params.fingerprint_mask) << TICK_BITS));
        let fingerprints = keys.fingerprints::<V>(at).shl(TICK_BITS);
        let (wanted, mut found) = (fingerprints.or(fingerprints.shl(width)), V::splat(0));
        for pair in 0..4 {
            let slots = keys.read::<V>(at, pair / 2, pair as u32 % 2 * 2 * width);
            let ticks_left = slots.and(ticks).add(in_both(params.liveness.to_ticks_left)).and(ticks);
            let expired = ticks_left.add(in_both(params.liveness.to_expired)).and_not(ticks);
            let differences = slots.xor(wanted).and(fingerprint_bits).or(expired);
            found = found.or(differences.sub(in_both(1)).and_not(differences));
        }
        found.and(in_both(1 << (width - 1)))
    }
}

/// Semi-sorted buckets of 8 to 17 bits. The differences of the nibbles are ORed into those of the
/// remainders, so one comparison checks both, with no branch. It is compiled for the one width `BITS`, or for any if that is 0.
pub(crate) struct SemiSortedWordScan<const BITS: u32>;

impl<const BITS: u32> SemiSortedWordScan<BITS> {
    /// A field is zero where a slot holds the key.
    #[cfg_attr(optimised, inline(always))]
    fn differences<V: Lanes>(masks: SlotMasks, fingerprints: V, buckets: V, distances: V) -> V {
        let repeat = if 0 < BITS && BITS - 4 <= SlotMasks::NARROW { V::repeat_narrow } else { V::repeat };
        let remainders = buckets.shr(CODE_BITS).xor(repeat(fingerprints.shr(4), masks));
        remainders.or(repeat(wanted_distance(fingerprints, buckets), masks).xor(distances))
    }
}

impl<const BITS: u32> Scan for SemiSortedWordScan<BITS> {
    #[cfg_attr(optimised, inline(always))]
    fn prepare(buckets: ScannedTable<'_>) -> ScannedTable<'_> {
        if BITS == 0 { buckets } else { buckets.with_constant_width(Encoding::SemiSorted, BITS) }
    }

    #[cfg_attr(optimised, inline(always))]
    fn scan<V: Lanes, const N: usize>(keys: &LocatedKeys<'_, N>, at: usize) -> V {
        let (masks, fingerprints) = (keys.params().masks, keys.fingerprints(at));
        let buckets: [V; 2] = [keys.read(at, 0, 0), keys.read(at, 1, 0)];
        let distances = match V::distances(buckets, masks.width) {
            Some(in_registers) => in_registers,
            None => [distances(keys, at, 0, masks.width), distances(keys, at, 1, masks.width)],
        };
        let first = Self::differences(masks, fingerprints, buckets[0], distances[0]);
        any_zero(masks, first, Self::differences(masks, fingerprints, buckets[1], distances[1]))
    }

    #[cfg(sse2)]
    #[cfg_attr(optimised, inline(always))]
    fn scan_one(keys: &LocatedKeys<'_, 1>) -> bool {
        crate::single::semi_sorted(keys)
    }
}

/// Buckets of any width, compared a slot at a time.
pub(crate) struct SlotwiseScan<const SEMI_SORTED: bool>;

impl<const SEMI_SORTED: bool> SlotwiseScan<SEMI_SORTED> {
    /// The top bit is set where a slot holds the key.
    #[cfg_attr(optimised, inline(always))]
    fn signs<V: Lanes, const N: usize>(keys: &LocatedKeys<'_, N>, at: usize, side: usize) -> V {
        let width = keys.params().masks.width;
        let (mut wanted, mut first_bit, mut nibbles) = (keys.fingerprints::<V>(at), 0, V::splat(0));
        if SEMI_SORTED {
            let distance = wanted_distance(wanted, keys.read(at, side, 0));
            nibbles = distance.mul32(V::splat(0x1111)).xor(distances(keys, at, side, 4));
            (wanted, first_bit) = (wanted.shr(4), CODE_BITS);
        }
        let (mut fields, mut signs) = (V::splat(0), V::splat(0));
        for slot in 0..4 {
            // A load holds two slots, except at 31 bits, where a pair can span 9 bytes.
            let reload = slot % 2 == 0 || width == 31;
            fields = if reload { keys.read(at, side, first_bit + slot * width) } else { fields.shr(width) };
            let difference =
                fields.xor(wanted).and(V::splat(low_mask(width))).or(nibbles.shr(4 * slot).and(V::splat(15)));
            // Subtracting one sets the top bit of zero alone.
            signs = signs.or(difference.sub(V::splat(1)));
        }
        signs
    }
}

impl<const SEMI_SORTED: bool> Scan for SlotwiseScan<SEMI_SORTED> {
    #[cfg_attr(optimised, inline(always))]
    fn scan<V: Lanes, const N: usize>(keys: &LocatedKeys<'_, N>, at: usize) -> V {
        Self::signs::<V, N>(keys, at, 0).or(Self::signs(keys, at, 1)).shr(63)
    }
}
