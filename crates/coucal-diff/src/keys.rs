//! Runs of keys that a few bytes describe, with the hard cases made likely.

use arbitrary::{Arbitrary, Unstructured};
use coucal::{Key, KeyType, Prehashed};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::spellings;

/// Around each vector, step, block and chunk size. Short batches are cheap, so they are the likeliest.
const BATCH_LENGTHS: [usize; 64] = [
    0, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 4, 4, 4, 4, 5, 5, 5, 6, 6, 7, 7, 7, 8, 8, 8, 9, 9, 9,
    12, 12, 15, 16, 16, 17, 17, 24, 31, 32, 33, 40, 63, 64, 65, 95, 96, 97, 127, 128, 129, 161, 257, 511, 512, 513,
];

/// Both ends of each XXH3 size class, and past its 1 KiB block.
const KEY_LENGTHS: [usize; 16] = [0, 1, 3, 4, 8, 9, 16, 17, 32, 64, 96, 128, 129, 240, 241, 1025];

/// A well-mixed number.
pub(crate) fn mix(number: u64, salt: u64) -> u64 {
    xxh3_64_with_seed(&number.to_le_bytes(), salt)
}

pub(crate) fn batch_length(bytes: &mut Unstructured<'_>) -> arbitrary::Result<usize> {
    Ok(BATCH_LENGTHS[usize::from(u8::arbitrary(bytes)?) % BATCH_LENGTHS.len()])
}

/// One of a few values, chosen by one byte.
pub(crate) fn pick<T: Copy>(bytes: &mut Unstructured<'_>, choices: &[T]) -> arbitrary::Result<T> {
    bytes.choose(choices).copied()
}

/// Any 64 bits, but often an extreme or a small number.
pub fn edgy_word(bytes: &mut Unstructured<'_>) -> arbitrary::Result<u64> {
    Ok(match bytes.int_in_range(0..=5u8)? {
        0 => bytes.int_in_range(0..=40)?,
        1 => u64::MAX - bytes.int_in_range(0..=2)?,
        2 => (1u64 << bytes.int_in_range(0..=63u8)?) - bytes.int_in_range(0..=1)?,
        _ => bytes.arbitrary()?,
    })
}

#[derive(Clone, Copy, Debug)]
enum KeyKind {
    Words,
    /// Narrower than a word, and of both signs.
    SmallIntegers,
    /// Narrower than a word, and with the top bit set in half of them.
    UnsignedIntegers,
    Bytes,
    /// 128-bit integers, which vector backends hash in lanes.
    DoubleWords,
    /// Tuples of a number and a float.
    Pairs,
    /// Text of the filter's key type, each key in several spellings.
    Spellings,
    Hashes,
    /// Hashes in the first and the last group.
    AtTheEnds,
    /// Four fingerprints, among them the one that stands in for zero and the largest.
    FourFingerprints,
    /// Hashes that collide in short fingerprints and small tables, and part in longer and larger ones.
    NearCollisions,
    /// One hash, over and over.
    Copies,
}

/// Numbered keys of one kind. Runs overlap often, so keys are met again.
#[derive(Clone, Copy, Debug)]
pub struct KeyRun {
    kind: KeyKind,
    first: u64,
    pub(crate) length: usize,
}

impl Arbitrary<'_> for KeyRun {
    fn arbitrary(bytes: &mut Unstructured<'_>) -> arbitrary::Result<Self> {
        use KeyKind::*;
        let kinds = [
            Words,
            Words,
            DoubleWords,
            UnsignedIntegers,
            SmallIntegers,
            Bytes,
            Pairs,
            Hashes,
            Spellings,
            AtTheEnds,
            FourFingerprints,
            NearCollisions,
            Copies,
        ];
        Ok(Self {
            kind: pick(bytes, &kinds)?,
            first: 4 * u64::from(u8::arbitrary(bytes)?),
            length: batch_length(bytes)?,
        })
    }
}

/// Something to do with keys of any type.
pub(crate) trait KeyVisitor {
    /// `hashes` are the ones that the format specifies, worked out without the `Key` trait.
    fn visit<K: Key + Sync>(self, keys: &[K], hashes: &[u64]);
}

impl KeyRun {
    /// Distinct keys that spread evenly over a table.
    pub(crate) fn words(first: u64, length: u64) -> Self {
        Self { kind: KeyKind::Words, first, length: length as usize }
    }

    fn visit_as<K: Key + Sync>(self, visitor: impl KeyVisitor, key: impl Fn(u64) -> K, hash: impl Fn(&K) -> u64) {
        let keys: Vec<K> = (self.first..self.first + self.length as u64).map(key).collect();
        visitor.visit(&keys, &keys.iter().map(hash).collect::<Vec<u64>>());
    }

    pub(crate) fn visit(self, seed: u64, key_type: KeyType, visitor: impl KeyVisitor) {
        let hash: &dyn Fn(u64) -> u64 = match self.kind {
            KeyKind::Words => {
                return self.visit_as(visitor, |n| n.rotate_left(16 * (n / 256) as u32), |&word| mix(word, seed));
            }
            KeyKind::SmallIntegers => {
                return self.visit_as(visitor, |n| n as i32 - 100, |&n| mix(i64::from(n).cast_unsigned(), seed));
            }
            KeyKind::UnsignedIntegers => {
                return self.visit_as(visitor, |n| (n as u32).rotate_right(1), |&n| mix(n.into(), seed));
            }
            KeyKind::Bytes => {
                let folds = key_type == KeyType::TextIgnoreCase;
                let bytes = |n: u64| {
                    let mut key = vec![n as u8; KEY_LENGTHS[n as usize % 16]];
                    key.iter_mut().zip(mix(n, 1).to_le_bytes()).for_each(|(byte, random)| *byte = random);
                    key.iter_mut().filter(|_| folds).for_each(|byte| *byte &= 0x7f);
                    key
                };
                let hash = |key: &Vec<u8>| {
                    xxh3_64_with_seed(&if folds { key.to_ascii_lowercase() } else { key.clone() }, seed)
                };
                return self.visit_as(visitor, bytes, hash);
            }
            KeyKind::Spellings => {
                let spelled = (self.first..).take(self.length).map(|n| spellings::valid(key_type, n));
                let (keys, hashes): (Vec<String>, Vec<u64>) =
                    spelled.map(|(text, bytes)| (text, xxh3_64_with_seed(&bytes, seed))).unzip();
                return visitor.visit(&keys, &hashes);
            }
            KeyKind::DoubleWords => {
                let wide = |n: u64| u128::from(mix(n, 7)) << 64 | u128::from(n);
                return self.visit_as(visitor, wide, |key| xxh3_64_with_seed(&key.to_le_bytes(), seed));
            }
            KeyKind::Pairs => {
                let of_fields = |&(n, half): &(u64, f64)| {
                    [n, if n % 2 == 0 { n / 2 } else { half.to_bits() }].map(|field| mix(field, seed).to_le_bytes())
                };
                return self.visit_as(
                    visitor,
                    |n| (n, n as f64 / 2.0),
                    |pair| xxh3_64_with_seed(of_fields(pair).as_flattened(), seed),
                );
            }
            KeyKind::Hashes => &|n| mix(n, 2),
            KeyKind::AtTheEnds => &|n| if n % 2 == 0 { mix(n, 3) >> 32 } else { !(mix(n, 3) >> 32) },
            KeyKind::FourFingerprints => &|n| mix(n, 4) << 32 | [0, 1, 17, u64::from(u32::MAX)][n as usize % 4],
            KeyKind::NearCollisions => &|n| mix(self.first, 5) ^ (n % 4) << 12 ^ (n / 4 % 4) << 58,
            KeyKind::Copies => &|_| [0, u64::MAX, mix(self.first, 6)][(self.first as usize / 4).min(2)],
        };
        self.visit_as(visitor, |n| Prehashed(hash(n)), |key| key.0);
    }
}
