//! From a hash to a fingerprint and its candidate buckets. Saved files depend on all of it.
//!
//! A table is a row of *groups*, each with one bucket per *side*. A key has one candidate on each
//! side: side 0 in its home group, the others at distances that depend on the fingerprint alone.
//! So candidates never coincide, an entry's bucket and fingerprint give back its home, and a
//! lookup knows in advance how each of its buckets is aligned within a byte.

use crate::counts::Counts;

/// Spreads a fingerprint over 32 bits.
pub const SPREAD: u32 = 0x9E37_79B1;

/// Makes the distances of sides 1 to 3 differ.
pub const SALTS: [u32; 3] = [0x85EB_CA6B, 0x3C6E_F373, 0xA54F_F53B];

/// All that a table keeps of a key. Keys with equal homes cannot be told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Home {
    /// The group that holds the key's bucket on side 0.
    pub group: u32,
    /// In a table where zero marks an empty slot, it is never zero.
    pub fingerprint: u32,
}

impl Home {
    /// The number under which [`Counts`] keeps it.
    #[inline(always)]
    pub fn number(self) -> u64 {
        u64::from(self.group) << 32 | u64::from(self.fingerprint)
    }

    /// The home that has this [number](Self::number).
    pub fn numbered(number: u64) -> Self {
        Self { group: (number >> 32) as u32, fingerprint: number as u32 }
    }
}

/// Scales a hash to `0..size` by its high bits.
#[inline(always)]
pub fn scale(hash: u64, size: u64) -> u64 {
    ((u128::from(hash) * u128::from(size)) >> 64) as u64
}

/// The arithmetic that places keys in a table of at most 2^32 buckets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mapping {
    /// Groups in the table, at least one.
    pub groups: u32,
    /// Candidate buckets per key: 2 or 4.
    pub sides: u32,
    /// The bits of a hash that make its fingerprint.
    pub fingerprint_mask: u32,
}

impl Mapping {
    /// The home of a hash: the group from its high bits, the fingerprint from its low bits.
    ///
    /// Homes nest. Keys that share a home also share one in any table with half the groups or a
    /// shorter fingerprint, which is what makes removal from a growing filter safe.
    #[inline(always)]
    pub fn home(self, hash: u64) -> Home {
        Home {
            group: scale(hash, self.groups.into()) as u32,
            fingerprint: (hash as u32 & self.fingerprint_mask).max(1),
        }
    }

    /// An empty table of counts for the homes of this mapping.
    pub fn counts(self) -> Counts {
        Counts::new(Home { group: self.groups - 1, fingerprint: self.fingerprint_mask }.number())
    }

    /// Some hash whose home is `home`, here and so in every table that this one nests in.
    pub fn hash_of(self, home: Home) -> u64 {
        // A group spans at least 2^33 hashes, so its middle stays inside when the low 32 bits change.
        let middle = ((2 * u128::from(home.group) + 1) << 63) / u128::from(self.groups);
        middle as u64 & !u64::from(u32::MAX) | u64::from(home.fingerprint)
    }

    /// How many groups past its home a fingerprint's bucket on `side` lies.
    #[inline(always)]
    pub(crate) fn distance(self, fingerprint: u32, side: u32) -> u32 {
        if side == 0 {
            return 0;
        }
        // One multiply would put the distances on a lattice, and short fingerprints then fill
        // badly. Multiplying the result by a salted copy of itself breaks the pattern.
        let spread = fingerprint.wrapping_mul(SPREAD);
        let mixed = spread.wrapping_mul(spread ^ SALTS[side as usize - 1]);
        ((u64::from(mixed) * u64::from(self.groups)) >> 32) as u32
    }

    /// Brings a group number below twice the table's length back into the table.
    #[inline(always)]
    fn wrap(self, group: u32) -> u32 {
        group.min(group.wrapping_sub(self.groups))
    }

    /// The group of a key's candidate on `side`.
    #[inline(always)]
    pub fn group(self, home: Home, side: u32) -> u32 {
        if side == 0 {
            return home.group;
        }
        self.wrap(home.group + self.distance(home.fingerprint, side))
    }

    /// A key's candidate bucket on `side`.
    #[inline(always)]
    pub fn bucket(self, home: Home, side: u32) -> u32 {
        self.group(home, side) * self.sides + side
    }

    /// All of a key's candidate buckets.
    #[inline(always)]
    pub fn candidates(self, home: Home) -> impl Iterator<Item = u32> {
        (0..self.sides).map(move |side| self.bucket(home, side))
    }

    /// The home of the entry `fingerprint` that lies in `bucket`.
    #[inline(always)]
    pub fn home_of_entry(self, bucket: u32, fingerprint: u32) -> Home {
        let back = self.groups - self.distance(fingerprint, bucket & (self.sides - 1));
        let group = self.wrap((bucket >> self.sides.trailing_zeros()) + back);
        Home { group, fingerprint }
    }

    /// The entry's candidate `turn` sides on from `bucket`, for `turn` in `1..sides`.
    #[inline(always)]
    pub fn alternate(self, bucket: u32, fingerprint: u32, turn: u32) -> u32 {
        if self.sides == 2 {
            // One distance serves both directions, with no branch on the side.
            let distance = self.distance(fingerprint, 1);
            let step = core::hint::select_unpredictable(bucket & 1 == 0, distance, self.groups - distance);
            return self.wrap((bucket >> 1) + step) * 2 + (!bucket & 1);
        }
        let side = bucket.wrapping_add(turn) & (self.sides - 1);
        self.bucket(self.home_of_entry(bucket, fingerprint), side)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hash(key: u64) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&key.to_le_bytes())
    }

    fn mappings() -> impl Iterator<Item = Mapping> {
        [(1, 2), (1, 4), (7, 2), (1000, 4), (1 << 30, 4), ((1 << 31) - 1, 2), (1 << 31, 2)].into_iter().flat_map(
            |(groups, sides)| {
                [0xf, 0x1fff, u32::MAX].map(|fingerprint_mask| Mapping { groups, sides, fingerprint_mask })
            },
        )
    }

    fn hashes() -> impl Iterator<Item = u64> {
        (0..500u64).map(hash).chain([0, u64::MAX])
    }

    #[test]
    fn an_entry_reaches_all_its_candidates_without_its_key() {
        for (mapping, hash) in mappings().flat_map(|m| hashes().map(move |h| (m, h))) {
            let home = mapping.home(hash);
            assert_eq!(mapping.home(mapping.hash_of(home)), home);
            for side in 0..mapping.sides {
                let bucket = mapping.bucket(home, side);
                assert!(bucket / mapping.sides < mapping.groups);
                assert_eq!(mapping.home_of_entry(bucket, home.fingerprint), home);
                for turn in 1..mapping.sides {
                    let other = mapping.bucket(home, (side + turn) % mapping.sides);
                    assert_eq!(mapping.alternate(bucket, home.fingerprint, turn), other);
                }
            }
        }
    }

    #[test]
    fn homes_nest_in_smaller_tables() {
        let small = Mapping { groups: 13, sides: 2, fingerprint_mask: 0xf };
        let large = Mapping { groups: 13 << 5, sides: 2, fingerprint_mask: 0x3f };
        for hash in hashes() {
            assert_eq!(small.home(large.hash_of(large.home(hash))), small.home(hash));
        }
    }

    #[test]
    fn billions_of_buckets_are_hit_evenly() {
        // With 32 index bits, every third group of this table would get two hashes to its neighbours' three.
        let mapping = Mapping { groups: 3 << 29, sides: 2, fingerprint_mask: 0x1fff };
        for side in 0..2 {
            let (mut by_residue, mut by_region) = ([0u32; 3], [0u32; 3]);
            for key in 0..300_000u64 {
                let group = mapping.group(mapping.home(hash(key)), side);
                by_residue[group as usize % 3] += 1;
                by_region[group as usize >> 29] += 1;
            }
            for hits in by_residue.into_iter().chain(by_region) {
                assert!(hits.abs_diff(100_000) < 1200, "{by_residue:?} {by_region:?}");
            }
        }
    }
}
